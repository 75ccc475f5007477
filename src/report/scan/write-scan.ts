import { createReadStream, lstatSync } from "node:fs";
import { text } from "node:stream/consumers";
import type { Scan } from "../../records/scan.js";
import { InputError } from "../../support/errors.js";
import { atomicWrite } from "../../support/files.js";
import { printable } from "../../support/text.js";
import { scanSarif } from "./scan-sarif.js";
import { scanText, TEXT_OPENING } from "./scan-text.js";

const FORMATS = {
  table: scanText,
  json: (scan: Scan) => JSON.stringify(scan, null, 2),
  sarif: (scan: Scan) => JSON.stringify(scanSarif(scan), null, 2),
};
export type ScanFormat = keyof typeof FORMATS;
export const SCAN_FORMATS = Object.keys(FORMATS) as ScanFormat[];

const OPENING_BYTES = 300;
const JSON_OPENING = /^\{\s*"(?:tool": "vulnassay scan"|\$schema".*"driver": \{\s*"name": "vulnassay")/s;

export function formatScan(scan: Scan, format: ScanFormat): string {
  return `${printable(FORMATS[format](scan))}\n`;
}

/** Refuses a path that holds anything but an earlier scan. Call it before long work. */
export async function checkScanPath(path: string): Promise<void> {
  const existing = lstatSync(path, { throwIfNoEntry: false });
  if (!/[^/]$/.test(path) || (existing && !existing.isFile())) {
    throw new InputError(`Cannot write the scan to "${path}": it is not a plain file. Give a name such as scan.sarif.`);
  }
  if (!existing?.size) return;
  const opening = await text(createReadStream(path, { end: OPENING_BYTES }));
  if (!opening.startsWith(TEXT_OPENING) && !JSON_OPENING.test(opening)) {
    throw new InputError(`${path} exists and is not an earlier scan, so it is left alone. Choose another --out.`);
  }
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
