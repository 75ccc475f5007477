import { groupBy } from "../../support/group-by.js";
import { forEachCodeToken } from "../code-tokens.js";
import { countOf } from "../distribution.js";
import { evenSample } from "../examples.js";
import { groupKnown } from "../group-known.js";
import type { Example, Rule } from "./rule.js";

/** A project's rate is pulled towards the overall one as if by this many more rows. */
const PRIOR_ROWS = 5;
/** Enough rows of a class to know each token's rate to a point. */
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
  const gaps = new Map<number, { gap: number; lastSeenIn: Example }>();
  const classes = groupBy(examples, ({ row }) => row.label);
  if (classes.size < 2) return null;
  for (const [label, members] of classes) {
    const sample = evenSample(members, ROWS_PER_CLASS);
    const step = (label === 1 ? 1 : -1) / sample.length;
    for (const example of sample) {
      for (const token of example.tokens) {
        const seen = gaps.get(token);
        if (!seen) gaps.set(token, { gap: step, lastSeenIn: example });
        else if (seen.lastSeenIn !== example) {
          seen.gap += step;
          seen.lastSeenIn = example;
        }
      }
    }
  }
  if (gaps.size === 0) return null;
  const [token, { gap, lastSeenIn }] = [...gaps].reduce((a, b) => (Math.abs(b[1].gap) > Math.abs(a[1].gap) ? b : a));
  const text = textOfToken(lastSeenIn.row.func, token);
  const [high, low] = gap >= 0 ? ["having", "lacking"] : ["lacking", "having"];
  return {
    high: `${high} \`${text}\``,
    low: `${low} \`${text}\``,
    score: ({ tokens }) => Number(tokens.includes(token) === gap >= 0),
  };
}

function textOfToken(source: string, token: number): string {
  let text = "";
  forEachCodeToken(source, (lexer, hash) => {
    if (hash === token) text = lexer.text().slice(0, 60);
  });
  return text;
}
