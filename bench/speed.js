// Training and scoring speed beside Hugging Face's Trainer: npm run bench -- [--data FOLDER] [--device cuda] …
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { availableParallelism, tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { loadDataset } from "../dist/data/load-dataset.js";
import { prepareEncoder } from "../dist/model/prepare-encoder.js";
import { textTable } from "../dist/report/render/text.js";
import { torchOfPython } from "../dist/torch/engine/libtorch.js";
import { ALLOCATOR_ENV, WORKER_ENV, Workers } from "../dist/train/workers.js";
import { hardware, median, PYTHON, reference, target } from "./harness.js";
import { drawRows, trainingFlops } from "./speed/workload.js";

const defaults = {
  data: "sample",
  model: "FacebookAI/roberta-base",
  device: "auto",
  precision: "auto",
  threads: String(availableParallelism()),
  "batch-size": "8",
  steps: "6",
  rounds: "3",
};
const { values: flags } = parseArgs({
  options: Object.fromEntries(
    Object.entries(defaults).map(([name, value]) => [name, { type: "string", default: value }]),
  ),
});

// Both sides use the very same libtorch.
const torch = await torchOfPython(PYTHON);
if (!torch) throw new Error(`${PYTHON} has no torch. Set VULNASSAY_PYTHON: see docs/performance.md.`);
process.env.VULNASSAY_TORCH = torch.root;
const threads = Number(flags.threads);
const workers = new Workers({ device: [flags.device], threads }, (event) => console.error(event.message));
const { worker, device, batchTokens } = await workers.lane(0);
await workers.close();
const precision = flags.precision === "auto" ? device.precision : flags.precision;
const { folder, weights, config, tokenizer } = await prepareEncoder(flags.model);
const { full, paired } = (await loadDataset(flags.data)).splits.train;

const CONTESTANTS = {
  "Trainer, as in the paper": (file) => reference("trainer.py", [file, "paper"]),
  "Trainer, tuned": (file) => reference("trainer.py", [file, "tuned"], ALLOCATOR_ENV),
  vulnassay: (file) => {
    const env = { ...WORKER_ENV, ...process.env, ...worker.engine.env };
    return JSON.parse(
      execFileSync(process.execPath, [fileURLToPath(new URL("speed/ours.js", import.meta.url)), file], { env }),
    );
  },
};

/** Lets the contestants take turns, prints their medians, and returns them in the order above. */
async function contest(title, { maxLength, everyRowFull }) {
  const sizes = { maxLength, batchSize: Number(flags["batch-size"]), steps: Number(flags.steps) };
  const drawn = await drawRows({ rows: (full ?? paired).rows, tokenizer, full: everyRowFull, ...sizes });
  const settings = {
    folder,
    weights,
    precision,
    threads,
    maxLength,
    device: device.name,
    microBatchTokens: batchTokens,
  };
  const scratch = mkdtempSync(join(tmpdir(), "vulnassay-bench-"));
  const file = join(scratch, "work.json");
  writeFileSync(file, JSON.stringify({ ...drawn, ...settings, score: !everyRowFull }));
  const rounds = Array.from({ length: Number(flags.rounds) }, () =>
    Object.values(CONTESTANTS).map((turn) => turn(file)),
  );
  rmSync(scratch, { recursive: true });

  const tokens = drawn.rows.flat().length;
  const results = Object.keys(CONTESTANTS).map((name, index) => {
    const middle = (key) => median(rounds.map((round) => round[index][key]));
    const scoring = everyRowFull ? null : tokens / middle("scoreSeconds");
    return {
      name,
      training: tokens / middle("trainSeconds"),
      scoring,
      gigabytes: middle("gigabytes"),
      matrixRate: middle("matrixRate"),
    };
  });
  const cells = results.map((r) => [
    r.name,
    r.training.toFixed(0),
    r.scoring?.toFixed(0) ?? "",
    r.gigabytes.toFixed(2),
  ]);
  console.log(`\n${title}: ${drawn.rows.length} rows, ${tokens} tokens`);
  console.log(textTable(["", "trained tokens/s", "scored tokens/s", "peak GB"], cells));
  const { training, matrixRate } = results[2];
  const share = (trainingFlops(drawn.rows, config) * training) / tokens / matrixRate;
  console.log(
    `We train at ${(100 * share).toFixed(0)}% of the ${(matrixRate / 1e9).toFixed(0)} GFLOP/s of one forward product.`,
  );
  const least = Math.min(results[0].gigabytes, results[1].gigabytes);
  target(
    `peak memory ${results[2].gigabytes.toFixed(2)} GB`,
    `at most ${least.toFixed(2)}`,
    results[2].gigabytes <= least,
  );
  return results;
}

const faster = (what, ratio, goal) => target(`${what}: ${ratio.toFixed(2)}×`, `${goal}×`, ratio >= goal);

console.log(
  `${hardware()}; torch ${torch.version} on ${device.name}, ${precision}, ${threads} threads; ${flags.model}`,
);
if (device.precision === "fp32") console.log("This device has no fast bf16.");
const [paper, tuned, ours] = await contest(`Rows of ${flags.data} at L = 512`, { maxLength: 512 });
faster("training against the paper's recipe", ours.training / paper.training, 5);
faster("training against the tuned Trainer", ours.training / tuned.training, 2);
faster("scoring against Trainer.predict on padded rows", ours.scoring / paper.scoring, 2);
const filled = await contest("Every row full at L = 256", { maxLength: 256, everyRowFull: true });
faster(
  "training against the faster Trainer",
  filled[2].training / Math.max(filled[0].training, filled[1].training),
  1.3,
);
