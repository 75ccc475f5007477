import { unlessNeitherBeatsChance } from "../../../judge/differences.js";
import { directionOf, isCloseCall } from "../../../metrics/inference.js";
import type { Figures } from "../../../records/figures.js";
import type { Judgement, Result } from "../../../records/judgement.js";
import { resultNamed } from "../../../records/judgement.js";
import { textsAt } from "../../../records/notes.js";
import type { Verdict } from "../../../records/verdict.js";
import { VERDICTS } from "../../../records/verdict.js";
import { groupBy } from "../../../support/group-by.js";
import { capitalised, sentences } from "../../../support/text.js";
import type { Block } from "../../document.js";
import { counted, listOf, sharedRemarks } from "../../format.js";
import type { Text } from "../../inline.js";
import { decisive, type ShownSet, subjectsOf } from "./shown-set.js";

const NAMES_LISTED = 6;

function namesOf(results: readonly Pick<Result, "name">[]): string {
  return results.length > NAMES_LISTED ? counted(results.length, "detector") : listOf(results.map(({ name }) => name));
}

/** Such as `all 5 detectors beat` or `1 of 5 detectors beats`. */
function someOf(count: number, total: number, noun: string, verb: string): string {
  const all = total === 2 ? "both" : `all ${total}`;
  return `${count === total ? all : `${count} of ${total}`} ${noun}s ${verb}${count === 1 ? "s" : ""}`;
}

export const isBehind = ({ baseline, length }: Verdict) => directionOf(baseline) < 0 || directionOf(length) < 0;

/** How some detectors that beat chance fall short of the baselines. */
function shortfall(results: readonly Result[]): string {
  const behind = results.filter(({ verdict }) => isBehind(verdict));
  if (behind.length === 0) return "with no clear lead over a simple baseline";
  if (behind.length === results.length) return "but a simple baseline does better";
  return `but none beats the simple baselines, which do better than ${namesOf(behind)}`;
}

function whyNoVerdict({ verdict, intervals }: Result): string {
  if (verdict.ifUnread) return "unread answers could change it";
  if (verdict.onAnswered) return "the rule for unanswered rows would decide it";
  return Object.keys(intervals).length > 0 ? "the judged rows lack a class" : "nothing was resampled";
}

function clauseOnOne(result: Result): string {
  const { level } = result.verdict;
  const clause = `${result.name} ${VERDICTS[level].clause}`;
  if (level === "undetermined") return `${clause}, since ${whyNoVerdict(result)}`;
  return level === "not-better-than-baseline" ? `${clause}, ${shortfall([result])}` : clause;
}

/** Sums up the verdicts by the best of them, as in `2 of 5 detectors beat chance`. `noun` is the word for one detector. */
export function verdictClause(results: readonly Result[], noun = "detector"): string {
  if (results.length === 1) return clauseOnOne(results[0]);
  const at = (level: Verdict["level"]) => results.filter(({ verdict }) => verdict.level === level);
  const beat = (winners: Result[], what: string) => `${someOf(winners.length, results.length, noun, "beat")} ${what}`;
  if (at("better-than-baselines").length > 0) return beat(at("better-than-baselines"), "the baselines");
  if (at("better-than-chance").length > 0) return beat(at("better-than-chance"), "chance");
  const behind = at("not-better-than-baseline");
  if (behind.length > 0) return `${beat(behind, "chance")}, ${shortfall(behind)}`;
  const [undecided] = at("undetermined");
  if (undecided) {
    const some = at("undetermined").length < results.length ? ` on ${namesOf(at("undetermined"))}` : "";
    return `there is no verdict${some}, since ${whyNoVerdict(undecided)}${some && `, and no other ${noun} beats chance`}`;
  }
  if (at("inverted").length > 0) return `no ${noun} is better than chance, and ${at("inverted").length} clearly worse`;
  if (at("chance").length > 0) return `no ${noun} is distinguishable from chance`;
  return `every ${noun} collapsed: all functions get the same score`;
}

export function reasonOf({ name, verdict }: Result, lead: Text = `${name}:`): Block {
  return { lead, verdict, paragraph: verdict.reason };
}

/** Which detectors got which verdict, where they differ. */
export function verdictGroups(results: readonly Result[]): Block[] {
  const groups = [...groupBy(results, ({ verdict }) => verdict.level).values()];
  return groups.length > 1
    ? groups.map((group) => ({ verdict: group[0].verdict, paragraph: `That is ${namesOf(group)}.` }))
    : [];
}

/** Each clear difference between two detectors. */
export function clearDifferences(judgement: Judgement): string | null {
  const deciding = judgement.differences.filter(({ decides, p }) => decides && p !== null);
  if (deciding.length === 0) return null;
  const wins = deciding.flatMap((one) => {
    const [winner, loser] = directionOf(one) > 0 ? [one.a, one.b] : [one.b, one.a];
    return directionOf(one) === 0 ? [] : { winner, loser, name: isCloseCall(one) ? `${loser} (a close call)` : loser };
  });
  return sentences([
    ...[...groupBy(wins, ({ winner }) => winner)].map(([winner, beaten]) => {
      const involved = [winner, ...beaten.map(({ loser }) => loser)].map((name) => resultNamed(judgement, name));
      return `${winner} is better than ${namesOf(beaten)}${unlessNeitherBeatsChance(...involved)}.`;
    }),
    wins.length < deciding.length && `The data cannot tell any ${wins.length > 0 ? "other " : ""}two of them apart.`,
  ]).join(" ");
}

/** Whether any detector, or without any a baseline, knows more than length. Null on a set without pairs. */
export function beyondLengthFinding(judgement: Judgement): string | null {
  const noun = judgement.detectors.length > 0 ? "detector" : "baseline";
  const all = subjectsOf(judgement).flatMap((result) => {
    const figures = decisive(result).beyondLength;
    return figures ? { name: result.name, ...figures } : [];
  });
  if (all.length === 0) return null;
  const cannot = "These pairs cannot show whether a detector knows more than length";
  if (judgement.data.copies && !judgement.data.unseen) return `${cannot}: it may know them from training.`;
  if (!all[0].balanced.atThreshold) return `${cannot}: too few can be balanced.`;
  const above = all.filter(({ aboveZero }) => aboveZero.length > 0);
  const feat = "functions from their fixes once length is balanced";
  if (above.length === 0)
    return all.length === 1 ? `It does not clearly tell ${feat}.` : `No ${noun} clearly tells ${feat}.`;
  const flagsToo = above.some(({ aboveZero }) => aboveZero.includes("atThreshold"));
  const tells = `${feat}${flagsToo ? "" : ", by score though not by flag"}.`;
  if (all.length === 1) return `It tells ${tells}`;
  if (above.length === all.length) return `${capitalised(someOf(all.length, all.length, noun, "tell"))} ${tells}`;
  return `Only ${namesOf(above)} clearly ${above.length === 1 ? "tells" : "tell"} ${tells}`;
}

/** Remarks on a set's detectors. One that several share is given once, after their names. */
export function remarksOnDetectors(set: ShownSet, remarksOn: (result: Result) => string[]): string[] {
  const results = subjectsOf(set);
  const remarks = results.flatMap((result) => remarksOn(result).map((text) => ({ name: result.name, text })));
  return sharedRemarks(remarks, results.length).map(({ text, names }) =>
    results.length === 1 ? text : `${names ?? "Every detector"}: ${text}`,
  );
}

export function detectorWarnings(set: ShownSet, figuresOf = (result: Result): Figures => result): string[] {
  return remarksOnDetectors(set, (result) => [...figuresOf(result).warnings, ...(result.lines?.warnings ?? [])]);
}

/** The set's own warnings, then those on each detector's figures. */
export function warningsOn(set: ShownSet): string[] {
  return [...textsAt(set.messages, "warning"), ...detectorWarnings(set)];
}
