import { z } from "zod";
import { linesOf, trueLines } from "../data/changed-lines.js";
import type { DataFile } from "../data/row.js";
import type { Estimate, Interval, Test } from "../metrics/inference.js";
import { cleanBeforeHit, longestFirst, oddIndentationFirst, type TopName } from "../metrics/lines.js";

const count = z.int().nonnegative();

/** All that the line figures need of one vulnerable function with true lines. */
export const lineFactsSchema = z.object({
  row: count,
  lines: z.array(z.int().positive()).min(1),
  onlyInserts: z.boolean(),
  /** How many lines it has, and how many of them are not blank. */
  total: count,
  withCode: count,
  /** The clean lines that each of these rankings puts before the first true one. */
  longest: count,
  indentation: count,
});
export type LineFacts = z.infer<typeof lineFactsSchema>;

/** Undefined where no row has true lines. */
export function lineFactsOf(file: Pick<DataFile, "rows" | "paired">): LineFacts[] | undefined {
  const facts = trueLines(file).flatMap((truth, row) => {
    if (!truth) return [];
    const { lines, onlyInserts } = truth;
    const texts = linesOf(file.rows[row].func);
    const rankings = [longestFirst(texts), oddIndentationFirst(texts)];
    const [longest, indentation] = rankings.map((ranking) => cleanBeforeHit(ranking, lines) ?? ranking.length);
    return { row, lines, onlyInserts, total: texts.length, withCode: rankings[0].length, longest, indentation };
  });
  return facts.length > 0 ? facts : undefined;
}

/** The rankings that need no understanding, as a sentence names them. */
export const LINE_RIVALS = {
  random: "a random order",
  longest: "the longest line",
  indentation: "odd indentation",
} as const;
export type LineRival = keyof typeof LINE_RIVALS;
export const LINE_RIVAL_NAMES = Object.keys(LINE_RIVALS) as LineRival[];

export type LineMetric = TopName | "medianIfa";

/**
 * The shares of functions with a true line among the first 1, 5 and 10 named, and the median of the clean lines before
 * the first true one. For several runs, their means.
 */
export type LineScores = Record<LineMetric, number> & { intervals: Partial<Record<LineMetric, Interval>> };

/** A detector on some vulnerable functions, beside the rivals on the same ones. */
export interface LineFigures extends LineScores {
  functions: number;
  baselines: Record<LineRival, LineScores>;
  /** The detector minus each rival, on the same resamples. */
  differences: Record<LineRival, Record<TopName, Estimate | null>>;
}

/** On all functions with true lines, and apart on those whose fix only inserts and on the rest. Null for an empty part. */
export interface LineFiguresByFix extends LineFigures {
  onlyInserts: LineFigures | null;
  others: LineFigures | null;
}

export interface LineVerdict {
  level: "better-than-baselines" | "not-better-than-baseline" | "undetermined";
  /** One sentence. */
  reason: string;
  /** The lead in top-1 over the rival that came closest. Its p is the largest against any rival. */
  baseline: (Test & { name: LineRival }) | null;
}

/** How well a detector finds lines. Its figures are of the whole set, and its verdict is of the unseen rows. */
export interface LineResult extends LineFiguresByFix {
  /** The vulnerable functions that count nowhere, since they have no true lines. */
  withoutTruth: number;
  /** In how many of the functions it names no line, and a line that they lack, as means over the runs. */
  silent: number;
  beyondEnd: number;
  /** On the functions with no copy in the training data. Null where that data is unknown, or none is left. */
  unseen: LineFiguresByFix | null;
  verdict: LineVerdict;
  warnings: string[];
}
