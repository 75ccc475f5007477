import { studyFiles } from "../../records/study-record.js";
import type { Summary } from "../../records/summary.js";
import { atomicWrite } from "../../support/files.js";
import { renderPage } from "../page/render-page.js";
import { TABLE_FORMATS } from "../tables/formats.js";
import { methodsFiles } from "./methods.js";
import { replaceFiles } from "./replace-files.js";
import { studyPage } from "./study-page.js";
import { readStudyView } from "./study-view.js";

/** Writes `report.html`, and each of its figures and tables as files. */
export async function writeStudyReport(folder: string, summary: Summary): Promise<void> {
  const view = await readStudyView(folder, summary);
  const { html, figures, tables } = await renderPage(studyPage(view));
  const files = new Map<string, string>();
  for (const { name, svg } of figures) files.set(`figures/${name}.svg`, svg);
  for (const table of tables) {
    for (const { extension, write } of TABLE_FORMATS) files.set(`tables/${table.name}.${extension}`, write(table));
  }
  for (const { file, text } of methodsFiles(view)) files.set(`tables/${file}`, text);
  await replaceFiles(folder, files);
  await atomicWrite(studyFiles(folder).page, html);
}
