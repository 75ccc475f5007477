import type { Command, OptionValues } from "commander";
import { addContext } from "../context/add-context.js";
import { DEFAULT_LIMITS } from "../context/choose-context.js";
import { contextDocument } from "../report/views/context.js";
import { printResult } from "./print.js";
import { addReadFlags, numberFlag, readOptionsFrom } from "./read-flags.js";

/** Adds the flags that say how much context a function gets. */
export function addLimitFlags(command: Command): Command {
  const { depth, contextSize } = DEFAULT_LIMITS;
  return command
    .option("--depth <steps>", `how far context goes; 2 adds the callees' callees (default: ${depth})`, numberFlag)
    .option(
      "--context-size <characters>",
      `the most context that a function gets (default: ${contextSize})`,
      numberFlag,
    );
}

export function addContextCommand(program: Command): void {
  const command = program
    .command("context")
    .description("copy a data file, adding each function's callees, callers, macros, types and globals from git")
    .requiredOption("--data <file>", "functions in C or C++, with their projects and commits")
    .requiredOption("--repos <folder>", "a folder of clones that are named after their projects, or one clone")
    .requiredOption("--out <file>", "a new .jsonl or .jsonl.gz file");
  addReadFlags(addLimitFlags(command))
    .option("--json", "print one JSON document, with the reason for each row that has no context")
    .action(async (flags: OptionValues) => {
      const { data, repos, out, depth, contextSize } = flags;
      const result = await addContext({ ...readOptionsFrom(flags), data, repos, out, depth, contextSize });
      printResult(result, flags, () => contextDocument(result, out));
    });
}
