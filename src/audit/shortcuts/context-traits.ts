import { contextText, type Definition } from "../../data/context.js";
import { mean, sum } from "../../metrics/statistics.js";
import type { Example, Rule } from "./rules.js";

/** Something about a context that takes no understanding of its code. */
interface ContextTrait extends Omit<Rule, "score"> {
  /** Whether detectors that vulnassay runs can see it. A tool that reads the file itself sees every trait. */
  isGiven: boolean;
  of(context: readonly Definition[]): number;
}

const meanOrZero = (values: number[]) => (values.length > 0 ? mean(values) : 0);

/** How far the definitions are from name order: the share of neighbours that descend minus the share that ascend. */
function descents(context: readonly Definition[]): number {
  const names = context.map(({ name = "" }) => name);
  return meanOrZero(names.slice(1).map((name, above) => Number(name < names[above]) - Number(name > names[above])));
}

export const CONTEXT_TRAITS: readonly ContextTrait[] = [
  { high: "having context", low: "no context", isGiven: true, of: (context) => Number(context.length > 0) },
  { high: "a longer context", low: "a shorter context", isGiven: true, of: (context) => contextText(context).length },
  { high: "more definitions", low: "fewer definitions", isGiven: true, of: (context) => context.length },
  { high: "definitions out of name order", low: "definitions in name order", isGiven: true, of: descents },
  {
    high: "higher line numbers in the context",
    low: "lower line numbers in the context",
    isGiven: false,
    of: (context) => meanOrZero(context.map(({ line = 0 }) => line)),
  },
  // A fix both adds definitions and moves others down their file. The added ones blur the mean, but raise the sum.
  {
    high: "a higher sum of line numbers in the context",
    low: "a lower sum of line numbers in the context",
    isGiven: false,
    of: (context) => sum(context.map(({ line = 0 }) => line)),
  },
  {
    high: "longer file names in the context",
    low: "shorter file names in the context",
    isGiven: false,
    of: (context) => meanOrZero(context.map(({ file = "" }) => file.length)),
  },
];

/** A rule for each trait that detectors are given, or for each that they are not. None for a file without context. */
export function contextRules(examples: readonly Example[], isGiven: boolean): Rule[] {
  if (!examples.some(({ row }) => row.context)) return [];
  const traits = CONTEXT_TRAITS.filter((trait) => trait.isGiven === isGiven);
  return traits.map(({ high, low, of }) => ({ high, low, score: ({ row }) => of(row.context ?? []) }));
}
