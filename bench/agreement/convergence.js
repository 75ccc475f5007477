// With dropout and mixed precision on, do we learn as the Trainer does? npm run bench -- agreement/convergence [bf16|fp16]
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { sampleDataset } from "../../dist/data/sample/sample-dataset.js";
import { trainDetector } from "../../dist/index.js";
import { margins, readLogits } from "../../dist/records/logits.js";
import { reference, scratch, target } from "../harness.js";

const [precision = "bf16"] = process.argv.slice(2);
const seeds = [1, 2, 3];
const { train, valid } = sampleDataset().splits;
const mean = (values) => values.reduce((total, value) => total + value) / values.length;

const runs = [];
const ours = [];
for (const seed of seeds) {
  runs.push(await trainDetector({ seed, precision, out: join(scratch, String(seed)) }));
  const scores = margins(await readLogits(join(runs.at(-1).folder, "logits.valid.npy"), valid.full.rows.length));
  ours.push(mean(valid.full.rows.map(({ label }, row) => Math.log1p(Math.exp(label ? -scores[row] : scores[row])))));
}
const [{ settings, device, model }] = runs;
const work = join(scratch, "work.json");
writeFileSync(work, JSON.stringify({ ...settings, device, seeds, train: train.full.rows, valid: valid.full.rows }));
const theirs = reference("convergence.py", [model, work]);

for (const [name, losses] of Object.entries({ vulnassay: ours, Trainer: theirs })) {
  console.log(
    `${name}: validation loss ${losses.map((loss) => loss.toFixed(3)).join(", ")}; mean ${mean(losses).toFixed(3)}`,
  );
}
const [gap, spread] = [Math.abs(mean(ours) - mean(theirs)), Math.max(...theirs) - Math.min(...theirs)];
target(
  `the means differ by ${gap.toFixed(3)}`,
  `within the Trainer's range over seeds, ${spread.toFixed(3)}`,
  gap <= spread,
);
