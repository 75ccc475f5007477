import { ParseTimeout, TimedParser } from "../grammar.js";
import { compact } from "./compact.js";
import { Preprocessed } from "./configurations.js";
import { Declarations } from "./declarations.js";
import { merged } from "./find-functions.js";
import { Outline, type Span } from "./outline.js";
import { SignatureReader } from "./read-signature.js";
import { MACRO_NAME } from "./rewrites/code.js";

/** A definition, by offsets in its source. */
export interface Defined {
  kind: "function" | "macro" | "type" | "global";
  /** A function's includes its classes and namespaces. */
  name: string;
  /** Every name by which code can refer to it, as an enum has one for each constant. */
  keys: string[];
  start: number;
  end: number;
  isStatic: boolean;
}

/** What one file of C or C++ offers and needs. It follows from the file's text alone. */
export interface FileSymbols {
  definitions: Defined[];
  /** The paths in its `#include` lines, as they are written. */
  includes: string[];
  /** The names in its prototypes and `extern` declarations. */
  declared: Set<string>;
  /** The names in its code and its macros. */
  words: Set<string>;
}

/** The name by which a function is called: without its scopes, and the same for all operators. */
export function callName(name: string): string {
  return /\boperator\b/.test(name) ? "operator" : name.replace(/^[^(]*::|~/g, "");
}

/** A name before a list of parameters, as in `name(int n)`, `name)(int n)` and `name, (int n)`. */
const BEFORE_PARAMETERS = /(\w+)[\s),]*\((?=\s*void\s*\)|\s*\w+[\s*]+[\w(])(?![\w\s]*\)[\s,]*\()/;

/**
 * A function's name, and what precedes it. That name may lie inside the first parenthesis: of a macro that takes the
 * signature, as in `UNUSED(static int name(void))`, or of `int (CALL name)(void)`.
 */
function unwrapped(found: string, signature: string): { name: string; before: string } {
  const inside = signature.indexOf("(") + 1;
  const mayBeInside = MACRO_NAME.test(found.split("(")[0]) || /^[\w\s]*\)\s*\(/.test(signature.slice(inside));
  const inner = mayBeInside && !found.includes("::") ? BEFORE_PARAMETERS.exec(signature.slice(inside)) : null;
  return { name: inner?.[1] ?? found, before: signature.slice(0, inside + (inner?.index ?? 0)) };
}

/** Reads all branches of each `#if`. Null for a source that takes too long to parse. */
export async function readSymbols(source: string): Promise<FileSymbols | null> {
  const reader = new SignatureReader(await TimedParser.start("cpp"));
  const code = new Preprocessed(source);
  const symbols: FileSymbols = { definitions: [], includes: [], declared: new Set(), words: new Set() };
  const seen = new Set<number>();
  let functions: Span[] = [];
  try {
    for (const tokens of code.configurations()) {
      const outline = new Outline(source, tokens, reader);
      functions = merged(functions, outline.functions);
      addDeclarations(symbols, source, outline, seen);
    }
  } catch (error) {
    if (error instanceof ParseTimeout) return null;
    throw error;
  }
  for (const { name: found, start, body, end } of functions) {
    const { name, before } = unwrapped(found, compact(source.slice(start, body)));
    const isStatic = !name.includes("::") && /\bstatic\b/i.test(before);
    symbols.definitions.push({ kind: "function", name, keys: [callName(name)], start, end, isStatic });
  }
  for (const { text, isWord } of code.tokens) if (isWord) symbols.words.add(text);
  for (const { words, start, end } of code.directives) {
    const [, directive, name = ""] = words;
    if (directive === "include") symbols.includes.push(words.slice(2).join("").slice(1, -1));
    else {
      symbols.definitions.push({ kind: "macro", name, keys: [name], start, end, isStatic: true });
      for (const word of words.slice(3)) symbols.words.add(word);
    }
  }
  return symbols;
}

/** `seen` holds where the statements of earlier configurations end. */
function addDeclarations(symbols: FileSymbols, source: string, outline: Outline, seen: Set<number>): void {
  const declarations = new Declarations(source, outline);
  for (const parts of declarations.statements()) {
    const tokens = parts.map((at) => outline.tokens[at]);
    const [{ start }, { end }] = [tokens[0], tokens[tokens.length - 1]];
    if (seen.has(end)) continue;
    seen.add(end);
    const has = (word: string) => tokens.some(({ text }) => text === word);
    const isAlias = has("typedef") || (has("using") && has("="));
    const namesOnly = (has("extern") || has("using")) && !has("=");
    const names = namesOnly ? [] : declarations.declarators(parts);
    const keys = [...names, ...(has("{") ? declarations.typeNames(parts) : [])];
    if (keys.length === 0) for (const name of declarations.declaredNames(parts)) symbols.declared.add(name);
    else {
      const kind = isAlias || names.length === 0 ? "type" : "global";
      const name = keys[0].replace("struct ", "");
      symbols.definitions.push({ kind, name, keys, start, end, isStatic: kind === "type" || has("static") });
    }
  }
}
