import type { Command, OptionValues } from "commander";
import { dealDocument } from "../report/views/review-deal.js";
import { dealingSchema, dealReview } from "../review/deal-review.js";
import { printResult, showProgress } from "./print.js";
import { addPredictionFlags, addReadFlags, predictionOptionsFrom, readOptionsFrom } from "./read-flags.js";
import { addSchemaFlags } from "./schema-flags.js";
import { addThreadsFlag } from "./threads-flag.js";

export function addReviewCommand(program: Command): void {
  const command = program
    .command("review")
    .description("rank a dataset's doubtful labels, deal some for judging, and estimate how many are wrong")
    .requiredOption("--data <data>", "a folder of splits, one file, primevul or sample")
    .requiredOption("--out <folder>", "a new or empty folder for the review")
    .option("--json", "print one JSON document");
  addSchemaFlags(command, dealingSchema);
  addPredictionFlags(addReadFlags(addThreadsFlag(command))).action(deal);
}

async function deal(flags: OptionValues): Promise<void> {
  const { data, out } = flags;
  const reading = { read: readOptionsFrom(flags), format: predictionOptionsFrom(flags), onProgress: showProgress };
  printResult(await dealReview({ ...flags, ...reading, data, out }), flags, (dealt) => dealDocument(dealt, out));
}
