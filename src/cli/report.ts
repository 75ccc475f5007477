import type { Command, OptionValues } from "commander";
import { studyFiles } from "../records/study-record.js";
import { summaryText } from "../report/summary-text.js";
import { reportStudy } from "../study/finish-study.js";
import { printResult } from "./print.js";

export function addReportCommand(program: Command): void {
  program
    .command("report")
    .description("rebuild a study's summary, page, figures and tables; needs no engine, model or dataset")
    .argument("<folder>", "a study's folder; the study may be unfinished")
    .option("--json", "print one JSON document")
    .action(async (folder: string, flags: OptionValues) => {
      const summary = await reportStudy(folder);
      const text = () => `${summaryText(summary)}\n\nOpen ${studyFiles(folder).page}`;
      printResult({ ...summary, curves: undefined, folder }, flags.json, text);
    });
}
