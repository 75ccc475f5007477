import type { FunctionPlace, SourceFault } from "../records/scan.js";
import type { Rewrite } from "./rewrite.js";
import type { Token, TokenReader } from "./token-reader.js";

export interface FoundFunction extends FunctionPlace {
  text: string;
}

export interface Parsed {
  functions: FoundFunction[];
  /** Why some functions, or all, may be missing. */
  fault: SourceFault | null;
}

/** What tells a cosmetic change from a real one. */
export interface Idioms {
  namedConstant: RegExp;
  /** Matches each place in a string where a value is put. */
  placeholders: RegExp;
  /** Gives one form to tokens that mean the same, in which a statement ends with `;`. */
  normalise(tokens: readonly Token[]): Token[];
  /** Whether the name at `at` is that of a parameter or local variable, where it is introduced. */
  isDeclared(tokens: readonly Token[], at: number): boolean;
  /** Whether the string at `at` stands where a message may. */
  mayBeMessage(tokens: readonly Token[], at: number): boolean;
  callsLogger(tokens: readonly Token[], at: number): boolean;
  /** Whether a logging call with these placeholders and names can show no secret. */
  printsOnlyNumbers(printed: string): boolean;
}

/** What vulnassay knows of one programming language. */
export interface Language {
  /** As `--language` and a row's `language` give it. */
  name: string;
  /** As people write it. */
  title: string;
  /** The usual extension of its files, without the dot. */
  extension: string;
  /** Matches the other names that datasets give it, in lower case. Its file extensions need not be listed. */
  aliases: RegExp;
  /** Matches the names of its source files. */
  fileName: RegExp;
  keywords: ReadonlySet<string>;
  /** Maps a token that C lacks to its closest equivalent in C. */
  counterparts: ReadonlyMap<string, string>;
  lexer(source: string): TokenReader;
  /** The name that a function's text gives it, or null. */
  functionName(source: string): string | null;
  /** The function definitions of a source whose lines end in `\n`, by where they start. One may lie in another. */
  findFunctions(source: string): Promise<Parsed>;
  /** The code without its comments, and without the whitespace that means nothing. */
  compact(source: string): string;
  /** How a function's text is cut off or unbalanced, or null where it is whole. */
  describeBreak(source: string): string | null;
  idioms: Idioms;
  /** The rewrites of `probe` that keep the meaning of code in this language. */
  rewrites: readonly Rewrite[];
}
