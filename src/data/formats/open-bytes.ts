import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { basename } from "node:path";
import { pipeline } from "node:stream";
import { createGunzip } from "node:zlib";
import { codeOf, InputError, messageOf } from "../../support/errors.js";
import type { OnProgress } from "../../support/progress.js";
import { checkUnpacked } from "./limits.js";

export interface Bytes {
  /** The first bytes of the contents, which show the format. */
  head: Buffer;
  /** All of the contents, gunzipped and without a byte-order mark. They can be read once. */
  chunks: AsyncIterable<Buffer>;
  gzipped: boolean;
  /** The size on disk, or 0 for a pipe. */
  size: number;
  /** The share of the file on disk that has been read so far, from 0 to 1. */
  share(): number;
  /** The hash of the gunzipped contents. Call it after `chunks` has ended. */
  sha256(): string;
  close(): void;
}

const CHUNK_BYTES = 1 << 20;
const HEAD_BYTES = 1 << 16;
const GZIP_MAGIC = Buffer.from([0x1f, 0x8b]);
const BYTE_ORDER_MARK = Buffer.from("\ufeff");
const CAUSES: Record<string, string> = {
  ENOENT: "there is no such file or folder",
  ENOTDIR: "there is no such file or folder",
  EISDIR: "it is a folder. Name one file in it",
  EACCES: "permission is denied",
  Z_BUF_ERROR: "the gzip data is cut off. Download or compress it again",
  Z_DATA_ERROR: "the gzip data is damaged. Download or compress it again",
};

/** Turns a system error into a message for the user, and leaves any other error as it is. */
export function unreadable(path: string, error: unknown): unknown {
  const code = codeOf(error);
  return code ? new InputError(`Cannot read ${path}: ${CAUSES[code] ?? messageOf(error)}.`) : error;
}

/** Opens a file or a pipe as a stream. */
export async function openBytes(path: string, onProgress?: OnProgress, hashing = true): Promise<Bytes> {
  const { size } = await stat(path).catch((error: unknown) => Promise.reject(unreadable(path, error)));
  checkUnpacked(path, size, size);
  const file = createReadStream(path, { highWaterMark: CHUNK_BYTES });
  const hash = createHash("sha256");
  const report = (bytes: number) =>
    onProgress?.({
      type: "progress",
      task: `Reading ${basename(path)}`,
      done: bytes / 1e6,
      total: size / 1e6,
      unit: "MB",
    });

  async function* hashed(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    try {
      for await (const chunk of chunks) {
        unpacked += chunk.length;
        checkUnpacked(path, unpacked, size || used(), share());
        if (hashing) hash.update(chunk);
        report(file.bytesRead);
        yield chunk;
      }
    } catch (error) {
      file.destroy();
      throw unreadable(path, error);
    }
  }

  const stored = await peek(file).catch((error: unknown) => Promise.reject(unreadable(path, error)));
  const gzipped = startsWith(stored.head, GZIP_MAGIC);
  const source = joined(stored.head, stored.rest);
  const gunzip = gzipped ? createGunzip({ chunkSize: CHUNK_BYTES }) : null;
  let unpacked = 0;
  const used = () => gunzip?.bytesWritten ?? unpacked;
  const share = () => (size > 0 ? used() / size : 1);
  const contents = gunzip ? pipeline(source, gunzip, () => {}) : source;
  const plain = await peek(hashed(contents));
  const head = plain.head.subarray(startsWith(plain.head, BYTE_ORDER_MARK) ? BYTE_ORDER_MARK.length : 0);
  return {
    head,
    chunks: joined(head, plain.rest),
    gzipped,
    size,
    share,
    sha256: () => hash.copy().digest("hex"),
    close() {
      file.destroy();
      report(size);
    },
  };
}

/** SHA-256 of a file's contents, after gunzip. */
export async function hashContents(path: string): Promise<string> {
  const bytes = await openBytes(path);
  for await (const _ of bytes.chunks);
  return bytes.sha256();
}

function startsWith(bytes: Buffer, prefix: Buffer): boolean {
  return bytes.subarray(0, prefix.length).equals(prefix);
}

async function peek(chunks: AsyncIterable<Buffer>): Promise<{ head: Buffer; rest: AsyncIterable<Buffer> }> {
  const iterator = chunks[Symbol.asyncIterator]();
  let head = Buffer.alloc(0);
  while (head.length < HEAD_BYTES) {
    const next = await iterator.next();
    if (next.done) break;
    head = Buffer.concat([head, next.value]);
  }
  return { head, rest: { [Symbol.asyncIterator]: () => iterator } };
}

async function* joined(head: Buffer, rest: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  yield head;
  yield* rest;
}
