import { createHash } from "node:crypto";
import { constants, createReadStream, existsSync } from "node:fs";
import { type FileHandle, mkdir, open, rename, rm } from "node:fs/promises";
import { dirname } from "node:path";
import { withLock } from "../support/claim.js";
import { codeOf, InputError, messageOf, RunError } from "../support/errors.js";
import { hashFile, hashOf } from "../support/hash.js";
import type { OnProgress } from "../support/progress.js";
import { blobPath, cachedFile, lockPath, noteAbsent, placeInSnapshot, type RepoFile } from "./hub-cache.js";
import {
  type HubResponse,
  header,
  hubRequest,
  networkFault,
  refusal,
  TransientFault,
  withRetries,
} from "./hub-request.js";
import { hubCacheFolder, isOffline } from "./hub-settings.js";

/** A file, and what the hub says of its bytes. */
interface RemoteFile extends RepoFile {
  etag: string;
  size: number;
}

const MEGABYTE = 1e6;

/**
 * The path of a repo's file in the cache that Python's huggingface_hub shares, downloaded unless it is there. Null when
 * the repo has no such file.
 */
export async function downloadFile({ onProgress, ...target }: RepoFile & { onProgress?: OnProgress }) {
  const cached = cachedFile(target);
  if (cached !== undefined) return cached;
  const name = `${target.file} of ${target.repo.id}`;
  if (isOffline()) throw offlineError(name);
  const remote = await withRetries(`download ${name}`, () => describeFile(target), { onProgress });
  if (!remote) return null;
  const blob = blobPath(target.repo, remote.etag);
  try {
    await withLock(
      lockPath(target.repo, remote.etag),
      async () => existsSync(blob) || downloadBlob(remote, blob, onProgress),
      () => onProgress?.({ type: "note", message: `Waiting for another process that is downloading ${name}` }),
    );
    return await placeInSnapshot(target, blob);
  } catch (error) {
    const fault = error instanceof RunError ? error.cause : error;
    if (!codeOf(fault)) throw error;
    throw new RunError(
      `Cannot store ${name} in ${hubCacheFolder()}: ${messageOf(fault)}. ` +
        "Set HF_HUB_CACHE to a folder that is writable and has room.",
    );
  }
}

export function offlineError(name: string): InputError {
  return new InputError(
    `${name} is not in the cache ${hubCacheFolder()}, and HF_HUB_OFFLINE or TRANSFORMERS_OFFLINE forbids a download. ` +
      "Unset it for one run, or name a local folder.",
  );
}

async function describeFile(target: RepoFile): Promise<RemoteFile | null> {
  const response = await hubRequest(resolvePath(target), {
    method: "HEAD",
    timeout: "HF_HUB_ETAG_TIMEOUT",
    // A large file is a redirect to storage, whose own tag is not the file's checksum.
    stopAt: ({ headers }) => "x-linked-etag" in headers && "x-linked-size" in headers,
  });
  const code = header(response, "x-error-code");
  // Only the hub's own error code is cached, since other programs trust the cache. A mirror's plain 404 may be wrong.
  if (code === "EntryNotFound") await noteAbsent(target);
  if (response.statusCode === 404 && (code ?? "EntryNotFound") === "EntryNotFound") return null;
  if (response.statusCode >= 400) throw await refusal(response, target.repo, target.commit);
  const tag = (header(response, "x-linked-etag") ?? header(response, "etag"))?.replace(/^W\/|"/g, "");
  const size = Number(header(response, "x-linked-size") ?? header(response, "content-length"));
  if (!tag || !(size >= 0)) {
    throw new RunError(
      `The answer for ${target.file} of ${target.repo.id} has no ETag or no size, so it is not a hub's. ` +
        "Check HF_ENDPOINT and the proxy settings.",
    );
  }
  // The tag becomes a file's name.
  return { ...target, size, etag: /^[\w-]{1,128}$/.test(tag) ? tag : `tag-${hashOf(tag)}` };
}

function resolvePath({ repo, commit, file }: RepoFile): string {
  const encoded = file.split("/").map(encodeURIComponent).join("/");
  return `${repo.type === "dataset" ? "datasets/" : ""}${repo.id}/resolve/${commit}/${encoded}`;
}

/**
 * Downloads to `path`, which appears only once the bytes are whole and verified. A broken transfer resumes, in this
 * process or the next. The caller holds the blob's lock.
 */
async function downloadBlob(remote: RemoteFile, path: string, onProgress?: OnProgress): Promise<void> {
  // Python appends to `<etag>.incomplete` under a lock that we cannot take.
  const partial = `${path}.vulnassay.incomplete`;
  const name = `${remote.file} of ${remote.repo.id}`;
  if (remote.size >= 10 * MEGABYTE) {
    onProgress?.({ type: "note", message: `Downloading ${name} (${Math.round(remote.size / MEGABYTE)} MB)` });
  }
  let [furthest, furthestBefore] = [0, 0];
  const report = (bytes: number): void => {
    furthest = Math.max(furthest, bytes);
    const [done, total] = [bytes / MEGABYTE, remote.size / MEGABYTE];
    onProgress?.({ type: "progress", task: `Downloading ${name}`, done, total, unit: "MB" });
  };
  await mkdir(dirname(path), { recursive: true });
  const attempt = async () => {
    furthestBefore = furthest;
    await fill(partial, remote, report);
    if (await matchesEtag(partial, remote)) return;
    await rm(partial);
    throw new TransientFault("the bytes do not match the hub's checksum");
  };
  await withRetries(`download ${name}`, attempt, { advanced: () => furthest > furthestBefore, onProgress });
  await rename(partial, path);
}

async function fill(partial: string, remote: RemoteFile, report: (bytes: number) => void): Promise<void> {
  // Writes go to positions, not to the end: a writer that lost its lock can only repeat the same bytes.
  const file = await open(partial, constants.O_WRONLY | constants.O_CREAT);
  try {
    const { size: held } = await file.stat();
    if (held !== remote.size) await receive(file, remote, held < remote.size ? held : 0, report);
    await file.sync();
  } finally {
    await file.close();
  }
}

async function receive(file: FileHandle, remote: RemoteFile, from: number, report: (bytes: number) => void) {
  const response = await hubRequest(resolvePath(remote), {
    method: "GET",
    timeout: "HF_HUB_DOWNLOAD_TIMEOUT",
    headers: from ? { range: `bytes=${from}-` } : {},
  });
  if (response.statusCode !== 200 && response.statusCode !== 206) {
    throw await refusal(response, remote.repo, remote.commit);
  }
  // A server that ignores the range sends the whole file.
  let position = Number(/^bytes (\d+)-/.exec(header(response, "content-range") ?? "")?.[1] ?? 0);
  await file.truncate(Math.min(position, from));
  for await (const chunk of chunksOf(response)) {
    if (position + chunk.length > remote.size) {
      await file.truncate(0);
      throw new TransientFault(`it sent more than the ${remote.size} bytes that it announced`);
    }
    for (let done = 0; done < chunk.length; ) {
      done += (await file.write(chunk, done, chunk.length - done, position + done)).bytesWritten;
    }
    position += chunk.length;
    report(position);
  }
  if (position < remote.size) throw new TransientFault(`the transfer ended after ${position} of ${remote.size} bytes`);
}

/** Marks the network's failures as worth a retry, which tells them from the disk's. */
async function* chunksOf(response: HubResponse): AsyncGenerator<Buffer> {
  try {
    yield* response.body;
  } catch (error) {
    throw networkFault(error);
  }
}

/** The hub's tag is the SHA-256 of a large file or the Git id of a small one. A mirror's may be a plain SHA-1, or opaque. */
async function matchesEtag(path: string, { etag, size }: RemoteFile): Promise<boolean> {
  if (/^[0-9a-f]{64}$/.test(etag)) return (await hashFile(path)) === etag;
  if (!/^[0-9a-f]{40}$/.test(etag)) return true;
  const hashes = [createHash("sha1").update(`blob ${size}\0`), createHash("sha1")];
  for await (const chunk of createReadStream(path)) for (const hash of hashes) hash.update(chunk);
  return hashes.some((hash) => hash.digest("hex") === etag);
}
