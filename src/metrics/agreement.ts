import { mean, sum } from "./statistics.js";

/**
 * How far judges agree beyond chance, (p − e) / (1 − e), from each item's answers in the judges' order. p is the share
 * of pairs of judges who agree on an item. For two judges e follows from each one's own shares of the answers, as Cohen
 * has it. For more it follows from their pooled shares, as Fleiss has it. Null where all answers are the same.
 */
export function kappa(items: readonly (readonly string[])[]): number | null {
  const all = items.flat();
  const categories = [...new Set(all)];
  if (categories.length < 2) return null;
  const judges = items[0].length;
  const count = (answers: readonly string[], category: string) => answers.filter((one) => one === category).length;
  const agreeing = items.map((answers) => sum(answers.map((answer) => count(answers, answer) - 1)));
  const observed = mean(agreeing) / (judges * (judges - 1));
  const [first, second] = judges === 2 ? [0, 1].map((judge) => items.map((answers) => answers[judge])) : [all, all];
  const expected = sum(categories.map((one) => count(first, one) * count(second, one))) / first.length ** 2;
  return (observed - expected) / (1 - expected);
}
