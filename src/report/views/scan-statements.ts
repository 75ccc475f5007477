import type { FixMatch } from "../../data/predictions/remarks.js";
import type { Language } from "../../languages/language.js";
import { LANGUAGES } from "../../languages/languages.js";
import type { Interval } from "../../metrics/inference.js";
import type { Budget, MeasuredFigures, Rates } from "../../records/model-record.js";
import type { RankedFunction, Scan, ScanModel, SourceFault } from "../../records/scan.js";
import { agreeing, type MaybeText, sentences } from "../../support/text.js";
import {
  counted,
  formatCount,
  formatGivenShare,
  formatInterval,
  formatMetric,
  formatShare,
  listOf,
} from "../format.js";
import { diffLines } from "../render/diff-html.js";
import { contextAccount } from "./context.js";

const SIGNS = { same: "  ", removed: "- ", added: "+ ", gap: "" };

export const NO_PROOF =
  "This is a ranking by a detector, not a proof: a listed function may be sound, and any other vulnerable.";

/** What a reader must know of the model before its ranking, as sentences. */
export function modelSummary(model: ScanModel, scanned: readonly Language[]): string[] {
  const foreign = scanned.filter(({ name }) => !model.languages.includes(name)).map(({ title }) => title);
  return sentences([
    ...figureStatements(model),
    model.calibration &&
      foreign.length > 0 &&
      `It was not trained on ${listOf(foreign, "disjunction")}, so none of that holds there.`,
    NO_PROOF,
  ]);
}

/** Where a trained model's threshold comes from, and how far its budget can be trusted. */
function budgetStatements({ fprBudget, validation: { benign, flagged, paired } }: Budget): MaybeText[] {
  const share = formatGivenShare(fprBudget);
  return [
    `Its threshold flags ${formatCount(flagged)} of its ${counted(benign, "benign validation function")}, within a budget of ${share}.`,
    benign * fprBudget < 1 && `Those are too few to show so low a rate: it may flag about 1 in ${benign + 1} others.`,
    paired && "Those are all fixes of vulnerable functions, so its rate on ordinary code is unknown.",
  ];
}

const NO_BUDGET =
  "It was saved without thresholds for --fpr-budget, so it flags as predict does, which may be far more. The command that trained it adds them when run again.";

function figureStatements(model: ScanModel): MaybeText[] {
  const { calibration, measured, threshold, budget, flagsBy } = model;
  if (!calibration && flagsBy === "own-rule") return ["Its precision and recall on code like this are unknown."];
  if (!calibration) {
    return [
      "The model is uncalibrated, never measured: vulnassay did not train it, so its precision, recall and verdict are unknown and its scores are raw.",
    ];
  }
  const ways = { reading: [model.reading, model.measuredReading], context: [model.context, model.measuredContext] };
  for (const [flag, [now, then]] of Object.entries(ways)) {
    if (now === then) continue;
    return [
      `Its precision, recall and verdict with --${flag} ${now} are unknown, and no budget holds: it was measured ` +
        `and calibrated with --${flag} ${then}${then === "shuffled" ? "" : ", which is how it scans by default"}.`,
    ];
  }
  if (!measured) return ["Its precision, recall and verdict are unknown: it was saved without them.", NO_BUDGET];
  const { rows, unseen, verdict, pairedVerdict } = measured;
  const rates = ({ precision, recall, intervals }: Rates) =>
    `precision ${rate(precision, intervals.precision)} and recall ${rate(recall, intervals.recall)}`;
  return [
    `Measured ${rates(measured)}${flagsBy === "threshold" ? `, at its threshold p ≥ ${formatMetric(threshold)}` : ""}.`,
    unseen &&
      unseen.rows < rows &&
      `Those figures include copies of its training data. On the ${counted(unseen.rows, "unseen function")} it has ${rates(unseen)}.`,
    unseen === undefined &&
      "Its test functions were not checked for copies in its training data, so its figures and verdict may be too good.",
    ...(budget ? budgetStatements(budget) : [flagsBy === "threshold" && NO_BUDGET]),
    `Verdict: ${verdict.label}. ${verdict.reason}`,
    pairedVerdict &&
      `Verdict on telling a vulnerable function from its fix: ${pairedVerdict.label}. ${pairedVerdict.reason}`,
    ...dataStatements(measured),
  ];
}

function rate(value: number | null, interval: Interval | undefined): string {
  if (value === null) return "undefined";
  return interval ? `${formatMetric(value)} (95% interval ${formatInterval(interval)})` : formatMetric(value);
}

function dataStatements({ data, synthetic, note, file, rows, vulnerable, paired }: MeasuredFigures): MaybeText[] {
  const balance = paired ? "in pairs of a function and its fix" : "not paired";
  const share = formatShare(vulnerable / rows);
  return [
    `Measured on ${file} of ${data}: ${counted(rows, "function")}, ${balance}, ${share} of them vulnerable. Where fewer are ` +
      "vulnerable, precision is lower and the probabilities are too high.",
    synthetic && "That data is synthetic: these figures say nothing about real code.",
    note,
  ];
}

export function figuresInBrief({ calibration, measured }: ScanModel): string {
  if (!calibration) return "The model is uncalibrated, never measured.";
  if (!measured) return "The model's precision, recall and verdict are unknown.";
  const { synthetic, verdict, unseen, rows } = measured;
  const { precision, recall } = unseen ?? measured;
  const which = `${synthetic ? "synthetic " : ""}test data${unseen && unseen.rows < rows ? ", without copies of its training data," : ""}`;
  return (
    `On its ${which} the model has precision ${formatMetric(precision)} and recall ` +
    `${formatMetric(recall)}. Verdict: ${verdict.label}.`
  );
}

/** What was scored, and how much of it is listed. */
export function countStatements({ counts, listing, functions, since, model, languages, context }: Scan): string[] {
  const { files, ignored, excluded, scored, flagged, noWorse, cut, belowThreshold, beyondTop } = counts;
  const changed = since ? ` changed since ${since.ref} (${since.commit.slice(0, 12)})` : "";
  const titles = LANGUAGES.filter(({ name }) => languages.includes(name)).map(({ title }) => title);
  const isUnflagged = listing.threshold === model.threshold && belowThreshold === scored - noWorse - flagged;
  const byOwnFlags = model.flagsBy === "own-rule" && isUnflagged;
  const leftOut = [
    belowThreshold > 0 &&
      `${formatCount(belowThreshold)} ${byOwnFlags ? "that it does not flag" : `below ${model.flagsBy !== "threshold" ? "the score" : "p ="} ${formatMetric(listing.threshold)}`}`,
    beyondTop > 0 && `${formatCount(beyondTop)} beyond the top ${listing.top}`,
  ].filter(Boolean);
  return sentences([
    `Scored ${counted(scored, "function")}${changed} in ${counted(files, titles.length > 1 ? "source file" : `${titles[0]} file`)}.`,
    noWorse > 0 && `It left out ${formatCount(noWorse)} that the change made no worse, which --all-changed takes too.`,
    context && contextAccount(context).headline,
    model.reading === "head" &&
      cut > 0 &&
      `It reads only the start of a function${context ? " and its context" : ""}: ${formatCount(cut)} of them ${cut === 1 ? "was" : "were"} cut, and a flaw past the cut is not seen.`,
    ignored > 0 && `Ignore files left out ${counted(ignored, "path")}, which --no-ignore takes too.`,
    excluded > 0 && `--exclude left out ${counted(excluded, "path")}.`,
    scored > 0 &&
      model.flagsBy &&
      `The model flags ${formatCount(flagged)}${model.flagsBy === "own-rule" ? "" : ` at p ≥ ${formatMetric(model.threshold)}`}.`,
    leftOut.length > 0 &&
      `Listed ${formatCount(functions.length)}, and left out ${leftOut.join(" and ")}. --top and --threshold set how many are listed.`,
  ]);
}

/** A match as a sentence, and its fix as the lines of a diff that lie near a change. */
export function describeMatch({ name }: RankedFunction, { cve, commit, lines, madeIn, fix }: FixMatch) {
  const known = `${cve ? `the fix of ${cve}` : "a known fix"}${commit ? ` (commit ${commit.slice(0, 12)})` : ""}`;
  const all = diffLines({ ...fix, stops: [] });
  const isNear = (at: number) =>
    all.slice(Math.max(0, at - 2), at + 3).some(({ kind }) => kind === "added" || kind === "removed");
  const diff = all.flatMap(({ kind, text }, at) => (isNear(at) ? SIGNS[kind] + text : isNear(at - 1) && at ? "…" : []));
  const sentence = `${name} lacks ${known}, at ${agreeing(lines.length, "line", "lines")} ${lines.join(", ")}.`;
  const elsewhere = madeIn ? ` That fix was made in another function, ${madeIn}.` : "";
  return { sentence: sentence + elsewhere, diff: diff.join("\n") };
}

const FAULT_LABELS: Record<SourceFault["cause"], string> = {
  binary: "Binary",
  unreadable: "Unreadable",
  "too-large": "Too large",
  link: "A link, not followed",
  timeout: "Timed out",
  syntax: "No function recovered",
  "partly-parsed": "Scored, but functions may be missing or cut wrongly",
};

export function describeFault({ cause, detail }: SourceFault): string {
  return `${FAULT_LABELS[cause]}: ${detail}.`;
}
