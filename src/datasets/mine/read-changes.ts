import { comparableTokens, sequenceKey } from "../../audit/code-tokens.js";
import { describeCosmetic } from "../../audit/trivial-changes.js";
import { type ChangedFile, type Commit, changedFiles, readCommit } from "../../git/history.js";
import type { ObjectStore } from "../../git/object-store.js";
import type { FoundFunction, Language } from "../../languages/language.js";
import { LARGEST_SOURCE, languageOf, languageOfFile, outermost, parseSource } from "../../languages/languages.js";
import type { Outcome } from "../../records/mine.js";
import { matchFunctions, type Version } from "./match-functions.js";

export interface Change {
  before: Version;
  /** Null where the commit deletes the function. */
  after: Version | null;
  /** The other functions of its name in its file, before the commit. */
  overloads: Version[];
  namesInFile: ReadonlySet<string>;
}

/** The functions of the source files that a commit touches. */
export interface CommitChanges {
  changes: Change[];
  unchanged: Version[];
  added: number;
  cosmetic: number;
}

export interface LeftOut {
  outcome: Exclude<Outcome, "mined">;
  detail?: string;
}

const TEST_FOLDER =
  /(?:^|\/)(?:(?:\w+[_-])?(?:unit)?tests?|testsuite|test[_-]?data|__tests__|(?:oss-?)?fuzz(?:ers?|ing)?)\//i;
const TEST_FILE = /(?:^|[/_.-])(?:(?:unit|browser|conf)?tests?|fuzzer)\.\w+$|(?:^|\/)test[_-][^/]*$|\.spec\.\w+$/i;
const TEST_CLASS = /[a-z\d]Test(?:s|Case)?\.\w+$/;

export function isTestPath(path: string): boolean {
  return [TEST_FOLDER, TEST_FILE, TEST_CLASS].some((pattern) => pattern.test(path));
}

/** Compares a commit with its parent, function by function, or says why that gives nothing to label. */
export async function readChanges(store: ObjectStore, commit: Commit): Promise<CommitChanges | LeftOut> {
  if (commit.parents.length !== 1) return { outcome: commit.parents.length === 0 ? "root" : "merge" };
  const parent = await readCommit(store, commit.parents[0]);
  if (typeof parent === "string") return { outcome: "parent-missing" };
  const files = await changedFiles(store, parent.tree, commit.tree);
  if (!files) return { outcome: "objects-missing" };
  const sources = files.flatMap((file) => {
    const language = languageOfFile(file.path);
    return language ? [{ ...file, language }] : [];
  });
  if (sources.length === 0) return { outcome: "no-source" };
  if (sources.every(({ path }) => isTestPath(path))) return { outcome: "tests-only" };

  const sides: Version[][][] = [];
  for (const file of sources.filter(({ path }) => !isTestPath(path))) {
    const read = await readSides(store, file);
    if ("outcome" in read) return read;
    sides.push(read);
  }
  const [before, after] = [0, 1].map((side) => sides.flatMap((file) => file[side]));
  const found = compare(before, after);
  if (found.changes.length > 0) return found;
  return { outcome: found.cosmetic > 0 ? "cosmetic" : "no-function" };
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

/** A file's functions before and after, none inside another. A parsing fault may hide a change, or cut a function. */
async function readSides(
  store: ObjectStore,
  { path, before, after, language }: ChangedFile & { language: Language },
): Promise<Version[][] | LeftOut> {
  const sides = [];
  for (const id of [before, after]) {
    const blob = id === undefined ? { bytes: Buffer.alloc(0) } : await store.read(id);
    if (typeof blob === "string") return { outcome: "objects-missing", detail: path };
    if (blob.bytes.length > LARGEST_SOURCE) {
      return { outcome: "unparsed", detail: `${path}: it is over ${LARGEST_SOURCE / 2 ** 20} MiB` };
    }
    const { functions, fault } = await parseSource(blob.bytes, language);
    if (fault) return { outcome: "unparsed", detail: `${path}: ${fault.detail}` };
    sides.push(functions);
  }
  // One that is a module on either side is one on both, unless it has lost much of what it held.
  const modules = sides.flatMap((all) => all.filter((found) => nestedShare(found, all) >= MODULE_SHARE));
  const unitsOf = (functions: readonly FoundFunction[]): FoundFunction[] =>
    outermost(functions).flatMap((found) =>
      modules.some(({ name }) => name === found.name) && nestedShare(found, functions) >= MODULE_SHARE / 2
        ? unitsOf(nestedIn(found, functions))
        : found,
    );
  return sides.map((functions) =>
    unitsOf(functions).map(({ name, text }) => {
      const tokens = comparableTokens({ func: text, language: language.name });
      // A slice would keep its whole file in memory.
      const own = structuredClone({ name, text });
      return { file: path, ...own, language: language.name, tokens, code: sequenceKey(tokens) };
    }),
  );
}

function compare(before: readonly Version[], after: readonly Version[]): CommitChanges {
  const matches = matchFunctions(before, after);
  const found: CommitChanges = { changes: [], unchanged: [], added: after.length - matches.size, cosmetic: 0 };
  for (const old of before) {
    const current = matches.get(old) ?? null;
    if (current?.text === old.text) found.unchanged.push(current);
    else if (current && isCosmetic(old, current)) found.cosmetic++;
    else {
      const inFile = before.filter(({ file }) => file === old.file);
      const overloads = inFile.filter((other) => other !== old && other.name === old.name);
      found.changes.push({
        before: old,
        after: current,
        overloads,
        namesInFile: new Set(inFile.map(({ name }) => name)),
      });
    }
  }
  return found;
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
