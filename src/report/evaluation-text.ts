import type { Evaluation } from "../evaluate/evaluate.js";
import { KINDS, type PredictionsFile, type Tuning } from "../evaluate/read-detector.js";
import type { Slice } from "../evaluate/slices.js";
import type { DataReport } from "../evaluate/test-bench.js";
import { METRIC_NAMES, type ScoringOptions } from "../records/scores.js";
import { groupBy } from "../support/group-by.js";
import { beyondLengthFinding, beyondLengthText, type LengthRow } from "./beyond-length-text.js";
import {
  counted,
  describeBudget,
  describeResampling,
  describeRows,
  describeShorterRule,
  formatCalibration,
  formatInterval,
  formatMetric,
  formatP,
  formatShare,
  METRIC_LABELS,
} from "./format-metric.js";
import { bullets, lines, paragraphs, wrapped } from "./paragraphs.js";
import { textTable } from "./text-table.js";

const SLICES_SHOWN = 5;

export function describeData({ data, without }: DataReport): string {
  const removed = without && `Left out: ${counted(without.rows, "row")} flagged for ${without.checks.join(", ")}.`;
  return lines(wrapped(`Data: ${data.file}, ${describeRows(data)}.`, "  "), removed && wrapped(removed, "  "));
}

/** What a file held, and where its flags came from. */
export function describeRun(run: Tuning & { predictions: PredictionsFile }, scoring: ScoringOptions): string {
  const { predictions, threshold, thresholdSource, calibration } = run;
  const source = {
    option: `Flagged at p ≥ ${threshold}, from --threshold.`,
    validation: `Flagged at p ≥ ${threshold}, the best ${METRIC_LABELS[scoring.thresholdRule]} on validation.`,
    file: "The flags are the file's own.",
    default: `Flagged at p ≥ ${threshold}, the default.`,
  }[thresholdSource];
  return [
    `${predictions.file}, ${KINDS[predictions.kind]} matched by ${predictions.matchedBy}.`,
    ...(calibration ? [`p is calibrated on validation by ${formatCalibration(calibration)}.`] : []),
    source,
    ...(predictions.invalid > 0 ? [`${counted(predictions.invalid, "invalid answer")} counted by --invalid.`] : []),
    ...predictions.notes,
  ].join(" ");
}

/** The verdict, then the figures behind it, for a terminal. */
export function evaluationText(result: Evaluation): string {
  const { verdict, data, slices } = result;
  return paragraphs(
    wrapped(`${verdict.label}. ${verdict.reason}`),
    bullets([...result.warnings, ...data.warnings].map((warning) => `Warning: ${warning}`)),
    lines(describeData(result), wrapped(`Predictions: ${describeRun(result, result.scoring)}`, "  ")),
    metricTable(result),
    pairText(result),
    result.beyondLength && beyondLengthText(lengthRowsOf(result), lengthFinding(result)),
    baselineTable(result),
    sliceTable("CWE", slices.cwe, result),
    sliceTable("project", slices.project, result),
    sliceTable("characters", slices.length, result),
    bullets(notesOf(result)),
  );
}

function metricTable({ metrics, intervals, uncalibrated }: Evaluation): string {
  const rows = METRIC_NAMES.filter((name) => metrics[name] !== null).map((name) => [
    METRIC_LABELS[name],
    formatMetric(metrics[name]),
    formatInterval(intervals[name]),
    ...(uncalibrated ? [formatMetric(uncalibrated[name])] : []),
  ]);
  return textTable(["metric", "value", "95% interval", ...(uncalibrated ? ["raw, at 0.5"] : [])], rows);
}

function pairText({ pairs, data }: Evaluation): string | null {
  if (!pairs || data.shorterIsVulnerable === null) return null;
  const outcomes = {
    "correct (P-C)": pairs.correct,
    "both vulnerable (P-V)": pairs.bothVulnerable,
    "both benign (P-B)": pairs.bothBenign,
    "reversed (P-R)": pairs.reversed,
  };
  const rows = Object.entries(outcomes).map(([name, count]) => [name, `${count}`, formatShare(count / pairs.count)]);
  return lines(
    textTable(["pair outcome", "pairs", "share"], rows),
    `Correct minus reversed: ${pairs.correctMinusReversed} (sign test p: ${formatP(pairs.signTestP)}).`,
    describeShorterRule(data.shorterIsVulnerable),
  );
}

/** The predictions, then the fitted baselines. None without pairs. */
export function lengthRowsOf(result: Evaluation): LengthRow[] {
  return [{ ...result, name: "these predictions" }, ...result.baselines.filter(({ tuning }) => tuning)].flatMap(
    ({ name, beyondLength }) => (beyondLength ? [{ label: name, beyondLength }] : []),
  );
}

export function lengthFinding(result: Evaluation): string {
  return beyondLengthFinding(lengthRowsOf(result).slice(0, 1), "detector");
}

function baselineTable(result: Evaluation): string | null {
  if (result.baselines.length === 0) return null;
  const columns = ["f1", "mcc", "balancedAccuracy", "rocAuc", "brier", "vdScore"] as const;
  const rows = [{ ...result, name: "these predictions" }, ...result.baselines].map(({ name, verdict, metrics }) => [
    name,
    verdict.label,
    ...columns.map((column) => formatMetric(metrics[column])),
  ]);
  const header = columns.map((column) => (column === "balancedAccuracy" ? "bal. acc." : METRIC_LABELS[column]));
  return textTable(["detector", "verdict", ...header], rows, 2);
}

function sliceTable(title: string, slices: readonly Slice[], { pairs, predictions }: Evaluation): string | null {
  if (slices.length < 2) return null;
  const ranking = predictions.kind === "hard" ? "balancedAccuracy" : "rocAuc";
  const rows = slices
    .slice(0, SLICES_SHOWN)
    .map((slice) => [
      slice.name,
      `${slice.rows}`,
      `${slice.vulnerable}`,
      ...(["recall", "falsePositiveRate", "mcc", ranking] as const).map((name) => formatMetric(slice.metrics[name])),
      ...(slice.pairs ? [`${slice.pairs.correct}`, `${slice.pairs.reversed}`] : []),
    ]);
  const name = slices.length > SLICES_SHOWN ? `${title} (${SLICES_SHOWN} of ${slices.length})` : title;
  const header = [name, "rows", "vulnerable", "recall", "FPR", "MCC", METRIC_LABELS[ranking]];
  return textTable([...header, ...(pairs ? ["P-C", "P-R"] : [])], rows);
}

export function notesOf(result: Evaluation): string[] {
  const { data, metrics, undefinedMetrics, atValidationBudget: point } = result;
  const within = result.slices.withinLength;
  const lacking = METRIC_NAMES.filter((name) => undefinedMetrics[name] && (data.pairs > 0 || !name.startsWith("pair")));
  return [
    `${describeResampling(data)}.`,
    metrics.vdScore !== null && describeBudget(data),
    point !== null &&
      `At the threshold that meets that budget on validation, the miss rate is ${formatMetric(point.missRate)} ` +
        `and the false-positive rate ${formatMetric(point.falsePositiveRate, 4)}.`,
    within.rocAuc !== null &&
      `Within the length bands ROC-AUC is ${formatMetric(within.rocAuc)}, and that of length alone ` +
        `${formatMetric(within.lengthRocAuc)}.`,
    ...[...groupBy(lacking, (name) => undefinedMetrics[name])].map(
      ([reason, names]) => `Undefined, since ${reason}: ${names.map((name) => METRIC_LABELS[name]).join("; ")}.`,
    ),
    result.baselines.length === 0 && "Add --train-data to compare with baselines such as function length.",
    ...result.notes,
  ].filter((note) => note !== false);
}
