import type { Command } from "commander";
import { checkThreads } from "../support/pool.js";

/** Adds the flag of every command that uses the pool of threads. */
export function addThreadsFlag(command: Command): Command {
  const help = "the most threads that share the work (default: the usable cores, up to 8)";
  return command.option("--threads <count>", help, (text) => checkThreads(Number(text)));
}
