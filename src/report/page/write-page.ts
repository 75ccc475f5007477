import { createReadStream, statSync } from "node:fs";
import { text } from "node:stream/consumers";
import { InputError } from "../../support/errors.js";
import { atomicWrite } from "../../support/files.js";
import { PAGE_START, type Page, renderPage } from "./render-page.js";

export interface PageOptions {
  /** The words of the command that gives this result, for the page to show. */
  command?: readonly string[];
}

/** Refuses a path that holds anything but an earlier page of ours. Call it before long work. */
export async function checkPagePath(path: string): Promise<void> {
  const existing = statSync(path, { throwIfNoEntry: false });
  if (!/[^/]$/.test(path) || (existing && !existing.isFile())) {
    throw new InputError(`Cannot write the page to "${path}": it is not a file. Give a name such as report.html.`);
  }
  if (existing?.size && (await text(createReadStream(path, { end: PAGE_START.length - 1 }))) !== PAGE_START) {
    throw new InputError(`${path} exists and is not a page of vulnassay's, so it is left alone. Give another name.`);
  }
}

export async function writePage(path: string, page: Page): Promise<void> {
  await checkPagePath(path);
  await atomicWrite(path, (await renderPage(page)).html);
}
