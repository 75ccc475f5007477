// Real checkpoints against transformers and peft, in fp32 and in both directions: npm run bench -- agreement/modern-parity PAIRS [MODEL]
import { mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { loadDataset } from "../../dist/data/load-dataset.js";
import { loadModel } from "../../dist/detectors/load-model.js";
import { trainDetector } from "../../dist/index.js";
import { prepareEncoder } from "../../dist/model/prepare-encoder.js";
import { readLogits } from "../../dist/records/logits.js";
import { reference, scratch, target } from "../harness.js";

const MAX_LENGTHS = {
  "answerdotai/ModernBERT-base": 2100,
  "HuggingFaceTB/SmolLM2-135M": 600,
  "google-t5/t5-small": 600,
};

const { rows } = (await loadDataset(process.argv[2], { paired: true })).splits.test.paired;
const bySize = rows.toSorted((a, b) => a.func.length - b.func.length);
const short = [0, 1].map((label) => bySize.find((row) => row.label === label));
const data = mkdtempSync(join(scratch, "data-"));
const test = join(data, "test.jsonl");
const line = ({ func, label }) => `${JSON.stringify({ func, target: label })}\n`;
for (const [split, chosen] of Object.entries({
  train: short,
  valid: short,
  test: [bySize.at(-1), ...bySize.slice(8, 11)],
})) {
  writeFileSync(join(data, `${split}.jsonl`), chosen.map(line).join(""));
}
const testFile = (await loadDataset(data)).splits.test.full;

function compare(what, ours, theirs) {
  const difference = Math.max(...theirs.map((value, index) => Math.abs(value - ours[index])));
  target(`${what}: ${difference.toExponential(1)}`, "1e-4", difference <= 1e-4);
}

for (const [model, longest] of Object.entries(MAX_LENGTHS)) {
  if (!model.includes(process.argv[3] ?? "")) continue;
  const { folder } = await prepareEncoder(model);
  for (const lora of [0, 4]) {
    const [name, maxLength] = [`${model}${lora ? " with LoRA" : ""}`, lora ? 200 : longest];
    const settings = { model, data, lora, lr: lora ? 1e-3 : 1e-5, epochs: 2, maxLength, precision: "fp32" };
    const run = await trainDetector({ ...settings, out: mkdtempSync(join(scratch, "run-")) });
    const theirs = mkdtempSync(join(scratch, "theirs-"));
    const { saved, own, tokens } = reference("modern_parity.py", [folder, run.model, theirs, test, maxLength, lora]);
    compare(
      `${name}, ours read by them, up to ${tokens} tokens`,
      await readLogits(join(run.folder, "logits.test.npy"), 4),
      saved,
    );
    const loaded = await loadModel(theirs, { maxLength, precision: "fp32" });
    const { scores } = await loaded.predict(testFile);
    await loaded.close();
    compare(`${name}, theirs read by us (margins)`, scores, own);
  }
}
