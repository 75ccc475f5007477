import { cwesOf } from "../../data/field-values.js";
import { type Commit, inOrder, readCommit, searchMessages, taggedCommits } from "../../git/history.js";
import type { ObjectStore } from "../../git/object-store.js";
import { findCommit } from "../../git/run-git.js";
import { InputError, messageOf } from "../../support/errors.js";
import { groupBy } from "../../support/group-by.js";
import { cvesIn, type Fix } from "./fix.js";
import type { LeftOut } from "./read-changes.js";

/** A commit, or an entry that names none of the repository's, with all that is said of it. */
export type Candidate = { fixes: Fix[] } & (
  | { commit: Commit; leftOut: LeftOut | null }
  | { commit: null; leftOut: LeftOut }
);

/** A hash of digits alone that lost its leading zeros, or that was rounded as in 1.23E+11. */
const SPREADSHEET_NUMBER = /^\d{1,6}$|^\d(?:[.,]\d+)?E\+\d+$/i;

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
  const tagged = fixes.some(({ endsRange }) => endsRange) ? await taggedCommits(repository) : null;
  const distinct = Array.from(byId.values(), ([{ commit }]) => commit);
  for (const commit of await inOrder(store, distinct)) {
    const own = byId.get(commit.id)?.map(({ fix }) => fix) ?? [];
    const cited = cvesIn(commit.message);
    const isRelease =
      tagged?.has(commit.id) && own.every(({ endsRange, cve }) => endsRange && !cve.some((id) => cited.includes(id)));
    candidates.push({ commit, fixes: own, leftOut: isRelease ? { outcome: "release" } : null });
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
    // A revert quotes the subject that matched, and its labels would be the wrong way round.
    const reverted = /^This reverts commit (\w{7,})/m.exec(message)?.[1];
    const undoes = reverted && ids.some((other) => other.startsWith(reverted));
    return { commit, fixes: [fix], leftOut: undoes ? { outcome: "revert", detail: reverted } : null };
  });
}

function patternOf(grep: string): RegExp {
  try {
    return new RegExp(grep, "im");
  } catch (error) {
    throw new InputError(`--grep: ${messageOf(error)}. Put a backslash before any of ()[]{}*+? that is meant as text.`);
  }
}
