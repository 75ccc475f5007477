#!/usr/bin/env node
import { Command, CommanderError } from "commander";
import { codeOf, InputError, messageOf, RunError } from "../support/errors.js";
import { explainWriteError } from "../support/files.js";
import { printable } from "../support/text.js";
import { version } from "../support/version.js";
import { addAuditCommand, addCleanCommand } from "./audit.js";
import { addCompareCommand, addEvaluateCommand } from "./evaluate.js";
import { addExportCommand } from "./export.js";
import { addMineCommand } from "./mine.js";
import { addPredictCommand } from "./predict.js";
import { endProgress } from "./print.js";
import { addProbeCommand } from "./probe.js";
import { addScanCommand } from "./scan.js";
import { addSetupCommand } from "./setup.js";
import { addSplitCommand } from "./split.js";
import { addReportCommand, addSlurmJobCommand, addStatusCommand, addStudyCommand, addTrainCommand } from "./study.js";

const program = new Command("vulnassay")
  .description("Did this vulnerability detector learn anything, and can this dataset tell?")
  .version(version)
  .exitOverride();

addEvaluateCommand(program);
addCompareCommand(program);
addAuditCommand(program);
addCleanCommand(program);
addExportCommand(program);
addMineCommand(program);
addSplitCommand(program);
addReportCommand(program);

for (const addCommand of [addStudyCommand, addTrainCommand, addPredictCommand, addSetupCommand]) addCommand(program);
addScanCommand(program);
addProbeCommand(program);
addStatusCommand(program);
for (const command of program.commands) command.option("--verbose", "print every table and note, not just the summary");
addSlurmJobCommand(program);

// A reader that has left, as `head` does, ends no work. A result that was lost in any other way is a failure.
process.stderr.on("error", () => {});
process.stdout.on("error", (error) => {
  if (codeOf(error) === "EPIPE") return;
  process.stderr.write(`error: ${messageOf(explainWriteError(error, "the standard output"))}\n`);
  process.exitCode = 1;
});

try {
  await program.parseAsync();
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
