import type { Span, Text } from "../../inline.js";

/** What makes a score too good, what caps it, what blurs the labels, and what is worth knowing. */
export const TIERS = ["inflates", "caps", "blurs", "informs"] as const;

/** One of an audit's results, with what it means for a detector's scores. */
export interface Statement {
  tier: (typeof TIERS)[number];
  /** The share of the data, or of the score's range, that is at stake. It orders the statements within a tier. */
  weight: number;
  text: Text;
  /** If it lets a detector score without learning, what the score would come from, as in `function length`. */
  cause?: string | false;
  /** If it keeps the data from showing all that a detector learned, a clause that says why. */
  limit?: string | false;
  /** A few words that can stand for it in a list. */
  brief?: string;
}

/** A template whose values may be links and code. */
export function sentence(words: TemplateStringsArray, ...values: (Span | readonly Span[])[]): Span[] {
  return words.flatMap((word, place) => [word, values[place] ?? []].flat());
}

/** Turns the backticks in a shortcut's rule into a span of code. The code may hold backticks of its own. */
export function quoting(phrase: string): Span[] {
  const [, before, code, after] = /^([^`]*)`(.+)`([^`]*)$/s.exec(phrase) ?? [];
  return code === undefined ? [phrase] : [before, { code }, after];
}

/** Such as `a, b and c`. */
export function spanList(items: readonly (readonly Span[])[]): Span[] {
  return items.flatMap((item, place) => [place === 0 ? "" : place < items.length - 1 ? ", " : " and ", ...item]);
}

const SPLIT_WORDS: Record<string, string> = { train: "training", valid: "validation", all: "" };

/** Such as `validation pair`, or `pair` in a dataset of one file. */
export function ofSplit(split: string, noun: string): string {
  return `${SPLIT_WORDS[split] ?? split} ${noun}`.trim();
}
