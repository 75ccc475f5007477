import { type Node, Query } from "web-tree-sitter";
import { groupBy, remembered } from "../../support/group-by.js";
import { ParseTimeout, TimedParser } from "../grammar.js";
import type { Lexeme } from "./lex.js";
import type { Syntax } from "./syntax.js";

/** Offsets in the function's text. */
export interface Range {
  start: number;
  end: number;
}

/** What the rewrites need to know of a function. */
export interface Fragment {
  /** Null where the function has no name of its own, or one that must not change. */
  name: Range | null;
  /**
   * The statements of its body, with `isOpening` on any that must stay first. Empty where the body is an expression.
   */
  statements: (Range & { isOpening: boolean })[];
  /** Every occurrence of each variable that can be renamed. Null where it has variables but none can be renamed. */
  locals: Map<string, Range[]> | null;
}

/** Null unless the text is one function that the grammar finds no fault in. */
export async function readFragment(func: string, tokens: Lexeme[], syntax: Syntax): Promise<Fragment | null> {
  const parser = await TimedParser.start(syntax.name);
  const written = tokens.filter(({ kind, start, end }) => kind !== "comment" && end > start);
  const last = written.findLast(({ text }) => text !== ";" && text !== ",");
  if (!last) return null;
  try {
    for (const [before, after] of syntax.rewriting.wrappers) {
      const fragment = parser.parse(before + func + after, (root) => {
        const [node] = root.hasError ? [] : root.descendantsOfType([...syntax.nodes.functions]);
        return node?.endIndex >= before.length + last.end ? describe(node, written, syntax, before.length) : null;
      });
      if (fragment) return fragment;
    }
  } catch (error) {
    if (!(error instanceof ParseTimeout)) throw error;
  }
  return null;
}

const queries = new Map<Syntax, Query>();

function describe(node: Node, tokens: readonly Lexeme[], syntax: Syntax, shift: number): Fragment | null {
  const body = node.childForFieldName("body");
  if (!body) return null;
  const query = remembered(queries, syntax, () => new Query(node.tree.language, syntax.rewriting.query));
  const matches = query.matches(node).map(({ captures }) => new Map(captures.map(({ name, node }) => [name, node])));
  const captured = (name: string) => matches.flatMap((match) => match.get(name) ?? []);
  const isCaptured = (name: string, wanted: Node) => captured(name).some((found) => found.equals(wanted));
  const rangeOf = ({ startIndex, endIndex }: Node) => ({ start: startIndex - shift, end: endIndex - shift });

  const name = node.childForFieldName("name");
  const isFree = name && /^[\p{L}\d_$]+$/u.test(name.text) && !isCaptured("fixed", name);
  const statements = (body.type.endsWith("block") || body.type.endsWith("_body") ? body.namedChildren : [])
    .flatMap((child) => (child.type === "statement_list" ? child.namedChildren : child))
    .filter(({ isExtra }) => !isExtra);
  const opening = new Set(captured("opening").map(({ id }) => id));
  // A variable may be named `true` in Go or `type` in Python, and the grammar then takes its uses for something else.
  const isMisread = (local: string) =>
    tokens.some(
      ({ text, start, end }) =>
        text === local && !node.descendantForIndex(start + shift, end + shift)?.type.endsWith("identifier"),
    );
  const locals = localsOf(node, matches, syntax, isMisread);
  return {
    name: isFree ? rangeOf(name) : null,
    statements: statements.map((statement) => ({ ...rangeOf(statement), isOpening: opening.has(statement.id) })),
    locals: locals && new Map([...locals].map(([local, uses]) => [local, uses.map(rangeOf)])),
  };
}

/**
 * Renaming all uses of a name at once keeps the meaning if each use is of some local variable. So it is safe to
 * underestimate a scope: a name with a use outside all its scopes is left alone.
 */
function localsOf(
  node: Node,
  matches: Map<string, Node>[],
  { nodes }: Syntax,
  isMisread: (local: string) => boolean,
): Map<string, Node[]> | null {
  const captured = (name: string) => matches.flatMap((match) => match.get(name) ?? []);
  const scopes = new Map<string, Range[]>();
  for (const match of matches) {
    const local = match.get("local");
    if (!local) continue;
    let owner = local.parent;
    while (owner && !nodes.functions.includes(owner.type)) owner = owner.parent;
    const scope = match.get("scope") ?? owner?.childForFieldName("body");
    if (!scope) continue;
    const own = { start: local.startIndex, end: local.endIndex };
    const rest = { start: match.get("after")?.endIndex ?? scope.startIndex, end: scope.endIndex };
    scopes.set(local.text, [...(scopes.get(local.text) ?? []), own, rest]);
  }
  const members = new Set(captured("member").map(({ id }) => id));
  const variablesIn = (outer: Node) => outer.descendantsOfType("identifier").filter(({ id }) => !members.has(id));
  const pinned = new Set(captured("pinned").flatMap((outer) => [outer, ...variablesIn(outer)].map(({ text }) => text)));
  const uses = groupBy(variablesIn(node), ({ text }) => text);
  const locals = [...scopes].flatMap(([name, ranges]) => {
    const own = uses.get(name) ?? [];
    const isBound = ({ startIndex }: Node) => ranges.some(({ start, end }) => start <= startIndex && startIndex < end);
    return name !== "_" && !pinned.has(name) && own.every(isBound) && !isMisread(name) ? [[name, own] as const] : [];
  });
  const isHidden = locals.length === 0 || captured("reflection").length > 0;
  return scopes.size > 0 && isHidden ? null : new Map(locals);
}
