import type { LabelledRow } from "../../data/row.js";
import type { Language } from "../../languages/language.js";
import { groupBy, groupKnown } from "../../support/group-by.js";
import { forEachCodeToken } from "../code-tokens.js";
import { countOf } from "../distribution.js";
import { evenSample } from "../examples.js";

export interface Example {
  row: LabelledRow;
  language: Language | null;
  tokens: Int32Array;
}

/** A way to guess the label without understanding the code. */
export interface Rule {
  /** What a high score, and a low one, says of a row, as in `longer` and `shorter`. */
  high: string;
  low: string;
  score(example: Example): number;
}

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

/** A rule for each source field that only some rows fill. `lines`, the true lines, is part of the label. */
export function fieldRules(examples: readonly Example[]): Rule[] {
  const layouts = [...new Set(examples.map(({ row }) => row.fields))];
  return [...new Set(layouts.flat())]
    .filter((field) => field !== "lines" && !layouts.every((fields) => fields.includes(field)))
    .map((field) => ({
      high: `having a value in \`${field}\``,
      low: `no value in \`${field}\``,
      score: ({ row }) => Number(row.fields.includes(field)),
    }));
}

/** A project's rate is pulled towards the overall one as if by this many more rows. */
const PRIOR_ROWS = 5;
/** Enough rows of a class to estimate each token's rate within a percentage point. */
const ROWS_PER_CLASS = 10_000;

/** Scores a row by its project's share of vulnerable rows. */
export function learnProjectRule(examples: readonly Example[]): Rule | null {
  const projects = groupKnown(examples, ({ row }) => row.project);
  if (projects.size < 2) return null;
  const vulnerable = (some: readonly Example[]) => countOf(some, ({ row }) => row.label === 1);
  const prevalence = vulnerable(examples) / examples.length;
  const rates = new Map<string | null, number>();
  for (const [project, own] of projects) {
    rates.set(project, (vulnerable(own) + PRIOR_ROWS * prevalence) / (own.length + PRIOR_ROWS));
  }
  return {
    high: "a project with more vulnerable rows",
    low: "a project with fewer vulnerable rows",
    score: ({ row }) => rates.get(row.project) ?? prevalence,
  };
}

/** Scores a row by the one token whose presence differs most between the classes. */
export function learnTokenRule(examples: readonly Example[]): Rule | null {
  // An object for each token would take three times the memory.
  const placeOf = new Map<number, number>();
  const gaps: number[] = [];
  const lastSeenIn: Example[] = [];
  const classes = groupBy(examples, ({ row }) => row.label);
  if (classes.size < 2) return null;
  // Most tokens repeat within their row. This small table tells so far sooner than the large map would.
  const seenInRow = new Int32Array(1 << 9);
  for (const [label, members] of classes) {
    const sample = evenSample(members, ROWS_PER_CLASS);
    const step = (label === 1 ? 1 : -1) / sample.length;
    for (const example of sample) {
      seenInRow.fill(0);
      for (let i = 0, { tokens } = example; i < tokens.length; i++) {
        const token = tokens[i];
        if (token !== 0 && seenInRow[token & (seenInRow.length - 1)] === token) continue;
        seenInRow[token & (seenInRow.length - 1)] = token;
        const place = placeOf.get(token) ?? placeOf.set(token, gaps.push(0) - 1).size - 1;
        if (lastSeenIn[place] !== example) gaps[place] += step;
        lastSeenIn[place] = example;
      }
    }
  }
  if (gaps.length === 0) return null;
  const best = gaps.reduce((best, gap, place) => (Math.abs(gap) > Math.abs(gaps[best]) ? place : best), 0);
  const [token, gap] = [[...placeOf.keys()][best], gaps[best]];
  const text = textOfToken(lastSeenIn[best], token);
  const [high, low] = gap >= 0 ? ["having", "lacking"] : ["lacking", "having"];
  return {
    high: `${high} the token \`${text}\``,
    low: `${low} the token \`${text}\``,
    score: ({ tokens }) => Number(tokens.includes(token) === gap >= 0),
  };
}

function textOfToken({ row, language }: Example, token: number): string {
  let text = "";
  forEachCodeToken(
    row.func,
    (lexer, hash) => {
      if (hash === token) text = lexer.text().slice(0, 60);
    },
    language ?? undefined,
  );
  return text;
}
