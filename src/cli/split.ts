import { type Command, Option, type OptionValues } from "commander";
import { loadDataset } from "../data/load-dataset.js";
import { DEFAULT_SEED, DEFAULT_SIZES, splitDataset } from "../datasets/split/split-dataset.js";
import { SPLIT_KEYS } from "../records/split-manifest.js";
import { splitDocument } from "../report/views/split.js";
import { printResult, showProgress } from "./print.js";
import { addReadFlags, numberFlag, readOptionsFrom } from "./read-flags.js";
import { addThreadsFlag } from "./threads-flag.js";

export function addSplitCommand(program: Command): void {
  const by = new Option("--by <key>", "what keeps the splits apart").choices(SPLIT_KEYS).makeOptionMandatory();
  const command = program
    .command("split")
    .description("divide a dataset into train, valid and test that share no commit, pair or near-copy")
    .argument("<data>", "one file, or a folder whose files are pooled")
    .addOption(by)
    .requiredOption("--out <folder>", "a new or empty folder for the splits and their manifest")
    .option("--sizes <percentages>", `of train, valid and test (default: ${DEFAULT_SIZES})`, sizeList)
    .option("--seed <number>", `for the draw of projects or commits (default: ${DEFAULT_SEED})`, numberFlag)
    .option("--json", "print the manifest as JSON");
  addReadFlags(addThreadsFlag(command)).action(runSplit);
}

function sizeList(list: string): number[] {
  return list.replaceAll("%", "").split(/[,/:]/).map(numberFlag);
}

async function runSplit(data: string, flags: OptionValues): Promise<void> {
  const { by, out, sizes, seed, threads } = flags;
  const read = readOptionsFrom(flags);
  const dataset = await loadDataset(data, read);
  const manifest = await splitDataset(dataset, { by, out, sizes, seed, read, threads, onProgress: showProgress });
  printResult(manifest, flags, () => splitDocument(manifest, out));
}
