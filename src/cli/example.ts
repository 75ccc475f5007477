import type { Command, OptionValues } from "commander";
import { type Example, writeExample } from "../datasets/write-example.js";
import { printResult } from "./print.js";

export function addExampleCommand(program: Command): void {
  program
    .command("example")
    .description("write a small synthetic dataset and two detectors' predictions, to try the other commands on")
    .requiredOption("--out <folder>", "a new or empty folder")
    .option("--json", "print one JSON document")
    .action(async ({ out, ...flags }: OptionValues) => {
      printResult({ ...(await writeExample({ out })), out }, flags, describe);
    });
}

function describe({ data, predictions, out }: Example & { out: string }): string {
  return [
    `Wrote a dataset (${data.length} .jsonl files) and two detectors' predictions (${predictions.length} .txt files) in ${out}.`,
    "The data is synthetic and has planted faults: results on it say nothing about real code.",
  ].join("\n");
}
