import type { Command, OptionValues } from "commander";
import { runText } from "../report/run-text.js";
import { SETTING_ENTRIES } from "../study/settings.js";
import { TRAIN_DEFAULTS, trainDetector } from "../study/train-detector.js";
import { printResult } from "./print.js";
import { addSettingFlags, optionsFrom } from "./setting-flags.js";

export function addTrainCommand(program: Command): void {
  const command = program
    .command("train")
    .description("train one detector and keep it; with no data, on the synthetic sample");
  const names = SETTING_ENTRIES.filter(([, { studyOnly }]) => !studyOnly).map(([name]) => name);
  addSettingFlags(command, names, { defaults: TRAIN_DEFAULTS })
    .option("--json", "print one JSON document")
    .action(async (flags: OptionValues) => {
      const result = await trainDetector(optionsFrom(flags));
      printResult(result, flags.json, () => `${runText(result)}\n\nThe model is in ${result.model}`);
    });
}
