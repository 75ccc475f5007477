import { comparableTokens, sequenceKey } from "../../audit/code-tokens.js";
import { describeCosmetic } from "../../audit/trivial-changes.js";
import { type ChangedFile, type Commit, changedFiles, readCommit } from "../../git/history.js";
import type { ObjectStore } from "../../git/object-store.js";
import type { FoundFunction, Language } from "../../languages/language.js";
import {
  LARGEST_SOURCE,
  languageOf,
  languageOfFile,
  outermost,
  parseSource,
  sourceText,
} from "../../languages/languages.js";
import { isTestPath } from "../../languages/test-paths.js";
import type { Outcome } from "../../records/mine.js";
import { groupBy } from "../../support/group-by.js";
import { matchFunctions, type Version } from "./match-functions.js";
import { changedStatements, changesPlainString, mayBeCode, type OtherChange, type OuterCode } from "./other-changes.js";
import { outerStatements } from "./outer-statements.js";

export interface Change {
  before: Version;
  /** Null where the commit deletes the function. */
  after: Version | null;
  /** The functions of its file before the commit. Overloads share a name. */
  namesInFile: ReadonlyMap<string, Version[]>;
}

/** What a commit does to the files that it touches. */
export interface CommitChanges {
  changes: Change[];
  cosmetic: Change[];
  unchanged: Version[];
  added: Version[];
  others: OtherChange[];
  /** The source files that could not be read. */
  unread: string[];
  /** Why it gives nothing to label. */
  leftOut: LeftOut | null;
}

export interface LeftOut {
  outcome: Exclude<Outcome, "mined">;
  detail?: string;
}

/** Compares a commit with an earlier one, which is its first parent unless the repository has `since`. */
export async function readChanges(store: ObjectStore, commit: Commit, since?: string): Promise<CommitChanges> {
  const nothing = (outcome: LeftOut["outcome"]) => ({ ...compare([]), unread: [], leftOut: { outcome } });
  if (commit.parents.length === 0) return nothing("root");
  const start = since ? await readCommit(store, since) : "missing";
  const parent = typeof start === "string" ? await readCommit(store, commit.parents[0]) : start;
  if (typeof parent === "string") return nothing("parent-missing");
  const touched = await changedFiles(store, parent.tree, commit.tree);
  if (!touched) return nothing("objects-missing");
  if (!touched.some(({ path }) => languageOfFile(path))) return nothing("no-source");

  const sources: Source[] = [];
  const unread: string[] = [];
  const foreign: OtherChange[] = [];
  let leftOut: LeftOut | null = null;
  for (const file of touched.filter(({ path }) => !isTestPath(path))) {
    const language = languageOfFile(file.path);
    if (!language) {
      if (mayBeCode(file.path)) foreign.push({ file: file.path, what: "it is in no language that is read" });
      continue;
    }
    const read = await readSource(store, file, language);
    if ("outcome" in read) {
      leftOut ??= read;
      unread.push(file.path);
    } else sources.push(read);
  }
  const found = compare(sources);
  if (sources.length === 0) leftOut ??= { outcome: "tests-only" };
  if (found.changes.length === 0) leftOut ??= { outcome: found.cosmetic.length > 0 ? "cosmetic" : "no-function" };
  return { ...found, others: [...found.others, ...foreign], unread, leftOut };
}

/** A function is a module, as JavaScript wraps them, if this much of it is three or more other functions. */
const MODULE_SHARE = 0.75;

function nestedIn(outer: FoundFunction, all: readonly FoundFunction[]): FoundFunction[] {
  const start = all.indexOf(outer) + 1;
  let end = start;
  while (end < all.length && outermost([outer, all[end]]).length === 1) end++;
  return all.slice(start, end);
}

function nestedShare(outer: FoundFunction, all: readonly FoundFunction[]): number {
  const nested = outermost(nestedIn(outer, all));
  return nested.length < 3 ? 0 : nested.reduce((sum, { text }) => sum + text.length, 0) / outer.text.length;
}

interface Source extends OuterCode {
  /** Before and after the commit, none inside another. */
  functions: Version[][];
}

/** A parsing fault may hide a change, or cut a function. */
async function readSource(
  store: ObjectStore,
  { path, before, after }: ChangedFile,
  language: Language,
): Promise<Source | LeftOut> {
  const sides = [];
  for (const id of [before, after]) {
    const blob = id === undefined ? { bytes: Buffer.alloc(0) } : await store.read(id);
    if (typeof blob === "string") return { outcome: "objects-missing", detail: path };
    if (blob.bytes.length > LARGEST_SOURCE) {
      return { outcome: "unparsed", detail: `${path}: it is over ${LARGEST_SOURCE / 2 ** 20} MiB` };
    }
    const source = sourceText(blob.bytes);
    const { functions, fault } = await parseSource(source, language);
    if (fault) return { outcome: "unparsed", detail: `${path}: ${fault.detail}` };
    sides.push({ exists: id !== undefined, source, all: functions });
  }
  // One that is a module on either side is one on both, unless it has lost much of what it held.
  const modules = sides.flatMap(({ all }) => all.filter((found) => nestedShare(found, all) >= MODULE_SHARE));
  const unitsOf = (functions: readonly FoundFunction[]): FoundFunction[] =>
    outermost(functions).flatMap((found) =>
      modules.some(({ name }) => name === found.name) && nestedShare(found, functions) >= MODULE_SHARE / 2
        ? unitsOf(nestedIn(found, functions))
        : found,
    );
  const units = sides.map(({ all }) => unitsOf(all));
  const outer = sides.map(({ exists, source }, side) =>
    exists ? outerStatements(source, units[side], language) : null,
  );
  const functions = units.map((side) =>
    side.map(({ name, text }) => {
      const tokens = comparableTokens({ func: text, language: language.name });
      // A slice would keep its whole file in memory.
      const own = structuredClone({ name, text });
      return { file: path, ...own, language: language.name, tokens, code: sequenceKey(tokens) };
    }),
  );
  return { file: path, functions, before: outer[0], after: outer[1] };
}

function compare(sources: readonly Source[]): Omit<CommitChanges, "unread" | "leftOut"> {
  const [before, after] = [0, 1].map((side) => sources.flatMap(({ functions }) => functions[side]));
  const matches = matchFunctions(before, after);
  const [changes, cosmetic]: Change[][] = [[], []];
  const unchanged: Version[] = [];
  const strings: OtherChange[] = [];
  for (const { file, functions } of sources) {
    const namesInFile = groupBy(functions[0], ({ name }) => name);
    for (const old of functions[0]) {
      const current = matches.get(old) ?? null;
      if (current?.text === old.text) unchanged.push(current);
      else if (current && isCosmetic(old, current)) {
        cosmetic.push({ before: old, after: current, namesInFile });
        if (changesPlainString(old, current)) strings.push({ file, what: `a string in ${old.name}` });
      } else changes.push({ before: old, after: current, namesInFile });
    }
  }
  const matched = new Set(matches.values());
  const added = after.filter((version) => !matched.has(version));
  return { changes, cosmetic, unchanged, added, others: [...changedStatements(sources, changes, added), ...strings] };
}

/** Asks the audit's own check, so that it has no cosmetic fix to report in what was mined. */
function isCosmetic(before: Version, after: Version): boolean {
  if (before.code === after.code) return true;
  const [vulnerable, fixed] = [before, after].map((version) => ({
    row: { func: version.text },
    language: languageOf(version),
    code: version.code,
  }));
  return describeCosmetic({ vulnerable, fixed }) !== null;
}
