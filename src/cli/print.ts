import { styleText } from "node:util";
import type { Command, OptionValues } from "commander";
import type { Document, PageOptions } from "../report/document.js";
import { formatDuration } from "../report/format.js";
import {
  lines,
  MOST_CAUTIONS,
  oneLine,
  paragraphs,
  renderText,
  type TextOptions,
  WIDTH,
} from "../report/render/text.js";
import { checkPagePath } from "../report/render/write-files.js";
import type { ProgressEvent } from "../support/progress.js";
import { type MaybeText, printable } from "../support/text.js";

/** Node 20 heeds NO_COLOR, FORCE_COLOR and whether the stream is a terminal only when it is given one style, not a list. */
const paint: TextOptions["paint"] = (style, text) => styleText(style, text);

let isOutputEmpty = true;

/** Writes a command's result on stdout. */
export function printText(text: string): void {
  endProgress();
  isOutputEmpty = false;
  process.stdout.write(text);
}

/** Prints one JSON document, unless a result was already printed, since a program that reads stdout expects one. */
export function printJson(value: unknown): void {
  if (isOutputEmpty) printText(`${printable(JSON.stringify(value, null, 2))}\n`);
}

/**
 * Prints a command's result on stdout: as JSON under `--json`, else the summary of its document, or under `--verbose`
 * all of it. `where` says what was written, a line each.
 */
export function printResult<T>(
  result: T,
  { json, verbose }: OptionValues,
  view: (result: T) => Document | string,
  ...where: MaybeText[]
): void {
  if (json) {
    printJson(result);
    return;
  }
  const shown = view(result);
  const width = Math.min(WIDTH, process.stdout.columns || Number(process.env.COLUMNS) || WIDTH);
  const isText = typeof shown === "string";
  const mostCautions = verbose ? undefined : MOST_CAUTIONS;
  const body = isText ? printable(shown.trimEnd()) : renderText(shown, { verbose, width, mostCautions, paint });
  const hasMore = !isText && !verbose && shown.sections.length > 0;
  const rest = lines(...where, hasMore && "Add --verbose for every table and note, or --json for the numbers.");
  printText(`${paragraphs(body, printable(rest))}\n`);
}

type Step = Extract<ProgressEvent, { type: "progress" }>;

const BAR_WIDTH = 10;
const tasks = new Map<string, { startedAt: number; startedFrom: number }>();
let [barShown, everyStep] = [false, false];

/** Milliseconds between updates. In a log the pause keeps doubling, so that a long command writes few lines. */
const PAUSES = { terminal: 100, first: 30_000, longest: 300_000 };
let [shownAt, pause] = [0, PAUSES.first];

/** For `--verbose`: prints every passing note, and keeps the pause between a log's lines of progress short. */
export function showEveryStep(wanted = false): void {
  everyStep = wanted;
}

/** Clears the bar, so that other text starts on a clean line. */
export function endProgress(): void {
  if (barShown) process.stderr.write("\r\x1b[K");
  barShown = false;
}

/** Shows an event on stderr. Progress is one line that is rewritten on a terminal, and sparse lines elsewhere. */
export function showProgress(event: ProgressEvent): void {
  if (event.type === "progress") showStep(event);
  else if (event.type === "note" && event.passing && !everyStep) showPassing(event.message.split("\n")[0]);
  else {
    endProgress();
    process.stderr.write(`${event.type === "warning" ? "warning: " : ""}${printable(event.message)}\n`);
  }
}

function showPassing(text: string): void {
  const { isTTY, columns } = process.stderr;
  const now = performance.now();
  if (now - shownAt < (isTTY ? PAUSES.terminal : pause)) return;
  shownAt = now;
  if (!everyStep) pause = Math.min(2 * pause, PAUSES.longest);
  process.stderr.write(isTTY ? `\r\x1b[K${oneLine(text).slice(0, (columns || 80) - 1)}` : `${oneLine(text)}\n`);
  barShown = isTTY;
}

function showStep({ task, done, total, unit }: Step): void {
  const now = performance.now();
  const { startedAt, startedFrom } = tasks.get(task) ?? { startedAt: now, startedFrom: done };
  if (done >= total) {
    tasks.delete(task);
    endProgress();
    return;
  }
  tasks.set(task, { startedAt, startedFrom });
  if (done <= startedFrom || now - startedAt < PAUSES.terminal) return;
  const rate = (1000 * (done - startedFrom)) / (now - startedAt);
  const speed = `${rate < 100 ? rate.toPrecision(2) : Math.round(rate)} ${unit}/s`;
  const figures = `${Math.floor(done)}/${Math.ceil(total)} ${unit}, ${formatDuration((total - done) / rate)} left, ${speed}`;
  const bar = "█".repeat(Math.floor((BAR_WIDTH * done) / total)).padEnd(BAR_WIDTH, "░");
  showPassing(`${process.stderr.isTTY ? `${bar} ` : ""}${task}: ${figures}`);
}

/** Adds `--html`, whose path is checked before the command's work starts. */
export function addHtmlFlag(command: Command): Command {
  return command
    .option("--html <file>", "also write the result as one self-contained page")
    .hook("preAction", async () => {
      const { html } = command.opts();
      if (html !== undefined) await checkPagePath(html);
    });
}

export function pageOptions(): PageOptions {
  return { command: ["vulnassay", ...process.argv.slice(2)] };
}
