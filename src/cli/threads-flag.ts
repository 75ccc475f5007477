import type { Command } from "commander";
import { checkThreads, THREADS_HELP } from "../support/pool.js";

/** Adds the flag of every command that uses the pool of threads. */
export function addThreadsFlag(command: Command): Command {
  return command.option("--threads <count>", THREADS_HELP, (text) => checkThreads(Number(text)));
}
