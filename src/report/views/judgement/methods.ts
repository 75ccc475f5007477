import { SIZE_BASELINE } from "../../../judge/groups.js";
import { METRICS, type MetricName } from "../../../metrics/metric-table.js";
import { missingWord, type Result } from "../../../records/judgement.js";
import { groupBy } from "../../../support/group-by.js";
import { agreeing, type MaybeText, sentences } from "../../../support/text.js";
import { counted, formatCount, formatMetric, listOf, sharedRemarks } from "../../format.js";
import { explanations } from "../../terms.js";
import { paperColumns, paperLabel } from "./paper-table.js";
import { decisive, fittedBaselines, hasYesNo, type ShownSet, unansweredRule } from "./shown-set.js";

const BASELINE_FEATURES: Record<string, string> = {
  length: "function length",
  metrics: "counts of code features",
  tokens: "token TF-IDF with length",
};

const DETECTORS_NAMED = 6;

function unseenSentence(set: ShownSet): MaybeText {
  const { name, data, detectors } = set;
  if (!data.copies) return data.copies === 0 && `No function of ${name} has a copy or near-copy in the training data.`;
  const leak = `Of the ${counted(data.rows, "function")} of ${name}, ${formatCount(data.copies)} ${data.copies === 1 ? "has" : "have"} a copy or near-copy in the data used for training`;
  if (!data.unseen) return `${leak}, which leaves too few for a verdict.`;
  const figures = detectors.slice(0, DETECTORS_NAMED).map((result) => {
    const { metric } = result.verdict;
    const [unseen, whole] = [decisive(result), result].map(({ metrics }) => formatMetric(metrics[metric]));
    return `${result.name} has a ${METRICS[metric].label} of ${unseen} (${whole} on all)`;
  });
  const partners = data.rows - data.copies - data.unseen.rows;
  const whole =
    partners > 0 ? `, and ${formatCount(partners)} more ${agreeing(partners, "is", "are")} paired with those` : "";
  return `${leak}${whole}, so ${data.resamples > 0 ? "the verdicts rest on" : "we also measured"} the ${formatCount(data.unseen.rows)} unseen ones${figures.length > 0 ? `, on which ${listOf(figures)}` : ""}.`;
}

/** Where the flags came from, for the detectors that validation did not tune. */
function untunedSentences(detectors: readonly Result[]): string[] {
  const runs = detectors.flatMap(({ name, runs }) =>
    runs.filter((run) => run.thresholdSource !== "validation").map((run) => ({ name, ...run })),
  );
  const isTwoValued = ({ name, metrics }: (typeof runs)[number]) =>
    metrics.rocAuc !== null && detectors.some((one) => one.name === name && one.verdict.metric !== "rocAuc");
  return [...groupBy(runs, ({ threshold }) => threshold)].map(([threshold, alike]) => {
    const names = listOf(alike.map(({ name }) => name));
    return threshold === null
      ? `We took the flags of ${names} as given${alike.some(isTwoValued) ? ", and of two scores the higher as a flag" : ""}.`
      : `We flagged with ${names} at a threshold of ${threshold}.`;
  });
}

function unansweredSentence(set: ShownSet): MaybeText {
  const counts = set.detectors
    .filter(({ unanswered, unread }) => unanswered + unread > 0)
    .map((own) => `${own.name} left ${Number((own.unanswered + own.unread).toFixed(1))} ${missingWord(own)}`);
  return counts.length > 0 && `Of the rows of ${set.name}, ${listOf(counts)}. ${unansweredRule(set)}`;
}

/** A sentence for each way of tuning, which names its sets unless it is the same on all. */
function tuningSentences(sets: readonly ShownSet[]): string[] {
  const described = sets.flatMap((set) => {
    const { scoring, detectors } = set;
    const all = [...detectors, ...fittedBaselines(set)];
    const tuned = all.filter(({ runs }) => runs.every(({ thresholdSource }) => thresholdSource === "validation"));
    const among = scoring.thresholds === "grid" ? "0.01, 0.02, ..., 0.99" : "the validation scores";
    const methods = tuned.flatMap(({ runs }) =>
      runs.map((run) => (run.calibration?.method === "platt" ? "Platt" : "temperature")),
    );
    const whose = tuned.length < all.length ? ` for ${listOf(tuned.map(({ name }) => name))}` : "";
    return sentences([
      tuned.length > 0 &&
        `On validation data alone, we calibrated probabilities${whose} by ${listOf(methods, "disjunction")} ` +
          `scaling and chose the threshold among ${among} with the highest ${METRICS[scoring.thresholdRule].label}.`,
      ...untunedSentences(detectors),
    ]).map((text) => ({ text, name: set.name }));
  });
  return sharedRemarks(described, sets.length).map(({ text, names }) => (names ? `For ${names}: ${text}` : text));
}

function testingSentences(sets: readonly ShownSet[]): MaybeText[] {
  const [{ data }] = sets;
  const units = sets.map(({ name, data }) => {
    const unseen =
      data.unseen && data.unseen.units < data.units ? ` (${formatCount(data.unseen.units)} for the unseen rows)` : "";
    return `the ${counted(data.units, data.unit)} of ${name}${unseen}`;
  });
  const hasRivals = sets.some((set) => fittedBaselines(set).length > 0 && set.detectors.length > 0);
  return [
    `The 95% intervals come from ${counted(data.resamples, "bootstrap resample")} of ${listOf(units)}, each with one pseudo-observation` +
      `${sets.some(({ detectors }) => detectors.some(({ runs }) => runs.length > 1)) ? ", and are widened by Student's t over the seeds" : ""}.`,
    `Verdicts test ROC-AUC${sets.some(hasYesNo) ? ", or balanced accuracy for yes/no answers," : ""} against its permutation distribution under chance` +
      `${hasRivals ? ", and against the baseline with the best validation ROC-AUC and function length in the direction that does better on the test rows" : ""}, with Holm's correction.`,
    sets.some(({ differences }) => differences.some(({ decides, p }) => decides && p !== null)) &&
      "We compared two detectors by the difference in that metric on the same resamples, two-sided and with Holm's correction over the comparisons.",
    sets.some(({ invalid }) => invalid && invalid.rule !== "omit") &&
      "We gave a verdict only where the answered rows alone gave the same one.",
    sets.some((set) => hasYesNo(set) && (hasRivals || set.differences.some(({ matched }) => matched))) &&
      "Against yes/no answers, a rival with scores flagged the same share of the test rows.",
  ];
}

/** How the results were reached, for a paper's methods section. */
export function judgingSentences(sets: readonly ShownSet[]): string[] {
  const [{ data }] = sets;
  const fitted = fittedBaselines(sets[0]).flatMap(({ name }) =>
    data.groupBy && name === SIZE_BASELINE ? [] : (BASELINE_FEATURES[name] ?? name),
  );
  const anyHas = (metric: MetricName) =>
    sets.some((set) => [...set.detectors, ...fittedBaselines(set)].some(({ metrics }) => metrics[metric] !== null));
  return sentences([
    fitted.length > 0 &&
      `As baselines we fitted logistic regression on the training set, separately to ${listOf(fitted)}.`,
    data.groupBy &&
      `We judged groups of functions by ${listOf(data.groupBy)}, each by its highest score and as vulnerable if any of its functions is, with its number of functions as a baseline.`,
    sets[0].validationSetAside && "Having no validation set, we set a fifth of the training set aside as one.",
    ...tuningSentences(sets),
    ...sets.map(unansweredSentence),
    ...explanations({ name: "", title: "", caption: sets.flatMap(paperColumns).map(paperLabel).join("\n") }),
    anyHas("vdScore") &&
      `ECE uses 15 equal bins, and VD-S is the miss rate at a false-positive rate of at most ${data.fprBudget}.`,
    ...(data.resamples > 0 ? testingSentences(sets) : []),
    ...sets.map(unseenSentence),
    anyHas("pairCorrect") &&
      "On pairs of a vulnerable function and its fix, we give the share told apart correctly minus the share reversed, " +
        `${anyHas("pairRanking") ? "both by flags and by scores" : "by flags"}.`,
    sets.some((set) => set.detectors.some((result) => decisive(result).beyondLength?.balanced.atThreshold)) &&
      "To rule out length, we also give that figure with equal weight on fixes that lengthen and that shorten a function, matched to a power of two in length and in change of length.",
  ]);
}
