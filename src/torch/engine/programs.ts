import { type ExecFileException, type ExecFileOptions, execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { promisify } from "node:util";
import { codeOf, RunError } from "../../support/errors.js";

/** The first of these programs that is on PATH. */
export function firstOnPath(...names: string[]): string | undefined {
  const folders = (process.env.PATH ?? "").split(delimiter).filter(Boolean);
  return names.find((name) => folders.some((folder) => existsSync(join(folder, name))));
}

/** The output of a program that succeeds. Its input is closed, so that a prompt cannot hang it. */
export function outputOf(program: string, args: readonly string[], options: ExecFileOptions = {}) {
  const running = promisify(execFile)(program, args, { ...options, encoding: "utf8", maxBuffer: Infinity });
  running.child.stdin?.end();
  return running;
}

/** Runs a program quietly. If it fails, the error has the end of its output and then `advice`. */
export function runProgram(program: string, args: string[], advice: string, env?: NodeJS.ProcessEnv): Promise<unknown> {
  return outputOf(program, args, { env: { ...process.env, ...env } }).catch((error: ExecFileException) => {
    if (codeOf(error)) throw new RunError(`Could not start ${program}: ${error.message}\n${advice}`);
    throw new RunError(`${program} failed:\n${`${error.stdout}${error.stderr}`.slice(-2000).trim()}\n${advice}`);
  });
}
