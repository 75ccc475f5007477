import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { RunError } from "../../support/errors.js";

/** The first of these programs that is on PATH. */
export function firstOnPath(...names: string[]): string | undefined {
  const folders = (process.env.PATH ?? "").split(delimiter).filter(Boolean);
  return names.find((name) => folders.some((folder) => existsSync(join(folder, name))));
}

/** Runs a program quietly. If it fails, the error has the end of its output and then `advice`. */
export function runProgram(program: string, args: string[], advice: string, env?: NodeJS.ProcessEnv): Promise<void> {
  return new Promise((resolve, reject) => {
    const child = spawn(program, args, { env: { ...process.env, ...env }, stdio: ["ignore", "pipe", "pipe"] });
    let tail = "";
    const remember = (chunk: Buffer) => {
      tail = (tail + chunk).slice(-2000);
    };
    child.stdout.on("data", remember);
    child.stderr.on("data", remember);
    child.on("error", (error) => reject(new RunError(`Could not start ${program}: ${error.message}\n${advice}`)));
    child.on("close", (code) =>
      code === 0 ? resolve() : reject(new RunError(`${program} failed:\n${tail.trim()}\n${advice}`)),
    );
  });
}
