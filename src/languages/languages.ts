import type { Row } from "../data/row.js";
import { c } from "./c/c.js";
import { go } from "./go/go.js";
import { java } from "./java/java.js";
import { javascript } from "./javascript/javascript.js";
import type { FoundFunction, Language, Parsed } from "./language.js";
import { python } from "./python/python.js";

export const LANGUAGES: readonly Language[] = [c, java, python, javascript, go];

export function languageOfFile(name: string): Language | null {
  return LANGUAGES.find(({ fileName }) => fileName.test(name)) ?? null;
}

/** A row's language, by its name, an alias or a file extension. C where none is stated, and null for an unknown one. */
export function languageOf({ language }: Pick<Row, "language">): Language | null {
  if (language === undefined) return c;
  const stated = language.trim().toLowerCase().replace(/^\./, "");
  const named = LANGUAGES.find(({ name, aliases }) => name === stated || aliases.test(stated));
  return named ?? languageOfFile(`.${stated}`);
}

/** The functions that are not nested in another. */
export function outermost(functions: readonly FoundFunction[]): FoundFunction[] {
  const kept: FoundFunction[] = [];
  for (const found of functions) {
    const last = kept.at(-1);
    if (!last || (found.line - last.endLine || found.column - last.endColumn) >= 0) kept.push(found);
  }
  return kept;
}

export const LARGEST_SOURCE = 16 * 2 ** 20;

/** Lines end in `\n` whatever the file has, as they do in over 99% of PrimeVul's functions. */
export function sourceText(bytes: Buffer): string {
  return new TextDecoder().decode(bytes).replace(/\r\n?/g, "\n");
}

export async function parseSource(text: string, language: Language): Promise<Parsed> {
  if (text.includes("\0")) {
    return { functions: [], fault: { cause: "binary", detail: "it has NUL bytes; if it is UTF-16, save it as UTF-8" } };
  }
  return language.findFunctions(text);
}
