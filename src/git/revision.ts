import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { codeOf, InputError, messageOf, RunError } from "../support/errors.js";
import type { OnProgress } from "../support/progress.js";

/**
 * A repository's configuration can name programs, which `git diff` and `git status` run: filters, drivers and a file
 * monitor. So git is only asked for stored objects, and may not fetch a missing one, which would run a transport.
 */
async function git(repository: string, ...args: string[]): Promise<Buffer> {
  const outer = Object.entries(process.env).filter(([name]) => !/^GIT_(?:DIR|WORK_TREE|INDEX_FILE)$/.test(name));
  const env = { ...Object.fromEntries(outer), GIT_NO_LAZY_FETCH: "1", GIT_ALLOW_PROTOCOL: "" };
  const command = ["-C", repository, "--no-pager", "-c", "core.fsmonitor=false", ...args];
  try {
    return (await promisify(execFile)("git", command, { env, encoding: "buffer", maxBuffer: Infinity })).stdout;
  } catch (error) {
    if (codeOf(error) === "ENOENT") throw new RunError("--since needs git, which is not on PATH. Install it.");
    const said = error instanceof Error && "stderr" in error ? String(error.stderr).trim() : messageOf(error);
    throw new InputError(`--since: git cannot read ${repository}: ${said}`);
  }
}

/** A file as a commit has it. */
export class StoredFile {
  constructor(
    private readonly repository: string,
    private readonly id: string,
  ) {}

  equals(bytes: Buffer): boolean {
    const hash = createHash(this.id.length === 40 ? "sha1" : "sha256");
    return hash.update(`blob ${bytes.length}\0`).update(bytes).digest("hex") === this.id;
  }

  read(): Promise<Buffer> {
    return git(this.repository, "cat-file", "blob", this.id);
  }
}

/** The commit that `ref` names. */
export async function resolveCommit(repository: string, ref: string): Promise<string> {
  await git(repository, "rev-parse", "--git-dir");
  const resolve = async (name: string) =>
    String(await git(repository, "rev-parse", "--verify", "--end-of-options", name)).trim();
  // In two steps, since a suffix would become part of the pattern in `:/words`.
  const commit = await resolve(ref)
    .then((id) => resolve(`${id}^{commit}`))
    .catch(() => "");
  if (/^[0-9a-f]+$/.test(commit)) return commit;
  throw new InputError(
    `--since: ${JSON.stringify(ref)} is no commit of ${repository}. Give a branch, a tag or a commit. ` +
      "A shallow clone must fetch it first.",
  );
}

/** A commit's wanted files, by their paths. Those of its checked-out submodules are included. */
export async function filesAt(
  repository: string,
  commit: string,
  { isWanted, onProgress }: { isWanted: (file: string) => boolean; onProgress?: OnProgress },
  prefix = "",
): Promise<Map<string, StoredFile>> {
  const files = new Map<string, StoredFile>();
  const listing = String(await git(repository, "ls-tree", "-r", "-z", "--full-tree", commit));
  for (const [, mode, id, path] of listing.matchAll(/(\d+) \w+ (\w+)\t([^\0]*)\0/g)) {
    const file = prefix + path;
    if (mode.startsWith("100") && isWanted(file)) files.set(file, new StoredFile(repository, id));
    if (mode !== "160000" || !existsSync(join(repository, path, ".git"))) continue;
    const inner = await filesAt(join(repository, path), id, { isWanted, onProgress }, `${file}/`).catch(() => {
      onProgress?.({
        type: "warning",
        message: `The submodule ${file} lacks commit ${id}, so all of it counts as changed.`,
      });
      return [];
    });
    for (const entry of inner) files.set(...entry);
  }
  return files;
}
