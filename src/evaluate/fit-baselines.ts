import { readDataFile } from "../data/read-file.js";
import type { DataFile, LabelledRow } from "../data/row.js";
import { BASELINE_NAMES, fitBaseline } from "../detectors/linear/baselines.js";
import { isConstant } from "../metrics/calibration.js";
import { flagsAt } from "../metrics/confusion.js";
import { classSizes, rocAuc, rocCurve } from "../metrics/ranking.js";
import { mean } from "../metrics/statistics.js";
import { resamplingUnits } from "../metrics/units.js";
import { margins } from "../records/logits.js";
import { scoredRows } from "../records/scored-rows.js";
import { InputError } from "../support/errors.js";
import { Random } from "../support/random.js";
import { answerPrevalence, type Contender, flagEverything } from "./contender.js";
import { labelsOf, type TunedRun, tune } from "./read-detector.js";
import type { TestBench } from "./test-bench.js";

export interface FittedBaselines {
  /** The fitted ones, then the constant answers, which have no `run`. */
  baselines: (Contender & { run?: TunedRun })[];
  /** The best on validation. */
  rival: Contender;
  notes: string[];
}

/** Sets a fifth of the commits, pairs or rows aside as validation. */
function holdOut(file: DataFile, seed: number): { train: LabelledRow[]; valid: LabelledRow[] } {
  const units = resamplingUnits(scoredRows(file));
  const order = new Random("hold-out", seed).shuffle(Int32Array.from({ length: units.count }, (_, unit) => unit));
  const isHeld = (row: LabelledRow) => order[units.ofRow[row.position]] % 5 === 0;
  const [train, valid] = [file.rows.filter((row) => !isHeld(row)), file.rows.filter(isHeld)];
  if (isConstant(labelsOf(valid))) {
    throw new InputError(`${file.path} has too few rows of a class to set some aside for tuning. Add --valid-data.`);
  }
  return { train, valid };
}

/**
 * A baseline's flags at its best balanced accuracy on validation, which is what hard labels are judged by.
 * Its flags at τ* aim at another metric, and would be too easy to beat.
 */
function asHardLabels(name: string, labels: Uint8Array, validScores: Float64Array, scores: Float64Array) {
  const curve = rocCurve(labels, validScores);
  const { positives, negatives } = classSizes(curve);
  const merits = Array.from(curve.tp, (tp, point) => tp / positives - curve.fp[point] / negatives);
  const merit = merits.reduce((best, value) => Math.max(best, value));
  const flags = flagsAt(scores, curve.thresholds[merits.indexOf(merit)]);
  return { merit, contender: { name, runs: [{ flags, scores: null, probabilities: null }] } };
}

/** Fits the baselines on the training file, tunes them on validation and scores the bench's rows. */
export async function fitBaselines(bench: TestBench, trainPath: string, hard: boolean): Promise<FittedBaselines> {
  const { options, set, rows } = bench;
  const file = await readDataFile(trainPath, options.read);
  if (file.sha256 === bench.file.sha256) {
    throw new InputError(
      "--train-data is the test data, which the baselines would learn by heart. Give the training split.",
    );
  }
  const { train, valid } = bench.valid ? { train: file.rows, valid: bench.valid.rows } : holdOut(file, options.seed);
  const labels = labelsOf(valid);
  const baselines: FittedBaselines["baselines"] = [];
  const rivals: { merit: number; contender: Contender }[] = [];
  for (const name of BASELINE_NAMES) {
    const baseline = await fitBaseline(name, train, valid, options);
    const [validScores, scores] = [valid, rows].map((scored) => margins(baseline.score(scored)));
    const test = { kind: "logit", scores, flags: null } as const;
    const run = tune(test, { labels, scores: validScores }, { set, options: { ...options, threshold: undefined } });
    const contender = { name, runs: [run.answers], run };
    baselines.push(contender);
    rivals.push(
      hard ? asHardLabels(name, labels, validScores, scores) : { merit: rocAuc(labels, validScores) ?? 0, contender },
    );
  }
  baselines.push(flagEverything(rows.length), answerPrevalence(rows.length, mean(Array.from(labels))));
  const notes = [
    !bench.valid && "The baselines were tuned on a fifth of the training file, set aside. --valid-data replaces it.",
    hard && "For the verdict, a baseline flags at the threshold with its best balanced accuracy on validation.",
  ].filter((note) => note !== false);
  return { baselines, rival: rivals.toSorted((a, b) => b.merit - a.merit)[0].contender, notes };
}
