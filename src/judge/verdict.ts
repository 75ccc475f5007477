import { chanceP } from "../metrics/chance.js";
import type { Estimate, Test } from "../metrics/inference.js";
import { ALPHA, allowingForSeeds, corrected, directionOf, intervalOf, isCloseCall } from "../metrics/inference.js";
import { METRICS } from "../metrics/metric-table.js";
import { VERDICTS, type Verdict } from "../records/verdict.js";
import { percent } from "../support/text.js";
import { difference, withInterval } from "./differences.js";
import { type Rival, type SimpleRivals, verdictMetric } from "./rivals.js";
import { answersOf, hasCollapsed, type Runs, type Sampled, type TestSet } from "./test-set.js";

type Uncorrected<Key extends "baseline" | "length"> = Omit<NonNullable<Verdict[Key]>, "adjustedP"> | null;

/**
 * The three tests behind a verdict, before Holm's correction. A collapsed detector has none, so it does not enlarge the
 * family that the others are corrected for.
 */
export interface Evidence {
  detector: Sampled;
  chance: Estimate | null;
  baseline: Uncorrected<"baseline">;
  length: Uncorrected<"length">;
  /** Whether the test against chance fails only because other seeds could do otherwise. */
  hasTooFewSeeds: boolean;
}

export function evidenceOn(set: TestSet, detector: Sampled, rivalsOf?: (detector: Runs) => SimpleRivals): Evidence {
  const own = detector.resampled[verdictMetric(detector)];
  const interval = own && !hasCollapsed(detector) && intervalOf(own);
  if (!interval) return { detector, chance: null, baseline: null, length: null, hasTooFewSeeds: false };
  const answers = answersOf(detector);
  const ofTheseRuns = chanceP(set.truth.labels, set.units, answers);
  const p = allowingForSeeds(ofTheseRuns, own, 0.5);
  const against = <Given extends Rival>({ figure, ...rival }: Given) => {
    const test = difference(set, own, figure);
    return test && { ...rival, value: figure?.estimate, ...test };
  };
  const { baseline, length } = rivalsOf?.(detector) ?? {};
  return {
    detector,
    chance: { estimate: own.estimate, interval, p },
    baseline: baseline ? against(baseline) : null,
    length: length ? against(length) : null,
    hasTooFewSeeds: ofTheseRuns < ALPHA && p >= ALPHA,
  };
}

/** The clause to add for a test that only just passes, or whose interval was stretched to `mark`. */
function caveat(test: Test, mark: number): string {
  const { interval, p, adjustedP } = test;
  const evidence = `p = ${adjustedP.toPrecision(2)}${adjustedP > p ? " after Holm's correction" : ""}`;
  if (isCloseCall(test)) return `, which is a close call: ${evidence}`;
  const isStretched = interval.includes(mark) && test.estimate !== mark;
  return isStretched ? `, and the interval is stretched to that, since ${evidence}` : "";
}

/** The words for a difference that is not shown to be above 0. */
export function notBetter(difference: number): string {
  return difference > 0 ? "not clearly better" : "no better";
}

/** Such as `no better than the tokens baseline, at 0.812: the difference is …`. */
function comparedWith(rival: string, test: NonNullable<Verdict["baseline" | "length"]>): string {
  const outcome = ["worse", notBetter(test.estimate), "better"][directionOf(test) + 1];
  const when = test.share === undefined ? "" : ` when it flags the same ${percent(test.share)} of the rows`;
  const close = isCloseCall(test) ? caveat(test, 0) : "";
  return `${outcome} than ${rival}, which has ${test.value?.toFixed(3)}${when}: the difference is ${withInterval(test)}${close}`;
}

type Tests = Pick<Verdict, "metric" | "chance" | "baseline" | "length">;

function decide(evidence: Evidence, { metric, chance, baseline, length }: Tests): [Verdict["level"], string] {
  const { detector, hasTooFewSeeds } = evidence;
  const { label } = METRICS[metric];
  const outputs = detector.isYesNo ? "answer" : "score";
  if (!detector.resampled[metric])
    return ["undetermined", "With --resamples 0 there is no interval, and so no verdict."];
  if (hasCollapsed(detector)) return ["collapsed", `Every row gets the same ${outputs}.`];
  if (!chance) return ["undetermined", "The rows all have one label, so there are no classes to tell apart."];
  const figure = `Its ${label} is ${withInterval(chance)}`;
  if (directionOf(chance, 0.5) < 0) {
    const cause = `Its ${outputs}s run against the labels: they may be those of "benign", or follow what marks benign rows, such as a fix's length.`;
    return ["inverted", `${figure}, clearly below 0.5. ${cause}`];
  }
  const againstChance = `${figure}, where guessing gives 0.5${caveat(chance, 0.5)}.`;
  if (directionOf(chance, 0.5) === 0) {
    const most = chance.interval[1].toFixed(3);
    const bound =
      most === "1.000" ? "The rows are too few to tell more." : `The data rule out a ${label} above ${most}.`;
    const seeds = `These ${detector.runs.length} runs are clear of 0.5 on average, but too few and too far apart to speak for other seeds. Add seeds, or judge each run alone.`;
    return ["chance", `${againstChance} ${hasTooFewSeeds ? seeds : bound}`];
  }
  if (!baseline) return ["better-than-chance", againstChance];
  const ofBaseline = `${figure}${caveat(chance, 0.5)}. It is ${comparedWith(`the ${baseline.name} baseline`, baseline)}.`;
  const beatsBaseline = directionOf(baseline) > 0;
  if (!length) return [beatsBaseline ? "better-than-baselines" : "not-better-than-baseline", ofBaseline];
  const ofLength = comparedWith(`the rule "${length.vulnerable} means vulnerable"`, length);
  if (beatsBaseline && directionOf(length) <= 0)
    return ["not-better-than-baseline", `${ofBaseline} But it is ${ofLength}.`];
  const lengthMatters = beatsBaseline ? isCloseCall(length) : directionOf(length) < directionOf(baseline);
  const reason = lengthMatters ? `${ofBaseline} It is ${ofLength}.` : ofBaseline;
  return [beatsBaseline ? "better-than-baselines" : "not-better-than-baseline", reason];
}

/** The verdict of each detector of one table. */
export function verdicts(table: readonly Evidence[]): Verdict[] {
  const column = <Key extends keyof Evidence>(key: Key) => table.map((evidence) => evidence[key]);
  const [chances, baselines, lengths] = [
    corrected(column("chance"), 0.5),
    corrected(column("baseline")),
    corrected(column("length")),
  ];
  return table.map((evidence, place) => {
    const metric = verdictMetric(evidence.detector);
    const tests = { metric, chance: chances[place], baseline: baselines[place], length: lengths[place] };
    const [level, reason] = decide(evidence, tests);
    return { level, label: VERDICTS[level].label, reason, ...tests };
  });
}

/** No verdict, for this reason. */
export function withheld({ metric }: Verdict, reason: string): Verdict {
  const level = "undetermined";
  return { level, label: VERDICTS[level].label, reason, metric, chance: null, baseline: null, length: null };
}

/**
 * Withholds a verdict that depends on the `--invalid` rule, since it would praise or blame the detector for what the
 * rule did. The verdict stands only if the `answered` rows alone give the same one. So must both of `ifRead`, the
 * verdicts with all unread answers counted as right and as wrong.
 */
export function unlessTheRuleDecides(
  underRule: Verdict,
  answered: Verdict,
  rows: number,
  ifRead: readonly Verdict[],
): Verdict {
  const [withRule, without, ...bounds] = [underRule, answered, ...ifRead].map(({ level }) =>
    level === "collapsed" ? "chance" : level,
  );
  const [right, wrong] = bounds.some((level) => level !== withRule) ? ifRead : [];
  if ((withRule === without && !right) || withRule === "undetermined") return underRule;
  const { chance, metric } = answered;
  const figure = chance ? `, with a ${METRICS[metric].label} of ${withInterval(chance)}` : "";
  const cause = right
    ? `The unread answers could change the verdict: it is "${right.label}" if all are right, and "${wrong.label}" if all are wrong.`
    : "That rule decides the verdict, and not the detector's answers.";
  const reason = `${cause} On the ${rows.toLocaleString("en")} rows that ${right ? "were read" : "it answered"}, the verdict would be "${answered.label}"${figure}.`;
  return {
    ...underRule,
    level: "undetermined",
    label: `Decided by ${right ? "unread" : "unanswered"} rows`,
    reason,
    onAnswered: answered.level,
    ...(right && { ifUnread: { right: right.level, wrong: wrong.level } }),
  };
}
