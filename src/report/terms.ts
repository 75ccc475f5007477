import { literalPattern } from "../support/text.js";
import type { Captioned, Table } from "./table.js";

/** A name, the rest of the sentence that explains it, and the spellings that call for it where the name alone is not all. */
type Term = readonly [name: string, meaning: string, spellings?: RegExp];

/** Every term that a page or a table's file explains. Each explanation must make sense alone. */
export const TERMS: readonly Term[] = [
  ["ROC-AUC", "is how often a vulnerable function scores above a benign one: 0.5 is chance and 1 is perfect."],
  ["Accuracy", "is the share of functions that are rightly flagged or rightly passed.", /^accuracy$/im],
  [
    "Balanced accuracy",
    "is the mean of the accuracy on vulnerable functions and that on benign ones: 0.5 is chance.",
    /balanced accuracy|bal\. acc\./i,
  ],
  ["Precision", "is the share of flagged functions that are vulnerable.", /(?<!average )\bprecision\b/i],
  [
    "Precision at prevalence",
    "is the precision to expect, at the same recall and false-positive rate, where a given share of functions is vulnerable.",
    /precision at (\S+ )?prevalence/i,
  ],
  ["Recall", "is the share of vulnerable functions that are flagged.", /\brecall\b(?! at effort)/i],
  [
    "Recall at effort",
    "is the share of vulnerable functions found by reading a fixed share of all lines, highest score first.",
    /recall at effort/i,
  ],
  ["Per line", "means in the order of each function's probability divided by its lines.", /effort, per line/i],
  [
    "The false-positive rate",
    "(FPR) is the share of benign functions that are flagged.",
    /false-positive rate|\bFPR\b/i,
  ],
  ["F1", "is the harmonic mean of precision and recall."],
  ["MCC", "(Matthews correlation coefficient) compares flags with labels: 0 is chance and 1 is perfect."],
  [
    "Average precision",
    "is the area under the precision-recall curve: chance is the share of functions that are vulnerable.",
    /average precision/i,
  ],
  ["Brier", "is the mean squared error of the probabilities: lower is better."],
  [
    "Brier skill",
    "is the share of the Brier error that is saved over always giving the share of vulnerable functions.",
  ],
  [
    "ECE",
    "(expected calibration error) is the mean gap between predicted probability and observed frequency: lower is better.",
  ],
  ["ECE, top label", "is the ECE of the probability of the predicted class."],
  [
    "VD-S",
    "(vulnerability detection score) is the share of vulnerable functions missed when very few false positives are allowed: lower is better.",
  ],
  ["VD-S, official", "tries only the thresholds that PrimeVul's script does, which matters when scores tie."],
  ["τ*", "is the threshold: a function is flagged when its probability reaches it."],
  [
    "Calibration",
    "rescales scores, on validation data, so that they can be read as probabilities.",
    /\bcalibrated\b|after calibration/i,
  ],
  [
    "Temperature scaling",
    "calibrates by dividing every logit by one fitted number.",
    /\btemperature scaling|by a temperature|by temperature/i,
  ],
  [
    "Platt scaling",
    "calibrates by dividing every logit by one fitted number, and adding another.",
    /\bPlatt( scaling)?/,
  ],
  ["A logit", "is a raw score: the logarithm of the odds that a function is vulnerable.", /\blogits?\b/i],
  ["A pair", "is a vulnerable function and its fixed version.", /\bpairs?\b/i],
  ["P-C", "(correct) is a pair in which only the vulnerable function is flagged.", /\bP-C\b|pairs correct/i],
  ["P-V", "(both vulnerable) is a pair in which both functions are flagged."],
  ["P-B", "(both benign) is a pair in which neither function is flagged."],
  ["P-R", "(reversed) is a pair in which only the fix is flagged.", /\bP-R\b|− reversed/],
  [
    "Pair ranking",
    "is the share of pairs in which the vulnerable function scores above its fix: 0.5 is chance.",
    /pair ranking|^Ranking$/m,
  ],
  ["The sign test", "asks whether correct and reversed pairs differ in number by more than chance.", /sign test/i],
  [
    "Length-balanced",
    "gives equal weight to fixes that add code and fixes that remove as much, so that length alone scores about 0.",
    /length-balanced/i,
  ],
  ["Top-k", "is the share of functions with a flawed line among the first k lines named.", /\bTop-\d/],
  [
    "IFA",
    "(initial false alarms) counts the clean lines named before the first flawed one, or all of them where none is named.",
  ],
  ["CWE", "(Common Weakness Enumeration) numbers the kinds of flaw: CWE-787 is an out-of-bounds write."],
  ["A near-copy", "is a function that differs only slightly from another.", /near-cop(y|ies)/i],
  ["Unseen", "functions have no copy or near-copy in the training data.", /\bunseen\b(?! CWEs| projects)/i],
  ["Collapsed", "means that the detector gives every function the same answer.", /^Collapsed$|, collapsed$/m],
  ["A 95% interval", "shows how far a figure could move with another sample of functions.", /95% intervals?/],
  [
    "p",
    "is how often luck alone would give so large a difference: below 0.05 counts as clear.",
    /^p(?=,|$)|(?<=^Sign test )p$|p-values?|\bp(?= ?[=<] ?\d)/m,
  ],
  ["Holm's correction", "raises p-values to allow for the number of tests.", /\bHolm('s correction)?\b/],
  [
    "The bootstrap",
    "draws the test functions again at random, many times, to see how far a figure moves.",
    /\bbootstrap\b|\bresamples\b/i,
  ],
  ["TF-IDF", "weighs each token by how often a function has it, and by how few functions do."],
  ["No rebalancing", "trains on the data as it is.", /no rebalancing/i],
  ["class-weights", "gives the rarer class more weight in training."],
  ["undersample", "trains on at most three benign functions for each vulnerable one."],
  ["oversample", "repeats vulnerable functions in training, up to a quarter of all."],
  ["focal", "trains with a loss that stresses the functions that the model gets wrong."],
  ["gce", "(generalised cross-entropy) trains with a loss that plays down labels that look wrong."],
  [
    "Flipped",
    "is the share of changed functions that are flagged before the rewrite or after it, but not both.",
    /^(Share f|F)lipped$/m,
  ],
  ["Δ", "is the figure after the rewrite minus that before, with its 95% interval."],
  ["A placebo fix", "is a change of the real fix's size and shape that leaves the flaw in.", /placebo/i],
  ["A baseline", "is a simple rival that a useful detector should beat.", /\bbaselines?\b/i],
  ["The length baseline", "sees only a function's length.", /\blength baseline|baseline \(length\)/],
  [
    "The metrics baseline",
    "sees length and simple counts, as of loops and calls.",
    /\bmetrics baseline|baseline \(metrics\)/,
  ],
  [
    "The tokens baseline",
    "sees length and which tokens occur, but not their order.",
    /\btokens? baseline|baseline \(tokens\)/,
  ],
  ["The size baseline", "sees only how many functions a group has.", /\bsize baseline|baseline \(size\)/],
  ["The flag-everything baseline", "calls every function vulnerable.", /flag-everything baseline/],
  [
    "The prevalence baseline",
    "gives every function the same probability, the share that is vulnerable.",
    /prevalence baseline/,
  ],
];

/** What calls for the explanation of each of these baselines. Their bare names could be a user's. */
export function baselineMentions(names: readonly string[]): string[] {
  return names.map((name) => `${name} baseline`);
}

/** What finds a term's uses in a text. */
export function patternOf([name, , spellings]: Term): RegExp {
  return spellings ?? new RegExp(`(?<!\\w)${literalPattern(name)}(?!\\w)`);
}

/** The terms that a table or a figure uses. Cells of prose are left out, since they may quote a dataset. */
function termsIn(item: Captioned | Table): Term[] {
  const { title, caption, mentions = [] } = item;
  const { headings = [], rows = [] } = "rows" in item ? item : {};
  const cells = rows.flatMap((row) => row.filter((_, column) => headings[column].kind === "word"));
  const texts = [title, caption, ...mentions, ...headings.map(({ header }) => header)];
  const all = [...new Set([...texts, ...cells.map(({ text }) => text)])].join("\n");
  return TERMS.filter((term) => patternOf(term).test(all));
}

/** A sentence for each term that a table or a figure uses. */
export function explanations(item: Captioned | Table): string[] {
  return termsIn(item).map(([name, meaning]) => `${name} ${meaning}`);
}
