// Usage: npm run bench -- agreement/baselines DATA [--no-reference]
// DATA holds primevul_{train,valid,test}.jsonl.gz. Reading the files is not timed on either side.
import { join } from "node:path";
import { parseArgs } from "node:util";
import { readDataFile } from "../../dist/data/read-file.js";
import { fromLogits } from "../../dist/detectors/detector.js";
import { BASELINE_NAMES, fitBaseline } from "../../dist/detectors/linear/baselines.js";
import { scoredRows } from "../../dist/records/scored-rows.js";
import { scoringOptionsSchema } from "../../dist/records/scores.js";
import { tuneOnValidation } from "../../dist/study/judge-runs.js";
import { runJson } from "../../dist/study/run-json.js";
import { hardware, peakGigabytes, reference, target, timed } from "../harness.js";

const { values, positionals } = parseArgs({ options: { "no-reference": { type: "boolean" } }, allowPositionals: true });
if (positionals.length !== 1) throw new Error("Usage: npm run bench -- agreement/baselines DATA [--no-reference]");
const paths = ["train", "valid", "test"].map((split) => join(positionals[0], `primevul_${split}.jsonl.gz`));
const [train, valid, test] = await Promise.all(paths.map((path) => readDataFile(path)));
console.log(`${hardware()}; ${train.rows.length} training rows`);

const results = {};
for (const name of BASELINE_NAMES) {
  const { result: logits, seconds } = await timed(async () => {
    const baseline = await fitBaseline(name, train.rows, valid.rows);
    return { valid: fromLogits(baseline.score(valid.rows)), test: fromLogits(baseline.score(test.rows)) };
  });
  const rows = { valid: scoredRows(valid), test: scoredRows(test) };
  const scoring = scoringOptionsSchema.parse({ thresholdRule: "f1" });
  const { sets } = runJson(tuneOnValidation({ rows, scoring }, logits), rows, logits).scores;
  for (const [set, { views }] of Object.entries(sets)) {
    const figures = ["rocAuc", "averagePrecision", "f1", "mcc", "vdScore"].map(
      (metric) => `${metric} ${views.calibratedTuned.metrics[metric].toFixed(4)}`,
    );
    console.log(`${name.padEnd(8)}${set.padEnd(6)}${figures.join("  ")}`);
  }
  console.log(`${name.padEnd(8)}fitted and scored in ${seconds.toFixed(1)} s`);
  results[name] = { seconds, ...sets.test.views.calibratedTuned.metrics };
}

const { length, tokens } = results;
target(`length: ROC-AUC ${length.rocAuc.toFixed(3)}`, "0.812", length.rocAuc.toFixed(3) === "0.812");
target(`tokens: ROC-AUC ${tokens.rocAuc.toFixed(3)}`, "at least 0.84", tokens.rocAuc >= 0.84);
target(`tokens: F1 ${tokens.f1.toFixed(3)}`, "at least 0.25", tokens.f1 >= 0.25);
target(`tokens: VD-S ${tokens.vdScore.toFixed(3)}`, "at most 0.89", tokens.vdScore <= 0.89);
target(`peak memory ${peakGigabytes().toFixed(2)} GB, with the rows`, "under 3 GB", peakGigabytes() < 3);

if (!values["no-reference"]) {
  const sklearn = reference("baselines.py", paths);
  console.log(`scikit-learn: test ROC-AUC ${sklearn.rocAuc.toFixed(4)}, peak ${sklearn.gigabytes.toFixed(2)} GB`);
  target(
    `tokens: ${tokens.seconds.toFixed(1)} s with its search for C`,
    `scikit-learn's ${sklearn.seconds.toFixed(1)} s for one C`,
    tokens.seconds <= sklearn.seconds,
  );
}
