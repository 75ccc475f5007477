import { join } from "node:path";
import type { Command, OptionValues } from "commander";
import { mineRepository } from "../datasets/mine/mine-repository.js";
import { MANIFEST_FILE } from "../records/clean-manifest.js";
import { shellCommand } from "../report/format.js";
import { mineDocument } from "../report/views/mine.js";
import { RunError } from "../support/errors.js";
import { addLimitFlags } from "./context.js";
import { printResult, showProgress } from "./print.js";

export function addMineCommand(program: Command): void {
  const command = program
    .command("mine")
    .description("build a dataset of functions and pairs from a git repository's fix commits")
    .argument("<repository>", "a local clone, which is only read")
    .option(
      "--fixes <file>",
      "a list of commits, a table with a commit column, or a file or folder of OSV advisories; may be repeated",
      (path, earlier: string[] = []) => [...earlier, path],
    )
    .option("--grep <pattern>", "take the commits whose messages match this regular expression, in any case")
    .requiredOption("--out <folder>", "a new or empty folder for the dataset and its manifest")
    .option("--doubtful", "where no rule picks a commit's vulnerable function, take all that it changes, marked so")
    .option("--project <name>", "the rows' project (default: the name of the repository's origin or folder)")
    .option("--context", "add each function's callees, callers, macros, types and globals");
  addLimitFlags(command).option("--json", "print the manifest as JSON").action(runMine);
}

async function runMine(repository: string, { json, verbose, out, ...flags }: OptionValues): Promise<void> {
  const manifest = await mineRepository({ ...flags, repository, out, onProgress: showProgress });
  const next = ["vulnassay", "split", out, "--by", "time", "--out", `${out.replace(/[\\/.]+$/, "") || "mined"}-splits`];
  printResult(
    manifest,
    { json, verbose },
    () => mineDocument(manifest, out),
    `${join(out, MANIFEST_FILE)} accounts for each commit and each changed function.`,
    manifest.counts.vulnerable > 0 && `Next: ${shellCommand(next)}`,
  );
  if (manifest.counts.vulnerable === 0) {
    throw new RunError(`No function could be labelled, so ${out} holds only the manifest. Try again with a new --out.`);
  }
}
