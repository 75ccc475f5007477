import type { Interval, Verdict } from "../../records/judgement.js";
import type { MeasuredFigures } from "../../records/model-record.js";
import type { Scan, ScanModel, SourceFault } from "../../records/scan.js";
import { counted, formatInterval, formatMetric, formatShare } from "../format-metric.js";

export const NO_PROOF =
  "This is a ranking by a statistical model, not a proof: a listed function may be sound, and any other vulnerable.";

/** What a reader must know of the model before its ranking, as sentences. */
export function modelSummary(model: ScanModel): string[] {
  return [...figureStatements(model), readingStatement(model), NO_PROOF].filter((sentence) => sentence !== null);
}

function figureStatements({ calibration, measured, threshold }: ScanModel): string[] {
  if (!calibration) {
    return [
      "The model is uncalibrated, never measured: another tool trained it, so its precision, recall and verdict are unknown and its probabilities are raw.",
    ];
  }
  if (!measured) {
    return [
      "Its precision, recall and verdict are unknown: it was saved without them, and its run's run.json is not beside it. Training it again gives them.",
    ];
  }
  const { precision, recall, intervals, verdict, pairedVerdict } = measured;
  return [
    `Measured precision ${rate(precision, intervals.precision)} and recall ${rate(recall, intervals.recall)}, at its threshold p ≥ ${formatMetric(threshold)}.`,
    verdict
      ? `Verdict: ${inWords(verdict)}`
      : "Verdict: unknown. It was saved without one, so it may be no better than a function's length. The command that trained it adds one when run again.",
    ...(pairedVerdict ? [`Verdict on telling a vulnerable function from its fix: ${inWords(pairedVerdict)}`] : []),
    ...dataStatements(measured),
  ];
}

function rate(value: number | null, interval: Interval | undefined): string {
  if (value === null) return "undefined";
  return interval ? `${formatMetric(value)} (95% interval ${formatInterval(interval)})` : formatMetric(value);
}

function inWords({ label, reason }: Verdict): string {
  return `${label}. ${reason}`;
}

function dataStatements({ data, synthetic, note, file, rows, vulnerable, paired }: MeasuredFigures): string[] {
  const source = data === null ? file : `${file} of ${data}`;
  const balance = paired ? "in pairs of a function and its fix" : "not paired";
  const share = formatShare(vulnerable / rows);
  return [
    `Measured on ${source}: ${counted(rows, "function")}, ${balance}, ${share} of them vulnerable. Where fewer are ` +
      "vulnerable, precision is lower and the probabilities are too high.",
    ...(synthetic ? ["That data is synthetic: these figures say nothing about real code."] : []),
    ...(note ? [note] : []),
  ];
}

function readingStatement({ reading, measuredReading }: ScanModel): string | null {
  const cut = "Only the head of each function was read, so a flaw past it is not seen.";
  if (measuredReading === null || reading === measuredReading) return reading === "head" ? cut : null;
  return reading === "head"
    ? `${cut} The model's figures and calibration were measured on whole functions, and may not hold.`
    : "Each function was read whole, in windows, but the model's figures and calibration were measured on heads, and may " +
        "not hold for long functions. --reading head scores exactly as measured.";
}

/** What was scored, and how much of it is listed. */
export function countStatements({ counts, listing, functions, since, model }: Scan): string[] {
  const { files, ignored, scored, flagged, belowThreshold, beyondTop } = counts;
  const changed = since ? ` changed since ${since.ref} (${since.commit.slice(0, 12)})` : "";
  const leftOut = [
    belowThreshold > 0 && `${belowThreshold.toLocaleString("en")} below p = ${formatMetric(listing.threshold)}`,
    beyondTop > 0 && `${beyondTop.toLocaleString("en")} beyond the top ${listing.top}`,
  ].filter(Boolean);
  return [
    `Scored ${counted(scored, "function")}${changed} in ${counted(files, "C or C++ file")}.`,
    ignored > 0 && `Ignore files left out ${counted(ignored, "path")}, which --no-ignore takes too.`,
    scored > 0 && `The model flags ${flagged.toLocaleString("en")} at p ≥ ${formatMetric(model.threshold)}.`,
    leftOut.length > 0 &&
      `Listed ${functions.length.toLocaleString("en")}, and left out ${leftOut.join(" and ")}. --top and --threshold set how many are listed.`,
  ].filter((sentence) => sentence !== false);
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
