import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import type { Input } from "../data/input.js";
import { hashOf } from "../support/hash.js";
import { slug } from "../support/text.js";
import { c } from "./c/c.js";
import { hasCppMark, insideItsClass } from "./cpp-marks.js";
import { languageOf } from "./languages.js";
import { applyEdits, type Edit } from "./rewrite.js";

/** The extensions of C++, which also name it. A `.h` file may be in either language. */
const CPP_EXTENSION = /(?:^|\.)(?:cc|hh|[chit]pp|[chit]xx|[ch]\+\+\d*|cppm|inl|tcc|cuh?|ino)$/i;

/** Whether a file that is in C or C++ is in C++. Its code decides where its name does not. */
export function isCppFile(name: string, texts: readonly string[]): boolean {
  if (name.endsWith(".c")) return false;
  return name.endsWith(".C") || CPP_EXTENSION.test(name) || texts.some(hasCppMark);
}

/** The extension of the language that a row states. */
export function statedExtension(row: Input): string {
  if (CPP_EXTENSION.test(row.language ?? "")) return "cpp";
  return languageOf(row)?.extension ?? slug(row.language ?? "", 12);
}

/** Datasets rarely tell C from C++, and a tool that is told C may pass over a function in C++ without a word. */
function likelyExtension(row: Input): string {
  const stated = statedExtension(row);
  return stated === "c" && hasCppMark(row.func) ? "cpp" : stated;
}

/** Matches the name of a function's file. The first group is the same for all the files of one set of functions. */
export const FUNCTION_FILE = /^([0-9a-f]{8})-[0-9a-f]{16}\.[\w.-]+$/;

/**
 * The name of each row's file, for a tool that reads files. It follows from code alone, so it reveals no label, and
 * equal functions share one.
 */
export function functionFileNames(rows: readonly Input[], extensionOf = likelyExtension): string[] {
  const own = rows.map((row) => `${hashOf(row.func).slice(0, 16)}.${extensionOf(row)}`);
  const set = hashOf([...new Set(own)].sort()).slice(0, 8);
  return own.map((name) => `${set}-${name}`);
}

/** The words by which a comment suppresses an analyser's findings. */
const SUPPRESSION =
  /\b(?:(?:flawfinder|its4|rats|pylint|ruff|lint) ?:|no(?:sem(?:grep)?|lint\w*|sec|sonar|pmd|qa|inspection)\b|(?:lgtm|codeql)\b|coverity ?\[|(?:cppcheck|infer|eslint|biome)-(?:suppress|ignore|disable)|(?:deepcode|devskim:) ignore)|\/\/ ?-V\d/gi;

/** A dataset's authors may have silenced the very finding that is being measured. */
export function withoutSuppressions(row: Input): string {
  const { func } = row;
  if (func.search(SUPPRESSION) < 0) return func;
  const muted = (text: string) => text.replace(SUPPRESSION, (word) => word.replace(/\w/g, "x"));
  const lexer = languageOf(row)?.lexer(func);
  if (!lexer) return muted(func);
  const edits: Edit[] = [];
  while (lexer.next()) {
    if (lexer.kind === "comment") edits.push({ start: lexer.start, end: lexer.end, text: muted(lexer.text()) });
  }
  return applyEdits(func, edits);
}

/** A tool would report what follows such a directive under another file's name. */
const LINE_DIRECTIVE = /^[ \t]*#[ \t]*(?:line[ \t]+)?\d+\b.*/gm;

function fileText(name: string, func: string, above = ""): string {
  const [start, text] = [above, func].map((code) => (c.fileName.test(name) ? code.replace(LINE_DIRECTIVE, "") : code));
  // Some tools skip a last line that does not end.
  return `${start}${name.endsWith(".cpp") ? insideItsClass(text) : text}\n`;
}

/** Writes each text to a file of its own, after its text in `above`, if any. Returns the file names, sorted. */
export async function writeFunctionFiles(
  folder: string,
  texts: readonly string[],
  names: readonly string[],
  above: readonly string[] = [],
): Promise<string[]> {
  const sorted = [...new Map(names.map((name, row) => [name, row]))].sort(([a], [b]) => (a < b ? -1 : 1));
  mkdirSync(folder, { recursive: true });
  for (const [name, row] of sorted) {
    // A signal is handled between two files, so that no write is under way while the folder is removed.
    writeFileSync(join(folder, name), fileText(name, texts[row], above[row]));
    await setImmediate();
  }
  return sorted.map(([name]) => name);
}
