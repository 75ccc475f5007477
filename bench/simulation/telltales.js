// How often the audit names a tell-tale when labels are shuffled: npm run bench -- simulation/telltales DATA [TRIALS]
import { buildCorpus } from "../../dist/audit/corpus.js";
import { runChecks } from "../../dist/audit/run-checks.js";
import { findTelltales } from "../../dist/audit/telltales/find-telltales.js";
import { loadDataset } from "../../dist/data/load-dataset.js";
import { groupBy } from "../../dist/support/group-by.js";
import { Random } from "../../dist/support/random.js";
import { target } from "../harness.js";

const [source, trials = 100] = process.argv.slice(2);
const dataset = await loadDataset(source);
const { full, paired } = dataset.splits.train;
const file = full ?? paired;
const rows = new Random("sample").shuffle([...file.rows]).slice(0, 2000);
const corpus = await buildCorpus({ ...dataset, splits: { train: { full: { ...file, paired: false, rows } } } });
const { findings } = runChecks(corpus, ["duplicate", "near-duplicate"]);
const byLength = rows.toSorted((a, b) => a.func.length - b.func.length);

function drawByGroup(field, random) {
  for (const group of groupBy(rows, (row) => row[field] ?? row).values()) {
    const label = Number(random.float() < 0.25);
    for (const row of group) row.label = label;
  }
}

/** Each gives labels that no feature of the code has a part in. */
const DRAWS = {
  "shuffled labels": (random) => {
    const labels = random.shuffle(rows.map(({ label }) => label));
    for (const [i, row] of rows.entries()) row.label = labels[i];
  },
  "one label for each commit": (random) => drawByGroup("commit", random),
  "one label for each project": (random) => drawByGroup("project", random),
  "labels drawn by length": (random) => {
    for (const [rank, row] of byLength.entries()) row.label = Number(random.float() < (rank / rows.length) ** 3);
  },
};

for (const [name, draw] of Object.entries(DRAWS)) {
  let named = 0;
  for (let trial = 0; trial < trials; trial++) {
    draw(new Random(name, trial));
    if (findTelltales(corpus, findings).length > 0) named++;
  }
  target(`${name}: a tell-tale in ${named} of ${trials} trials`, "5% or fewer", named <= 0.05 * trials);
}
