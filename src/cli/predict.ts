import type { Command, OptionValues } from "commander";
import { SAMPLE_SETTINGS } from "../datasets/take-sample.js";
import { PREDICT_SETTINGS } from "../detectors/load-model.js";
import { counted, formatCalibration, formatThreshold, shellCommand } from "../report/format.js";
import { lines } from "../report/render/text.js";
import { costEstimateText } from "../report/views/cost-estimate.js";
import { type PredictResult, predict, quotePredict } from "../study/predict.js";
import { printResult } from "./print.js";
import { addModelFlags, addSettingFlags, dataFlagsIn, optionsFrom } from "./setting-flags.js";

export function addPredictCommand(program: Command): void {
  const command = program.command("predict").description("score functions, labelled or not, with any detector");
  addModelFlags(command)
    .requiredOption("--data <file>", "the functions")
    .requiredOption(
      "--out <file>",
      "the predictions file to write: idx, flag and probability; a .csv has a header, and a .jsonl also gets lines, answers and findings",
    )
    .option("--lines", "rank each function's lines too, in a .jsonl file")
    .option("--overwrite", "replace that file if it holds earlier predictions");
  addSettingFlags(command, [...PREDICT_SETTINGS, ...SAMPLE_SETTINGS], {
    defaults: {
      reading: "as trained, else head",
      text: "as trained, else raw",
      prefix: "as trained, else none",
      maxLength: "as trained, else the model's own",
      precision: "as trained",
    },
  })
    .option("--json", "print one JSON document")
    .action(async (flags: OptionValues) => {
      const { model, data, out, overwrite, lines, trainData } = flags;
      const options = { ...optionsFrom(flags), model, data, out, overwrite, lines, trainData };
      if (flags.dryRun) return printResult(await quotePredict(options), flags, (cost) => costEstimateText([cost]));
      const result = await predict(options);
      printResult({ ...result, probabilities: undefined, predictions: undefined, out }, flags, () =>
        predictText(result, flags),
      );
    });
}

function predictText(
  { rows, flagged, unanswered, threshold, calibration, predictions }: PredictResult,
  flags: OptionValues,
): string {
  const how = calibration ? `with the model's saved ${formatCalibration(calibration)}` : "uncalibrated";
  const rule = threshold === null ? "" : ` at p ≥ ${formatThreshold(threshold)}, ${how}`;
  const done = predictions.flags
    ? `Flagged ${flagged} of ${counted(rows, "row")}${rule}`
    : `Scored ${counted(rows, "row")}`;
  const next = [
    "vulnassay",
    "evaluate",
    flags.out,
    ...dataFlagsIn(flags),
    ...(unanswered > 0 ? ["--invalid", "benign"] : []),
  ];
  return lines(
    `${done}${unanswered > 0 ? `, with ${unanswered} unanswered` : ""}. Wrote ${flags.out}`,
    (flags.sample !== undefined || unanswered > 0) && `To judge it: ${shellCommand(next)}`,
  );
}
