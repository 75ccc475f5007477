import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { InputError } from "../support/errors.js";
import type { OnProgress } from "../support/progress.js";
import { findCommit, git } from "./run-git.js";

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
  const commit = await findCommit(repository, ref);
  if (commit) return commit;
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
