import { createCipheriv, createDecipheriv, createHash, randomBytes } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { readdir, readFile, rm, stat, utimes } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { deserialize, serialize } from "node:v8";
import { atomicWrite, cacheFolder, isPartial } from "./files.js";
import { hashOf } from "./hash.js";

const FOLDER = "fitted";
const ENTRY_NAME = /^[0-9a-f]{64}$/;
const MAX_BYTES = 512 * 2 ** 20;
/** The work on fewer characters of code than this is too quick to keep. */
const LEAST_SIZE = 4_000_000;
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

let codeHash: string | undefined;

/** A hash of all of vulnassay's code and of the Node that runs it, since any of it may change a result. */
function hashOfCode(): string {
  const root = fileURLToPath(new URL("..", import.meta.url));
  const names = readdirSync(root, { recursive: true, encoding: "utf8" }).filter((name) =>
    /(?<!\.d)\.[jt]s$/.test(name),
  );
  const hash = createHash("sha256").update(`${process.version} ${process.arch}`);
  for (const name of ["../package.json", ...names.sort()]) hash.update(readFileSync(join(root, name)));
  return hash.digest("hex");
}

/**
 * What `make` gives, from the cache if this code has made it for the same `key`, which must hold all that it depends on.
 * An entry is encrypted with that key. So it shows nothing to whoever lacks the data, and any damage to it is noticed.
 */
export async function cached<Value>(key: unknown, size: number, make: () => Promise<Value>): Promise<Value> {
  if (size < LEAST_SIZE) return make();
  codeHash ??= hashOfCode();
  const secret = Buffer.from(hashOf([codeHash, key]), "hex");
  const path = cacheFolder(FOLDER, createHash("sha256").update(secret).digest("hex"));
  try {
    const entry = await readFile(path);
    const decipher = createDecipheriv("aes-256-gcm", secret, entry.subarray(0, NONCE_BYTES));
    decipher.setAuthTag(entry.subarray(-TAG_BYTES));
    const plain = Buffer.concat([decipher.update(entry.subarray(NONCE_BYTES, -TAG_BYTES)), decipher.final()]);
    await utimes(path, new Date(), new Date()).catch(() => {});
    return deserialize(plain);
  } catch {
    // An entry that is missing, unreadable or damaged is made again.
  }
  const value = await make();
  const nonce = randomBytes(NONCE_BYTES);
  const cipher = createCipheriv("aes-256-gcm", secret, nonce);
  // Writers need no lock, since each renames a whole file into place. A failure only costs time.
  await atomicWrite(path, [nonce, cipher.update(serialize(value)), cipher.final(), cipher.getAuthTag()])
    .then(() => prune(cacheFolder(FOLDER), ENTRY_NAME, MAX_BYTES))
    .catch(() => {});
  return value;
}

/** Removes the entries that were used longest ago, until the rest fit in `maxBytes`. */
export async function prune(folder: string, entryName: RegExp, maxBytes: number): Promise<void> {
  const files = [];
  for (const name of await readdir(folder)) {
    if (!entryName.test(name) && !isPartial(name)) continue;
    // Another process may have just renamed or removed it.
    const status = await stat(join(folder, name)).catch(() => null);
    if (status) files.push({ name, size: status.size, usedAt: status.mtimeMs });
  }
  let total = 0;
  for (const { name, size } of files.sort((a, b) => b.usedAt - a.usedAt)) {
    total += size;
    if (total > maxBytes) await rm(join(folder, name), { force: true });
  }
}
