import { isSarifName } from "../../detectors/analysers/sarif.js";
import type { Scan } from "../../records/scan.js";
import { atomicWrite, checkOutputPath } from "../../support/files.js";
import { printable } from "../../support/text.js";
import { counted, formatMetric } from "../format.js";
import { bullets, lines, oneLine, paragraphs, textTable, wrapped } from "../render/text.js";
import { scanSarif } from "./scan-sarif.js";
import { countStatements, describeFault } from "./scan-statements.js";

const LINES_SHOWN = 3;
const UNANSWERED_SHOWN = 10;

const TEXT_OPENING = "vulnassay scan, with the model";

/** A scan for a terminal: the model's figures, the ranking, then the files that were not parsed. */
function scanText(scan: Scan): string {
  const { model, root, functions, unanswered, unparsed } = scan;
  const trainedAs = model.trainedAs ? ` (${model.trainedAs})` : "";
  const hasLines = functions.some((found) => found.lines.length > 0);
  const hasFindings = functions.some(({ findings }) => findings);
  const scale = functions.some(({ probability }) => probability === null) ? "score" : "probability";
  const headers = [
    "rank",
    scale,
    "flagged",
    "where",
    "function",
    ...(hasLines ? ["lines"] : []),
    ...(hasFindings ? ["worst finding"] : []),
  ];
  const ranks = functions.map(({ rank, score, flagged, file, line, name, topLine, findings, ...found }) => [
    String(rank),
    formatMetric(score),
    flagged ? "yes" : "no",
    `${file}:${line}`,
    name,
    ...(hasLines ? [[...new Set([topLine ?? [], found.lines].flat())].slice(0, LINES_SHOWN).join(", ")] : []),
    ...(hasFindings ? [findings?.[0]?.rule ?? ""] : []),
  ]);
  const silent = unanswered.map(({ file, line, name }) => [`${file}:${line}`, name]);
  const faults = unparsed.map((fault) => [fault.file, describeFault(fault)]);
  return paragraphs(
    lines(`${TEXT_OPENING} ${oneLine(model.name + trainedAs)}`, bullets(model.summary)),
    lines(wrapped(countStatements(scan).join(" ")), `Paths are from ${oneLine(root)}`),
    ranks.length > 0 && textTable(headers, ranks, headers.length),
    silent.length > 0 &&
      textTable(
        [`${counted(silent.length, "function")} unanswered or not parsed`, "function"],
        silent.slice(0, UNANSWERED_SHOWN),
        2,
      ),
    silent.length > UNANSWERED_SHOWN && "--json lists the rest.",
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
  if (isSarifName(path)) return "sarif";
  return /\.json$/i.test(path) ? "json" : "table";
}
