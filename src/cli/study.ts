import type { Command, OptionValues } from "commander";
import { planText } from "../report/plan-text.js";
import { estimateStudy } from "../study/estimate.js";
import { planStudy } from "../study/plan.js";
import { resolveSettings } from "../study/resolve-settings.js";
import { runStudy } from "../study/run-study.js";
import { SETTING_ENTRIES } from "../study/settings.js";
import { planSubmission, submitStudy } from "../study/slurm/submit-study.js";
import { printResult } from "./print.js";
import { addSettingFlags, optionsFrom } from "./setting-flags.js";
import { studyText, submissionPlanText, submissionText, throwIfFailed } from "./study-output.js";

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
  const { settings } = await resolveSettings({ runner: options.runner }, file);
  const onSlurm = settings.runner === "slurm";
  if (flags.estimate) printResult(await estimateStudy(options), flags.json, planText);
  else if (flags.dryRun && onSlurm) printResult(await planSubmission(options), flags.json, submissionPlanText);
  else if (flags.dryRun) printResult(await planStudy(options), flags.json, planText);
  else if (onSlurm) printResult(await submitStudy(options), flags.json, submissionText);
  else {
    const result = await runStudy(options);
    printResult({ ...result, curves: undefined }, flags.json, () => studyText(result));
    throwIfFailed(result.failed);
  }
}
