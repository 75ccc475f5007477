// ModernBERT beside the baselines, on samples that a CPU can finish. Run it again to resume.
//   npm run bench -- agreement/modernbert-run REBUILT OUT        one undersampled fine-tuning
//   npm run bench -- agreement/modernbert-run sample-long OUT    whole functions whose bug comes late
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { loadDataset } from "../../dist/data/load-dataset.js";
import { runStudy } from "../../dist/index.js";
import { Random } from "../../dist/support/random.js";

const REAL = {
  // Benign and vulnerable rows. Training keeps the data's balance, and undersampling takes 1,600 of its rows.
  sizes: { train: [12_800, 400], valid: [180, 60], test: [750, 250] },
  recipe: { strategy: "undersample", maxLength: 1024, batchSize: 8, warmupSteps: 20 },
  suffix: "",
  draw({ full }, counts, random) {
    const shuffled = random.shuffle([...full.rows]);
    return random.shuffle(
      counts.flatMap((count, label) => shuffled.filter((row) => row.label === label).slice(0, count)),
    );
  },
};

const PLANTED = {
  // Pairs.
  sizes: { train: 130, valid: 20, test: 121 },
  recipe: { paired: true, strategy: "baseline", objective: "pairwise", batchSize: 4, warmupSteps: 5 },
  suffix: "_paired",
  draw({ paired: { rows } }, count, random) {
    const firsts = random.shuffle([...rows.keys()].filter((row) => row % 2 === 0)).slice(0, count);
    return firsts.flatMap((first) => rows.slice(first, first + 2));
  },
};

const [source, out] = process.argv.slice(2);
const { sizes, recipe, suffix, draw } = source === "sample-long" ? PLANTED : REAL;
const data = join(out, "data");
mkdirSync(data, { recursive: true });
const { splits } = await loadDataset(source);
for (const [split, size] of Object.entries(sizes)) {
  const rows = draw(splits[split], size, new Random("modernbert-run", split));
  const lines = rows.map(({ idx, func, label }) => `${JSON.stringify({ idx, func, target: label })}\n`);
  writeFileSync(join(data, `${split}${suffix}.jsonl`), lines.join(""));
}

const study = join(out, "study");
const onProgress = (event) => console.error(event.message ?? `${event.task}: ${event.done} of ${event.total}`);
await runStudy({ ...recipe, model: "modernbert", epochs: 1, lr: 5e-5, seed: 1, data, out: study, onProgress });
console.log(`See: vulnassay report ${study}`);
