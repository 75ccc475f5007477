import { midranks } from "../audit/shortcuts/measure-shortcuts.js";
import type { Predictions } from "../data/predictions/options.js";
import type { Label } from "../data/row.js";
import { logOdds, sigmoid } from "../metrics/calibration.js";
import { mean } from "../metrics/statistics.js";
import { Random } from "../support/random.js";

/** The doubt in a vulnerable label of which nothing is known. A suspect has more. */
export const PRIOR_DOUBT = 0.1;
/** A score is compared with those of this many shorter and as many longer functions. */
const NEIGHBOURS = 25;
/** This many of the shortest and of the longest functions have too few neighbours to be doubted. */
const ENDS = 5;
/** Predictions count only if the two classes' mean scores differ by this many standard errors. */
const STANDARD_ERRORS = 3;
/** Added to the variance of the log-odds, so that the small remainder of a score of length alone is not magnified. */
const LEAST_VARIANCE = 0.05;
const LARGEST_LOG_ODDS = 10;

/** The doubt in a label, given the log of how much likelier the evidence is if the label is wrong. */
export const doubtFrom = (evidence: number) => sigmoid(logOdds(PRIOR_DOUBT) + evidence);

/** Scores of any kind as log-odds. Those that only rank get the log-odds of their rank. */
export function asLogOdds({ kind, scores }: Predictions): Float64Array {
  if (kind === "logit") return scores;
  if (kind === "probability" || kind === "percent")
    return scores.map((score) => logOdds(kind === "percent" ? score / 100 : score));
  const answered = [...scores].filter((score) => !Number.isNaN(score));
  const rankOf = midranks(answered);
  return scores.map((score) => (Number.isNaN(score) ? score : logOdds((rankOf(score) + 0.5) / answered.length)));
}

/** A score for a label, in log-odds or NaN, and the length that it may merely repeat. */
export interface Example {
  length: number;
  label: Label;
  score: number;
}

/**
 * The doubt that scores cast on the labels that they speak against, or null if they tell the classes apart no better
 * than length does. A score is taken less the mean of those of like length. With that remainder r normal in each class,
 * about m₀ and m₁ with variance s², the evidence for label 1 is (m₁ − m₀)(r − (m₀ + m₁) / 2) / s².
 */
export function doubtsBeyondLength<One extends Example>(examples: readonly One[]): Map<One, number> | null {
  // Equal lengths are shuffled, since a file's order may follow its labels.
  const sorted = new Random("lengths")
    .shuffle(examples.filter(({ score }) => !Number.isNaN(score)))
    .sort((a, b) => a.length - b.length);
  const scores = Float64Array.from(sorted, ({ score }) =>
    Math.max(-LARGEST_LOG_ODDS, Math.min(LARGEST_LOG_ODDS, score)),
  );
  const labels = Float64Array.from(sorted, ({ label }) => label);
  // A running median follows any score that only rises or falls with length, where a mean would lag at each step.
  if (!lessNeighbours(scores, labels, median).isClear) return null;
  const { remainders, gap, middle, variance, isClear } = lessNeighbours(scores, labels, mean);
  if (!isClear) return null;

  const doubts = new Map<One, number>();
  for (const [place, example] of sorted.entries()) {
    const evidence = ((example.label ? -gap : gap) * (remainders[place] - middle)) / variance;
    if (evidence <= 0 || place < ENDS || place >= sorted.length - ENDS) continue;
    // At each length, the two classes are taken to hold as many wrong labels. So where benign rows far outnumber
    // vulnerable ones, each is doubted less.
    const share = mean(labels.subarray(Math.max(0, place - NEIGHBOURS), place + NEIGHBOURS + 1));
    doubts.set(example, doubtFrom(evidence + (example.label ? 0 : logOdds(share))));
  }
  return doubts;
}

/** Each score less the `centre` of its neighbours', and how far apart that leaves the classes. */
function lessNeighbours(scores: Float64Array, labels: Float64Array, centre: (values: Float64Array) => number) {
  const remainders = scores.map((score, place) => {
    const reach = Math.min(NEIGHBOURS, place, scores.length - 1 - place);
    return score - centre(scores.subarray(place - reach, place + reach + 1));
  });
  const classes = [0, 1].map((label) => remainders.filter((_, place) => labels[place] === label));
  const [means, sizes] = [classes.map(mean), classes.map(({ length }) => length)];
  const variance = LEAST_VARIANCE + mean(remainders.map((r, place) => (r - means[labels[place]]) ** 2));
  const gap = means[1] - means[0];
  const isClear = gap > STANDARD_ERRORS * Math.sqrt(variance * (1 / sizes[0] + 1 / sizes[1]));
  return { remainders, gap, middle: mean(means), variance, isClear };
}

/** Of an odd number of values. */
const median = (values: Float64Array) => values.toSorted()[values.length >> 1];
