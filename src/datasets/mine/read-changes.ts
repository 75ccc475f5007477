import { cosmeticFix } from "../../audit/checks/cosmetic-fix.js";
import { comparableTokens, sequenceKey } from "../../audit/code-tokens.js";
import { buildCorpus } from "../../audit/corpus.js";
import type { LabelledRow } from "../../data/row.js";
import { type ChangedFile, type Commit, changedFiles, readCommit } from "../../git/history.js";
import type { ObjectStore } from "../../git/object-store.js";
import type { Language } from "../../languages/language.js";
import { LARGEST_SOURCE, languageOfFile, outermost, parseSource } from "../../languages/languages.js";
import type { Outcome } from "../../records/mine.js";
import { matchFunctions, type Version } from "./match-functions.js";

export interface Change {
  before: Version;
  /** Null where the commit deletes the function. */
  after: Version | null;
  /** The other functions of its name in its file, before the commit. */
  overloads: Version[];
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
  const found = compare(...([0, 1].map((side) => sides.flatMap((file) => file[side])) as [Version[], Version[]]));
  if (found.changes.length > 0) return found;
  return { outcome: found.cosmetic > 0 ? "cosmetic" : "no-function" };
}

/** A file's functions before and after. A change that a parsing fault may hide puts every rule in doubt. */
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
    sides.push({ bytes: blob.bytes, ...(await parseSource(blob.bytes, language)) });
  }
  const fault = sides.find(({ fault }) => fault)?.fault;
  if (fault) {
    const [old, current] = sides.map(({ bytes, functions }) => {
      const lines = String(bytes).split(/\r\n|\n|\r/);
      for (const { line, endLine } of functions) lines.fill("", line - 1, endLine);
      return language.compact(lines.filter(Boolean).join("\n"));
    });
    if (old !== current) return { outcome: "unparsed", detail: `${path}: ${fault.detail}` };
  }
  return sides.map(({ functions }) =>
    outermost(functions).map(({ name, text }) => {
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
      const overloads = before.filter((other) => other !== old && other.name === old.name && other.file === old.file);
      found.changes.push({ before: old, after: current, overloads });
    }
  }
  return found;
}

/** Asks the audit's own check, so that it has no cosmetic fix to report in what was mined. */
function isCosmetic(before: Version, after: Version): boolean {
  if (before.code === after.code) return true;
  const blank = { idx: null, pair: 0, commit: null, project: null, cwe: [], message: null, date: null, fields: [] };
  const rows = [before, after].map(
    ({ text, language }, position): LabelledRow => ({
      ...blank,
      position,
      func: text,
      language,
      label: position ? 0 : 1,
    }),
  );
  const paired = { path: "", sha256: "", layout: "", paired: true, rows };
  return cosmeticFix.find(buildCorpus({ name: "", synthetic: false, splits: { all: { paired } } })).length > 0;
}
