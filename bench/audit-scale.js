// How an audit's time grows with its rows: node bench/audit-scale.js DATA
// The time and peak memory of one whole audit:   node bench/audit-scale.js DATA --whole [TOKENIZER...]
import { auditDataset } from "../dist/audit/audit-dataset.js";
import { loadTokenizers } from "../dist/audit/encodings.js";
import { loadDataset } from "../dist/data/load-dataset.js";
import { Random } from "../dist/support/random.js";
import { hardware, median, peakGigabytes, target, timed } from "./harness.js";

const [source, mode, ...models] = process.argv.slice(2);
const ROWS = 10_000;

/** What every fifth row becomes. The variants are about 70% alike: they crowd the search and never match. */
const CROWDS = {
  "real rows": null,
  "a fifth copies of one function": (text) => text,
  "a fifth near-copies of one function": (text, i) => `${text} /**/ int copy${i};`,
  "a fifth variants of one function": (text, i) => text + Array.from({ length: 45 }, (_, j) => ` v${i}_${j}`).join(""),
};

/** `count` rows in three splits, with pairs in the same proportion as the source's. */
function subset(dataset, count, crowd) {
  const { full, paired } = dataset.splits.train;
  const random = new Random("audit-scale");
  const original = full.rows.find(({ func }) => func.length > 900 && func.length < 1000 && !func.includes("/*")).func;
  const rows = random.shuffle([...full.rows]).slice(0, count);
  const mixed = rows.map((row, i) => (crowd && i % 5 === 0 ? { ...row, func: crowd(original, i) } : row));
  const file = (from, path, kept) => ({ ...from, path, rows: kept.map((row, position) => ({ ...row, position })) });
  const part = (name, from, to) => ({ full: file(full, name, mixed.slice(from * count, to * count)) });
  const splits = { train: part("train", 0, 0.8), valid: part("valid", 0.8, 0.9), test: part("test", 0.9, 1) };
  const pairs = random.shuffle(paired.rows.filter(({ position }) => position % 2 === 0));
  const chosen = pairs.slice(0, (pairs.length * count) / full.rows.length);
  const halves = chosen.flatMap(({ position }) => paired.rows.slice(position, position + 2));
  splits.train.paired = file(paired, "train_paired", halves);
  return { ...dataset, splits };
}

async function secondsOn(dataset, runs) {
  const seconds = [];
  for (let run = 0; run < runs; run++) seconds.push((await timed(() => auditDataset(dataset))).seconds);
  return median(seconds);
}

console.log(hardware());
if (mode === "--whole") {
  const { result, seconds } = await timed(async () =>
    auditDataset(await loadDataset(source), await loadTokenizers(models)),
  );
  console.log(`${result.findings.length} findings in ${seconds.toFixed(0)} s, with ${models.length} tokenizers`);
  target(`peak memory ${peakGigabytes().toFixed(2)} GB`, "under 3 GB", peakGigabytes() < 3);
} else {
  const dataset = await loadDataset(source);
  for (const [name, crowd] of Object.entries(CROWDS)) {
    const small = await secondsOn(subset(dataset, ROWS, crowd), 3);
    const large = await secondsOn(subset(dataset, 10 * ROWS, crowd), 1);
    const figures = `${ROWS} rows ${small.toFixed(2)} s, ${10 * ROWS} rows ${large.toFixed(2)} s`;
    target(`${name}: ${figures}, ${(large / small).toFixed(1)}×`, "12× or less", large / small <= 12);
  }
}
