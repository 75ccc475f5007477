import type { Command, OptionValues } from "commander";
import { planText } from "../report/plan-text.js";
import { summaryText } from "../report/summary-text.js";
import { estimateStudy } from "../study/estimate.js";
import { planStudy } from "../study/plan.js";
import { runStudy } from "../study/run-study.js";
import { SETTING_ENTRIES } from "../study/settings.js";
import { RunError } from "../support/errors.js";
import { printResult } from "./print.js";
import { addSettingFlags, optionsFrom } from "./setting-flags.js";

export function addStudyCommand(program: Command): void {
  const command = program
    .command("study")
    .description(
      "audit the data, fit the baselines, fine-tune a grid and report; with no data, on the synthetic sample",
    )
    .argument("[study.yaml]", "settings, under the flags' names; flags override it, and it overrides the preset");
  const names = SETTING_ENTRIES.map(([name]) => name);
  addSettingFlags(command, names, { grid: true })
    .option("--dry-run", "print the plan, with no engine and no model download")
    .option("--estimate", "a dry run that also times a few steps, to tell how long the study takes here")
    .option("--json", "print one JSON document")
    .action(study);
}

async function study(file: string | undefined, flags: OptionValues): Promise<void> {
  const options = { ...optionsFrom(flags), file };
  if (flags.dryRun || flags.estimate) {
    printResult(await (flags.estimate ? estimateStudy : planStudy)(options), flags.json, planText);
    return;
  }
  const result = await runStudy(options);
  const { folder, failed } = result;
  printResult({ ...result, curves: undefined }, flags.json, () => `${summaryText(result)}\n\nSaved in ${folder}`);
  if (failed.length > 0) {
    throw new RunError(
      `${failed.length} of the runs failed; the same command retries them. The first, ${failed[0].run}: ${failed[0].cause}`,
    );
  }
}
