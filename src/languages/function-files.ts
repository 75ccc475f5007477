import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Input } from "../data/input.js";
import { hashOf } from "../support/hash.js";
import { slug } from "../support/text.js";
import { c } from "./c/c.js";
import { languageOf } from "./languages.js";

const CPP_ONLY = new Set([
  "::",
  "template",
  "nullptr",
  "static_cast",
  "reinterpret_cast",
  "const_cast",
  "dynamic_cast",
]);

/** Datasets rarely tell C from C++, and a tool that is told the wrong one cannot parse the function. */
function extensionOf(row: Input): string {
  const language = languageOf(row);
  if (language !== c) return language?.extension ?? slug(row.language ?? "", 12);
  if (/^\.?(cpp|cxx|cc|c\+\+)$/.test(row.language ?? "")) return "cpp";
  for (const lexer = c.lexer(row.func); lexer.nextCode(); ) if (CPP_ONLY.has(lexer.text())) return "cpp";
  return "c";
}

/** Matches the name of a function's file. The first group is the same for all the files of one set of functions. */
export const FUNCTION_FILE = /^([0-9a-f]{8})-[0-9a-f]{16}\.[\w.-]+$/;

/**
 * The name of each row's file, for a tool that reads files. It follows from code alone, so it reveals no label, and
 * equal functions share one.
 */
export function functionFileNames(rows: readonly Input[]): string[] {
  const own = rows.map((row) => `${hashOf(row.func).slice(0, 16)}.${extensionOf(row)}`);
  const set = hashOf([...new Set(own)].sort()).slice(0, 8);
  return own.map((name) => `${set}-${name}`);
}

/** Writes each function in a file of its own, in the order of their names, and returns those names in that order. */
export async function writeFunctionFiles(
  folder: string,
  rows: readonly Input[],
  names: readonly string[],
): Promise<string[]> {
  const texts = new Map(names.map((name, row) => [name, rows[row].func]));
  const sorted = [...texts.keys()].sort();
  await mkdir(folder, { recursive: true });
  // Some tools skip a last line that does not end.
  for (const name of sorted) await writeFile(join(folder, name), `${texts.get(name)}\n`);
  return sorted;
}
