import { contextText } from "../../data/context.js";
import type { Input } from "../../data/input.js";
import type { Reading } from "./findings.js";

/** In the order in which one may need another. Text of no stated relation is taken as the user gave it. */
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

/** A reading of a file as one of the function that follows `declarations` in it. Findings in those are dropped. */
export function belowDeclarations({ findings, unparsed }: Reading, declarations: string): Reading {
  const above = declarations.split("\n").length - 1;
  if (above === 0) return { findings, unparsed };
  const own = findings.flatMap(({ line, ...finding }) =>
    line !== null && line > above ? { ...finding, line: line - above } : [],
  );
  return { findings: own, unparsed };
}
