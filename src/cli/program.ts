import { Command } from "commander";
import { version } from "../support/version.js";
import { addAuditCommand, addCleanCommand } from "./audit.js";
import { addCompareCommand, addEvaluateCommand } from "./evaluate.js";
import { addExampleCommand } from "./example.js";
import { addExportCommand } from "./export.js";
import { arrangeHelp } from "./help.js";
import { addMineCommand } from "./mine.js";
import { addPredictCommand } from "./predict.js";
import { showEveryStep } from "./print.js";
import { addProbeCommand } from "./probe.js";
import { refuseRepeats } from "./refuse-repeats.js";
import { addScanCommand } from "./scan.js";
import { addSetupCommand } from "./setup.js";
import { addSplitCommand } from "./split.js";
import { addReportCommand, addSlurmJobCommand, addStatusCommand, addStudyCommand, addTrainCommand } from "./study.js";

/** In the order of the help. */
const COMMANDS = [
  addExampleCommand,
  addEvaluateCommand,
  addCompareCommand,
  addAuditCommand,
  addCleanCommand,
  addSplitCommand,
  addMineCommand,
  addStudyCommand,
  addTrainCommand,
  addStatusCommand,
  addReportCommand,
  addSetupCommand,
  addPredictCommand,
  addScanCommand,
  addProbeCommand,
  addExportCommand,
];

/** The command line, ready to parse. It throws where commander would exit. */
export function createProgram(): Command {
  const program = new Command("vulnassay")
    .description("Did this vulnerability detector learn anything, and can this dataset tell?")
    .version(version)
    .exitOverride();
  for (const addCommand of COMMANDS) addCommand(program);
  for (const command of program.commands) command.option("--verbose", "print every table, note and step");
  program.hook("preAction", (_, command) => showEveryStep(command.opts().verbose));
  addSlurmJobCommand(program);
  refuseRepeats(program);
  arrangeHelp(program);
  return program;
}
