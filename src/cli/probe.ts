import { type Command, Option, type OptionValues } from "commander";
import { SAMPLE_SETTINGS } from "../datasets/take-sample.js";
import { PREDICT_SETTINGS } from "../detectors/load-model.js";
import { estimateProbeCost, probe, writeRewrites } from "../probe/probe.js";
import { CHANGE_NAMES } from "../records/probe.js";
import { costEstimateText } from "../report/views/cost-estimate.js";
import { probeDocument, rewritesDocument, writeProbePage } from "../report/views/probe.js";
import { addHtmlFlag, pageOptions, printResult } from "./print.js";
import { addPredictionFlags, commaList, numberFlag, predictionOptionsFrom } from "./read-flags.js";
import { addModelFlags, addSettingFlags, optionsFrom } from "./setting-flags.js";

const AS_TRAINED = Object.fromEntries(
  ["reading", "text", "prefix", "maxLength", "precision"].map((name) => [name, "as in predict"]),
);

export function addProbeCommand(program: Command): void {
  const command = program
    .command("probe")
    .description("find out whether a detector's answers survive rewrites that keep the meaning, and a placebo fix")
    .requiredOption("--data <file>", "the functions; with their fixes, for the placebo");
  // --model is optional here, since --write or --predictions can take its place.
  addModelFlags(command)
    .options.find((option) => option.name() === "model")
    ?.makeOptionMandatory(false);
  const write = new Option(
    "--write <folder>",
    "save the rewrites in a new or empty folder, for a detector that runs elsewhere",
  );
  command
    .addOption(write.conflicts(["model", "predictions", "html", "dryRun"]))
    .option("--predictions <folder>", "that folder, with a NAME.predictions.* beside each NAME.jsonl")
    .option("--rewrites <names>", `some of ${CHANGE_NAMES.join(", ")} (default: all)`, commaList)
    .option("--seed <number>", "the seed of the rewrites and the resampling (default: 1)", numberFlag)
    .option("--threshold <number>", "flag at this probability, or at this score on any other scale", numberFlag)
    .option("--resamples <number>", "how many bootstrap resamples to draw (default: 2000)", numberFlag)
    .option("--json", "print one JSON document");
  addSettingFlags(addHtmlFlag(command), [...PREDICT_SETTINGS, ...SAMPLE_SETTINGS], { defaults: AS_TRAINED });
  addPredictionFlags(command).action(runProbe);
}

async function runProbe(flags: OptionValues): Promise<void> {
  const { data, model, seed, write } = flags;
  const format = { ...predictionOptionsFrom(flags), labelColumn: undefined };
  // The library checks each value, and ignores the other flags.
  const options = { ...flags, ...optionsFrom(flags), data, model, seed, format };
  if (write !== undefined) {
    const written = await writeRewrites({ ...options, out: write });
    return printResult(written, flags, () => rewritesDocument(written));
  }
  if (flags.dryRun) return printResult(await estimateProbeCost(options), flags, (cost) => costEstimateText([cost]));
  const result = await probe(options);
  printResult(result, flags, () => probeDocument(result), flags.html && `Open ${flags.html} for the full report.`);
  if (flags.html) await writeProbePage(flags.html, result, pageOptions());
}
