import type { Command, Help, Option } from "commander";
import { SLURM_SETTINGS } from "../settings/slurm-settings.js";
import { TRAINING_FREE_NAMES } from "../settings/training-free-settings.js";
import { groupBy } from "../support/group-by.js";
import { flagName } from "../support/text.js";

/** Each command under what a user wants to do, with its line in that list and its examples. */
const COMMANDS: Record<string, Record<string, [summary: string, ...examples: string[]]>> = {
  "Try it out:": {
    example: ["write a small dataset and predictions to practise on", "--out example"],
  },
  "Judge predictions that you have:": {
    evaluate: [
      "did these detectors learn anything?",
      "predictions.txt --data test.jsonl",
      "predictions.txt --data test.jsonl --train-data train.jsonl",
      "ours=seed1.txt,seed2.txt theirs=b.txt --data test.jsonl",
      "'ours=scores.csv#seed*' llm=answers.jsonl --data test.jsonl",
    ],
    compare: ["is one detector really better than another?", "a.txt b.txt --data test.jsonl"],
  },
  "Check or build a dataset:": {
    audit: ["find leaks, shortcuts and doubtful labels", "data --html audit.html", "data --fail-on leak"],
    clean: ["copy it without the rows that the audit flags", "data --out cleaned"],
    split: ["divide it into train, valid and test without leaks", "functions.jsonl --by time --out splits"],
    mine: ["build one from a git repository's fix commits", "curl --fixes fixes.csv --out mined"],
  },
  "Train detectors:": {
    study: [
      "audit, train a grid of detectors, and judge them",
      "",
      "--data data --model codebert,unixcoder --estimate",
      "--data primevul --preset paper --runner slurm --slurm-gpus 1",
    ],
    train: ["train one detector and keep it", "--data data --model codebert --out run"],
    status: ["show how far a study has come", "results/sample"],
    report: ["write a study's report again from its folder", "results/sample"],
    setup: ["fetch the engine, models and data ahead of time", "--model codebert --data primevul --check"],
  },
  "Run a model, an LLM or an analyser:": {
    predict: [
      "score the functions of a data file",
      "--model run/model --data test.jsonl --out predictions.txt",
      "--model flawfinder --data test.jsonl --out findings.jsonl",
    ],
    scan: ["rank the functions of a source tree", "src --model run/model --top 10"],
    probe: ["do its answers survive harmless rewrites?", "--model run/model --data test.jsonl"],
    export: ["write functions as files, for a tool run by hand", "--data test.jsonl --out functions"],
  },
};

const flags = (names: string) => names.split(" ");

/** In the order of the help, which is that of how often they are needed. A command's other flags come first. */
const OPTION_GROUPS: Record<string, string[]> = {
  "Data:": flags(
    "data valid-data train-data paired no-paired pair-by where train-set extra-test language sample sample-seed",
  ),
  "Output:": flags("out html format overwrite note keep-models json verbose"),
  "Training:": flags("strategy lora lr batch-size epochs warmup-steps keep-epoch objective train-windows one-factor"),
  "What a model reads:": flags("max-length reading text prefix commit-context"),
  "Thresholds and scoring:": flags(
    "threshold threshold-rule thresholds calibration fpr-budget invalid cutoff resamples without checks",
  ),
  "Predictions files:": flags(
    "scores yes no answer-pattern read-with match match-cwe score-column flag-column prediction-idx-column",
  ),
  "Devices and long runs:": flags("device precision jobs threads micro-batch-tokens save-every shard replace"),
  "LLMs, analysers and programs:": TRAINING_FREE_NAMES.map(flagName),
  "Slurm:": Object.keys(SLURM_SETTINGS).map(flagName),
};
const HELP = "Get help:";
const COLUMNS = "Data columns, by name, by number from 1 or by a dotted path:";
const HEADINGS = [...Object.keys(COMMANDS), HELP, "Options:", ...Object.keys(OPTION_GROUPS), COLUMNS];

function groupOf(option: Option): string | undefined {
  const [heading] = Object.entries(OPTION_GROUPS).find(([, names]) => names.includes(option.name())) ?? [];
  return heading ?? (/-(column|labels)$|^json-rows$/.test(option.name()) ? COLUMNS : undefined);
}

/** Commander would order the groups by where their first flag was added. */
const groupItems: Help["groupItems"] = (_, visible, headingOf) =>
  new Map([...groupBy(visible, headingOf)].sort(([a], [b]) => HEADINGS.indexOf(a) - HEADINGS.indexOf(b)));

const FIRST_STEP = '\nNew here? Start with "vulnassay example --out example" and docs/tutorial.md.';

/** Groups the commands and their flags, and gives each command its examples. */
export function arrangeHelp(program: Command): void {
  program.commandsGroup(HELP).helpCommand("help [command]", "show a command's flags, with examples");
  program.configureHelp({ groupItems, subcommandTerm: (command) => command.name() }).addHelpText("after", FIRST_STEP);
  for (const [heading, entries] of Object.entries(COMMANDS)) {
    for (const command of program.commands.filter((command) => command.name() in entries)) {
      const [summary, ...examples] = entries[command.name()];
      const shown = examples.map((words) => `  vulnassay ${command.name()} ${words}`.trimEnd());
      command.helpGroup(heading).summary(summary).configureHelp({ groupItems });
      command.addHelpText("after", `\nExample${shown.length > 1 ? "s" : ""}:\n${shown.join("\n")}`);
      for (const option of command.options) {
        const group = !option.mandatory && groupOf(option);
        if (group) option.helpGroup(group);
      }
    }
  }
}
