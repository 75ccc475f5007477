import { existsSync } from "node:fs";
import { copyFile, readFile, symlink } from "node:fs/promises";
import { dirname, join, relative } from "node:path";
import { InputError } from "../support/errors.js";
import { atomicCreate, atomicWrite } from "../support/files.js";
import { hubCacheFolder } from "./hub-settings.js";

export interface Repo {
  type: "model" | "dataset";
  id: string;
}

/** A file of a repo at one commit. */
export interface RepoFile {
  repo: Repo;
  commit: string;
  file: string;
}

export function isCommit(revision: string): boolean {
  return /^[0-9a-f]{40}$/.test(revision);
}

/** The hub's own rule, which also keeps a repo's folder inside the cache. */
export function isRepoId(id: string): boolean {
  return /^(\w[\w.-]*\/)?\w[\w.-]*$/.test(id) && !/--|\.\./.test(id);
}

function folderName({ type, id }: Repo): string {
  return `${type}s--${id.replace("/", "--")}`;
}

/**
 * A path in a repo's folder, laid out as Python's huggingface_hub does it: `refs/<revision>` names a commit,
 * `snapshots/<commit>/<file>` links to `blobs/<etag>`, and `.no_exist/<commit>/<file>` marks a file as absent.
 */
function repoPath(repo: Repo, ...parts: string[]): string {
  if (!isRepoId(repo.id) || parts.some((part) => part.split(/[/\\]/).includes(".."))) {
    throw new InputError(`${[repo.id, ...parts.slice(1)].join(" ")} is not a valid name on the hub.`);
  }
  return join(hubCacheFolder(), folderName(repo), ...parts);
}

export function snapshotPath(repo: Repo, commit: string, file = ""): string {
  return repoPath(repo, "snapshots", commit, file);
}

export function blobPath(repo: Repo, etag: string): string {
  return repoPath(repo, "blobs", etag);
}

/** Python's locks work differently from ours, so the two must not share a name. */
export function lockPath(repo: Repo, etag: string): string {
  return join(hubCacheFolder(), ".locks", folderName(repo), `${etag}.vulnassay`);
}

/** The file's path, null if the repo is known not to have it, or undefined if only the hub can tell. */
export function cachedFile({ repo, commit, file }: RepoFile): string | null | undefined {
  const path = snapshotPath(repo, commit, file);
  if (existsSync(path)) return path;
  return existsSync(repoPath(repo, ".no_exist", commit, file)) ? null : undefined;
}

/** The commit of a revision, if some of its files are cached. */
export async function cachedCommit(repo: Repo, revision: string): Promise<string | null> {
  const commit = isCommit(revision) ? revision : await readRef(repo, revision);
  return isCommit(commit) && existsSync(snapshotPath(repo, commit)) ? commit : null;
}

async function readRef(repo: Repo, revision: string): Promise<string> {
  return (await readFile(repoPath(repo, "refs", revision), "utf8").catch(() => "")).trim();
}

/** A note only saves a later request to the hub, so a failure to write it is ignored. */
function note(path: string, contents: string): Promise<void> {
  return atomicWrite(path, contents).catch(() => {});
}

export async function noteCommit(repo: Repo, revision: string, commit: string): Promise<void> {
  if (revision === commit || (await readRef(repo, revision)) === commit) return;
  await note(repoPath(repo, "refs", revision), commit);
}

export function noteAbsent({ repo, commit, file }: RepoFile): Promise<void> {
  return note(repoPath(repo, ".no_exist", commit, file), "");
}

/** Puts a whole blob into a snapshot: as a link, or as a copy on a file system without links. */
export async function placeInSnapshot({ repo, commit, file }: RepoFile, blob: string): Promise<string> {
  const path = snapshotPath(repo, commit, file);
  await atomicCreate(path, (partial) =>
    symlink(relative(dirname(path), blob), partial).catch(() => copyFile(blob, partial)),
  );
  return path;
}
