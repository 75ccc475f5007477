// What does the length-balanced figure give for made-up detectors that know only length, on a paired file's lengths?
// usage: npm run bench -- simulation/beyond-length PAIRED_FILE [trials]
import { readDataFile } from "../../dist/data/read-file.js";
import { judgeBeyondLength } from "../../dist/judge/beyond-length.js";
import { testSet } from "../../dist/judge/test-set.js";
import { compact } from "../../dist/languages/c/compact.js";
import { flagsAt } from "../../dist/metrics/confusion.js";
import { lengthStrata } from "../../dist/metrics/pairs.js";
import { mean } from "../../dist/metrics/statistics.js";
import { scoredRows } from "../../dist/records/scored-rows.js";
import { Random } from "../../dist/support/random.js";

const TRIALS = Number(process.argv[3] ?? 500);
const file = await readDataFile(process.argv[2], { paired: true });
const rows = scoredRows(file);
const set = testSet(rows, [...rows.label.keys()], { resamples: 200, seed: 1, fprBudget: 0.005 });
const { fixLonger, fixShorter } = lengthStrata(set.truth.pairs, rows.length);
const logs = (lengths) => lengths.map((length) => Math.log(length + 1));
const [raw, compacted] = [logs(rows.length), logs(file.rows.map((row) => compact(row.func).length))];

/** Each scores a row from its log length and normal noise. */
const DETECTORS = {
  "shorter, exactly": (row) => -raw[row],
  "shorter, with noise": (row, noise) => -raw[row] + 0.02 * noise,
  "longer, with noise": (row, noise) => raw[row] + 0.02 * noise,
  "shorter as compact text, with noise": (row, noise) => -compacted[row] + 0.02 * noise,
  "shorter, and the label": (row, noise) => -raw[row] + 0.02 * (noise + rows.label[row]),
};

const percent = (values) => `${(100 * mean(values)).toFixed(1)}%`;
const table = {};
for (const [name, score] of Object.entries(DETECTORS)) {
  const random = new Random("beyond-length", name);
  const trials = Array.from({ length: TRIALS }, () => {
    const scores = Float64Array.from(raw, (_, row) => score(row, random.normal()));
    const flags = flagsAt(scores, random.pick(scores));
    const detector = { name, runs: [{ scores, flags, probabilities: null }] };
    const { balanced, aboveZero } = judgeBeyondLength(set, [detector]).of(detector);
    const lead = (pairs, of) => mean(pairs.map(({ vulnerable, fixed }) => Math.sign(of[vulnerable] - of[fixed])));
    const plain = [flags, scores].map((of) => (lead(fixLonger, of) + lead(fixShorter, of)) / 2);
    return { balanced, plain, claimed: Number(aboveZero.length > 0) };
  });
  table[name] = {
    "plain mean, threshold": percent(trials.map(({ plain }) => plain[0])),
    "plain mean, score": percent(trials.map(({ plain }) => plain[1])),
    "balanced, threshold": percent(trials.map(({ balanced }) => balanced.atThreshold.estimate)),
    "balanced, score": percent(trials.map(({ balanced }) => balanced.byScore.estimate)),
    "called above zero": percent(trials.map(({ claimed }) => claimed)),
  };
}
console.table(table);
