import { mkdir, readdir, rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { MANIFEST_FILE } from "../records/clean-manifest.js";
import { Claim, isClaimFile } from "../support/claim.js";
import { codeOf, InputError } from "../support/errors.js";
import { atomicWrite, explainWriteError, isPartial, partialPath } from "../support/files.js";
import { hashFile, hashOf } from "../support/hash.js";

const WORK = "clean";
/** A folder of empty files, each named for a finished file's name and contents. It proves which files a killed run moved. */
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
    for (const name of names) await atomicWrite(join(partial, FINISHED, await markOf(partial, name)), "");
    // A file that appeared in the meantime must not be replaced.
    await requireFree(out);
    await moveAll(names, partial, out);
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

async function markOf(folder: string, name: string): Promise<string> {
  return hashOf([name, await hashFile(join(folder, name))]);
}

/** Moves all of the files or none. */
async function moveAll(names: readonly string[], from: string, to: string): Promise<void> {
  const moved: string[] = [];
  try {
    for (const name of names) {
      await rename(join(from, name), join(to, name));
      moved.push(name);
    }
  } catch (error) {
    for (const name of moved) await rm(join(to, name));
    throw error;
  }
}

/** Refuses a folder that holds anything but a killed run's leftovers, and lists those, with their proof last. */
export async function requireFree(folder: string): Promise<string[]> {
  const names = await readdir(folder).catch((error: unknown) => {
    if (codeOf(error) === "ENOENT") return [];
    if (codeOf(error) === "ENOTDIR") throw new InputError(`${folder} is not a folder. Name a new or empty one.`);
    throw explainWriteError(error, folder);
  });
  const partials = names.filter((name) => isPartial(name) && name.startsWith(`.${WORK}.`));
  const others = names.filter((name) => !partials.includes(name) && !isClaimFile(name));
  const lists = partials.map((name) => readdir(join(folder, name, FINISHED)).catch((): string[] => []));
  const finished = (await Promise.all(lists)).flat();
  for (const name of others) {
    const moved = finished.length > 0 && finished.includes(await markOf(folder, name).catch(() => ""));
    if (!moved) throw new InputError(`${folder} is not empty. Name a new or empty folder.`);
  }
  return [...others, ...partials];
}
