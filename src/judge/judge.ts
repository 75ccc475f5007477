import { isConstant } from "../metrics/calibration.js";
import { mean } from "../metrics/statistics.js";
import type { RowsBehind } from "../records/judged-rows.js";
import type { Difference, Judgement, Origin, Result, Verdict } from "../records/judgement.js";
import { VERDICT_LABELS } from "../records/judgement.js";
import type { ScoredRows } from "../records/scored-rows.js";
import { onlyRows, rowsWithout } from "../records/scored-rows.js";
import { InputError } from "../support/errors.js";
import { groupBy } from "../support/group-by.js";
import type { MaybeText } from "../support/text.js";
import { capitalised, sentences } from "../support/text.js";
import { curvesOf } from "./curves.js";
import { judgeLines } from "./lines.js";
import type { TestSet } from "./measure.js";
import { isHard, meanCounts, measure } from "./measure.js";
import { judgeOwnFlags } from "./own-flags.js";
import { judgePeriods } from "./periods.js";
import { judgeRules } from "./rules.js";
import { slicesOf } from "./slices.js";
import type { Field, Standings } from "./standings.js";
import { atValidationBudget, standingsOn } from "./standings.js";
import type { JudgeOptions, Run, TunedRun } from "./tune.js";
import { outputsAt, tuneRun } from "./tune.js";
import { differingPairsOf, wrongPairsOf } from "./wrong-pairs.js";

/** A detector, with one run or one for each seed. */
export interface Entrant {
  name: string;
  /** Detectors must beat the baselines, which have one run each and are judged against chance alone. */
  role: "detector" | "baseline";
  runs: readonly (Run & { origin?: Origin })[];
  /** The place of the run that figures draw. By default the first. */
  drawn?: number;
}

export interface JudgedRows {
  test: ScoredRows;
  valid: ScoredRows | null;
  /** Test rows to leave out, with the other halves of their pairs. */
  leftOut?: readonly number[];
  /** The pairs of detectors to give differences for, by their places among the detectors. By default all. */
  contrasts?: Field["contrasts"];
  /** Whether to list the pairs on which the first runs differ, where there are two detectors. */
  withDifferingPairs?: boolean;
  /** Is told each row's flags, which the judgement does not hold. */
  onRows?: (rows: RowsBehind) => void;
}

/** Past this share, unanswered or unparsed rows are named in the verdict's own sentence. */
const MANY_UNANSWERED = 0.05;

const count = (rows: number) => rows.toLocaleString("en");

/** Calibrates, measures and judges any number of detectors on one labelled set. Every command's results come from here. */
export function judge(rows: JudgedRows, entrants: readonly Entrant[], options: JudgeOptions): Judgement {
  const { test, valid, leftOut = [] } = rows;
  const [detectors, baselines] = ["detector", "baseline"].map((role) => entrants.filter((one) => one.role === role));
  const ordered = [...detectors, ...baselines];
  const tuned = ordered.map(({ name, runs }) => ({
    name,
    runs: runs.map((run) => tuneRun(run, test, valid, options)),
  }));
  const field: Field = {
    detectors: tuned.slice(0, detectors.length),
    baselines: tuned.slice(detectors.length),
    prevalence: mean((valid ?? test).label),
    contrasts: rows.contrasts ?? detectors.flatMap((_, a) => detectors.slice(a + 1).map((_, b) => [a, a + 1 + b])),
  };

  const asked = rowsWithout(test, leftOut);
  const omitted = options.invalid === "omit" ? tuned.flatMap(({ runs }) => runs.flatMap((run) => run.unanswered)) : [];
  const kept = rowsWithout(test, [...leftOut, ...omitted]);
  if (kept.length === 0) throw new InputError("--invalid omit leaves no row that every detector answered.");
  const whole = standingsOn(test, kept, field, options);
  const unseenRows = rowsWithout(test, [...leftOut, ...omitted, ...(test.copies ?? [])]);
  const hasCopies = unseenRows.length < kept.length;
  const canJudgeApart = hasCopies && !isConstant(unseenRows.map((row) => test.label[row]));
  const apart = canJudgeApart ? standingsOn(test, unseenRows, field, options) : null;
  // The verdicts rest on these. Null where the copies leave nothing to judge.
  const decisive = hasCopies ? apart : whole;
  const unseen = test.copies ? decisive : null;
  rows.onRows?.({
    test,
    kept,
    inVerdict: decisive ? unseenRows : [],
    runs: tuned.flatMap(({ name, runs }, i) =>
      runs.map(({ flags }, run) => ({ name, run, flags, scores: ordered[i].runs[run].test.scores })),
    ),
  });

  const keptRows = onlyRows(test, kept);
  const named = ordered.map(({ runs }) => runs.map((run) => run.test.lines));
  const lines = judgeLines(test, leftOut, named, options);
  const periods = judgePeriods(test, apart ? unseenRows : kept, field, options);
  const results = whole.results.map(({ sampled, figures, verdict }, index): Result => {
    const runs = tuned[index]?.runs ?? [];
    const unanswered = countUnanswered(test, asked, runs);
    const drawn = ordered[index]?.drawn ?? 0;
    const remarks = ordered[index]?.runs[drawn].test ?? {};
    const rules = judgeRules(whole.set.truth, kept, remarks);
    const ownFlags = judgeOwnFlags(
      { labels: test.label, kept, truth: whole.set.truth },
      ordered[index]?.runs ?? [],
      runs,
      options,
    );
    const unparsed = (rules?.unparsed.length ?? 0) / kept.length;
    const clauses = [
      apart && `on the ${count(unseenRows.length)} of ${count(kept.length)} test rows that training has not seen`,
      unansweredClause(unanswered.unanswered / asked.length, options),
      unparsed > MANY_UNANSWERED && `with ${(100 * unparsed).toFixed(1)}% of the rows not parsed`,
    ];
    return {
      name: sampled.name,
      verdict: decisive ? qualified(decisive.results[index].verdict, clauses) : withheld(verdict),
      ...figures,
      unseen: unseen?.results[index].figures ?? null,
      ...unanswered,
      slices: runs.length > 0 ? slicesOf(keptRows, sampled.runs) : null,
      ...(lines[index] && { lines: lines[index] }),
      ...(rules && { rules }),
      ...(ownFlags && { ownFlags }),
      ...(periods[index] && { periods: periods[index] }),
      wrongPairs: runs.length > 0 ? wrongPairsOf(whole.set.truth, kept, runs[drawn], remarks) : [],
      runs: runs.map((run, place) => ({
        predictions: ordered[index].runs[place].origin,
        ...runResult(whole.set, kept, run),
        ...sampled.measurements[place],
      })),
    };
  });

  const isKept = new Set(kept);
  const copies = test.copies?.filter((row) => isKept.has(row)).length ?? null;
  const warnings = [
    copies && copyWarning(copies, kept.length, apart),
    validationWarning(test),
    kept.length < asked.length &&
      `${count(asked.length - kept.length)} of the ${count(asked.length)} rows are left out, since a run left them ` +
        `${test.paired ? "or their partners " : ""}unanswered. Those may be the hard ones.`,
    ...(apart ?? whole).set.facts.warnings,
  ];
  const differences = decisive?.differences() ?? [];
  const firstRuns = field.detectors.map(({ runs }) => runs[0]);
  const listsDiffering = rows.withDifferingPairs && firstRuns.length === 2 && whole.set.facts.pairs > 0;
  const { thresholdRule, thresholds, calibration, fprBudget } = options;
  return {
    data: { ...whole.set.facts, warnings: sentences(warnings), copies, unseen: unseen?.set.facts ?? null },
    scoring: { thresholdRule, thresholds, calibration, fprBudget },
    invalid:
      options.invalid && results.some(({ unanswered }) => unanswered > 0)
        ? { rule: options.invalid, omitted: asked.length - kept.length }
        : null,
    detectors: results.slice(0, detectors.length),
    baselines: results.slice(detectors.length),
    differences,
    ...(listsDiffering && { differingPairs: differingPairsOf(whole.set.truth, kept, firstRuns) }),
    curves: tuned.flatMap(
      ({ name, runs }, i) => curvesOf(name, whole.set.truth, kept, runs[ordered[i].drawn ?? 0]) ?? [],
    ),
    notes: sentences([
      ...notesOn(field, differences),
      named.flat().some(Boolean) &&
        !lines.some(Boolean) &&
        "The named lines are not judged on this set: that takes pairs with their code, or the dataset's own flaw lines.",
      options.cutoff && periods.length === 0 && "This set has no dated rows, so --cutoff cannot part it.",
    ]),
  };
}

function runResult(set: TestSet, kept: readonly number[], run: TunedRun) {
  return {
    ...run.tuning,
    temperature: run.tuning.calibration?.temperature ?? null,
    atValidationBudget: atValidationBudget(set, kept, [run]),
    uncalibrated: run.raw && measure(set.truth, outputsAt(run.raw, kept), set.facts.fprBudget).metrics,
  };
}

function countUnanswered({ pair }: ScoredRows, asked: readonly number[], runs: readonly TunedRun[]) {
  const isAsked = new Set(asked);
  const perRun = runs.map((run) => {
    const rows = run.unanswered.filter((row) => isAsked.has(row));
    return { unanswered: rows.length, unansweredPairs: new Set(rows.flatMap((row) => pair[row] ?? [])).size };
  });
  return perRun.length > 0 ? meanCounts(perRun) : { unanswered: 0, unansweredPairs: 0 };
}

function unansweredClause(share: number, { invalid }: JudgeOptions): string | false {
  const rule = invalid === "omit" ? "left out" : `counted as ${invalid}`;
  return share > MANY_UNANSWERED && `with ${(100 * share).toFixed(1)}% of the rows unanswered and ${rule}`;
}

/** Opens a verdict's reason with the conditions that it holds under. */
function qualified(verdict: Verdict, clauses: readonly MaybeText[]): Verdict {
  const opening = sentences(clauses).join(", and ");
  if (!opening) return verdict;
  const { reason } = verdict;
  return { ...verdict, reason: `${capitalised(opening)}, ${reason[0].toLowerCase()}${reason.slice(1)}` };
}

function withheld(onWholeSet: Verdict): Verdict {
  if (onWholeSet.level === "undetermined") return onWholeSet;
  const { metric } = onWholeSet;
  const reason =
    "Without the copies of training rows, the test set lacks a class, so it cannot tell learning from memory.";
  const level = "undetermined";
  return { level, label: VERDICT_LABELS[level], reason, metric, chance: null, baseline: null, length: null };
}

function copyWarning(copies: number, rows: number, apart: Standings | null): string {
  const leak = `${count(copies)} of the ${count(rows)} test functions are also in the data used for training, exactly or nearly`;
  if (!apart) return `${leak}, so a detector can score on them from memory.`;
  const { facts } = apart.set;
  return `${leak}. The verdicts rest on ${count(facts.rows)} rows without that leak${facts.pairs > 0 ? ", in whole pairs" : ""}.`;
}

function validationWarning({ label, copiesInValidation }: ScoredRows): MaybeText {
  const copies = copiesInValidation?.length;
  if (copies === label.length)
    return "The validation data is the test data, or holds a copy of each row, so whatever was tuned on it looks too good.";
  return (
    copies &&
    `${count(copies)} of the ${count(label.length)} test functions are also in the validation data, exactly or nearly, so ` +
      "whatever was tuned on it looks too good there."
  );
}

function notesOn({ detectors, baselines, contrasts }: Field, differences: readonly Difference[]): string[] {
  const compared = [...new Set(contrasts.flat())].map((place) => detectors[place]);
  const single = compared.filter(({ runs }) => runs.length === 1).map(({ name }) => name);
  const untested = groupBy(
    differences.filter(({ metric, reason }) => metric === "f1" && reason),
    ({ reason }) => reason,
  );
  return sentences([
    ...[...untested].map(([reason, alike]) => {
      const pairs = alike.map(({ a, b }) => `${a} and ${b}`).join("; ");
      return `No p-value is given for F1, MCC or the other metrics of flags between ${pairs}: ${reason}.`;
    }),
    single.length > 0 &&
      `With one run of ${single.length === compared.length ? "each detector" : single.join(" and of ")}, the intervals leave out how much seeds differ.`,
    new Set(compared.map(isHard)).size > 1 &&
      "A detector that gives no scores is compared by balanced accuracy, so that difference depends on the other's threshold.",
    baselines.length > 0 &&
      detectors.some(isHard) &&
      "Against a detector that gives no scores, a baseline flags at its best balanced accuracy on validation.",
  ]);
}
