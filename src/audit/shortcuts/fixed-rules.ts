import type { Example, Rule } from "./rule.js";

export const LENGTH_RULES: Rule[] = [{ high: "longer", low: "shorter", score: ({ row }) => row.func.length }];

function textRule(trait: string, holds: (text: string) => boolean): Rule {
  return { high: trait, low: `no ${trait}`, score: ({ row }) => Number(holds(row.func)) };
}

/** Marks that a dataset's tools leave, such as the space that a patch puts before each unchanged line. */
export const FORMATTING_RULES: Rule[] = [
  textRule("leading whitespace", (text) => /^\s/.test(text)),
  textRule("trailing whitespace", (text) => /\s/.test(text.slice(-1))),
  textRule("line break", (text) => text.includes("\n")),
  textRule("carriage return", (text) => text.includes("\r")),
  textRule("tab", (text) => text.includes("\t")),
  textRule("blank line", (text) => text.includes("\n\n")),
  textRule("space before an indenting tab", (text) => text.includes("\n \t")),
  textRule("space at a line's end", (text) => text.includes(" \n")),
];

/** A rule for each source field that only some rows fill. */
export function fieldRules(examples: readonly Example[]): Rule[] {
  const layouts = [...new Set(examples.map(({ row }) => row.fields))];
  return [...new Set(layouts.flat())]
    .filter((field) => !layouts.every((fields) => fields.includes(field)))
    .map((field) => ({
      high: `having a value in \`${field}\``,
      low: `no value in \`${field}\``,
      score: ({ row }) => Number(row.fields.includes(field)),
    }));
}
