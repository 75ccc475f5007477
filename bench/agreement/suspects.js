// Usage: npm run bench -- agreement/suspects FULL_FILE PAIRS_FOLDER
// How many planted errors lead suspects.csv: labels swapped between rows of like length, beside cleanlab from the same
// probabilities, and training pairs that were turned round.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { buildCorpus } from "../../dist/audit/corpus.js";
import { dealReview, loadDataset, readDataFile } from "../../dist/index.js";
import { sigmoid } from "../../dist/metrics/calibration.js";
import { mean } from "../../dist/metrics/statistics.js";
import { foldsOf, predictRows } from "../../dist/review/out-of-fold.js";
import { Random } from "../../dist/support/random.js";
import { referenceOn, scratch, target } from "../harness.js";

const [fullFile, pairsFolder] = process.argv.slice(2);
const SEEDS = [1, 2, 3, 4, 5];
const SWAPS = 100;
let folders = 0;

/** Writes each named list of rows as a file of a new folder. */
function write(files) {
  const folder = join(scratch, `data-${folders++}`);
  mkdirSync(folder);
  for (const [name, rows] of Object.entries(files)) {
    const lines = rows.map(({ func, label, commit }) => JSON.stringify({ func, target: label, commit_id: commit }));
    writeFileSync(join(folder, `${name}.jsonl`), lines.join("\n"));
  }
  return folder;
}

async function suspectsOf(data) {
  await dealReview({ data, out: `${data}-review`, random: 0, suspects: 0 });
  return parse(readFileSync(join(`${data}-review`, "suspects.csv")), { columns: true });
}

/** Swaps some vulnerable rows' labels, each with that of the benign row that is nearest in length. */
function swapLabels(rows, random) {
  const [vulnerable, benign] = [1, 0].map((label) => [...rows.keys()].filter((row) => rows[row].label === label));
  const swapped = new Set();
  for (const row of random.shuffle(vulnerable).slice(0, SWAPS)) {
    const gap = (other) => Math.abs(rows[other].func.length - rows[row].func.length);
    const free = benign.filter((other) => !swapped.has(other));
    swapped.add(row).add(free.reduce((best, other) => (gap(other) < gap(best) ? other : best)));
  }
  for (const row of swapped) rows[row] = { ...rows[row], label: 1 - rows[row].label };
  return swapped;
}

const all = (await readDataFile(fullFile)).rows;
for (const [vulnerable, benign] of [
  [600, 19_400],
  [2000, 2000],
]) {
  const found = { ours: [], get_label_quality_scores: [], find_label_issues: [] };
  for (const seed of SEEDS) {
    const random = new Random("swaps", seed);
    const draw = (size, label) => random.shuffle(all.filter((row) => row.label === label)).slice(0, size);
    const rows = random.shuffle([benign, vulnerable].flatMap(draw));
    const swapped = swapLabels(rows, random);
    const data = write({ train: rows });
    const { entries } = await buildCorpus(await loadDataset(data));
    const probabilities = Array.from(await predictRows(entries, foldsOf(entries), {}), sigmoid);
    const labels = rows.map(({ label }) => label);
    const [cleanlab] = referenceOn("label_noise.py", { rankings: [{ labels, probabilities }] }).rankings;
    const ours = (await suspectsOf(data)).map(({ row }) => Number(row));
    for (const [name, ranking] of Object.entries({ ours, ...cleanlab }))
      found[name].push(ranking.slice(0, 200).filter((row) => swapped.has(row)).length);
  }
  const { ours, ...theirs } = found;
  const figure = `${vulnerable} vulnerable and ${benign} benign rows: ${mean(ours)} of ${2 * SWAPS} swapped labels in the first 200 (${ours})`;
  for (const [name, counts] of Object.entries(theirs))
    target(figure, `${mean(counts)} by cleanlab's ${name} (${counts})`, mean(ours) >= mean(counts));
}

const { splits } = await loadDataset(pairsFolder);
const counts = [];
for (const seed of SEEDS) {
  const { rows } = splits.train.paired;
  const reversed = new Set(
    new Random("reversed", seed).shuffle([...new Set(rows.map(({ pair }) => pair))]).slice(0, 60),
  );
  const train = rows.map((row, at) => (reversed.has(row.pair) ? { ...row, func: rows[at ^ 1].func } : row));
  const data = write({
    train_paired: train,
    valid_paired: splits.valid.paired.rows,
    test_paired: splits.test.paired.rows,
  });
  const first = (await suspectsOf(data)).slice(0, 120).filter(({ split }) => split === "train");
  counts.push(new Set(first.map(({ row }) => rows[row].pair).filter((pair) => reversed.has(pair))).size);
}
target(`${mean(counts)} of 60 reversed pairs in the first 120 rows (${counts})`, "30", mean(counts) >= 30);
