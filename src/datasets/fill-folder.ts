import { lstatSync, renameSync, rmSync } from "node:fs";
import { mkdir, readdir, readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import { MANIFEST_FILE } from "../records/clean-manifest.js";
import { Claim, isClaimFile } from "../support/claim.js";
import { codeOf, InputError } from "../support/errors.js";
import { atomicWrite, explainWriteError, isPartial, partialPath } from "../support/files.js";

const WORK = "clean";
/** This file lists the marks of the finished files. It tells the files that a killed run moved from the user's own. */
const FINISHED = ".finished";

/**
 * Fills a new or empty folder with the files that `write` makes in a hidden one, so that a copy that fails midway
 * does not pass for a dataset. It clears what a killed run left, and nothing else.
 */
export async function fillFolder(out: string, write: (folder: string) => Promise<void>): Promise<void> {
  const partial = partialPath(join(out, WORK));
  let claim: Claim | null = null;
  try {
    await mkdir(out, { recursive: true });
    claim = await Claim.exclusive(join(out, MANIFEST_FILE));
    if (!claim) throw new InputError(`Another process is writing to ${out}. Wait for it, or name another folder.`);
    for (const name of await requireFree(out)) await rm(join(out, name), { recursive: true });
    await mkdir(partial);
    await write(partial);
    const names = await readdir(partial);
    await atomicWrite(join(partial, FINISHED), names.map((name) => markOf(partial, name)).join("\n"));
    // A file that appeared in the meantime must not be replaced.
    await requireFree(out);
    moveAll(names, partial, out);
  } catch (error) {
    const explained = explainWriteError(error, out);
    if (explained instanceof Error) {
      explained.message = explained.message.replaceAll(partial, out);
    }
    throw explained;
  } finally {
    await rm(partial, { recursive: true, force: true }).catch(() => {});
    claim?.release();
  }
}

/** A file's name, size and time of change. Moving the file keeps them, and editing or replacing it does not. */
function markOf(folder: string, name: string): string {
  const stats = lstatSync(join(folder, name), { throwIfNoEntry: false });
  return JSON.stringify([name, stats?.size, stats?.mtimeMs]);
}

/** Moves all of the files or none. */
function moveAll(names: readonly string[], from: string, to: string): void {
  const moved: string[] = [];
  try {
    for (const name of names) {
      renameSync(join(from, name), join(to, name));
      moved.push(name);
    }
  } catch (error) {
    for (const name of moved) rmSync(join(to, name), { recursive: true });
    throw error;
  }
}

/**
 * Refuses a folder that holds anything but a killed run's leftovers. Returns those in the order in which to delete
 * them: the list of finished files goes last, in case this run is killed too.
 */
export async function requireFree(folder: string): Promise<string[]> {
  const names = await readdir(folder).catch((error: unknown) => {
    if (codeOf(error) === "ENOENT") return [];
    if (codeOf(error) === "ENOTDIR") throw new InputError(`${folder} is not a folder. Name a new or empty one.`);
    throw explainWriteError(error, folder);
  });
  const partials = names.filter((name) => isPartial(name) && name.startsWith(`.${WORK}.`));
  const others = names.filter((name) => !partials.includes(name) && !isClaimFile(name));
  const lists = partials.map((name) => readFile(join(folder, name, FINISHED), "utf8").catch(() => ""));
  const finished = new Set((await Promise.all(lists)).flatMap((list) => list.split("\n")));
  if (!others.every((name) => finished.has(markOf(folder, name))))
    throw new InputError(`${folder} is not empty. Name a new or empty folder.`);
  return [...others, ...partials];
}
