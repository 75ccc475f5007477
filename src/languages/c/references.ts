import { isLive, Preprocessed } from "./configurations.js";
import { callName, type Defined } from "./definitions.js";
import { KEYWORDS } from "./lexer.js";
import { TAG_KEYWORD } from "./rewrites/declarators.js";
import { parseFunction } from "./rewrites/statements.js";

/** A use of a name that is defined somewhere else. */
export interface Reference {
  name: string;
  /** What stands before it: `struct` or the like, `.` or `->`, `Scope::`, or none of those. */
  form: "tag" | "member" | "qualified" | "plain";
  /** The `Scope` of a qualified name. */
  scope: string;
  /** A parenthesis follows it. */
  isCall: boolean;
}

const MACRO_HEAD = /^#\s*define\s+[^\s(]+(?:\(([^)]*)\))?/;

/** Whether a macro applies only where a parenthesis follows its name. */
export const takesArguments = (macro: string) => MACRO_HEAD.exec(macro)?.[1] !== undefined;

/** The names that a definition's text uses, each once, without its own parameters and local variables. */
export function referencesIn(source: string, { kind, name: own }: Pick<Defined, "kind" | "name">): Reference[] {
  const [head = "", parameters = ""] = (kind === "macro" && MACRO_HEAD.exec(source)) || [];
  const parsed = kind === "function" ? parseFunction(source) : null;
  const locals = new Set(parsed ? parsed.declarations.map(({ name }) => parsed.text(name)) : parameters.match(/\w+/g));
  // The `;` keeps a body that starts with `#` from being a directive.
  const tokens = new Preprocessed(`;${source.slice(head.length)}`).tokens.filter(({ branch }) => isLive(branch));
  const text = (at: number) => tokens[at]?.text ?? "";
  const ownName =
    kind === "function" ? tokens.findIndex((token, at) => token.text === callName(own) && text(at + 1) !== "::") : -1;
  const references = new Map<string, Reference>();
  for (const [at, { text: name, isWord }] of tokens.entries()) {
    const [before, after] = [text(at - 1), text(at + 1)];
    if (!isWord || at === ownName || KEYWORDS.has(name) || before === "##" || after === "##") continue;
    const form = formAfter(before);
    if (form === "plain" && locals.has(name)) continue;
    const scope = form === "qualified" && tokens[at - 2]?.isWord && !KEYWORDS.has(text(at - 2)) ? text(at - 2) : "";
    // `(name)(…)` calls a function past a macro of its name.
    const isCall =
      after === "(" || (before === "(" && after + text(at + 2) === ")(" && !TAKES_CONDITION.test(text(at - 2)));
    references.set([name, form, scope, isCall].join(), { name, form, scope, isCall });
  }
  return [...references.values()];
}

const TAKES_CONDITION = /^(?:if|while)$/;

function formAfter(token: string): Reference["form"] {
  if (token === "." || token === "->") return "member";
  if (token === "::") return "qualified";
  return TAG_KEYWORD.test(token) ? "tag" : "plain";
}
