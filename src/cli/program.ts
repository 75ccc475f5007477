import { Command } from "commander";
import { version } from "../support/version.js";
import { arrangeHelp } from "./help.js";
import { refuseRepeats } from "./refuse-repeats.js";

/** In the order of the help. Each loads the function that adds the command. */
const COMMANDS: Record<string, () => Promise<(program: Command) => void>> = {
  example: async () => (await import("./example.js")).addExampleCommand,
  evaluate: async () => (await import("./evaluate.js")).addEvaluateCommand,
  compare: async () => (await import("./evaluate.js")).addCompareCommand,
  reported: async () => (await import("./reported.js")).addReportedCommand,
  power: async () => (await import("./power.js")).addPowerCommand,
  audit: async () => (await import("./audit.js")).addAuditCommand,
  review: async () => (await import("./review.js")).addReviewCommand,
  clean: async () => (await import("./audit.js")).addCleanCommand,
  split: async () => (await import("./split.js")).addSplitCommand,
  mine: async () => (await import("./mine.js")).addMineCommand,
  context: async () => (await import("./context.js")).addContextCommand,
  study: async () => (await import("./study.js")).addStudyCommand,
  train: async () => (await import("./study.js")).addTrainCommand,
  status: async () => (await import("./study.js")).addStatusCommand,
  report: async () => (await import("./study.js")).addReportCommand,
  setup: async () => (await import("./setup.js")).addSetupCommand,
  predict: async () => (await import("./predict.js")).addPredictCommand,
  scan: async () => (await import("./scan.js")).addScanCommand,
  probe: async () => (await import("./probe.js")).addProbeCommand,
  export: async () => (await import("./export.js")).addExportCommand,
};

async function addCommand(program: Command, add: (program: Command) => void): Promise<void> {
  const [{ groupFlags }, { showEveryStep }] = await Promise.all([import("./group-flags.js"), import("./print.js")]);
  add(program);
  const command = program.commands[program.commands.length - 1];
  command.option("--verbose", "print every table, note and step");
  groupFlags(command.hook("preAction", () => showEveryStep(command.opts().verbose)));
}

/**
 * The command line, ready to parse `args`. Only the command that they name is loaded: the others are just names for the
 * help. Without `args`, all are loaded. It throws where commander would exit.
 */
export async function createProgram(args?: readonly string[]): Promise<Command> {
  const program = new Command("vulnassay")
    .description("Did this vulnerability detector learn anything, and can this dataset tell?")
    .version(version)
    .exitOverride();
  const named = args?.find((word) => Object.hasOwn(COMMANDS, word));
  for (const [name, load] of Object.entries(COMMANDS)) {
    if (args && name !== named) program.command(name);
    else await addCommand(program, await load());
  }
  if (!args || args.includes("slurm-job")) (await import("./study.js")).addSlurmJobCommand(program);
  refuseRepeats(program);
  arrangeHelp(program, args?.includes("-h"));
  return program;
}
