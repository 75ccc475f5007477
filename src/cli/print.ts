import { printable } from "../support/printable.js";
import { endProgress } from "./progress.js";

/** Prints a command's result on stdout: one JSON document under `--json`, else its text. */
export function printResult<T>(result: T, json: boolean | undefined, toText: (result: T) => string): void {
  endProgress();
  process.stdout.write(`${printable(json ? JSON.stringify(result, null, 2) : toText(result).trimEnd())}\n`);
}
