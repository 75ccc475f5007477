#!/usr/bin/env node
import { CommanderError } from "commander";
import { codeOf, InputError, messageOf, RunError } from "../support/errors.js";
import { explainWriteError } from "../support/files.js";
import { printable } from "../support/text.js";
import { endProgress } from "./print.js";
import { createProgram } from "./program.js";

// A reader that has left, as `head` does, ends no work. A result that was lost in any other way is a failure.
process.stderr.on("error", () => {});
process.stdout.on("error", (error) => {
  if (codeOf(error) === "EPIPE") return;
  process.stderr.write(`error: ${messageOf(explainWriteError(error, "the standard output"))}\n`);
  process.exitCode = 1;
});

try {
  await createProgram().parseAsync();
} catch (error) {
  endProgress();
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : 2;
  } else {
    const expected = error instanceof InputError || error instanceof RunError || codeOf(error) !== undefined;
    const text = !expected && error instanceof Error ? (error.stack ?? error.message) : messageOf(error);
    process.stderr.write(`error: ${printable(text)}\n`);
    process.exitCode = error instanceof InputError ? 2 : 1;
  }
}
