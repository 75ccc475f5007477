// ModernBERT and a decoder with LoRA beside the Trainer: npm run bench -- speed/modern-training --data PAIRS [--device cuda] …
import { statSync } from "node:fs";
import { loadDataset } from "../../dist/data/load-dataset.js";
import { prepareEncoder } from "../../dist/model/prepare-encoder.js";
import { target } from "../harness.js";
import { contest, faster, openBench, readFlags, turn } from "./contest.js";
import { drawRows, sampleTexts } from "./workload.js";

const MODELS = [
  { name: "modernbert", lora: 0, goal: 2, storedAs: "fp32" },
  { name: "HuggingFaceTB/SmolLM2-135M", lora: 16, goal: 1.5, storedAs: "bf16" },
];

const flags = readFlags({ data: "sample", "batch-size": "8", steps: "6" });
const bench = await openBench(flags);
const { full, paired } = (await loadDataset(flags.data)).splits.train;
const sizes = { maxLength: 2048, batchSize: Number(flags["batch-size"]), steps: Number(flags.steps) };

for (const { name, lora, goal, storedAs } of MODELS) {
  const model = await prepareEncoder(name);
  const { template } = model.tokenizer;
  const texts = await sampleTexts((full ?? paired).rows, model.tokenizer, sizes);
  const title = `${name}${lora ? ` with LoRA of rank ${lora}` : ""}, rows of ${flags.data} at L = 2,048`;
  const { tuned, ours } = contest(bench, title, ["tuned", "ours"], model, {
    ...drawRows(texts, template, sizes),
    lora,
  });
  faster("training against the tuned Trainer", ours.training / tuned.training, goal);

  const longRow = drawRows(texts, template, { maxLength: 8192, batchSize: 1, steps: 1, full: true });
  const { gigabytes, trainSeconds } = turn(bench, "ours", model, { ...longRow, grouped: [], lora });
  target(
    `a step on 8,192 tokens: ${gigabytes.toFixed(2)} GB, ${trainSeconds.toFixed(0)} s`,
    "under 8 GB",
    gigabytes < 8,
  );

  const { loadingGigabytes } = turn(bench, "ours", model, { grouped: [], shuffled: [], lora, precision: storedAs });
  const ratio = loadingGigabytes / (statSync(model.weights).size / 1e9);
  target(`loading it in ${storedAs} adds ${ratio.toFixed(2)}× its file's size`, "under 1.3×", ratio < 1.3);
}
