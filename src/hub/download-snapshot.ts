import { z } from "zod";
import { messageOf } from "../support/errors.js";
import type { OnProgress } from "../support/progress.js";
import { downloadFile, offlineError } from "./download-file.js";
import { cachedCommit, cachedFile, isCommit, noteCommit, type Repo, snapshotPath } from "./hub-cache.js";
import { hubRequest, networkFault, refusal, TransientFault, withRetries } from "./hub-request.js";
import { isOffline } from "./hub-settings.js";

/** A repo at one commit. */
export interface Snapshot {
  commit: string;
  folder: string;
  /** Why only the cache is used, or null when the hub answers. */
  cacheOnly: string | null;
  /** A file's path, or null when it is not available. */
  fetch(file: string): Promise<string | null>;
}

/**
 * Lets `collect` fetch the files that it needs from one commit. Offline, or when the hub fails or refuses, that is the
 * cached commit. The cache follows a new commit only after `collect` succeeds, so a broken update spoils nothing.
 */
export async function downloadSnapshot<T>(
  repo: Repo,
  revision: string,
  collect: (snapshot: Snapshot) => Promise<T>,
  onProgress?: OnProgress,
): Promise<T> {
  const { commit, cacheOnly } = await resolveRevision(repo, revision, onProgress);
  const fetch = async (file: string) =>
    cacheOnly ? (cachedFile({ repo, commit, file }) ?? null) : downloadFile({ repo, commit, file, onProgress });
  const result = await collect({ commit, folder: snapshotPath(repo, commit), cacheOnly, fetch });
  await noteCommit(repo, revision, commit);
  return result;
}

async function resolveRevision(repo: Repo, revision: string, onProgress?: OnProgress) {
  const cached = await cachedCommit(repo, revision);
  if (isOffline()) {
    if (!cached) throw offlineError(`The ${repo.type} ${repo.id}`);
    return { commit: cached, cacheOnly: "offline mode is on (HF_HUB_OFFLINE or TRANSFORMERS_OFFLINE)" };
  }
  try {
    const options = { attempts: cached ? 1 : undefined, onProgress };
    const commit = await withRetries(`get ${repo.id}`, () => askCommit(repo, revision, onProgress), options);
    return { commit, cacheOnly: null };
  } catch (error) {
    if (!cached) throw error;
    const [cause] = messageOf(error).split(/(?<=\.) /);
    onProgress?.({ type: "warning", message: `${cause} Using the cached revision ${cached.slice(0, 7)}.` });
    return { commit: cached, cacheOnly: "the hub is out of reach" };
  }
}

async function askCommit(repo: Repo, revision: string, onProgress?: OnProgress): Promise<string> {
  const path = `api/${repo.type}s/${repo.id}/revision/${encodeURIComponent(revision)}`;
  const response = await hubRequest(path, { method: "GET", timeout: "HF_HUB_ETAG_TIMEOUT", onProgress });
  if (response.statusCode !== 200) throw await refusal(response, repo, revision);
  const body = await response.body.json().catch((error: unknown) => {
    if (!(error instanceof SyntaxError)) throw networkFault(error);
  });
  const { data } = z.object({ sha: z.string().refine(isCommit) }).safeParse(body);
  if (!data) throw new TransientFault("its answer names no commit");
  return data.sha;
}
