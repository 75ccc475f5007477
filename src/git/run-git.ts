import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { text } from "node:stream/consumers";
import { codeOf, InputError, messageOf, RunError } from "../support/errors.js";

/** A hook that calls us has these set, and they would point git at the hook's repository. */
const LOCATION = /^GIT_(?:DIR|COMMON_DIR|WORK_TREE|INDEX_FILE|OBJECT_DIRECTORY)$/;

export interface GitProcess extends Pick<ChildProcessWithoutNullStreams, "stdin" | "stdout"> {
  /** Resolves when git has ended: to null, or to what went wrong. */
  failure: Promise<Error | null>;
}

/**
 * A repository's configuration can name programs, which `git diff`, `git log` and `git status` run: filters, drivers, a
 * signature checker and a file monitor. So git is only asked for stored objects and refs, and may not fetch a missing
 * object, which would run a transport.
 */
export function startGit(repository: string, args: readonly string[], more: NodeJS.ProcessEnv = {}): GitProcess {
  const outer = Object.entries(process.env).filter(([name]) => !LOCATION.test(name));
  const env = { ...Object.fromEntries(outer), GIT_NO_LAZY_FETCH: "1", GIT_ALLOW_PROTOCOL: "", ...more };
  const child = spawn("git", ["-C", repository, "--no-pager", "-c", "core.fsmonitor=false", ...args], { env });
  const said = text(child.stderr).catch(messageOf);
  // A write fails only when git has ended, and `failure` says why.
  child.stdin.on("error", () => {});
  const failure = new Promise<Error | null>((resolve) => {
    child.on("error", (error) =>
      resolve(codeOf(error) === "ENOENT" ? new RunError("This needs git, which is not on PATH. Install it.") : error),
    );
    child.on("close", async (code) =>
      resolve(code === 0 ? null : new InputError(`git cannot read ${repository}: ${(await said).trim()}`)),
    );
  });
  return { stdin: child.stdin, stdout: child.stdout, failure };
}

/** The output of one command, which is given `input`. */
export async function gitOn(input: string, repository: string, ...args: string[]): Promise<Buffer> {
  const { stdin, stdout, failure } = startGit(repository, args);
  stdin.end(input);
  const [chunks, error] = await Promise.all([stdout.toArray(), failure]);
  if (error) throw error;
  return Buffer.concat(chunks);
}

export const git = (repository: string, ...args: string[]) => gitOn("", repository, ...args);

/** The output of a command that prints one line. */
export async function gitLine(repository: string, ...args: string[]): Promise<string> {
  return String(await git(repository, ...args)).replace(/\n$/, "");
}

/** The commit that `ref` names, or null. */
export async function findCommit(repository: string, ref: string): Promise<string | null> {
  const resolve = (name: string) => gitLine(repository, "rev-parse", "--verify", "--end-of-options", name);
  // In two steps, since a suffix would become part of the pattern in `:/words`.
  const commit = await resolve(ref)
    .then((id) => resolve(`${id}^{commit}`))
    .catch(() => "");
  return /^[0-9a-f]+$/.test(commit) ? commit : null;
}
