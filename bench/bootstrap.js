// 2,000 resamples of PrimeVul's test split, against a scikit-learn loop.
// usage: node bench/bootstrap.js DATA_FOLDER
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { readDataFile } from "../dist/data/read-file.js";
import { sampleAll, testSet } from "../dist/judge/test-set.js";
import { flagsAt } from "../dist/metrics/confusion.js";
import { intervalOf } from "../dist/metrics/inference.js";
import { scoredRows } from "../dist/records/scored-rows.js";
import { hardware, reference, target, timed } from "./harness.js";

const RESAMPLES = Number(process.argv[3] ?? 2000);
const rows = scoredRows(await readDataFile(join(process.argv[2], "primevul-rebuilt", "primevul_test.jsonl.gz")));
const probabilities = Float64Array.from(rows.length, (length) => length / (length + 4000));
const outputs = { scores: probabilities, probabilities, flags: flagsAt(probabilities, 0.5) };

const ours = await timed(() => {
  const set = testSet(rows, [...rows.label.keys()], { resamples: RESAMPLES, seed: 1, fprBudget: 0.005 });
  const [{ resampled }] = sampleAll(set, [{ name: "length", runs: [outputs] }]);
  return Object.fromEntries(Object.entries(resampled).map(([name, figure]) => [name, intervalOf(figure)]));
});

const folder = mkdtempSync(join(tmpdir(), "vulnassay-bench-"));
const input = join(folder, "scores.json");
writeFileSync(input, JSON.stringify({ labels: rows.label, probabilities: [...probabilities] }));
const theirs = reference("bootstrap.py", [input, RESAMPLES]);
rmSync(folder, { recursive: true });

const range = (interval) => interval.map((end) => end.toFixed(4)).join(" to ");
console.log(`${hardware()}\n${RESAMPLES} resamples of ${rows.label.length} rows`);
for (const [metric, interval] of Object.entries(theirs.intervals)) {
  console.log(`${metric}: ${range(ours.result[metric])}; scikit-learn ${range(interval)}`);
}
const speedUp = theirs.seconds / ours.seconds;
const times = `${ours.seconds.toFixed(2)} s for every metric against ${theirs.seconds.toFixed(1)} s for those above`;
target(`${times}: ${speedUp.toFixed(0)}×`, "≥ 10×", speedUp >= 10);
