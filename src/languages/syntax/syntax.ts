import type { Language } from "../language.js";
import type { Lexicon } from "./lex.js";

/** A language that has no preprocessor, as data. Node types and fields are those of the grammar `tree-sitter-<name>`. */
export interface Syntax extends Pick<Language, "name" | "title" | "extension" | "aliases" | "fileName"> {
  /** Separated by whitespace. */
  keywords: string;
  counterparts: Readonly<Record<string, string>>;
  lexicon: Lexicon;
  nodes: Nodes;
  patterns: Patterns;
  rewriting: Rewriting;
}

export interface Nodes {
  /** The node types of functions. A node counts only if it has a `body`. */
  functions: readonly string[];
  /** The node types whose `name` qualifies the functions inside them, such as a class. */
  classes: readonly string[];
  /**
   * The node types, such as an assignment, that name the function or class in them, each with the field of the name.
   */
  holders: Readonly<Record<string, string>>;
  /** The node types around a function that count as part of its text, such as Python's decorated definition. */
  wrappers?: readonly string[];
  /** Whether a function that is a local variable's value is listed by itself. */
  listsClosures?: boolean;
}

/** Each is matched against tokens that are joined by spaces. */
export interface Patterns {
  /** The name is its first group that matches. It is given the text before the body, with all brackets emptied. */
  functionName: RegExp;
  /** Given the same text, it matches where the function is whole without a brace. */
  needsNoBraces?: RegExp;
  /** Matches a name where it is introduced. It is given the tokens around the name, with `§` in its place. */
  declaration: RegExp;
  /** Matches the callee of a call that only logs. It is given with no spaces. */
  logger: RegExp;
}

export interface Rewriting {
  /** What may have to stand before and after a function for it to parse, as a class does around a method. */
  wrappers: readonly (readonly [string, string])[];
  /**
   * A tree-sitter query with these captures:
   * - `@local`: a variable, where it is introduced. It is known in `@scope`, by default its function's body, and there
   *   from the end of `@after`, if that is given.
   * - `@member`: an identifier that names no variable.
   * - `@pinned`: a node in which a variable's name may mean something, so that none of them is renamed.
   * - `@reflection`: what can reach any variable by its name.
   * - `@fixed`: a function's name that the language or a supertype prescribes.
   * - `@opening`: a statement that must stay first.
   */
  query: string;
  /** Matches the comments that affect compilation, and so must stay. */
  directive?: RegExp;
  comment(text: string): string;
  /** The lines of a statement that never runs, with a tab for each level. */
  deadCode(variable: string, value: number): string[];
  /** Whether what is inserted must start a line. */
  needsOwnLine?: boolean;
}
