import type { Command, OptionValues } from "commander";
import { compare } from "../evaluate/compare.js";
import { comparisonText } from "../report/comparison-text.js";
import { writeComparisonPage } from "../report/evaluation/comparison-page.js";
import { addHtmlFlag, pageOptions } from "./html-flag.js";
import { addJudgingFlags, judgingOptionsFrom } from "./judging-flags.js";
import { printResult } from "./print.js";
import { commaList } from "./read-flags.js";

export function addCompareCommand(program: Command): void {
  const command = program
    .command("compare")
    .description("is A really better than B? Paired intervals for their difference")
    .argument("<a>", "a predictions file, or a comma-separated group with one for each seed", commaList)
    .argument("<b>", "the same for the other detector", commaList)
    .option("--valid-a <files>", "A's predictions for --valid-data, in the same order", commaList)
    .option("--valid-b <files>", "B's predictions for --valid-data, in the same order", commaList);
  addJudgingFlags(addHtmlFlag(command)).action(async (a: string[], b: string[], flags: OptionValues) => {
    const result = await compare({ ...judgingOptionsFrom(flags), a, b, validA: flags.validA, validB: flags.validB });
    printResult(result, flags.json, comparisonText);
    if (flags.html) await writeComparisonPage(flags.html, result, pageOptions());
  });
}
