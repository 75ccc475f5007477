import {
  corrected,
  directionOf,
  type Estimate,
  isCloseCall,
  minus,
  testOf,
  type Uncertain,
} from "../metrics/inference.js";
import { METRICS, metricNames } from "../metrics/metric-table.js";
import type { Difference, Judgement, Result } from "../records/judgement.js";
import type { Verdict, WhichIsBetter } from "../records/verdict.js";
import { beatsChance } from "../records/verdict.js";
import { groupBy } from "../support/group-by.js";
import { percent, sentences } from "../support/text.js";
import type { PairJudge } from "./beyond-length.js";
import { rivalsOf, verdictMetric } from "./rivals.js";
import { hasCollapsed, type Runs, type Sampled, type TestSet } from "./test-set.js";
import type { TunedRun } from "./tune.js";

/** `a` minus `b` on the same resamples. Null where either is undefined. */
export function difference({ units }: TestSet, a: Uncertain | undefined, b: Uncertain | undefined): Estimate | null {
  return a && b ? testOf(minus(a, b), units.ofRarerClass) : null;
}

const RULE_DECIDES = "the rule for unanswered rows would decide it";
export const UNREAD_DECIDES = "unread answers could change it";

/** The detectors with all unread answers counted as right, and as wrong. The true figures lie between the two. */
export type UnreadBounds = { set: TestSet } & Record<"right" | "wrong", Sampled[]>;

/** Whether the unread rows could change which of two detectors is better. */
function turnsOnUnread({ set, right, wrong }: UnreadBounds, [a, b]: readonly number[]): boolean {
  const [best, worst] = [decidingFigures(set, right[a], wrong[b]), decidingFigures(set, wrong[a], right[b])].map(
    ({ figures }) => directionOf(corrected([difference(set, figures[0], figures[1])])[0]),
  );
  return best !== worst;
}

const SOURCE_WORDS = {
  option: "--threshold",
  validation: "one tuned on validation",
  file: "the detector's own",
  default: "0.5",
};

/** Why two detectors' flags cannot be tested against each other, if they cannot. */
function unlikeThresholds(...detectors: Runs<TunedRun>[]): string | null {
  const sources = new Set(
    detectors.flatMap(({ runs }) => runs.map(({ tuning }) => SOURCE_WORDS[tuning.thresholdSource])),
  );
  if (sources.size === 1) return null;
  return `their thresholds come from different sources (${[...sources].join(" against ")}), which alone can make a difference`;
}

/**
 * The two figures that decide which detector is better. If only one has scores, they are cut to flag the same share of
 * the rows as the other's yes-or-no answers.
 */
function decidingFigures(set: TestSet, a: Sampled, b: Sampled) {
  const metric = verdictMetric(a, b);
  const [answers, scored] = a.isYesNo ? [a, b] : [b, a];
  // If the answers flag all rows or none, any ranking that is cut to match them would be at chance too.
  if (a.isYesNo === b.isYesNo || hasCollapsed(answers)) return { figures: [a.resampled[metric], b.resampled[metric]] };
  const [{ figure, share = 0 }] = rivalsOf(set, answers, [scored.runs.flatMap(({ scores }) => scores ?? [])]);
  return {
    figures: [a, b].map((side) => (side === scored ? figure : side.resampled[metric])),
    matched: figure && { name: scored.name, share, value: figure.estimate },
  };
}

/**
 * The differences in each metric, for each contrast of two detectors. Holm's correction treats the deciding differences
 * of all contrasts as one family, and the differences in each other metric as a family of their own.
 */
export function differencesOf(
  set: TestSet,
  detectors: readonly { tuned: Runs<TunedRun>; sampled: Sampled; verdict: Verdict }[],
  contrasts: readonly (readonly number[])[],
  onPairs: PairJudge | null,
  bounds: UnreadBounds | null,
): Difference[] {
  const all = contrasts.flatMap((places) => {
    const [a, b] = places.map((place) => detectors[place].sampled);
    const unlike = unlikeThresholds(...places.map((place) => detectors[place].tuned));
    const undecided = places.map((place) => detectors[place].verdict).find(({ onAnswered }) => onAnswered);
    const byUnread = undecided?.ifUnread || (bounds && turnsOnUnread(bounds, places));
    const byRule = byUnread ? UNREAD_DECIDES : undecided && RULE_DECIDES;
    const [deciding, { figures, matched }] = [verdictMetric(a, b), decidingFigures(set, a, b)];
    return [...new Set([deciding, ...metricNames()])].flatMap((metric) => {
      const decides = metric === deciding;
      const [first, second] = decides ? figures : [a.resampled[metric], b.resampled[metric]];
      const test = difference(set, first, second);
      if (!test) return [];
      const isOfRanking = METRICS[metric].needs?.some((need) => need === "scores" || need === "lineCounts");
      const reason = byRule ?? (decides || isOfRanking ? null : unlike);
      const beyondLength = (metric === "rocAuc" && decides && onPairs?.difference(a, b)) || null;
      return {
        a: a.name,
        b: b.name,
        metric,
        decides,
        ...test,
        reason,
        beyondLength,
        ...(decides && matched && { matched }),
      };
    });
  });
  const families = groupBy(all, ({ decides, metric, reason }) => (reason ? null : decides || metric));
  const tests = new Map(
    [...families.values()].flatMap((family) => corrected(family).map((test, i) => [family[i], test])),
  );
  return all.map((one) => (!one.reason && tests.get(one)) || { ...one, p: null, adjustedP: null });
}

export function withInterval({ estimate, interval: [low, high] }: Omit<Estimate, "p">): string {
  return `${estimate.toFixed(3)} (95% interval ${low.toFixed(3)} to ${high.toFixed(3)})`;
}

/** The caveat for "A is better than B" where neither beats chance, since one guess can be better than another. */
export function unlessNeitherBeatsChance(...detectors: Result[]): string {
  if (detectors.some(({ verdict }) => beatsChance(verdict))) return "";
  return detectors.length === 2 ? ", but neither beats chance" : ", but none of them beats chance";
}

/** Which of the first two detectors is better. */
export function whichIsBetter({ data, detectors: [a, b], differences, invalid }: Judgement): WhichIsBetter {
  const deciding = differences.find(({ decides }) => decides);
  const metric = [a, b].some(({ verdict }) => verdict.metric !== "rocAuc") ? "balancedAccuracy" : "rocAuc";
  if (!deciding) return { better: null, label: "No verdict", reason: a.verdict.reason, metric };
  if (deciding.reason) {
    const advice =
      deciding.reason === RULE_DECIDES ? " --invalid omit compares them on the rows that both answered." : "";
    const reason = `There is no test, since ${deciding.reason}.${advice}`;
    return { better: null, label: "No verdict", reason, metric };
  }
  const { estimate, interval, matched, adjustedP } = deciding;
  const direction = directionOf(deciding);
  const [first, second] = direction < 0 ? [b, a] : [a, b];
  const shown =
    direction < 0
      ? withInterval({ estimate: -estimate, interval: [-interval[1], -interval[0]] })
      : withInterval(deciding);
  const opening = data.copies ? "On the test rows that training has not seen, the" : "The";
  const figure = `${opening} ${METRICS[metric].label} of ${first.name} minus that of ${second.name} is ${shown}`;
  const conditions = sentences([
    matched &&
      `For this, ${matched.name} flags the same ${percent(matched.share)} of the rows, which gives it ` +
        `${matched.value.toFixed(3)}. That says nothing of how it ranks the rest.`,
    invalid && invalid.rule !== "omit" && `Unanswered rows count as ${invalid.rule}.`,
  ]);
  const how = conditions.map((condition) => ` ${condition}`).join("");
  if (direction === 0) {
    return { better: null, label: "Not distinguishable", reason: `${figure}, so either could be ahead.${how}`, metric };
  }
  return {
    better: direction > 0 ? "a" : "b",
    label: `${first.name} is better than ${second.name}${unlessNeitherBeatsChance(a, b)}`,
    reason: `${figure}${isCloseCall(deciding) ? `, with p = ${adjustedP?.toPrecision(2)}` : ""}.${how}`,
    metric,
  };
}
