import type { Command, Help, Option } from "commander";
import { SLURM_SETTINGS } from "../settings/slurm-settings.js";
import { TRAINING_FREE_NAMES } from "../settings/training-free-settings.js";
import { groupBy } from "../support/group-by.js";
import { flagName } from "../support/text.js";

const flags = (names: string) => names.split(" ");

/** The help's headings, the most needed first. Flags that are not listed here come before all of them. */
const OPTION_GROUPS: Record<string, string[]> = {
  "Data:": flags(
    "data valid-data train-data paired no-paired pair-by where train-set extra-test language sample sample-seed",
  ),
  "Output:": flags("out columns table-columns html format overwrite note keep-models json verbose"),
  "Training:": flags("strategy lora lr batch-size epochs warmup-steps keep-epoch objective train-windows one-factor"),
  "What a model reads:": flags("max-length reading text prefix context commit-context"),
  "Thresholds and scoring:": flags(
    "threshold threshold-rule thresholds calibration fpr-budget invalid resamples without checks",
  ),
  "Further questions:": flags("slice-by group-by cutoff effort prevalence label-noise"),
  "Predictions files:": flags(
    "scores yes no answer-pattern read-with match match-cwe score-column flag-column prediction-idx-column",
  ),
  "Devices and long runs:": flags("device precision jobs threads micro-batch-tokens save-every shard replace"),
  "LLMs, analysers and programs:": TRAINING_FREE_NAMES.map(flagName),
  "Slurm:": Object.keys(SLURM_SETTINGS).map(flagName),
};
const COLUMNS = "Data columns, by name, by number from 1 or by a dotted path:";
const HEADINGS = ["Options:", ...Object.keys(OPTION_GROUPS), COLUMNS];

function groupOf(option: Option): string | undefined {
  const [heading] = Object.entries(OPTION_GROUPS).find(([, names]) => names.includes(option.name())) ?? [];
  return heading ?? (/-column$|^(vulnerable|benign)-labels$|^json-rows$/.test(option.name()) ? COLUMNS : undefined);
}

/** Commander would order the groups by where their first flag was added. */
const groupItems: Help["groupItems"] = (_, visible, headingOf) =>
  new Map([...groupBy(visible, headingOf)].sort(([a], [b]) => HEADINGS.indexOf(a) - HEADINGS.indexOf(b)));

/** Puts a command's flags under headings in its help. */
export function groupFlags(command: Command): void {
  command.configureHelp({ groupItems });
  for (const option of command.options) {
    const group = !option.mandatory && groupOf(option);
    if (group) option.helpGroup(group);
  }
}
