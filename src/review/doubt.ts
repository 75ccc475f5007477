import { midranks } from "../audit/shortcuts/measure-shortcuts.js";
import type { Predictions } from "../data/predictions/options.js";
import type { LabelledRow } from "../data/row.js";
import { logOdds, sigmoid } from "../metrics/calibration.js";
import { mean } from "../metrics/statistics.js";

/** The doubt in a label of which nothing is known. */
export const PRIOR_DOUBT = 0.1;
/** A score is compared with those of this many shorter and as many longer functions. */
const NEIGHBOURS = 25;
/** Predictions count only if the two classes' mean scores differ by this many standard errors. */
const STANDARD_ERRORS = 3;
/** Added to the variance of the log-odds, so that the small remainder of a score of length alone is not magnified. */
const LEAST_VARIANCE = 0.05;
const LARGEST_LOG_ODDS = 10;

/** The doubt in a label, given the log of how much likelier the evidence is if the label is wrong. */
export const doubtFrom = (evidence: number, prior = PRIOR_DOUBT) => sigmoid(logOdds(prior) + evidence);

/** Scores of any kind as log-odds. Those that only rank get the log-odds of their rank. */
export function asLogOdds({ kind, scores }: Predictions): Float64Array {
  if (kind === "logit") return scores;
  if (kind === "probability" || kind === "percent")
    return scores.map((score) => logOdds(kind === "percent" ? score / 100 : score));
  const answered = [...scores].filter((score) => !Number.isNaN(score));
  const rankOf = midranks(answered);
  return scores.map((score) => (Number.isNaN(score) ? score : logOdds((rankOf(score) + 0.5) / answered.length)));
}

/**
 * The doubt that predictions cast on each label, or null if they tell the classes apart no better than length does.
 * A row's score is taken less the mean of those of like length. With that remainder r normal in each class, about m₀ and
 * m₁ with variance s², the evidence for "vulnerable" is (m₁ − m₀)(r − (m₀ + m₁) / 2) / s².
 */
export function doubtsBeyondLength(
  rows: readonly LabelledRow[],
  margins: Float64Array,
): Map<LabelledRow, number> | null {
  const scored = rows
    .map((row, place) => ({ row, score: Math.max(-LARGEST_LOG_ODDS, Math.min(LARGEST_LOG_ODDS, margins[place])) }))
    .filter(({ score }) => !Number.isNaN(score))
    .sort((a, b) => a.row.func.length - b.row.func.length);
  const scores = Float64Array.from(scored, ({ score }) => score);
  const remainders = scores.map((score, place) => {
    const reach = Math.min(NEIGHBOURS, place, scores.length - 1 - place);
    return score - mean(scores.subarray(place - reach, place + reach + 1));
  });
  const classes = [0, 1].map((label) => remainders.filter((_, place) => scored[place].row.label === label));
  const [means, sizes] = [classes.map(mean), classes.map(({ length }) => length)];
  const variance = LEAST_VARIANCE + mean(remainders.map((r, place) => (r - means[scored[place].row.label]) ** 2));
  const gap = means[1] - means[0];
  if (!(gap > STANDARD_ERRORS * Math.sqrt(variance * (1 / sizes[0] + 1 / sizes[1])))) return null;
  return new Map(
    scored.map(({ row }, place) => {
      const forVulnerable = (gap * (remainders[place] - mean(means))) / variance;
      // Each class is taken to hold as many wrong labels, so a label of the commoner one is doubted less.
      const prior = (PRIOR_DOUBT * Math.min(...sizes)) / sizes[row.label];
      return [row, doubtFrom(row.label ? -forVulnerable : forVulnerable, prior)];
    }),
  );
}
