import type { Command } from "commander";
import type { PageOptions } from "../report/document.js";
import { formatDuration } from "../report/format.js";
import { checkPagePath } from "../report/render/write-files.js";
import type { ProgressEvent } from "../support/progress.js";
import { printable } from "../support/text.js";

/** Prints a command's result on stdout: one JSON document under `--json`, else its text. */
export function printResult<T>(result: T, json: boolean | undefined, toText: (result: T) => string): void {
  endProgress();
  process.stdout.write(`${printable(json ? JSON.stringify(result, null, 2) : toText(result).trimEnd())}\n`);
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
