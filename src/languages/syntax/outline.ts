import type { Node } from "web-tree-sitter";
import type { Outlined, TimedParser } from "../grammar.js";
import type { Nodes } from "./syntax.js";

const ANONYMOUS = "<anonymous>";
const LONGEST_NAME = 80;

interface Scope {
  name: string;
  end: number;
  inFunction: boolean;
}

/**
 * A source's functions. A named function is listed wherever it lies. An anonymous one is listed only if no listed
 * function contains it, since its text would otherwise go unread. A function that only wraps a module is skipped.
 */
export function outline(root: Node, nodes: Nodes, parser: TimedParser): Outlined {
  const spans: Outlined["spans"] = [];
  const scopes: Scope[] = [];
  for (const node of root.descendantsOfType([...nodes.functions, ...nodes.classes])) {
    parser.checkTime();
    while (scopes.length > 0 && scopes[scopes.length - 1].end <= node.startIndex) scopes.pop();
    const outer = scopes.at(-1);
    const isFunction = nodes.functions.includes(node.type);
    if (!node.isNamed || (isFunction && !node.childForFieldName("body"))) continue;
    const inFunction = outer?.inFunction ?? false;
    const { name, whole } = nameOf(node, nodes, !inFunction || Boolean(nodes.listsClosures));
    if (name === null && (!isFunction || inFunction || wrapsModule(node))) continue;
    const qualified = [outer?.name, receiverOf(node), name ?? ANONYMOUS].filter(Boolean).join(".");
    if (isFunction) spans.push({ name: qualified, start: whole.startIndex, end: node.endIndex });
    const prefix = name === null ? (outer?.name ?? "") : qualified;
    scopes.push({ name: prefix, end: node.endIndex, inFunction: inFunction || isFunction });
  }
  spans.sort((a, b) => a.start - b.start);
  return { spans, flaw: root.hasError ? { what: "a syntax error", offset: firstError(root).startIndex } : null };
}

/** A node's name, and the node that holds both it and that name. */
function nameOf(node: Node, { holders, wrappers }: Nodes, byHolder: boolean): { name: string | null; whole: Node } {
  const { parent } = node;
  const own = node.childForFieldName("name");
  const field = byHolder && parent && holders[parent.type];
  const held = field ? parent.childForFieldName(field) : null;
  if (parent && held && held.endIndex <= node.startIndex) {
    return { name: tidy(own && !held.text.endsWith(own.text) ? own : held), whole: parent };
  }
  return { name: own && tidy(own), whole: parent && wrappers?.includes(parent.type) ? parent : node };
}

function tidy({ text }: Node): string {
  return text
    .replace(/^(["'])(.*)\1$/, "$2")
    .replace(/\s+/g, " ")
    .slice(-LONGEST_NAME);
}

function receiverOf(node: Node): string | undefined {
  return node.childForFieldName("receiver")?.descendantsOfType("type_identifier")[0]?.text;
}

/** As in `(function () {…})()`, `(…).call(this)`, `(…)(this, function () {…})` and `define(function () {…})`. */
function wrapsModule(node: Node): boolean {
  let outer = node.parent;
  while (outer && /^(?:(?:parenthesized|member)_expression|arguments)$/.test(outer.type)) outer = outer.parent;
  const callee = outer?.childForFieldName("function")?.text ?? "";
  return (
    /^(?:define$|\(*function\b|\(+[^()]*\) *=>)/.test(callee) &&
    /function|=>/.test(node.childForFieldName("body")?.text ?? "")
  );
}

function firstError(root: Node): Node {
  let node = root;
  for (let inner: Node | undefined = root; inner; inner = node.children.find((child) => child.hasError)) node = inner;
  return node;
}
