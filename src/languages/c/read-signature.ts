import type { Node } from "web-tree-sitter";
import type { TimedParser } from "../grammar.js";
import { KEYWORDS } from "./lexer.js";

/** A token of a signature, or a whole bracket with a stand-in for its contents, such as `(x)`. */
export interface Part {
  text: string;
  /** Its first and last token. */
  first: number;
  last: number;
}

export interface Signature {
  kind: "function" | "class" | "namespace";
  name: string;
  /** Where the name starts. */
  part: Part;
}

/** The most parts that are read, counted back from the brace. */
const LONGEST_SIGNATURE = 48;
/** How many of a signature's macros are tried as its name. */
const NAMING_MACROS = 4;
const MACRO = /^(?:_*[A-Z][A-Z\d_]+|__\w+)$/;
const UNUSUAL_NAME = /^(?:new|delete|class|template|this|throw|try|using|export|operator)$|\P{ASCII}/u;
export const SCOPE_KEYWORD = /^(?:class|struct|union|enum|namespace)$/;
const STATEMENT_KEYWORD = /^(?:if|else|for|while|do|switch|return|catch)$/;
const BASIC_TYPE =
  /^(?:static|inline|extern|const|unsigned|signed|struct|enum|void|char|short|int|long|float|double|bool)$/;
const PLAIN_TYPE = /^(?:typedef )?(struct|union|enum)(?: (\w+))?$/;

/** Besides the keywords, the grammar reserves `final`, `override` and `noreturn`. */
const isName = (text: string) => /^(?!(?:final|override|noreturn)$)[a-z]\w*$/i.test(text) && !KEYWORDS.has(text);

export function isMacro(part: Pick<Part, "text"> | undefined): boolean {
  return MACRO.test(part?.text ?? "");
}

export function isParenthesis(part: Part | undefined): boolean {
  return part?.text.startsWith("(") ?? false;
}

export function isStatement(parts: readonly Part[]): boolean {
  return STATEMENT_KEYWORD.test(parts[0]?.text ?? "");
}

/**
 * Asks tree-sitter what the text before a brace declares. The grammar knows no macros, so a signature that it rejects is
 * tried again without them, and then without its first words. Each signature is parsed alone, so that an error in one
 * cannot swallow the next.
 */
export class SignatureReader {
  private readonly known = new Map<string, Declared | null>();

  constructor(readonly parser: TimedParser) {}

  read(whole: readonly Part[]): Signature | null {
    const colon = whole.findIndex(({ text }) => text === ":");
    const parts = (colon > 0 ? whole.slice(0, colon) : whole).slice(-LONGEST_SIGNATURE);
    if (parts.at(-1)?.text === "try") parts.pop();
    const plain = plainName(parts);
    if (plain) return { kind: "function", name: plain.text, part: plain };
    const [, keyword, tag] = PLAIN_TYPE.exec(parts.map(({ text }) => text).join(" ")) ?? [];
    if (keyword && !tag) return null;
    if (keyword && isName(tag))
      return keyword === "enum" ? null : { kind: "class", name: tag, part: parts[parts.length - 1] };
    const isType = declaresType(parts);
    for (const attempt of attempts(parts)) {
      const text = attempt.map((part) => part.text).join(" ");
      if (!this.known.has(text)) this.known.set(text, this.parser.parse(`${text} { int x; };`, declaredIn));
      const declared = this.known.get(text);
      if (!declared || (isType && declared.kind === "function")) continue;
      return { kind: declared.kind, name: declared.name, part: partAt(attempt, declared.offset) };
    }
    return unusualName(parts);
  }
}

/** The name in a signature as plain as `static struct item *find(x)`. Most are, and need no parser. */
function plainName(parts: readonly Part[]): Part | null {
  const [before, name, parameters] = parts.slice(-3);
  if (!parameters || !/^\(x?\)$/.test(parameters.text) || SCOPE_KEYWORD.test(before.text)) return null;
  const isType = parts.slice(0, -2).every(({ text }) => text === "*" || BASIC_TYPE.test(text) || isName(text));
  return isType && isName(name.text) && !isMacro(name) ? name : null;
}

/** Such as `typedef ENUM(Name)` or `namespace __gnu VISIBILITY(default)`, whose macro would pass for a function. */
function declaresType(parts: readonly Part[]): boolean {
  const has = (pattern: RegExp) => parts.some(({ text }) => pattern.test(text));
  return has(/^typedef$/) || (has(/^(?:namespace|class)$/) && !has(/^[*&<]$/) && isMacro(parts.at(-2)));
}

/** A C function may have a name that the C++ grammar refuses: one of C++'s own keywords, or one that was not UTF-8. */
function unusualName(parts: readonly Part[]): Signature | null {
  const part = parts.at(-2);
  return part && UNUSUAL_NAME.test(part.text) && isParenthesis(parts.at(-1))
    ? { kind: "function", name: part.text, part }
    : null;
}

function* attempts(parts: readonly Part[]): Generator<readonly Part[]> {
  yield parts;
  const macros = macrosIn(parts);
  const without = (dropped: Part[][]) => parts.filter((part) => !dropped.some((macro) => macro.includes(part)));
  const likelyNames = macros.toSorted((a, b) => nameRank(parts, a) - nameRank(parts, b)).slice(0, NAMING_MACROS);
  for (const kept of [null, ...likelyNames]) {
    const shape = without(macros.filter((macro) => macro !== kept));
    for (const from of shape.keys()) {
      const before = parts[parts.indexOf(shape[from]) - 1];
      // `struct ALIGNED(8) {` is no function.
      if (!SCOPE_KEYWORD.test(before?.text ?? "")) yield shape.slice(from);
    }
  }
}

/** Each macro with its arguments. A word beside `::`, `~` or `<` is a name, whatever its case. */
function macrosIn(parts: readonly Part[]): Part[][] {
  return parts.flatMap((part, at) => {
    const [before, after] = [parts[at - 1]?.text ?? "", parts[at + 1]?.text ?? ""];
    if (!isMacro(part) || /^(?:::|~|operator)$/.test(before) || /^(?:::|<>)$/.test(after)) return [];
    return [isParenthesis(parts[at + 1]) ? [part, parts[at + 1]] : [part]];
  });
}

/** Lowest for the likeliest name: the first call that follows a type, then the last call, then the last bare word. */
function nameRank(parts: readonly Part[], macro: Part[]): number {
  const at = parts.indexOf(macro[0]);
  if (macro.length === 1) return 3 * LONGEST_SIGNATURE - at;
  return at > 0 && !isParenthesis(parts[at - 1]) ? at : 2 * LONGEST_SIGNATURE - at;
}

function partAt(parts: readonly Part[], offset: number): Part {
  let end = 0;
  for (const part of parts) {
    end += part.text.length + 1;
    if (offset < end) return part;
  }
  return parts[0];
}

interface Declared extends Pick<Signature, "kind" | "name"> {
  offset: number;
}

const KINDS: Record<string, Signature["kind"]> = {
  function_definition: "function",
  namespace_definition: "namespace",
  class_specifier: "class",
  struct_specifier: "class",
  union_specifier: "class",
};

/** Null unless the text is one named definition, free of errors. */
function declaredIn(root: Node): Declared | null {
  if (root.hasError) return null;
  const node = root.descendantsOfType(Object.keys(KINDS)).find((found) => found.childForFieldName("body"));
  if (!node) return null;
  const kind = KINDS[node.type];
  const name = kind === "function" ? functionNameIn(node) : node.childForFieldName("name");
  return name && { kind, name: tidy(name.text), offset: name.startIndex };
}

/** Null without parameters: the grammar takes `class EXPORT Name {}` for a function. */
function functionNameIn(definition: Node): Node | null {
  let node = definition.childForFieldName("declarator");
  if (!node?.descendantsOfType("parameter_list").length) return null;
  while (node?.type.endsWith("_declarator")) {
    node =
      node.childForFieldName("declarator") ??
      (node.type === "attributed_declarator" ? node.firstNamedChild : node.lastNamedChild);
  }
  return node;
}

/** Without template arguments, spare spaces, or the parameters that the grammar counts into a conversion's name. */
function tidy(name: string): string {
  return name
    .replace(/ <>/g, "")
    .replace(/(?<!operator) \(.*/, "")
    .replace(/(?<![\p{L}\d_$]) | (?![\p{L}\d_$])/gu, "");
}
