// The engine's resident memory over 500 steps of real, ever-changing shapes: npm run bench -- speed/memory [DATA] [MODEL]
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { loadDataset } from "../../dist/data/load-dataset.js";
import { trainDetector } from "../../dist/index.js";
import { Random } from "../../dist/support/random.js";
import { hardware, scratch, target } from "../harness.js";

const [source = "sample", model = "sentence-transformers/all-MiniLM-L6-v2"] = process.argv.slice(2);
const [STEPS, BATCH_SIZE] = [500, 4];
const { full, paired } = (await loadDataset(source)).splits.train;
const rows = new Random("bench").shuffle([...(full ?? paired).rows]).slice(0, STEPS * BATCH_SIZE);
for (const [split, count] of Object.entries({ train: rows.length, valid: 8, test: 8 })) {
  const lines = rows.slice(0, count).map(({ func }, row) => `${JSON.stringify({ func, target: row % 2 })}\n`);
  writeFileSync(join(scratch, `${split}.jsonl`), lines.join(""));
}

function workerMegabytes() {
  const children = execFileSync("ps", ["-A", "-o", "ppid=,rss=,args="], { encoding: "utf8" }).split("\n");
  const [, kilobytes] = children
    .map((line) => line.trim().split(/\s+/))
    .find(([parent, , ...args]) => Number(parent) === process.pid && args.join(" ").includes("worker-main"));
  return Number(kilobytes) / 1024;
}

const byHundred = [];
const onProgress = ({ unit, done }) => {
  const hundred = Math.ceil(done / 100) - 1;
  if (unit === "steps") byHundred[hundred] = Math.max(byHundred[hundred] ?? 0, workerMegabytes());
};
const settings = { model, data: scratch, epochs: 1, batchSize: BATCH_SIZE, maxLength: 256 };
const run = await trainDetector({ ...settings, out: join(scratch, "run"), onProgress });

console.log(`${hardware()}; ${model} in ${run.settings.precision}, ${run.training.steps} steps`);
console.log(`Most MB in each 100 steps: ${byHundred.map(Math.round).join(", ")}`);
const growth = byHundred.at(-1) / byHundred[0] - 1;
target(`growth from the first hundred to the last: ${(100 * growth).toFixed(1)}%`, "at most 5%", growth <= 0.05);
