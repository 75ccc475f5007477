import { existsSync } from "node:fs";
import { withLock } from "../support/claim.js";
import { codeOf, InputError, messageOf, RunError } from "../support/errors.js";
import { hashOf } from "../support/hash.js";
import type { OnProgress } from "../support/progress.js";
import { downloadBlob, type RemoteFile, resolvePath } from "./download-blob.js";
import { blobPath, cachedFile, lockPath, noteAbsent, placeInSnapshot, type RepoFile } from "./hub-cache.js";
import { header, hubRequest, refusal, withRetries } from "./hub-request.js";
import { hubCacheFolder, isOffline } from "./hub-settings.js";

/**
 * The path of a repo's file in the cache that Python's huggingface_hub shares, downloaded unless it is there. Null when
 * the repo has no such file.
 */
export async function downloadFile({
  onProgress,
  ...target
}: RepoFile & { onProgress?: OnProgress }): Promise<string | null> {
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
    if (!codeOf(error)) throw error;
    throw new RunError(
      `Cannot store ${name} in ${hubCacheFolder()}: ${messageOf(error)}. ` +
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
  // A mirror's bare 404 is not the hub's word, so it leaves no mark in a cache that others trust.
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
