import { SIZE_BASELINE } from "../../../judge/groups.js";
import { directionOf } from "../../../metrics/inference.js";
import { METRICS, type MetricName } from "../../../metrics/metric-table.js";
import { spreadIn } from "../../../records/figures.js";
import type { Result, RunResult } from "../../../records/judgement.js";
import { capitalised, type MaybeText, sentences } from "../../../support/text.js";
import { counted, formatCount, formatGivenShare, formatPercent, listOf, sharedRemarks } from "../../format.js";
import { type Column, type Table, tableOf } from "../../table.js";
import type { ResultRow, ShownSet } from "./shown-set.js";
import {
  BASELINES,
  captionedForSet,
  decisive,
  hasVdScore,
  hasYesNo,
  joinedName,
  rowsWithRuns,
  subjectsOf,
  unansweredRule,
} from "./shown-set.js";

const PAIR_OUTCOMES: MetricName[] = ["pairCorrect", "pairBothVulnerable", "pairBothBenign", "pairReversed"];

/** The notes that say which of a file's rows were judged. */
const ROW_NOTES = ["rows-left-out", "sample", "without-cwe", "groups", "no-group"];

/** Headers for a narrow table. */
const SHORT_LABELS: Partial<Record<MetricName, string>> = {
  accuracy: "Acc.",
  balancedAccuracy: "Bal. acc.",
  precision: "Prec.",
  recall: "Rec.",
  falsePositiveRate: "FPR",
  averagePrecision: "AP",
  pairCorrectMinusReversed: "P-C − P-R",
  recallAtEffort: "R@E",
  recallAtEffortPerLine: "R@E/line",
  precisionAtPrevalence: "Prec.@prev.",
};

const decidingMetrics = (set: ShownSet) => [...new Set(subjectsOf(set).map(({ verdict }) => verdict.metric))].sort();

/** The chosen columns, or else those that papers report for this kind of set, and the metric behind the marks. */
export function paperColumns(set: ShownSet): MetricName[] {
  if (set.tableColumns) return [...new Set(set.tableColumns)];
  const { rows, pairs } = set.data;
  if (rows === 2 * pairs) return [...PAIR_OUTCOMES, ...decidingMetrics(set)];
  const missRate: MetricName[] = hasVdScore(set) && !hasYesNo(set) ? ["vdScore"] : [];
  return ["accuracy", "precision", "recall", "f1", ...missRate, ...decidingMetrics(set)];
}

export function paperLabel(name: MetricName): string {
  return name === "pairCorrect" ? "P-C" : capitalised(METRICS[name].label);
}

/** The best figure is bold. It is chosen after rounding, so ties are all bold, and none is if the whole column ties. */
function metricColumn(name: MetricName, rows: readonly ResultRow[]): Column<ResultRow> {
  const label = paperLabel(name);
  const [arrow, bestOf] = METRICS[name].lowerIsBetter ? ["↓", Math.min] : ["", Math.max];
  const shown = rows.map((row) => Number(formatPercent(decisive(row).metrics[name]))).filter(Number.isFinite);
  const best = new Set(shown).size > 1 ? bestOf(...shown) : null;
  const cell = (row: ResultRow) => {
    const { mean = null, sd = null } = spreadIn(decisive(row), name);
    const text = sd === null ? formatPercent(mean) : `${formatPercent(mean)} ± ${formatPercent(sd)}`;
    return { text, values: [mean, sd], bold: Number(formatPercent(mean)) === best };
  };
  const short = `${SHORT_LABELS[name] ?? label}${arrow}`;
  return { header: `${label}${arrow}`, short, fields: [label, `${label} sd`], kind: "number", cell };
}

/** `*` is the best verdict that the set allows, and `‡` a clear lead in the deciding test against each other detector. */
function marksOf({ detectors, differences }: ShownSet, { name, verdict, isBaseline }: ResultRow): string {
  if (isBaseline) return "";
  const wins = differences.filter((one) => one.decides && [one.b, null, one.a][directionOf(one) + 1] === name);
  const passes = verdict.level === "better-than-baselines" || verdict.level === "better-than-chance";
  return `${passes ? "*" : ""}${wins.length > 0 && wins.length === detectors.length - 1 ? "‡" : ""}`;
}

function marksSentence(set: ShownSet, marks: string): MaybeText {
  if (set.detectors.length === 0) return null;
  if (set.data.resamples === 0) return "No difference was tested.";
  const baseline = set.detectors.find(({ verdict }) => verdict.baseline)?.verdict.baseline?.name;
  const rivals = baseline ? `chance, length alone and the ${baseline} baseline` : "chance";
  const claim = marks.includes("*")
    ? `* Beats ${rivals}`
    : `None is shown to beat ${baseline ? "the baselines" : rivals}`;
  const labels = decidingMetrics(set).map((name) => METRICS[name].label);
  const lead = marks.includes("‡") ? `; ‡ beats every other detector${baseline ? ", baselines apart" : ""}` : "";
  return `${claim}${lead} (${listOf(labels, "disjunction")}, Holm-corrected p<0.05).`;
}

function rowsSentence({ data }: ShownSet): string {
  const { rows, vulnerable, pairs } = data.unseen ?? data;
  const judged =
    rows === 2 * pairs
      ? counted(pairs, data.groupBy ? "group pair" : "pair")
      : `${counted(rows, data.groupBy ? "group" : "function")} (${formatCount(vulnerable)} vulnerable)`;
  return data.copies ? `${judged}, ${data.unseen ? "excluding" : "including"} training copies.` : `${judged}.`;
}

function thresholdWords(
  { scoring, data }: ShownSet,
  { name }: ResultRow,
  { thresholdSource, threshold }: RunResult,
): string {
  if (thresholdSource === "validation") return `best validation ${METRICS[scoring.thresholdRule].label}`;
  if (threshold === null && data.groupBy && name === SIZE_BASELINE) return "the mean size";
  return threshold === null ? "the detector's own" : `${threshold}`;
}

function seedsSentence(results: readonly Result[]): MaybeText {
  const counts = results.map(({ runs }) => runs.length).filter((count) => count > 1);
  const range = new Set([Math.min(...counts), Math.max(...counts)]);
  return counts.length > 0 && `Mean ± sd over ${[...range].join("–")} seeds.`;
}

/** Explains the dashes that stand for undefined metrics. */
function undefinedSentences(rows: readonly ResultRow[], columns: readonly MetricName[]): string[] {
  const reasons = rows.flatMap((row) => sentences(columns.map((name) => decisive(row).undefinedMetrics[name])));
  return sentences([reasons.length > 0 && `A dash means that ${[...new Set(reasons)].join(", or that ")}.`]);
}

/**
 * The one table to quote, of the rows that the verdicts rest on. Its caption keeps within 60 words, so whatever can be
 * of any length, such as names and a study's `--note`, goes in the note under it.
 */
export function paperTable(set: ShownSet): Table | null {
  const [rows, columns] = [rowsWithRuns(set), paperColumns(set)];
  const nameOf = (row: ResultRow) => joinedName(row.isBaseline ? BASELINES : row.group, row.label);
  const outline = rows.map((row) => {
    const hasSiblings = rows.some((other) => other !== row && other.group === row.group);
    const heading = row.isBaseline ? "Baselines" : hasSiblings ? row.group : undefined;
    return { heading, label: (heading && row.label) || nameOf(row), marks: marksOf(set, row) };
  });
  const thresholds = sharedRemarks(
    rows.flatMap((row) =>
      row.runs.map((run) => ({
        name: row.isBaseline ? "the baselines" : row.name,
        text: thresholdWords(set, row, run),
      })),
    ),
    Infinity,
  );
  const figures = columns.map((name) => metricColumn(name, rows));
  const hasBold = figures.some(({ cell }) => rows.some((row) => cell(row).bold));
  const hasArrow = columns.some((name) => METRICS[name].lowerIsBetter);
  const sources = thresholds.map(({ text }) => text);
  const caption = sentences([
    rowsSentence(set),
    sources.length > 0 && `Threshold: ${listOf(sources, "disjunction")}.`,
    seedsSentence(rows),
    hasBold && `Bold: best${hasArrow ? " (↓ lowest)" : ""}.`,
    marksSentence(set, outline.map(({ marks }) => marks).join("")),
  ]);
  const { effort, prevalence } = set.data;
  const isMatched =
    set.differences.some(({ matched }) => matched) || rows.some(({ verdict }) => verdict.baseline?.share !== undefined);
  const note = sentences([
    sources.length > 1 && `Thresholds: ${thresholds.map(({ text, names }) => `${text} for ${names}`).join("; ")}.`,
    seedsSentence(rows) && subjectsOf(set).some(({ runs }) => runs.length === 1) && "A row without ± is of one run.",
    isMatched &&
      "Against yes/no answers, a row with scores was tested flagging as many functions, and not at its threshold here.",
    ...undefinedSentences(rows, columns),
    columns.some((name) => METRICS[name].needs?.includes("lineCounts")) &&
      `The effort is ${formatGivenShare(effort)} of all lines.`,
    columns.includes("precisionAtPrevalence") && prevalence && `The prevalence is ${prevalence}.`,
    ...set.messages.map(({ code, text }) => ROW_NOTES.includes(code) && text),
    unansweredRule(set),
    ...set.limits,
    ...set.cautions,
  ]);
  const names: Column<ResultRow> = {
    header: "Detector",
    fields: ["Detector", "Role", "Runs", "Marks"],
    kind: "word",
    cell: (row) => ({
      text: `${nameOf(row)}${marksOf(set, row)}`,
      values: [
        row.isBaseline ? row.label : nameOf(row),
        row.isBaseline ? "baseline" : "detector",
        row.runs.length,
        marksOf(set, row),
      ],
    }),
  };
  const title = `Results (%) on ${set.name.replace(/^(\s*(?:\S+\s+){2}\S+)\s.*/s, "$1…")}`;
  const about = { name: "paper", title, caption: caption.join(" "), note: note.join(" "), outline };
  const muted = rows.map(({ isBaseline }) => isBaseline && set.detectors.length > 0);
  // The note already has the cautions, and says what a group is.
  const plain = { ...set, cautions: [], data: { ...set.data, groupBy: undefined } };
  return captionedForSet(plain, tableOf({ ...about, muted }, rows, [names, ...figures]));
}
