// Usage: npm run bench -- agreement/lines DATA
// DATA holds primevul-rebuilt, primevul-v0.1-test and primevul-pairs. The time is of reading the training files and fitting.
import { join } from "node:path";
import { readDataFile } from "../../dist/data/read-file.js";
import { lineDetector } from "../../dist/detectors/linear/lines.js";
import { evaluate } from "../../dist/evaluate/evaluate.js";
import { rocAuc } from "../../dist/metrics/ranking.js";
import { formatEstimate } from "../../dist/report/format.js";
import { hardware, peakGigabytes, target, timed } from "../harness.js";

if (process.argv.length !== 3) throw new Error("Usage: npm run bench -- agreement/lines DATA");
const read = (path) => readDataFile(join(process.argv[2], path));
const rebuilt = (name) => read(`primevul-rebuilt/primevul_${name}.jsonl.gz`);
console.log(hardware());

const { result: model, seconds } = await timed(async () => {
  const [train, trainPairs] = [await rebuilt("train"), await rebuilt("train_paired")];
  const detector = lineDetector({ trainPairs });
  detector.fit(train);
  return detector;
});
target(`fitted in ${seconds.toFixed(0)} s`, "under 300 s", seconds < 300);
target(`peak memory ${peakGigabytes().toFixed(2)} GB`, "under 3 GB", peakGigabytes() < 3);

const describe = (figures) =>
  ["top1", "top5", "top10", "medianIfa"]
    .map((name) => `${name} ${formatEstimate({ estimate: figures[name], interval: figures.intervals[name] })}`)
    .join("  ");

/** Measured with Python's difflib: top-1 of a random order, then top-1 and top-5 of the longest line and of indentation. */
async function checkRankings(data, expected) {
  const result = await evaluate({ data, predictions: model.predict(data) });
  console.log(`\n${data.path}: ${result.lines.functions} functions`);
  for (const [name, figures] of Object.entries(result.lines.baselines))
    console.log(name.padEnd(13) + describe(figures));
  const { random, longest, indentation } = result.lines.baselines;
  const figures = [random.top1, longest.top1, longest.top5, indentation.top1, indentation.top5];
  const gap = Math.max(...figures.map((figure, i) => Math.abs(figure - expected[i])));
  target(`the rankings are within ${gap.toFixed(3)} of the reference`, "0.02", gap <= 0.02);
  return result;
}

await checkRankings(await read("primevul-v0.1-test/primevul_test_paired.jsonl"), [0.06, 0.08, 0.29, 0.03, 0.16]);
await checkRankings(await read("primevul-pairs/primevul_train_paired.jsonl.gz"), [0.09, 0.1, 0.36, 0.43, 0.7]);
const { lines, metrics } = await checkRankings(await rebuilt("test_paired"), [0.05, 0.06, 0.27, 0.02, 0.15]);
for (const [name, part] of Object.entries({ lines, "only inserts": lines.onlyInserts, others: lines.others }))
  console.log(`${name.padEnd(13)}${describe(part)}  of ${part.functions}`);
const { top1, top5 } = lines.differences.longest;
target(`top-1 ${lines.top1.toFixed(3)}`, "at least 0.15", lines.top1 >= 0.15);
target(`top-5 ${lines.top5.toFixed(3)}`, "at least 0.40", lines.top5 >= 0.4);
target(`top-1 minus the longest line's ${formatEstimate(top1)}`, "above 0", top1.interval[0] > 0);
target(`top-5 minus the longest line's ${formatEstimate(top5)}`, "above 0", top5.interval[0] > 0);

const test = await rebuilt("test");
const labels = test.rows.map(({ label }) => label);
const full = rocAuc(labels, model.predict(test).scores);
console.log(`ROC-AUC ${metrics.rocAuc.toFixed(3)} on the test pairs, ${full.toFixed(3)} on the full test`);
