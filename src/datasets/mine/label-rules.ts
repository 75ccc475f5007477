import type { LabelRule } from "../../records/mine.js";
import { literalPattern } from "../../support/text.js";
import type { Version } from "./match-functions.js";
import type { Change } from "./read-changes.js";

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

/**
 * PrimeVul's rules (Ding et al., arXiv:2403.18624): OneFunc, and the two halves of NVDCheck. Under `doubtful`, a commit
 * in which none holds gives all its changed functions. Null for a function that gets no label.
 */
export function labelChanges(changes: readonly Change[], advisory: string, doubtful: boolean): (LabelRule | null)[] {
  // Copies of one function, as in a bundled file, count once.
  const isOne = (some: readonly Change[]) => new Set(some.map(({ before }) => before.code)).size === 1;
  if (isOne(changes)) return changes.map(() => "only-function");
  const rules = changes.map(({ before, after }): LabelRule | null => {
    const versions: Version[] = after ? [before, after] : [before];
    if (versions.some(({ name }) => namesFunction(advisory, name))) return "named-function";
    if (!versions.some(({ file }) => namesFile(advisory, file))) return null;
    return isOne(changes.filter((other) => other.before.file === before.file)) ? "named-file" : null;
  });
  return doubtful && !rules.some(Boolean) ? changes.map(() => "doubtful") : rules;
}
