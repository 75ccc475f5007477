import { existsSync } from "node:fs";
import { rm } from "node:fs/promises";
import { basename, join, parse, resolve } from "node:path";
import { z } from "zod";
import { judgedRowsCsv } from "../../records/judged-rows.js";
import type { Evaluated } from "../../records/judgement.js";
import { FORMAT_VERSION, formatVersion, readStored } from "../../records/stored-json.js";
import { studyFiles } from "../../records/study-record.js";
import { folderEntries } from "../../support/claim.js";
import { InputError, nullIfDamaged } from "../../support/errors.js";
import { atomicWrite, atomicWriteJson, checkOutputPath } from "../../support/files.js";
import type { Page } from "../document.js";
import { renderPage } from "./html.js";
import { PAGE_START } from "./offline-page.js";
import { pdfRenderer } from "./pdf.js";
import { tableIndex } from "./table-files.js";

/** Refuses a path that holds anything but an earlier page of ours. Call it before long work. */
export function checkPagePath(path: string): Promise<void> {
  return checkOutputPath(path, "page", (opening) => opening.startsWith(PAGE_START));
}

export async function writePage(path: string, document: Page): Promise<void> {
  await checkPagePath(path);
  await atomicWrite(path, (await renderPage(document, parse(path).name)).page);
}

const listSchema = z.object({
  formatVersion,
  files: z.array(z.string().regex(/^(figures|tables|tables\/slices)\/\w[\w.-]*$/)),
});

/** Refuses a folder that holds anything but an earlier evaluation. Call it before long work. */
export function checkReportFolder(folder: string): void {
  const { reportFiles, record } = studyFiles(folder);
  const [entry] = folderEntries(folder);
  if (entry === undefined || (existsSync(reportFiles) && !existsSync(record))) return;
  throw new InputError(`${folder} holds other files, such as ${entry}, and no evaluation. Choose another --out.`);
}

/**
 * Writes `report.html`, and each of its figures and tables as files. A stored list names the files of the last report,
 * so that only those are deleted and the user's own files stay.
 */
export async function writeReport(folder: string, document: Page): Promise<void> {
  const { page, files: texts, index } = await renderPage(document, basename(resolve(folder)));
  const files = new Map<string, string | Buffer>(texts);
  const renderPdf = await pdfRenderer();
  for (const [path, svg] of texts)
    if (path.endsWith(".svg")) files.set(path.replace(/svg$/, "pdf"), await renderPdf(svg));
  // Its name sorts before the tables'.
  files.set("tables/00-index.md", tableIndex(index));
  const list = studyFiles(folder).reportFiles;
  const earlier = (await readStored(list, listSchema).catch(nullIfDamaged))?.files ?? [];
  for (const path of earlier) if (!files.has(path)) await rm(join(folder, path), { force: true });
  await atomicWriteJson(list, { formatVersion: FORMAT_VERSION, files: [...files.keys()] });
  for (const [path, text] of files) await atomicWrite(join(folder, path), text);
  await atomicWrite(studyFiles(folder).page, page);
}

/** A result that was read back from JSON has no rows, and those of an earlier evaluation must not pass for its own. */
export function writeJudgedRows(folder: string, { rows }: Evaluated): Promise<void> {
  const path = join(folder, "judged-rows.csv");
  const known = Object.entries(rows).flatMap(([set, own]) => (own ? { set, ...own } : []));
  return known.length < Object.keys(rows).length ? rm(path, { force: true }) : atomicWrite(path, judgedRowsCsv(known));
}
