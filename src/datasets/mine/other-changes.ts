import { languageOf } from "../../languages/languages.js";
import { hashOfText } from "../../languages/token-reader.js";
import { groupBy } from "../../support/group-by.js";
import type { Version } from "./match-functions.js";
import { type Statement, withoutMessages, wordsIn } from "./outer-statements.js";

/** Something other than a changed function that could be the fix. */
export interface OtherChange {
  file: string;
  what: string;
}

/** A source file's statements on both sides of a commit. Null on a side that lacks the file. */
export interface OuterCode {
  file: string;
  before: Statement[] | null;
  after: Statement[] | null;
}

/** Documents, pictures, translations and the repository's own housekeeping. Any other file may be code or settings. */
const NO_CODE = [
  /\.(?:md|markdown|rst|adoc|asciidoc|pod|texi|man|[1-9](?:\.in)?|pdf|png|jpe?g|gif|ico|pot?)$/i,
  /(?<!(?:requirements|constraints|CMakeLists)[^/]*)\.txt$/i,
  /(?:^|\/)(?:change(?:s|log)|news|readme|history|release[-_]?notes|authors|credits|thanks|licen[cs]e|copying|todo)(?:[-_][^/.]*|\.(?:[\d.]+|in|html|xml))?$/i,
  /(?:^|\/)(?:docs?|documentation|man|change(?:s|logs?)(?:\.d)?|news(?:fragments)?|release[-_]?notes|locales?)\//i,
  /(?:^|\/)(?:\.git\w+|\.circleci|\.travis\.yml|\.mailmap|VERSION)(?:\/|$)/,
];

export function mayBeCode(path: string): boolean {
  return !NO_CODE.some((pattern) => pattern.test(path));
}

/** A string that reads as prose may still be a query or a command, unless it is shown as a message. */
export function changesPlainString(before: Version, after: Version): boolean {
  const [old, current] = [before, after].map((version) => {
    const language = languageOf(version);
    const tokens = language ? withoutMessages(version.text, language) : [];
    return tokens
      .flatMap(({ kind, text }) => (kind === "string" && text.includes(" ") ? text.slice(1, -1) : []))
      .join("");
  });
  return old !== current;
}

/** The hashes of the names that the changed functions come to use, also by way of what the commit adds. */
function namesGained(
  changes: readonly { before: Version; after: Version | null }[],
  added: readonly { names: string[]; tokens: Iterable<number> }[],
): Set<number> {
  const gained = new Set<number>();
  for (const { before, after } of changes) {
    const had = new Set(before.tokens);
    for (const token of after?.tokens ?? []) if (!had.has(token)) gained.add(token);
  }
  const definitions = groupBy(
    added.flatMap(({ names, tokens }) => names.map((name) => ({ name, tokens }))),
    ({ name }) => hashOfText(name),
  );
  // A set's loop also visits what is added during it.
  for (const name of gained) {
    for (const { tokens } of definitions.get(name) ?? []) for (const token of tokens) gained.add(token);
  }
  return gained;
}

/**
 * For each file, the first statement outside its functions that a commit edits, moves, removes or adds. A new one does
 * not count if a changed function comes to use it, since it is then part of that function's fix.
 */
export function changedStatements(
  files: readonly OuterCode[],
  changes: readonly { before: Version; after: Version | null }[],
  addedFunctions: readonly Version[],
): OtherChange[] {
  // The files that come and go are compared as one, since they may be the same files under new names.
  const groups = Array.from(
    groupBy(files, ({ file, before, after }) => (before && after ? file : "")).values(),
    (group) => {
      const [before, after] = (["before", "after"] as const).map((side) =>
        group.flatMap((outer) => outer[side]?.map((statement) => ({ ...statement, file: outer.file })) ?? []),
      );
      const known = new Set(before.map(({ text }) => text));
      return { before, after, added: new Set(after.filter(({ text }) => !known.has(text))) };
    },
  );
  const gained = namesGained(changes, [
    ...addedFunctions.map(({ name, tokens }) => ({ names: wordsIn(name), tokens })),
    ...groups
      .flatMap(({ added }) => [...added].filter(({ isImport }) => !isImport))
      .map(({ names, text }) => ({ names, tokens: wordsIn(text).map((word) => hashOfText(word)) })),
  ]);
  const isUsed = ({ names }: Statement) => names.some((name) => gained.has(hashOfText(name)));

  return groups.flatMap(({ before, after, added }) => {
    // An import may be dropped or shortened, but another in its place may bring a safer library.
    const imports = before.filter(({ isImport }) => isImport);
    const isShortened = ({ names }: Statement) =>
      imports.some((old) => names.every((name) => old.names.includes(name)));
    const newImport = [...added].find((one) => one.isImport && !isUsed(one) && !isShortened(one));
    const old = before.filter(({ isImport }) => !isImport);
    const current = after.filter((one) => !one.isImport && !(added.has(one) && isUsed(one)));
    const changed = newImport ?? current.find(({ text }, at) => text !== old[at]?.text) ?? old[current.length];
    return changed ? { file: changed.file, what: changed.text.slice(0, 80) } : [];
  });
}
