import type { Command, OptionValues } from "commander";
import { cleanDataset, DEFAULT_KINDS } from "../audit/clean-dataset.js";
import { FINDING_KINDS } from "../records/finding-kinds.js";
import { cleanText } from "../report/clean-text.js";
import { DATA_HELP, kindList, loadDatasets } from "./audit-flags.js";
import { printResult } from "./print.js";
import { showProgress } from "./progress.js";
import { addReadFlags, readOptionsFrom } from "./read-flags.js";

export function addCleanCommand(program: Command): void {
  const command = program
    .command("clean")
    .description("copy a dataset without the rows that its audit flags")
    .argument("<data>", DATA_HELP)
    .requiredOption("--out <folder>", "a new or empty folder for the copy and its manifest")
    .option("--drop <kinds>", `any of ${FINDING_KINDS.join(", ")} (default: ${DEFAULT_KINDS})`, kindList)
    .option("--against <data>", "another dataset; by default the rows that overlap it go too")
    .option("--json", "print the manifest as JSON");
  addReadFlags(command).action(runClean);
}

async function runClean(data: string, flags: OptionValues): Promise<void> {
  const { dataset, against } = await loadDatasets(data, flags);
  const { out, drop } = flags;
  const read = readOptionsFrom(flags);
  const manifest = await cleanDataset(dataset, { out, drop, against, read, onProgress: showProgress });
  printResult(manifest, flags.json, () => cleanText(manifest, out));
}
