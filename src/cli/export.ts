import type { Command, OptionValues } from "commander";
import { exportFunctions } from "../datasets/export-functions.js";
import { SAMPLE_SETTINGS } from "../datasets/take-sample.js";
import { counted, shellCommand } from "../report/format.js";
import { printResult } from "./print.js";
import { addSettingFlags, dataFlagsIn, optionsFrom } from "./setting-flags.js";

export function addExportCommand(program: Command): void {
  const command = program
    .command("export")
    .description("write each function as a source file, for any analyser; evaluate then reads its SARIF")
    .requiredOption("--data <file>", "the functions")
    .requiredOption("--out <folder>", "a new or empty folder");
  addSettingFlags(command, SAMPLE_SETTINGS)
    .option("--json", "print one JSON document")
    .action(async (flags: OptionValues) => {
      const { data, out } = flags;
      const result = await exportFunctions({ ...optionsFrom(flags), data, out });
      const next = shellCommand(["vulnassay", "evaluate", "TOOL.sarif", ...dataFlagsIn(flags)]);
      const text =
        `Wrote ${counted(result.rows, "function")} as ${counted(result.files, "file")} in ${out}\n` +
        `Run a tool on that folder, have it write SARIF, and then: ${next}`;
      printResult({ ...result, out }, flags, () => text);
    });
}
