import type { LabelRule } from "../../records/mine.js";
import { groupBy } from "../../support/group-by.js";
import { literalPattern } from "../../support/text.js";
import type { Version } from "./match-functions.js";
import type { Change, CommitChanges } from "./read-changes.js";

const SCOPE = /::|[.#]/;

/** Whether a text names a function. A name that is also a word, such as `parse`, must be written as code is. */
export function namesFunction(text: string, fullName: string): boolean {
  const [name, owner] = fullName.split(SCOPE).reverse();
  const isWord = /^[A-Za-z][a-z]*$|^[A-Z]+$/.test(name);
  // Not the start of a longer name, such as that of a file.
  const mention = new RegExp(
    `(?<![\\w$/~-])(?:([\\w$]+)(?:::|[.#]))?${literalPattern(name)}(?![\\w$/]|[.-]\\w|::)`,
    "g",
  );
  return [...text.matchAll(mention)].some(({ 0: written, 1: writtenOwner, index }) => {
    if (writtenOwner && owner) return writtenOwner === owner;
    const lead = text.slice(Math.max(0, index - 12), index);
    const trail = text.slice(index + written.length, index + written.length + 12);
    const isQuoted = /[`'"]$/.test(lead) && /^[`'"]/.test(trail);
    const isCalled =
      /\b(?:function|method)\s+$/i.test(lead) || /^(?:\((?!s\))|\s+(?:function|method)s?\b)/i.test(trail);
    return name !== "" && (!isWord || Boolean(writtenOwner) || isQuoted || isCalled);
  });
}

/** Whether a text names a file. Any folders that it gives must be the file's. */
export function namesFile(text: string, path: string): boolean {
  const mention = new RegExp(
    `(?<![\\w./-])(?:[\\w.-]*/)*${literalPattern(path.replace(/.*\//s, ""))}(?![\\w+-]|\\.\\w)`,
    "g",
  );
  return [...text.matchAll(mention)].some(([written]) => {
    const [named, own] = [`/${written.replace(/^[./]*\//, "")}`, `/${path}`];
    return own.endsWith(named) || named.endsWith(own);
  });
}

/** Copies of one function, as in a bundled file, count once. */
export function countFunctions(changes: readonly Change[]): number {
  return new Set(changes.map(({ before }) => before.code)).size;
}

/** An advisory that names more of a commit's functions lists what was changed, as Go's do, and picks none. */
const MOST_NAMED = 3;

const versionsOf = ({ before, after }: Change): Version[] => (after ? [before, after] : [before]);

/**
 * PrimeVul's rules (Ding et al., arXiv:2403.18624): OneFunc, and the two halves of NVDCheck. Under `doubtful`, a commit
 * in which none holds gives all its changed functions. Null for a function that gets no label.
 */
export function labelChanges(
  { changes, others }: Pick<CommitChanges, "changes" | "others">,
  advisory: string,
  doubtful: boolean,
): (LabelRule | null)[] {
  if (countFunctions(changes) === 1 && others.length === 0) return changes.map(() => "only-function");
  const withOthers = new Set(others.map(({ file }) => file));
  const byFile = groupBy(changes, ({ before }) => before.file);
  const withOne = new Set([...byFile].flatMap(([file, own]) => (countFunctions(own) === 1 ? file : [])));
  const named = changes.filter((change) => versionsOf(change).some(({ name }) => namesFunction(advisory, name)));
  const picked = new Set(countFunctions(named) <= MOST_NAMED ? named : []);
  const rules = changes.map((change): LabelRule | null => {
    if (picked.has(change)) return "named-function";
    const versions = versionsOf(change);
    const isAlone = withOne.has(change.before.file) && !versions.some(({ file }) => withOthers.has(file));
    return isAlone && versions.some(({ file }) => namesFile(advisory, file)) ? "named-file" : null;
  });
  return doubtful && !rules.some(Boolean) ? changes.map(() => "doubtful") : rules;
}
