import { basename, resolve } from "node:path";
import type { ObjectStore } from "./object-store.js";
import { git, gitLine, startGit } from "./run-git.js";

export interface Commit {
  id: string;
  tree: string;
  /** As the commit states them. A shallow clone may lack them. */
  parents: string[];
  /** When it was committed, in seconds since 1970. */
  time: number;
  message: string;
}

/** The commit that a hash, or its start, names. */
export async function readCommit(store: ObjectStore, hash: string): Promise<Commit | "missing" | "ambiguous"> {
  const object = await store.read(`${hash}^{commit}`);
  // With the suffix, git calls an ambiguous hash missing.
  if (typeof object === "string") return (await store.read(hash)) === "ambiguous" ? "ambiguous" : "missing";
  const [header, ...body] = String(object.bytes).split("\n\n");
  const values = (key: string) =>
    header.split("\n").flatMap((line) => (line.startsWith(`${key} `) ? line.slice(key.length + 1) : []));
  return {
    id: object.id,
    tree: values("tree")[0],
    parents: values("parent"),
    time: Number(/> +(\d{1,11})\b[^>]*$/.exec(values("committer")[0])?.[1] ?? 0),
    message: body.join("\n\n").trim(),
  };
}

/** Sorts commits from the oldest. Of those made in the same second, as a rebase makes them, an ancestor comes first. */
export async function inOrder(store: ObjectStore, commits: readonly Commit[]): Promise<Commit[]> {
  const depths = new Map<string, number>();
  const depthOf = async ({ id, parents, time }: Commit): Promise<number> => {
    let depth = depths.get(id) ?? 0;
    for (const hash of depths.has(id) ? [] : parents) {
      const parent = await readCommit(store, hash);
      if (typeof parent !== "string" && parent.time === time) depth = Math.max(depth, 1 + (await depthOf(parent)));
    }
    depths.set(id, depth);
    return depth;
  };
  const ranked = [];
  for (const commit of commits) ranked.push({ commit, depth: await depthOf(commit) });
  ranked.sort((a, b) => a.commit.time - b.commit.time || a.depth - b.depth || (a.commit.id < b.commit.id ? -1 : 1));
  return ranked.map(({ commit }) => commit);
}

export interface ChangedFile {
  /** Bytes that are not UTF-8 become U+FFFD. A submodule's ends with a slash. */
  path: string;
  /** Its blobs. A renamed file is one that went and one that came. */
  before?: string;
  after?: string;
}

interface TreeEntry {
  mode: string;
  id: string;
}

/** A tree's entries, by names that hold a character for each byte. Null if the repository lacks it. */
async function readTree(store: ObjectStore, id: string | undefined): Promise<Map<string, TreeEntry> | null> {
  const entries = new Map<string, TreeEntry>();
  if (id === undefined) return entries;
  const tree = await store.read(id);
  if (typeof tree === "string") return null;
  // Each entry is "<mode> <name>\0" and a hash in binary.
  for (let at = 0; at < tree.bytes.length; ) {
    const [space, end] = [tree.bytes.indexOf(" ", at), tree.bytes.indexOf(0, at)];
    if (end < 0) return null;
    const mode = tree.bytes.toString("latin1", at, space);
    at = end + 1 + id.length / 2;
    entries.set(tree.bytes.toString("latin1", space + 1, end), { mode, id: tree.bytes.toString("hex", end + 1, at) });
  }
  return entries;
}

/** The regular files and submodules that differ between two trees, but no links. Null if a tree is missing. */
export async function changedFiles(
  store: ObjectStore,
  from: string | undefined,
  to: string | undefined,
  folder = "",
): Promise<ChangedFile[] | null> {
  const trees = [await readTree(store, from), await readTree(store, to)];
  if (!trees[0] || !trees[1]) return null;
  const files: ChangedFile[][] = [];
  for (const name of new Set([...trees[0].keys(), ...trees[1].keys()])) {
    const entries = trees.map((tree) => tree?.get(name));
    const idsOf = (mode: RegExp) => entries.map((entry) => (entry && mode.test(entry.mode) ? entry.id : undefined));
    const path = folder + String(Buffer.from(name, "latin1"));
    const [before, after] = idsOf(/^100/);
    if (before !== after) files.push([{ path, before, after }]);
    const [oldModule, newModule] = idsOf(/^160000$/);
    if (oldModule !== newModule) files.push([{ path: `${path}/` }]);
    const [oldTree, newTree] = idsOf(/^0?40000$/);
    const inner = oldTree === newTree ? [] : await changedFiles(store, oldTree, newTree, `${path}/`);
    if (!inner) return null;
    files.push(inner);
  }
  return files.flat();
}

/** The commits of all branches and tags whose messages match. */
export async function searchMessages(repository: string, pattern: RegExp): Promise<string[]> {
  const everywhere = ["--ignore-missing", "--branches", "--remotes", "--tags", "HEAD", "--"];
  const { stdin, stdout, failure } = startGit(repository, [
    "--no-replace-objects",
    "rev-list",
    "--format=%B%x00",
    ...everywhere,
  ]);
  stdin.end();
  const found: string[] = [];
  let unfinished = "";
  for await (const chunk of stdout.setEncoding("utf8")) {
    const records = `${unfinished}${chunk}`.split("\0");
    unfinished = records.pop() ?? "";
    for (const record of records) {
      const [, id, message] = /^\s*commit (\w+)\n(.*)/s.exec(record) ?? [];
      if (id && pattern.test(message)) found.push(id);
    }
  }
  const error = await failure;
  if (error) throw error;
  return found;
}

export async function taggedCommits(repository: string): Promise<Set<string>> {
  return new Set(String(await git(repository, "rev-list", "--no-walk", "--ignore-missing", "--tags")).split("\n"));
}

/** The last part of the address that it was cloned from, or else of its folder. */
export async function repositoryName(repository: string): Promise<string> {
  const origin = await gitLine(repository, "config", "--get", "remote.origin.url").catch(() => "");
  const place = origin || resolve(repository, await gitLine(repository, "rev-parse", "--git-common-dir"));
  // An address may hold a password before its host, and a token in its query.
  return basename(place.replace(/^\w+:\/\/[^/]*|^[^/]*:|\?.*/g, "").replace(/[\\/]?(\.git)?[\\/]*$/, ""));
}
