import type { DataFile } from "../data/row.js";
import { rowsWithoutCwe } from "../detectors/analysers/sarif-cwes.js";
import { isDetector } from "../detectors/detector.js";
import { BASELINE_NAMES } from "../detectors/linear/baselines.js";
import { CONSTANT_NAMES } from "../judge/comparisons.js";
import { SIZE_BASELINE } from "../judge/groups.js";
import type { Entrant } from "../judge/judge.js";
import { answersYesOrNo } from "../judge/yes-no.js";
import { notesAt } from "../records/notes.js";
import { InputError } from "../support/errors.js";
import { counted, listOf } from "../support/text.js";
import type { GivenDetector } from "./given-runs.js";
import type { Judging, LoadedData } from "./load-data.js";
import type { Runs } from "./read-runs.js";

/** What a reader should know of how the inputs were taken. */
export function notesOnInputs(
  file: DataFile,
  { training, valid }: LoadedData,
  entrants: readonly (Entrant & Runs)[],
  { matchCwe }: Judging,
) {
  const { sample, leftOut } = file;
  const withoutCwe = matchCwe ? rowsWithoutCwe(file).length : 0;
  const repeated = entrants.filter(({ repeats }) => repeats).map(({ name }) => name);
  const untuned = entrants
    .filter(({ runs }) => !answersYesOrNo(runs) && runs.some((run) => !run.valid))
    .map(({ name }) => name);
  return [
    ...notesAt("note", {
      "rows-left-out": leftOut?.join(" "),
      sample:
        sample &&
        `These are a seeded sample of the ${sample.of.toLocaleString("en")} rows of the data, in whole commits or pairs. Row numbers count within it.`,
      "without-cwe": withoutCwe > 0 && `Left out: ${counted(withoutCwe, "row")} with no CWE for --match-cwe to match.`,
      "repeated-run": repeated.length > 0 && `A run of ${listOf(repeated)} was given twice, and counts once.`,
      "no-training-data":
        !training && "Add --train-data to compare with baselines such as function length, and to check for leaks.",
    }),
    ...notesAt("detail", {
      "validation-set-aside":
        training &&
        !valid &&
        "The baselines were tuned on a fifth of the training file, set aside. --valid-data replaces it.",
      untuned:
        untuned.length > 0 &&
        `No calibration or threshold was fitted for ${listOf(untuned, "disjunction")}: that needs validation predictions.`,
    }),
  ];
}

export function checkNames(
  detectors: readonly GivenDetector[],
  { trainData, validData, matchCwe, groupBy }: Judging,
): void {
  if (matchCwe && !detectors.some(({ test }) => test.some(({ logs }) => logs))) {
    throw new InputError("--match-cwe chooses among the findings in SARIF, and no detector has any.");
  }
  if (detectors.length === 0) throw new InputError("Give each test set the predictions of at least one detector.");
  const empty = detectors.find(({ test }) => test.length === 0);
  if (empty) throw new InputError(`${empty.name} has no predictions file.`);
  const rivals = [...(trainData ? BASELINE_NAMES : []), ...(groupBy ? [SIZE_BASELINE] : [])];
  const names = [...detectors.map(({ name }) => name), ...rivals, ...(rivals.length > 0 ? CONSTANT_NAMES : [])];
  const repeated = names.find((name, place) => names.indexOf(name) < place);
  if (repeated !== undefined) {
    throw new InputError(`Two rows of the table would be called "${repeated}". Name one otherwise, as NAME=FILE.`);
  }
  const tunes = ({ test, valid }: GivenDetector) => valid.length > 0 || test.some(({ source }) => isDetector(source));
  if (validData && !trainData && !detectors.some(tunes)) {
    throw new InputError("--valid-data has nothing to tune: add --valid-predictions, or --train-data for baselines.");
  }
}

/** Refuses `--scores logit` if only some files look like logits. Probabilities read as logits would flag every row. */
export function checkAllLogits(entrants: readonly Entrant[]): void {
  const files = entrants.flatMap(({ runs }) => runs.filter(({ origin }) => origin));
  const within = files.filter(({ test }) => !test.scores.some((score) => score < 0 || score > 1));
  if (within.length === 0 || within.length === files.length) return;
  throw new InputError(
    `--scores logit holds for every file, but ${within[0].origin?.file} lies between 0 and 1, as probabilities do. ` +
      "Leave the flag out, and head each column of logits with the name logit, or give each detector its own format in --config.",
  );
}
