import type { Command, OptionValues } from "commander";
import { evaluate } from "../evaluate/evaluate.js";
import { writeEvaluationPage } from "../report/evaluation/evaluation-page.js";
import { evaluationText } from "../report/evaluation-text.js";
import { addHtmlFlag, pageOptions } from "./html-flag.js";
import { addJudgingFlags, judgingOptionsFrom } from "./judging-flags.js";
import { printResult } from "./print.js";

export function addEvaluateCommand(program: Command): void {
  const command = program
    .command("evaluate")
    .description("score anyone's predictions, with intervals, baselines and a verdict")
    .argument("<predictions>", "probabilities, logits, hard labels or YES and NO, for the rows of --data")
    .option("--valid-predictions <file>", "predictions for --valid-data, which fit the calibration and threshold")
    .option("--train-data <file>", "the labelled rows to fit the baselines on");
  addJudgingFlags(addHtmlFlag(command)).action(async (predictions: string, flags: OptionValues) => {
    const { validPredictions, trainData } = flags;
    const result = await evaluate({ ...judgingOptionsFrom(flags), predictions, validPredictions, trainData });
    printResult(result, flags.json, evaluationText);
    if (flags.html) await writeEvaluationPage(flags.html, result, pageOptions());
  });
}
