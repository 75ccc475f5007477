import type { Command } from "commander";

/** The commands, grouped by what a user wants to do, each with its summary and its examples. */
const COMMANDS: Record<string, Record<string, [summary: string, ...examples: string[]]>> = {
  "Try it out:": {
    example: ["write a small dataset and predictions to practise on", "--out example"],
  },
  "Judge predictions that you have:": {
    evaluate: [
      "did these detectors learn anything?",
      "predictions.txt --data test.jsonl --train-data train.jsonl",
      "ours=seed1.txt,seed2.txt theirs=b.txt --data test.jsonl",
      "'ours=scores.csv#seed*' llm=answers.jsonl --data test.jsonl",
    ],
    compare: ["is one detector really better than another?", "a.txt b.txt --data test.jsonl --train-data train.jsonl"],
  },
  "Review a paper, or plan one:": {
    reported: [
      "which confusion matrices give a paper's figures?",
      "precision=0.513 recall=0.407 --rows 870 --vulnerable 435",
      "table.csv --data test.jsonl --train-data train.jsonl",
    ],
    power: [
      "what gain can this test set show?",
      "--data test.jsonl --gain 0.02",
      "a1.txt,a2.txt b1.txt,b2.txt --data test.jsonl --gain 0.02",
    ],
  },
  "Check or build a dataset:": {
    audit: ["find leaks, shortcuts and doubtful labels", "data --html audit.html", "data --fail-on leak"],
    review: [
      "how many of its labels are wrong, and which?",
      "--data data --out review",
      "review --reviews ada.csv ben.csv",
    ],
    clean: ["copy it without the rows that the audit flags", "data --out cleaned --drop leak"],
    split: ["divide it into train, valid and test without leaks", "functions.jsonl --by time --out splits"],
    mine: ["build one from a git repository's fix commits", "curl --fixes fixes.csv --out mined"],
    context: [
      "add each function's callees, callers and types",
      "--data test.jsonl --repos clones --out out/test.jsonl",
    ],
  },
  "Train detectors:": {
    study: [
      "audit, train a grid of detectors, and judge them",
      "",
      "--data data --model codebert,unixcoder --seed 1,2 --estimate",
      "--data primevul --preset paper --runner slurm --slurm-gpus 1",
    ],
    train: ["train one detector and keep it", "--data data --model codebert --epochs 3 --lr 2e-5 --out run"],
    status: ["show how far a study has come", "results/sample"],
    report: ["write a study's report again from its folder", "results/sample"],
    setup: ["fetch the engine, models and data ahead of time", "--model codebert --data primevul --check"],
  },
  "Run a model, an LLM or an analyser:": {
    predict: [
      "score the functions of a data file",
      "--model run/model --data test.jsonl --out predictions.txt",
      "--model llm:NAME --endpoint URL --data test.jsonl --dry-run",
      "--model flawfinder --data test.jsonl --out findings.jsonl",
    ],
    scan: [
      "rank the functions of a source tree",
      "src --model run/model --top 10",
      "src --model run/model --since main",
    ],
    probe: ["do its answers survive harmless rewrites?", "--model run/model --data test.jsonl"],
    export: ["write functions as files, for a tool run by hand", "--data test.jsonl --out functions"],
  },
};

const HELP = "Get help:";
const FIRST_STEP = '\nNew here? Start with "vulnassay example --out example" and docs/tutorial.md.';

/** `-h` shows these, beside a command's required flags and those that its examples use. */
const COMMON_FLAGS = ["--data", "--out", "--html", "--json"];

function hideUncommonFlags(command: Command, examples: readonly string[]): void {
  const common = [...COMMON_FLAGS, ...examples.flatMap((example) => example.split(" "))];
  for (const option of command.options) {
    option.helpGroup("Options:");
    if (!option.mandatory && !common.includes(option.long ?? "")) option.hideHelp();
  }
}

/** Groups the commands, and gives each its examples. A `brief` help has only the common flags. */
export function arrangeHelp(program: Command, brief = false): void {
  program.commandsGroup(HELP).helpCommand("help [command]", "show a command's flags, with examples");
  program.configureHelp({ subcommandTerm: (command) => command.name() }).addHelpText("after", FIRST_STEP);
  for (const [heading, entries] of Object.entries(COMMANDS)) {
    for (const command of program.commands.filter((command) => command.name() in entries)) {
      const [summary, ...examples] = entries[command.name()];
      const shown = examples.map((words) => `  vulnassay ${command.name()} ${words}`.trimEnd());
      command.helpGroup(heading).summary(summary);
      command.addHelpText("after", `\nExample${shown.length > 1 ? "s" : ""}:\n${shown.join("\n")}`);
      command.helpOption("-h, --help", "-h shows the common flags, and --help all");
      if (brief) hideUncommonFlags(command, examples);
    }
  }
}
