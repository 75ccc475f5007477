import type { Verdict } from "../../records/judgement.js";
import type { MeasuredFigures, Rates } from "../../records/model-record.js";
import type { RankedFunction, Scan, ScanModel, SourceFault } from "../../records/scan.js";
import type { Interval } from "../../records/scores.js";
import { atomicWrite, checkOutputPath } from "../../support/files.js";
import type { MaybeText } from "../../support/text.js";
import { printable, sentences } from "../../support/text.js";
import { version } from "../../support/version.js";
import { counted, formatInterval, formatMetric, formatShare } from "../format.js";
import { bullets, lines, oneLine, paragraphs, textTable, wrapped } from "../render/text.js";

export const NO_PROOF =
  "This is a ranking by a statistical model, not a proof: a listed function may be sound, and any other vulnerable.";

/** What a reader must know of the model before its ranking, as sentences. */
export function modelSummary(model: ScanModel): string[] {
  return sentences([...figureStatements(model), NO_PROOF]);
}

function figureStatements({ calibration, measured, threshold, reading, measuredReading }: ScanModel): MaybeText[] {
  if (!calibration) {
    return [
      "The model is uncalibrated, never measured: vulnassay did not train it, so its precision, recall and verdict are unknown and its probabilities are raw.",
    ];
  }
  if (reading !== measuredReading) {
    return [
      `Its precision, recall and verdict with --reading ${reading} are unknown: it was measured and calibrated with ` +
        `--reading ${measuredReading}, which is how it scans by default.`,
    ];
  }
  if (!measured) {
    return [
      "Its precision, recall and verdict are unknown: it was saved without them. The command that trained it adds them when run again.",
    ];
  }
  const { rows, unseen, verdict, pairedVerdict } = measured;
  const rates = ({ precision, recall, intervals }: Rates) =>
    `precision ${rate(precision, intervals.precision)} and recall ${rate(recall, intervals.recall)}`;
  return [
    `Measured ${rates(measured)}, at its threshold p ≥ ${formatMetric(threshold)}.`,
    unseen &&
      unseen.rows < rows &&
      `Those figures include copies of its training data. On the ${counted(unseen.rows, "unseen function")} it has ${rates(unseen)}.`,
    unseen === undefined &&
      "Its test functions were not checked for copies in its training data, so its figures and verdict may be too good. " +
        "The command that trained it checks them when run again.",
    `Verdict: ${inWords(verdict)}`,
    pairedVerdict && `Verdict on telling a vulnerable function from its fix: ${inWords(pairedVerdict)}`,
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

/** What was scored, and how much of it is listed. */
function countStatements({ counts, listing, functions, since, model }: Scan): string[] {
  const { files, ignored, scored, flagged, cut, belowThreshold, beyondTop } = counts;
  const changed = since ? ` changed since ${since.ref} (${since.commit.slice(0, 12)})` : "";
  const leftOut = [
    belowThreshold > 0 && `${belowThreshold.toLocaleString("en")} below p = ${formatMetric(listing.threshold)}`,
    beyondTop > 0 && `${beyondTop.toLocaleString("en")} beyond the top ${listing.top}`,
  ].filter(Boolean);
  return sentences([
    `Scored ${counted(scored, "function")}${changed} in ${counted(files, "C or C++ file")}.`,
    model.reading === "head" &&
      scored > 0 &&
      `It reads only the start of a function: ${cut.toLocaleString("en")} of them were cut, and a flaw past the cut is not seen.`,
    ignored > 0 && `Ignore files left out ${counted(ignored, "path")}, which --no-ignore takes too.`,
    scored > 0 && `The model flags ${flagged.toLocaleString("en")} at p ≥ ${formatMetric(model.threshold)}.`,
    leftOut.length > 0 &&
      `Listed ${functions.length.toLocaleString("en")}, and left out ${leftOut.join(" and ")}. --top and --threshold set how many are listed.`,
  ]);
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

function describeFault({ cause, detail }: SourceFault): string {
  return `${FAULT_LABELS[cause]}: ${detail}.`;
}

/** GitHub code scanning refuses a run with more. */
export const GITHUB_MOST_RESULTS = 25_000;

const RULE_ID = "ranked-function";
const ROOT_ID = "%SRCROOT%";

/** In a SARIF message, braces would be placeholders and square brackets links. */
function message(text: string): { text: string } {
  return { text: text.replace(/[{}]/g, "$&$&").replace(/[\\[\]]/g, "\\$&") };
}

function artifactLocation(file: string) {
  return { uri: file.split("/").map(encodeURIComponent).join("/"), uriBaseId: ROOT_ID };
}

/** A scan as a SARIF 2.1.0 log. The rule, which comes first, and every result give the model's figures. */
function scanSarif(scan: Scan): object {
  const { model, since, listing, counts, functions, unparsed } = scan;
  const rule = {
    id: RULE_ID,
    name: "RankedFunction",
    help: message(model.summary.join("\n\n")),
    shortDescription: message("Function ranked by a vulnerability detector"),
    fullDescription: message(`${figuresInBrief(model)} ${NO_PROOF}`),
    defaultConfiguration: { level: "note" },
    properties: { tags: ["security"] },
  };
  const toolExecutionNotifications = [
    { level: "note", message: message(countStatements(scan).join(" ")) },
    ...unparsed.map((fault) => ({
      level: "warning",
      message: message(describeFault(fault)),
      locations: [{ physicalLocation: { artifactLocation: artifactLocation(fault.file) } }],
      properties: { cause: fault.cause },
    })),
  ];
  const run = {
    tool: { driver: { name: "vulnassay", semanticVersion: version, rules: [rule] } },
    properties: { model, since, listing, counts },
    originalUriBaseIds: { [ROOT_ID]: { description: message("The repository's root, or else the scanned folder.") } },
    columnKind: "utf16CodeUnits",
    invocations: [{ executionSuccessful: true, toolExecutionNotifications }],
    results: functions.map((found) => resultOf(found, scan)),
  };
  return { $schema: "https://json.schemastore.org/sarif-2.1.0.json", version: "2.1.0", runs: [run] };
}

function resultOf(found: RankedFunction, { model, counts }: Scan) {
  const { rank, probability, flagged, file, name, line, column, endLine, endColumn, fingerprint } = found;
  const region = { startLine: line, startColumn: column, endLine, endColumn };
  const place = `${name} ranks ${rank} of ${counts.scored}, with probability ${formatMetric(probability)}`;
  return {
    ruleId: RULE_ID,
    ruleIndex: 0,
    level:
      flagged && model.measured?.verdict.level === "better-than-baselines" && !model.measured.synthetic
        ? "warning"
        : "note",
    message: message(`${place}${flagged ? "" : ", below the model's threshold"}. ${figuresInBrief(model)}`),
    locations: [
      {
        physicalLocation: { artifactLocation: artifactLocation(file), region },
        logicalLocations: [{ fullyQualifiedName: name, kind: "function" }],
      },
    ],
    // The only key that GitHub reads.
    partialFingerprints: { primaryLocationLineHash: fingerprint },
    rank: 100 * probability,
    properties: { probability, flagged },
  };
}

function figuresInBrief({ calibration, measured }: ScanModel): string {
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

const TEXT_OPENING = "vulnassay scan, with the model";

/** A scan for a terminal: the model's figures, the ranking, then the files that were not parsed. */
function scanText(scan: Scan): string {
  const { model, root, functions, unparsed } = scan;
  const trainedAs = model.trainedAs ? ` (${model.trainedAs})` : "";
  const ranks = functions.map(({ rank, probability, flagged, file, line, name }) => [
    String(rank),
    formatMetric(probability),
    flagged ? "yes" : "no",
    `${file}:${line}`,
    name,
  ]);
  const faults = unparsed.map((fault) => [fault.file, describeFault(fault)]);
  return paragraphs(
    lines(`${TEXT_OPENING} ${oneLine(model.name + trainedAs)}`, bullets(model.summary)),
    lines(wrapped(countStatements(scan).join(" ")), `Paths are from ${oneLine(root)}`),
    ranks.length > 0 && textTable(["rank", "probability", "flagged", "where", "function"], ranks, 5),
    faults.length > 0 && textTable([`${counted(faults.length, "path")} not fully parsed`, "why"], faults, 2),
  );
}

const FORMATS = {
  table: scanText,
  json: (scan: Scan) => JSON.stringify(scan, null, 2),
  sarif: (scan: Scan) => JSON.stringify(scanSarif(scan), null, 2),
};
export type ScanFormat = keyof typeof FORMATS;
export const SCAN_FORMATS = Object.keys(FORMATS) as ScanFormat[];

const JSON_OPENING = /^\{\s*"(?:tool": "vulnassay scan"|\$schema".*"driver": \{\s*"name": "vulnassay")/s;

export function formatScan(scan: Scan, format: ScanFormat): string {
  return `${printable(FORMATS[format](scan))}\n`;
}

/** Refuses a path that holds anything but an earlier scan. Call it before long work. */
export function checkScanPath(path: string): Promise<void> {
  return checkOutputPath(path, "scan", (opening) => opening.startsWith(TEXT_OPENING) || JSON_OPENING.test(opening));
}

/** Without a format, the file's extension chooses: `.sarif`, `.sarif.json`, `.json`, or else the table. */
export async function writeScan(path: string, scan: Scan, format: ScanFormat = formatOfName(path)): Promise<void> {
  await checkScanPath(path);
  await atomicWrite(path, formatScan(scan, format));
}

export function formatOfName(path: string): ScanFormat {
  if (/\.sarif(?:\.json)?$/i.test(path)) return "sarif";
  return /\.json$/i.test(path) ? "json" : "table";
}
