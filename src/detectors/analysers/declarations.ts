import { contextText } from "../../data/context.js";
import type { Input } from "../../data/input.js";
import type { Analysis } from "./findings.js";

/** The kinds of declaration, in the order in which they must appear. Text without a relation keeps the user's order. */
const DECLARING = [undefined, "macro", "type", "global"] as const;

/**
 * What goes above a function so that a tool can parse it, in whole lines. Callees and callers are left out, since their
 * bodies use macros that the context lacks. A farther definition goes first, as a nearer one may use it.
 */
export function declarationsOf({ context = [] }: Input): string {
  const items = DECLARING.flatMap((wanted) => {
    const own = context.filter(({ relation }) => relation === wanted);
    return wanted ? own.reverse() : own;
  });
  // A blank line ends a macro whose last line has a backslash.
  return items.length > 0 ? `${contextText(items).replace(/\r\n?/g, "\n")}\n\n` : "";
}

/**
 * Turns a file's findings into those of the function below `declarations`. Findings in the declarations are dropped.
 */
export function belowDeclarations({ findings, unparsed }: Analysis, declarations: string): Analysis {
  const above = declarations.split("\n").length - 1;
  if (above === 0) return { findings, unparsed };
  const own = findings.flatMap(({ line, ...finding }) =>
    line !== null && line > above ? { ...finding, line: line - above } : [],
  );
  return { findings: own, unparsed };
}
