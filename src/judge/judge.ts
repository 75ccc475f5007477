import { isConstant } from "../metrics/calibration.js";
import { mean } from "../metrics/statistics.js";
import type { Figures, Measurement } from "../records/figures.js";
import type { JudgedRows } from "../records/judged-rows.js";
import type { Judgement, Origin, Result, RunResult } from "../records/judgement.js";
import { missingWord } from "../records/judgement.js";
import { rowsWithout, type ScoredRows } from "../records/scored-rows.js";
import type { Verdict } from "../records/verdict.js";
import { InputError } from "../support/errors.js";
import { capitalised, type MaybeText, percent, sentences } from "../support/text.js";
import { atValidationBudget, compareOn, type Entrants } from "./comparisons.js";
import { curvesOf } from "./curves.js";
import { judgeLines } from "./lines.js";
import { entrantNotes, setWarnings } from "./notes.js";
import { judgePeriods } from "./periods.js";
import { judgeOwnFlags, judgeRules } from "./rules.js";
import { judgeParts } from "./slices.js";
import { meanCounts, measureRun, outputsAt, type TestSet, truthOf } from "./test-set.js";
import { type JudgeOptions, type Run, type TunedRun, type TuningRows, tuneRun, uncalibrated } from "./tune.js";
import { withheld } from "./verdict.js";
import { worseSlices } from "./warnings.js";
import { differingPairsOf, wrongPairsOf } from "./wrong-pairs.js";
import { answersYesOrNo } from "./yes-no.js";

/** A detector, with one run or one for each seed. */
export interface Entrant {
  name: string;
  /** Detectors must beat the baselines, which have one run each and are judged against chance alone. */
  role: "detector" | "baseline";
  runs: readonly (Run & { origin?: Origin })[];
  /** The index of the run that charts show. By default the first. */
  drawn?: number;
}

export interface RowsToJudge extends TuningRows {
  /** Test rows to leave out, with the other halves of their pairs. */
  leftOut?: readonly number[];
  /** The pairs of detectors to compare, by their indexes among the detectors. By default all pairs. */
  contrasts?: Entrants["contrasts"];
}

/** Past this share, unanswered or unparsed rows are named in the verdict's own sentence. */
const MANY_UNANSWERED = 0.05;

const ONLY_COPIES =
  "Without the copies of training rows, the test set lacks a class, so it cannot tell learning from memory.";

/** The figures that `judge` gives one run on the whole set, without the work of judging it. */
export function judgeRun(rows: TuningRows, run: Run, options: JudgeOptions): TunedRun["tuning"] & Measurement {
  const tuned = tuneRun(run, answersYesOrNo([run]), rows, options);
  return { ...tuned.tuning, ...measureRun(truthOf(rows.test, options), tuned, options.fprBudget) };
}

/** Calibrates, measures and judges any number of detectors on one labelled set. Every command's results come from here. */
export function judge(
  rows: RowsToJudge,
  given: readonly Entrant[],
  options: JudgeOptions,
): { judgement: Judgement; rows: JudgedRows } {
  const { test, valid, leftOut = [] } = rows;
  const [detectors, baselines] = ["detector", "baseline"].map((role) => given.filter((one) => one.role === role));
  const ordered = [...detectors, ...baselines];
  const tuned = ordered.map(({ name, role, runs }) => {
    // A baseline is always judged by its ranking, even if its scores take only two values.
    const isYesNo = role === "detector" && answersYesOrNo(runs);
    return { name, isYesNo, runs: runs.map((run) => tuneRun(run, isYesNo, rows, options)) };
  });
  const entrants: Entrants = {
    detectors: tuned.slice(0, detectors.length),
    baselines: tuned.slice(detectors.length),
    prevalence: mean((valid ?? test).label),
    contrasts: rows.contrasts ?? detectors.flatMap((_, a) => detectors.slice(a + 1).map((_, b) => [a, a + 1 + b])),
  };

  const asked = rowsWithout(test, leftOut);
  const omitting = options.invalid === "omit" ? tuned.flatMap(({ runs }) => runs) : [];
  const [omitted, silent] = [omitting.flatMap((run) => run.unanswered), omitting.flatMap(withoutUnread)];
  const kept = rowsWithout(test, [...leftOut, ...omitted]);
  if (kept.length === 0) throw new InputError("--invalid omit leaves no row that every detector answered.");
  const whole = compareOn(test, kept, entrants, options, rowsWithout(test, [...leftOut, ...silent]));
  const unseenRows = rowsWithout(test, [...leftOut, ...omitted, ...(test.copies ?? [])]);
  const hasCopies = unseenRows.length < kept.length;
  const canJudgeApart = hasCopies && !isConstant(unseenRows.map((row) => test.label[row]));
  const unseenReadable = rowsWithout(test, [...leftOut, ...silent, ...(test.copies ?? [])]);
  const apart = canJudgeApart ? compareOn(test, unseenRows, entrants, options, unseenReadable) : null;
  // The verdicts rest on this comparison. It is null if the rows without copies lack a class.
  const decisive = hasCopies ? apart : whole;
  const unseen = test.copies ? decisive : null;
  const { set } = apart ?? whole;

  const namedLines = ordered.map(({ runs }) => runs.map((run) => run.test.lines));
  const lines = judgeLines(test, leftOut, namedLines, options);
  const parts = judgeParts(set, test.length, entrants, options.cutoff);
  const periods = judgePeriods(test, set, entrants, parts, options);
  // A pair of groups has no single function to show.
  const listsPairs = !options.groupBy;
  const results = whole.results.map(({ sampled, measurements, figures, verdict: onWhole }, place): Result => {
    const runs = tuned[place]?.runs ?? [];
    const drawn = runs.at(ordered[place]?.drawn ?? 0);
    const unanswered = countUnanswered(test, asked, runs);
    const rules = drawn && judgeRules(whole.set, drawn.given.test);
    const ownFlags = judgeOwnFlags(whole.set, runs);
    const verdict = decisive?.results[place].verdict;
    const missing = (unanswered.unanswered + unanswered.unread) / asked.length;
    const unparsed = (rules?.unparsed.length ?? 0) / kept.length;
    const rule = options.invalid === "omit" ? "left out" : `counted as ${options.invalid}`;
    const clauses = [
      apart && `on the ${count(unseenRows.length)} of ${count(kept.length)} test rows that training has not seen`,
      (missing > MANY_UNANSWERED || verdict?.onAnswered) &&
        `with ${percent(missing)} of the rows ${missingWord(unanswered)} and ${rule}`,
      unparsed > MANY_UNANSWERED && `with ${percent(unparsed)} of the rows not parsed`,
    ];
    const lacksClass = onWhole.level === "undetermined" && !onWhole.onAnswered;
    const { slices = null, generalisation = [] } = parts[place] ?? {};
    const worse = slices ? worseSlices(slices, generalisation) : [];
    const warned = (own: Figures) => ({ ...own, warnings: [...own.warnings, ...worse] });
    return {
      name: sampled.name,
      verdict: verdict ? qualified(verdict, clauses) : lacksClass ? onWhole : withheld(onWhole, ONLY_COPIES),
      ...warned(figures),
      unseen: unseen && warned(unseen.results[place].figures),
      ...unanswered,
      slices,
      ...(generalisation.length > 0 && { generalisation }),
      ...(lines[place] && { lines: lines[place] }),
      ...(rules && { rules }),
      ...(ownFlags && { ownFlags }),
      ...(periods[place] && { periods: periods[place] }),
      wrongPairs: drawn && listsPairs ? wrongPairsOf(whole.set, drawn, sampled.isYesNo) : [],
      runs: runs.map((run, i) => ({
        predictions: ordered[place].runs[i].origin,
        ...tuningFigures(whole.set, run),
        ...measurements[i],
      })),
    };
  });

  const isKept = new Set(kept);
  const copies = test.copies?.filter((row) => isKept.has(row)).length ?? null;
  const differences = decisive?.differences() ?? [];
  const firstRuns = entrants.detectors.map(({ runs }) => runs[0]);
  const listsDiffering = listsPairs && !rows.contrasts && firstRuns.length === 2 && whole.set.facts.pairs > 0;
  const { thresholdRule, thresholds, calibration, fprBudget } = options;
  const judgement: Judgement = {
    data: { ...whole.set.facts, copies, unseen: unseen?.set.facts ?? null },
    scoring: { thresholdRule, thresholds, calibration, fprBudget },
    invalid:
      options.invalid && results.some(({ unanswered, unread }) => unanswered + unread > 0)
        ? { rule: options.invalid, omitted: asked.length - kept.length }
        : null,
    detectors: results.slice(0, detectors.length),
    baselines: results.slice(detectors.length),
    differences,
    ...(listsDiffering && { differingPairs: differingPairsOf(whole.set, firstRuns) }),
    curves: tuned.flatMap(({ name, runs }, place) => curvesOf(name, set, runs[ordered[place].drawn ?? 0]) ?? []),
    messages: [
      ...setWarnings(test, { asked: asked.length, kept: kept.length, copies }, set),
      ...entrantNotes(entrants, results, differences, options),
    ],
  };
  const runs = tuned.flatMap(({ name, runs }) =>
    runs.map(({ flags, given }, run) => ({ name, run, flags, scores: given.test.scores })),
  );
  return { judgement, rows: { test, kept, inVerdict: decisive ? unseenRows : [], runs } };
}

const count = (rows: number) => rows.toLocaleString("en");

function tuningFigures(set: TestSet, run: TunedRun): Omit<RunResult, keyof Measurement> {
  const raw = uncalibrated(run);
  return {
    ...run.tuning,
    temperature: run.tuning.calibration?.temperature ?? null,
    atValidationBudget: atValidationBudget(set, run),
    uncalibrated: raw && measureRun(set.truth, outputsAt(raw, set.kept), set.facts.fprBudget).metrics,
  };
}

function withoutUnread({ unanswered, unread }: TunedRun): number[] {
  const isUnread = new Set(unread);
  return unanswered.filter((row) => !isUnread.has(row));
}

function countUnanswered({ pair }: ScoredRows, asked: readonly number[], runs: readonly TunedRun[]) {
  const isAsked = new Set(asked);
  const perRun = runs.map((run) => {
    const [rows, unread] = [run.unanswered, run.unread].map((some) => some.filter((row) => isAsked.has(row)));
    const unansweredPairs = new Set(rows.flatMap((row) => pair[row] ?? [])).size;
    return { unanswered: rows.length - unread.length, unread: unread.length, unansweredPairs };
  });
  return perRun.length > 0 ? meanCounts(perRun) : { unanswered: 0, unread: 0, unansweredPairs: 0 };
}

/** Opens a verdict's reason with the conditions that it holds under. */
function qualified(verdict: Verdict, clauses: readonly MaybeText[]): Verdict {
  const opening = sentences(clauses).join(", and ");
  if (!opening) return verdict;
  const { reason } = verdict;
  return { ...verdict, reason: `${capitalised(opening)}, ${reason[0].toLowerCase()}${reason.slice(1)}` };
}
