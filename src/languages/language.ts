import type { FunctionPlace, SourceFault } from "../records/scan.js";
import type { TokenReader } from "./token-reader.js";

export interface FoundFunction extends FunctionPlace {
  text: string;
}

export interface Parsed {
  functions: FoundFunction[];
  /** Why some functions, or all, may be missing. */
  fault: SourceFault | null;
}

/** What vulnassay knows of one programming language. */
export interface Language {
  /** As `--language` and a row's `language` give it. */
  name: string;
  /** Matches what else datasets call it, in lower case. Its files' extensions need no mention. */
  aliases: RegExp;
  /** Matches the names of its source files. */
  fileName: RegExp;
  keywords: ReadonlySet<string>;
  lexer(source: string): TokenReader;
  /** The name that a function's text gives it, or null. */
  functionName(source: string): string | null;
  /** The function definitions of a source whose lines end in `\n`, in their order. */
  findFunctions(source: string): Promise<Parsed>;
  /** The code without its comments, and without the whitespace that means nothing. */
  compact(source: string): string;
}
