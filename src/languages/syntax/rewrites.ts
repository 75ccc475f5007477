import {
  applyEdits,
  type Choices,
  type Edit,
  INDENTS,
  insertBefore,
  lineBreakOf,
  type Rewrite,
  type Rewritten,
  sharedAnalysis,
  withoutComments,
} from "../rewrite.js";
import { type Fragment, type Range, readFragment } from "./fragment.js";
import { bracketStep, type Lexeme, lex } from "./lex.js";
import type { Syntax } from "./syntax.js";

type Place = (statements: Range[]) => Range | undefined;

const PLACES: readonly (readonly [Rewrite["name"], Place])[] = [
  ["dead-code-start", (statements) => statements[0]],
  ["dead-code-middle", (statements) => statements[statements.length >> 1]],
  // Before the last statement, since nothing may follow a `return` in Java, nor one that ends a function in Go.
  ["dead-code-end", (statements) => statements.at(-1)],
];

/** All of `probe`'s rewrites but the placebo. */
export function rewritesOf(syntax: Syntax): Rewrite[] {
  const { lexicon, rewriting } = syntax;
  const fragmentOf = sharedAnalysis((func) => readFragment(func, tokensOf(func), syntax));
  const tokensOf = sharedAnalysis((func) => lex(func, lexicon));
  const codeOf = (tokens: Lexeme[]) => tokens.flatMap(({ kind, text }) => (kind === "comment" ? [] : text)).join("\0");

  /** A rewrite that needs no grammar, and must leave the tokens as they are. */
  const ofTokens = (name: Rewrite["name"], apply: (func: string, tokens: Lexeme[], choices: Choices) => string) => ({
    name,
    apply(func: string, choices: Choices): Rewritten {
      const tokens = tokensOf(func);
      const result = apply(func, tokens, choices);
      if (result === func) return func;
      return tokens.every(({ closed }) => closed) && codeOf(lex(result, lexicon)) === codeOf(tokens) ? result : null;
    },
  });

  const ofFragment = (
    name: Rewrite["name"],
    edit: (func: string, read: Fragment, choices: Choices) => Edit[] | null,
  ) => ({
    name,
    async apply(func: string, choices: Choices): Promise<Rewritten> {
      const fragment = await fragmentOf(func);
      const edits = fragment && edit(func, fragment, choices);
      return edits && applyEdits(func, edits);
    },
  });

  const insert = (func: string, statement: Range | undefined, lines: string[]) => {
    if (!statement) return null;
    const before = func.slice(func.lastIndexOf("\n", statement.start) + 1, statement.start);
    const startsLine = before.trim() === "" && !/\\\r?\n$/.test(func.slice(0, statement.start - before.length));
    if (rewriting.needsOwnLine && !startsLine) return null;
    const indented = lines.map((line) => (before.includes("\t") ? line : line.replace("\t", "    ")));
    return [insertBefore(func, statement.start, indented)];
  };

  return [
    ofTokens("reformat", (func, tokens, choices) => indentAnew(func, tokens, choices.random("layout").pick(INDENTS))),
    ofTokens("drop-comments", (func, tokens) =>
      withoutComments(
        func,
        tokens.filter(({ kind, text }) => kind === "comment" && !rewriting.directive?.test(text)),
      ),
    ),
    ofFragment("add-comment", (func, { statements }, choices) =>
      insert(func, statements[0], [rewriting.comment(choices.comment())]),
    ),
    ofFragment(
      "rename-locals",
      (_, { locals }, choices) =>
        locals &&
        [...choices.freshNames(locals.keys())].flatMap(([old, text]) =>
          (locals.get(old) ?? []).map((range) => ({ ...range, text })),
        ),
    ),
    ofFragment("rename-function", (func, { name }, choices) => {
      if (!name) return [];
      const old = func.slice(name.start, name.end);
      // Another use of the name may be a call of itself, of an overload or of another object's method.
      const uses = tokensOf(func).filter(
        ({ kind, text }) => text === old || (kind === "string" && text.includes(`${old}(`)),
      );
      if (uses.length > 1) return null;
      const [fresh] = choices.freshNames([old]).values();
      // In Go a capital exports it.
      return [{ ...name, text: /^\p{Lu}/u.test(old) ? fresh[0].toUpperCase() + fresh.slice(1) : fresh }];
    }),
    ...PLACES.map(([name, place]) =>
      ofFragment(name, (func, { statements }, choices) => {
        const { variable, value } = choices.unusedVariable();
        const lines = rewriting.deadCode(variable, value);
        return insert(func, place(statements.filter(({ isOpening }) => !isOpening)), lines);
      }),
    ),
  ];
}

/** Indents each line by its depth, and drops empty lines. Other line breaks stay, since they may end a statement. */
function indentAnew(func: string, tokens: readonly Lexeme[], indent: string): string {
  const lineBreak = lineBreakOf(func);
  /** For each open bracket, the depth of the line that opens it. */
  const open: number[] = [];
  let [result, end, depth] = ["", 0, 0];
  for (const token of tokens) {
    const step = bracketStep(token);
    const level = step < 0 ? (open.pop() ?? 0) : (open.at(-1) ?? -1) + 1;
    const gap = func.slice(end, token.start);
    const isImplied = token.start === token.end;
    if (step > 0 && isImplied) open.push(level);
    if (isImplied) continue;
    if (gap.includes("\n") && !gap.includes("\\") && end > 0) {
      depth = level;
      result += lineBreak + indent.repeat(depth);
    } else if (end > 0) result += gap;
    if (step > 0) open.push(depth);
    result += token.text;
    end = token.end;
  }
  return result + func.slice(end);
}
