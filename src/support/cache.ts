import { createCipheriv, createDecipheriv, createHash, randomBytes } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { readdir, readFile, rm, stat, utimes } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { deserialize, serialize } from "node:v8";
import { atomicWrite, cacheFolder, isPartial } from "./files.js";
import { hashOf } from "./hash.js";

/** Other files in a cache's folder are left alone. */
const ENTRY_NAME = /^[0-9a-f]{64}/;
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

/**
 * A folder of values that can be made again. An entry is encrypted with its key, which must hold all that the value
 * depends on. So it shows nothing to whoever lacks the data, and any damage to it is noticed.
 */
export class Cache<Value> {
  constructor(
    private readonly folder: string,
    private readonly maxBytes: number,
  ) {}

  /** Undefined for an entry that is missing, unreadable or damaged. */
  async read(key: unknown): Promise<Value | undefined> {
    const { secret, path } = this.entryOf(key);
    try {
      const entry = await readFile(path);
      const decipher = createDecipheriv("aes-256-gcm", secret, entry.subarray(0, NONCE_BYTES));
      decipher.setAuthTag(entry.subarray(-TAG_BYTES));
      const plain = decipher.update(entry.subarray(NONCE_BYTES, -TAG_BYTES));
      decipher.final();
      await utimes(path, new Date(), new Date()).catch(() => {});
      return deserialize(plain);
    } catch {
      return undefined;
    }
  }

  /** Writers need no lock, since each renames a whole file into place. */
  async write(key: unknown, value: Value): Promise<void> {
    const { secret, path } = this.entryOf(key);
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv("aes-256-gcm", secret, nonce);
    await atomicWrite(path, [nonce, cipher.update(serialize(value)), cipher.final(), cipher.getAuthTag()]);
  }

  /** Removes the entries that were used longest ago, until the rest fit in `maxBytes`. */
  async prune(): Promise<void> {
    const files = [];
    for (const name of await readdir(cacheFolder(this.folder))) {
      if (!ENTRY_NAME.test(name) && !isPartial(name)) continue;
      // Another process may have just renamed or removed it.
      const status = await stat(cacheFolder(this.folder, name)).catch(() => null);
      if (status) files.push({ name, size: status.size, usedAt: status.mtimeMs });
    }
    let total = 0;
    for (const { name, size } of files.sort((a, b) => b.usedAt - a.usedAt)) {
      total += size;
      if (total > this.maxBytes) await rm(cacheFolder(this.folder, name), { force: true });
    }
  }

  private entryOf(key: unknown): { secret: Buffer; path: string } {
    const secret = Buffer.from(hashOf(key), "hex");
    return { secret, path: cacheFolder(this.folder, createHash("sha256").update(secret).digest("hex")) };
  }
}

/** Work on fewer characters of code than this is too quick to be worth caching. */
const LEAST_SIZE = 4_000_000;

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

/** What `make` gives, from the cache if this code has made it for the same `key`. */
export async function cached<Value>(key: unknown, size: number, make: () => Promise<Value>): Promise<Value> {
  if (size < LEAST_SIZE) return make();
  codeHash ??= hashOfCode();
  const cache = new Cache<Value>("fitted", 512 * 2 ** 20);
  const found = await cache.read([codeHash, key]);
  if (found !== undefined) return found;
  const value = await make();
  // A failure only costs time.
  await cache
    .write([codeHash, key], value)
    .then(() => cache.prune())
    .catch(() => {});
  return value;
}
