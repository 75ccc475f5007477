import { CommanderError } from "commander";
import { codeOf, errorCode, InputError, MissingFlagsError, messageOf } from "../support/errors.js";
import { explainWriteError } from "../support/files.js";
import { printable } from "../support/text.js";
import { correctedCommand } from "./corrected-command.js";
import { endProgress, printJson } from "./print.js";

/** Handles an error on stdout. A closed pipe, as after `head`, is ignored. Any other error loses the result. */
export function failToPrint(error: unknown): void {
  if (codeOf(error) === "EPIPE") return;
  process.stderr.write(`error: ${messageOf(explainWriteError(error, "the standard output"))}\n`);
  process.exitCode = 1;
}

/** Says what went wrong on stderr, and under `--json` also on stdout. */
export function fail(error: unknown): void {
  endProgress();
  const isUsage = error instanceof CommanderError;
  const code = isUsage ? "usage" : errorCode(error);
  const message = isUsage ? error.message.replace(/^error: /, "") : messageOf(error);
  const stack = code === "internal" && error instanceof Error && error.stack;
  const command = error instanceof MissingFlagsError && correctedCommand(process.argv.slice(2), error);
  // Commander has printed its own message.
  if (!isUsage) process.stderr.write(`error: ${printable(stack || message)}\n`);
  if (command) process.stderr.write(`  ${command}\n`);
  if (process.argv.includes("--json")) printJson({ error: { code, message, ...(command && { command }) } });
  process.exitCode = isUsage || error instanceof InputError ? 2 : 1;
}
