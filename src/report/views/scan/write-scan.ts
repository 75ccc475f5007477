import type { Scan } from "../../../records/scan.js";
import { atomicWrite, checkOutputPath } from "../../../support/files.js";
import { printable } from "../../../support/text.js";
import { counted, formatMetric } from "../../format.js";
import { bullets, lines, oneLine, paragraphs, textTable, wrapped } from "../../render/text.js";
import { scanSarif } from "./sarif.js";
import { countStatements, describeFault } from "./statements.js";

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
