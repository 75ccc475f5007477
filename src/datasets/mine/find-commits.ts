import { cwesOf } from "../../data/field-values.js";
import { type Commit, inOrder, readCommit, searchMessages, taggedCommits } from "../../git/history.js";
import type { ObjectStore } from "../../git/object-store.js";
import { findCommit } from "../../git/run-git.js";
import { InputError, messageOf } from "../../support/errors.js";
import { groupBy } from "../../support/group-by.js";
import { cvesIn, type Fix } from "./fix.js";
import type { LeftOut } from "./read-changes.js";

/** What a commit's message, parents and entries say of it, before its changes are read. */
export interface Standing {
  leftOut: LeftOut | null;
  /** The fix lies somewhere after this commit, where that need not be the parent. */
  since?: string;
  /** Another commit is known to be the fix. */
  repairsNothing?: boolean;
}

/** A commit, or an entry that names none of the repository's, with all that is said of it. */
export type Candidate = { fixes: Fix[] } & (({ commit: Commit } & Standing) | { commit: null; leftOut: LeftOut });

/** A hash of digits alone that lost its leading zeros, or that was rounded as in 1.23E+11. */
const SPREADSHEET_NUMBER = /^\d{1,6}$|^\d(?:[.,]\d+)?E\+\d+$/i;

const REVERT =
  /^(?:\[[^\]]*\] *|\S+: +)*(?:revert(?:s|ed|ing)?|back(?:ed)? out)\b|\nRevert "|\bThis (?:\w+ )?reverts\b/i;
/** Subjects such as "Release 2.1", "chore: bump version" and "v2.1.0". */
const RELEASE = [
  /^(?:\S+:? )?v?\d+(?:\.\d+)+\S*$/i,
  /^(?:\S+: )?(?:releas|prepar|bump|version|tag)\w*\b.*(?:\d\.\d|\bv?\d+$)/i,
  /^(?:\S+: )?(?:bump|update|set)\w*(?: \S+)? version(?: number)?(?:$| to | for )|version bump$/i,
  /(?:^|^prepar.*|\d\.\d\S* )released?$/i,
];
/** It brings the main line into a fix's branch, and not the fix into the main line. */
const BACK_MERGE = /^Merge (?:remote-tracking )?branch '(?:\w+\/)?(?:main|master|trunk|develop)'.* into /;

/** A link that is half a year older than another of its advisory is likely to the commit that brought the flaw in. */
const OLD_LINK_SECONDS = 183 * 86_400;
/** A fix in more parts also has preparations and follow-ups. Backports share a subject, and count once. */
const MOST_PARTS = 3;

/** Without the names of branches and pull requests, as in "[2.x] Check the index (#12)". */
function subjectOf({ message }: Commit): string {
  return message
    .split("\n", 1)[0]
    .replace(/\[[^\]]*\]|\(#\d+\)/g, "")
    .trim();
}

function revertOrMerge({ message, parents }: Commit, isInAdvisory: boolean): LeftOut | null {
  if (REVERT.test(message)) return { outcome: "revert" };
  return parents.length > 1 && (!isInAdvisory || BACK_MERGE.test(message)) ? { outcome: "merge" } : null;
}

/** Whether one entry is enough to take a commit for a fix. `found` has the listed commits by their revisions. */
function standingOf(commit: Commit, fix: Fix, isTagged: boolean, found: ReadonlyMap<string | null, Commit>): Standing {
  const { namedAs = "fix", links = [], fixedSince, cve } = fix;
  if (cvesIn(commit.message).some((id) => cve.includes(id))) return { leftOut: null };
  if (fixedSince) {
    return { leftOut: { outcome: "range-end", detail: `the fix is after ${fixedSince}` }, since: fixedSince };
  }
  const linked = links.flatMap((hash) => found.get(hash) ?? []);
  const others = linked.filter(({ id }) => id !== commit.id);
  const saysRelease = RELEASE.some((pattern) => pattern.test(subjectOf(commit)));
  const isRelease = (namedAs !== "fix" && saysRelease) || (namedAs === "range-end" && isTagged);
  if (isRelease) return { leftOut: { outcome: "release" }, repairsNothing: others.length > 0 };
  if (namedAs === "range-end" && others.length > 0) {
    return { leftOut: { outcome: "range-end", detail: `the advisory links ${others[0].id}` } };
  }
  if (namedAs === "link" && others.some(({ time }) => time > commit.time + OLD_LINK_SECONDS)) {
    return { leftOut: { outcome: "old-link" } };
  }
  return { leftOut: new Set(linked.map(subjectOf)).size > MOST_PARTS ? { outcome: "series" } : null };
}

async function resolve(repository: string, store: ObjectStore, fix: Fix): Promise<Commit | LeftOut> {
  const { revision } = fix;
  if (fix.withdrawn) return { outcome: "withdrawn" };
  if (revision !== null && SPREADSHEET_NUMBER.test(revision)) {
    return { outcome: "no-commit", detail: "a spreadsheet may have read the hash as a number: give it in full" };
  }
  if (revision === null || !/^\w[\w./~^+-]*$/.test(revision)) return { outcome: "no-commit" };
  const hash = /^[0-9a-f]{4,64}$/i.test(revision) ? revision : await findCommit(repository, revision);
  const commit = hash === null ? "missing" : await readCommit(store, hash);
  return typeof commit === "string" ? { outcome: commit === "missing" ? "unknown" : "ambiguous" } : commit;
}

/** Each listed commit once, from the oldest, after the entries that name none. */
export async function listedCommits(repository: string, store: ObjectStore, fixes: Fix[]): Promise<Candidate[]> {
  const candidates: Candidate[] = [];
  const found = [];
  for (const fix of fixes) {
    const commit = await resolve(repository, store, fix);
    if ("outcome" in commit) candidates.push({ commit: null, fixes: [fix], leftOut: commit });
    else found.push({ commit, fix });
  }
  const byId = groupBy(found, ({ commit }) => commit.id);
  const tagged = fixes.some(({ namedAs }) => namedAs === "range-end") ? await taggedCommits(repository) : new Set();
  const revisions = new Map(found.map(({ fix, commit }) => [fix.revision, commit]));
  const distinct = Array.from(byId.values(), ([{ commit }]) => commit);
  for (const commit of await inOrder(store, distinct)) {
    const own = byId.get(commit.id)?.map(({ fix }) => fix) ?? [];
    const standings = own.map((fix) => standingOf(commit, fix, tagged.has(commit.id), revisions));
    // The entry that says most for the commit counts.
    const best =
      standings.find(({ leftOut }) => !leftOut) ??
      standings.find(({ repairsNothing }) => !repairsNothing) ??
      standings[0];
    const isInAdvisory = own.some(({ namedAs, description }) => namedAs || description);
    candidates.push({ commit, fixes: own, ...best, leftOut: best.leftOut ?? revertOrMerge(commit, isInAdvisory) });
  }
  return candidates;
}

/** The commits whose messages match a pattern, from the oldest. */
export async function matchingCommits(repository: string, store: ObjectStore, grep: string): Promise<Candidate[]> {
  const ids = await searchMessages(repository, patternOf(grep));
  if (ids.length === 0) {
    throw new InputError(
      `No commit message of ${repository} matches ${JSON.stringify(grep)}. ` +
        "--grep takes a JavaScript regular expression, such as 'CVE-\\d+|overflow'.",
    );
  }
  const commits: Commit[] = [];
  for (const id of ids) {
    const commit = await readCommit(store, id);
    if (typeof commit !== "string") commits.push(commit);
  }
  return (await inOrder(store, commits)).map((commit) => {
    const { id, message } = commit;
    const fix = { revision: id, given: id, cve: cvesIn(message), cwe: cwesOf(`:${message}`), description: "" };
    return { commit, fixes: [fix], leftOut: revertOrMerge(commit, false) };
  });
}

function patternOf(grep: string): RegExp {
  try {
    return new RegExp(grep, "im");
  } catch (error) {
    throw new InputError(`--grep: ${messageOf(error)}. Put a backslash before any of ()[]{}*+? that is meant as text.`);
  }
}
