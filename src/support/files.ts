import { randomBytes } from "node:crypto";
import { createReadStream, existsSync, lstatSync } from "node:fs";
import { mkdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { text } from "node:stream/consumers";
import { getSystemErrorMap } from "node:util";
import { z } from "zod";
import { codeOf, InputError, messageOf, RunError } from "./errors.js";

type Contents = string | Uint8Array | Iterable<string | Uint8Array> | AsyncIterable<string | Uint8Array>;

/** A hidden sibling of `path` to build it in. A killed process may leave one behind. */
export function partialPath(path: string): string {
  return join(dirname(path), `.${basename(path)}.${randomBytes(6).toString("hex")}.partial`);
}

export function isPartial(name: string): boolean {
  return /^\..*\.[0-9a-f]{12}\.partial$/.test(name);
}

/** Puts what `create` makes at `path`, whole or not at all, creating its folder. */
export async function atomicCreate(path: string, create: (partial: string) => Promise<unknown>): Promise<void> {
  const partial = partialPath(path);
  try {
    await mkdir(dirname(path), { recursive: true });
    await create(partial);
    await rename(partial, path);
  } catch (error) {
    await rm(partial, { force: true }).catch(() => {});
    throw explainWriteError(error, path);
  }
}

export function atomicWrite(path: string, contents: Contents): Promise<void> {
  return atomicCreate(path, (partial) => writeFile(partial, contents, { flag: "wx", flush: true }));
}

const DISK_FULL = "The disk is full";

/** An error from a child process arrives as text alone, so the message is checked as well as the code. */
export function isDiskFull(error: unknown): boolean {
  return codeOf(error) === "ENOSPC" || codeOf(error) === "EDQUOT" || messageOf(error).startsWith(DISK_FULL);
}

/** A recursive `mkdir` hides its cause behind these codes. */
const MKDIR_CAUSES: Record<string, string> = {
  ENOENT: "no folder can be made there, as on a read-only file system",
  EEXIST: "a file stands where a folder must be",
};

/** Names `path` in a system's error, whose own words would name a partial file or none. */
export function explainWriteError(error: unknown, path: string): unknown {
  if (!codeOf(error)) return error;
  if (!isDiskFull(error)) {
    const { code = "", errno = 0, syscall } = error as NodeJS.ErrnoException;
    const cause = (syscall === "mkdir" && MKDIR_CAUSES[code]) || getSystemErrorMap().get(errno)?.[1];
    return cause
      ? new RunError(`Could not write ${path}: ${cause}. Choose a place that can be written.`, { cause: error })
      : error;
  }
  const message = `${DISK_FULL}: could not write ${path}. Free some space and run the same command again.`;
  return new RunError(message, { cause: error });
}

export function atomicWriteJson(path: string, value: unknown): Promise<void> {
  return atomicWrite(path, `${JSON.stringify(value, null, 2)}\n`);
}

/** Reads a JSON file, naming the file and the cause when it does not fit its schema. */
export async function readJson<Schema extends z.ZodType>(path: string, schema: Schema): Promise<z.output<Schema>> {
  try {
    return schema.parse(JSON.parse(new TextDecoder().decode(await readFile(path))));
  } catch (error) {
    const cause = error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error);
    throw new InputError(`Cannot read ${path}: ${cause}`, { cause: error });
  }
}

/** Moves some entries of a folder, in their order, into a new `damaged-N` inside it, and returns that. */
export async function setAside(folder: string, names: readonly string[]): Promise<string> {
  let number = 1;
  while (existsSync(join(folder, `damaged-${number}`))) number++;
  const aside = join(folder, `damaged-${number}`);
  try {
    await mkdir(aside);
    for (const name of names) await rename(join(folder, name), join(aside, name));
  } catch (error) {
    throw explainWriteError(error, aside);
  }
  return aside;
}

/** A path in the user's cache folder, which `VULNASSAY_CACHE` moves. */
export function cacheFolder(...parts: string[]): string {
  const { VULNASSAY_CACHE, XDG_CACHE_HOME } = process.env;
  return resolve(VULNASSAY_CACHE || join(XDG_CACHE_HOME || join(homedir(), ".cache"), "vulnassay"), ...parts);
}

/** Refuses a path that holds anything but an earlier output of this kind, which `isOurs` knows by its first bytes. */
export async function checkOutputPath(path: string, kind: string, isOurs: (opening: string) => boolean): Promise<void> {
  const existing = lstatSync(path, { throwIfNoEntry: false });
  if (!/[^/]$/.test(path) || (existing && !existing.isFile())) {
    throw new InputError(`Cannot write the ${kind} to "${path}": it is not a plain file. Give a file's name.`);
  }
  if (existing?.size && !isOurs(await text(createReadStream(path, { end: 300 })))) {
    throw new InputError(
      `${path} exists and is not an earlier ${kind} of vulnassay's, so it is left alone. Give another name.`,
    );
  }
}
