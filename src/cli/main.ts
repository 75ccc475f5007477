#!/usr/bin/env node
import { CommanderError } from "commander";
import { createProgram } from "./program.js";

process.stderr.on("error", () => {});
process.stdout.on("error", async (error) => (await import("./fail.js")).failToPrint(error));

try {
  await (await createProgram(process.argv.slice(2))).parseAsync();
} catch (error) {
  if (!(error instanceof CommanderError && error.exitCode === 0)) (await import("./fail.js")).fail(error);
}
