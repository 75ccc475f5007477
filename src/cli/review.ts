import type { Command, OptionValues } from "commander";
import { reviewFiles } from "../records/review.js";
import { dealDocument } from "../report/views/review-deal.js";
import { describeModelReview, estimateDocument } from "../report/views/review-estimate.js";
import { dealingSchema, dealReview } from "../review/deal-review.js";
import { estimateNoise } from "../review/estimate-noise.js";
import { judgeReview } from "../review/judge-review.js";
import { READER_SETTINGS } from "../settings/training-free-settings.js";
import { InputError } from "../support/errors.js";
import { flagName } from "../support/text.js";
import { printResult, showProgress } from "./print.js";
import {
  addPredictionFlags,
  addReadFlags,
  commaList,
  predictionOptionsFrom,
  readOptionsFrom,
  repeated,
} from "./read-flags.js";
import { addSchemaFlags } from "./schema-flags.js";
import { addSettingFlags } from "./setting-flags.js";
import { addThreadsFlag } from "./threads-flag.js";

export function addReviewCommand(program: Command): void {
  const command = program
    .command("review")
    .description("rank a dataset's doubtful labels, deal some for judging, and estimate how many are wrong")
    .argument("[folder]", "a review that was dealt earlier, to estimate from its answers")
    .option("--data <data>", "the dataset to deal from: a folder of splits, one file, primevul or sample")
    .option("--out <folder>", "a new or empty folder for the review")
    .option(
      "--predictions <file>",
      "[SPLIT=]FILE: your own out-of-fold predictions, in place of the baseline's; repeat it for each split",
      repeated,
    )
    .option("--reviews <files...>", "the files that the judges saved", commaList)
    .option("--judge <llm:name>", "an LLM to judge the folder's items; needs --endpoint")
    .option("--json", "print one JSON document");
  addSettingFlags(addSchemaFlags(command, dealingSchema), READER_SETTINGS, { readsData: false });
  addPredictionFlags(addReadFlags(addThreadsFlag(command))).action(
    (folder: string | undefined, flags: OptionValues) => {
      refuseUnused(folder, flags);
      return folder === undefined ? deal(flags) : estimate(folder, flags);
    },
  );
}

const USAGE =
  "Deal with `review --data DATA --out FOLDER`. Then estimate with `review FOLDER`, and --reviews FILE… or --judge llm:NAME.";

/** The command has two steps, and a flag of one would do nothing in the other. */
function refuseUnused(folder: string | undefined, flags: OptionValues): void {
  for (const key of Object.keys(flags).filter((key) => key !== "json" && key !== "verbose")) {
    const isOfLlm = READER_SETTINGS.some((name) => name === key);
    const needsFolder = isOfLlm || key === "reviews" || key === "judge";
    if (needsFolder !== (folder !== undefined))
      throw new InputError(`--${flagName(key)} is for the other step. ${USAGE}`);
    if (isOfLlm && !flags.judge) throw new InputError(`--${flagName(key)} is for --judge llm:NAME.`);
  }
}

async function deal(flags: OptionValues): Promise<void> {
  const { data, out } = flags;
  if (data === undefined || out === undefined) throw new InputError(USAGE);
  const reading = { read: readOptionsFrom(flags), format: predictionOptionsFrom(flags), onProgress: showProgress };
  printResult(await dealReview({ ...flags, ...reading, data, out }), flags, (dealt) => dealDocument(dealt, out));
}

async function estimate(folder: string, flags: OptionValues): Promise<void> {
  const { judge, reviews = [] } = flags;
  const judged = judge && (await judgeReview({ ...flags, folder, judge, onProgress: showProgress }));
  if (judged) showProgress({ type: "note", message: describeModelReview(judged) });
  const result = await estimateNoise({ folder, reviews: judged ? [...reviews, judged.file] : reviews });
  printResult(result, flags, estimateDocument, `Give ${reviewFiles(folder).estimate} to evaluate, as --label-noise.`);
}
