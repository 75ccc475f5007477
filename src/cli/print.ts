import { styleText } from "node:util";
import type { Command, OptionValues } from "commander";
import type { Document, PageOptions } from "../report/document.js";
import { formatDuration } from "../report/format.js";
import { lines, paragraphs, renderText, type TextOptions, WIDTH } from "../report/render/text.js";
import { checkPagePath } from "../report/render/write-files.js";
import type { ProgressEvent } from "../support/progress.js";
import { type MaybeText, printable } from "../support/text.js";

/** Node 20 heeds NO_COLOR, FORCE_COLOR and whether the stream is a terminal only when it is given one style, not a list. */
const paint: TextOptions["paint"] = (style, text) => styleText(style, text);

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
  endProgress();
  if (json) {
    process.stdout.write(`${printable(JSON.stringify(result, null, 2))}\n`);
    return;
  }
  const shown = view(result);
  const width = Math.min(WIDTH, process.stdout.columns || Number(process.env.COLUMNS) || WIDTH);
  const isText = typeof shown === "string";
  const body = isText ? printable(shown.trimEnd()) : renderText(shown, { verbose, width, paint });
  const rest = lines(
    ...where,
    !isText && !verbose && "Add --verbose for every table and note, or --json for the numbers.",
  );
  process.stdout.write(`${paragraphs(body, printable(rest))}\n`);
}

type Step = Extract<ProgressEvent, { type: "progress" }>;

const BAR_WIDTH = 20;
const tasks = new Map<string, { startedAt: number; startedFrom: number; shownAt: number }>();
let barShown = false;

/** Clears the bar, so that other text starts on a clean line. */
export function endProgress(): void {
  if (barShown) process.stderr.write("\r\x1b[K");
  barShown = false;
}

/** Shows an event on stderr: a bar on a terminal, sparse lines elsewhere. */
export function showProgress(event: ProgressEvent): void {
  if (event.type === "progress") {
    showStep(event);
    return;
  }
  endProgress();
  process.stderr.write(`${event.type === "warning" ? "warning: " : ""}${printable(event.message)}\n`);
}

function showStep({ task, done, total, unit }: Step): void {
  const now = performance.now();
  const clock = tasks.get(task) ?? { startedAt: now, startedFrom: done, shownAt: now };
  tasks.set(task, clock);
  if (done >= total) {
    tasks.delete(task);
    endProgress();
    return;
  }
  if (now - clock.shownAt < (process.stderr.isTTY ? 100 : 30_000) || done <= clock.startedFrom) return;
  clock.shownAt = now;
  const rate = (1000 * (done - clock.startedFrom)) / (now - clock.startedAt);
  const speed = `${rate < 100 ? rate.toPrecision(2) : Math.round(rate)} ${unit}/s`;
  const figures = `${Math.floor(done)}/${Math.ceil(total)} ${unit}, ${speed}, ${formatDuration((total - done) / rate)} left`;
  if (!process.stderr.isTTY) {
    process.stderr.write(`${printable(task)}: ${figures}\n`);
    return;
  }
  const bar = "█".repeat(Math.floor((BAR_WIDTH * done) / total)).padEnd(BAR_WIDTH, "░");
  process.stderr.write(
    `\r\x1b[K${`${bar} ${figures}  ${printable(task)}`.slice(0, (process.stderr.columns || 80) - 1)}`,
  );
  barShown = true;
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
