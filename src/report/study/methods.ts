import { type EncoderSettings, remediesIn, type StrategyName } from "../../records/run-settings.js";
import type { Summary } from "../../records/summary.js";
import { counted, listOf, METRIC_LABELS } from "../format-metric.js";
import { latexText } from "../tables/latex.js";
import { markdownText } from "../tables/markdown.js";
import { hasRemedies } from "./entrants.js";
import { formatSetting, gridOf } from "./grid-tables.js";
import type { StudyView } from "./study-view.js";

const STRATEGIES: Record<StrategyName, string> = {
  baseline: "plain cross-entropy",
  "class-weights": "inverse-frequency class weights",
  undersample: "undersampling to 3:1",
  oversample: "oversampling to 3:1",
  focal: "focal loss (γ = 2)",
  gce: "generalised cross-entropy (q = 0.7)",
};

const BASELINES: Record<string, string> = {
  length: "function length",
  metrics: "counts of code features",
  tokens: "token TF-IDF with length",
};

function dataSentence({ data: { name, synthetic, note, inputs }, sets }: Summary): string {
  const sizes = Object.entries(inputs).map(([set, { rows, vulnerable, paired }]) => {
    const size = paired
      ? counted(rows / 2, "pair")
      : `${counted(rows, "function")}, ${vulnerable.toLocaleString("en")} vulnerable`;
    return `${set} (${size})`;
  });
  const extra = (size: string) => size.startsWith("extra-");
  const others = sizes.some(extra)
    ? ` We also scored ${listOf(sizes.filter(extra))}, with no further training or tuning.`
    : "";
  const own = listOf(sizes.filter((size) => !extra(size)));
  const unseen = Object.entries(sets).flatMap(([set, { partOf, rows }]) =>
    partOf
      ? ` Since ${partOf} holds copies or near-copies of training or validation rows, we also scored the ${counted(rows, "function")} left without them, as ${set}.`
      : [],
  );
  return `We used the ${synthetic ? "synthetic " : ""}dataset ${name}, with the sets ${own}.${note ? ` ${note}` : ""}${others}${unseen.join("")}`;
}

/** Several settings vary, and no run differs from its model's first in more than one. */
function variesOneFactor(grid: readonly EncoderSettings[]): boolean {
  const changes = grid.map((cell) => {
    const first = grid.find(({ model }) => model === cell.model) ?? cell;
    const ignored = cell.reading === first.reading ? ["seed"] : ["seed", "trainWindows"];
    return (Object.keys(cell) as (keyof EncoderSettings)[]).filter(
      (setting) => cell[setting] !== first[setting] && !ignored.includes(setting),
    );
  });
  return changes.every(({ length }) => length <= 1) && new Set(changes.flat()).size > 1;
}

function trainingSentences(summary: Summary): string[] {
  const grid = gridOf(summary);
  if (grid.length === 0) return [];
  const values = (setting: keyof EncoderSettings, type: "conjunction" | "disjunction" = "disjunction") =>
    listOf(
      grid.map((cell) => formatSetting(setting, cell[setting])),
      type,
    );
  const some = (holds: (cell: EncoderSettings) => boolean, what: string) => {
    if (!grid.some(holds)) return [];
    return [`${grid.every(holds) ? "Every run" : "Some runs"} ${what}.`];
  };
  const windowed = grid.filter(({ reading }) => reading === "windows");
  const trainWindows = listOf(
    windowed.map((cell) => `${cell.trainWindows}`),
    "disjunction",
  );
  const remedied = grid.some((cell) => remediesIn(cell).length > 0);
  const warmUp = grid.some(({ warmupSteps }) => warmupSteps > 0)
    ? `${values("warmupSteps")} warm-up steps`
    : "no warm-up";
  const { runs, distinct, done, failed, pending } = summary.plan;
  const progress = done < distinct ? `; ${done} finished, ${failed} failed and ${pending} had yet to run` : "";
  return [
    `We trained ${values("model", "conjunction")} to classify functions, with ${listOf(grid.map(({ strategy }) => STRATEGIES[strategy]))}.`,
    `Training used AdamW without weight decay, a learning rate of ${values("lr")} with linear decay and ${warmUp}, ` +
      `gradients clipped to norm 1, batches of ${values("batchSize")}, inputs ${windowed.length > 0 ? "of at most" : "cut to"} ${values("maxLength")} tokens, ` +
      `${values("epochs")} ${values("epochs") === "1" ? "epoch" : "epochs"} and ${values("precision")} precision, ` +
      `with ${grid.every(({ seed }) => seed === grid[0].seed) ? "seed" : "seeds"} ${values("seed", "conjunction")}.`,
    ...some(({ model }) => model === "tiny", "started from random weights"),
    ...some(
      ({ reading }) => reading === "windows",
      "read each function whole, in windows that overlap by a quarter, and pooled their margins by log-mean-exp, " +
        `training on at most ${trainWindows} of a function's windows in a step` +
        (windowed.length < grid.length ? "; the others read only its start" : ""),
    ),
    ...some(({ text }) => text === "compact", "read the code without comments and with whitespace collapsed"),
    ...some(({ prefix }) => prefix === "encoder-only", "began each input with UniXcoder's <encoder-only> prefix"),
    ...some(
      ({ objective }) => objective === "pairwise",
      "kept each pair in one batch and added a ranking loss, the mean softplus of the fix's margin minus the " +
        "vulnerable function's",
    ),
    ...some(({ keepEpoch }) => keepEpoch === "best-f1", "kept the epoch with the best validation F1"),
    ...some(
      ({ commitContext }) => commitContext,
      "also read the fix's commit message, which does not exist at detection time",
    ),
    `The grid has ${counted(runs, "run")}${distinct < runs ? `, ${distinct} of them distinct` : ""}${progress}.`,
    ...(variesOneFactor(grid) ? ["It varies one factor at a time, from the first value of each."] : []),
    ...(distinct < runs ? ["Runs that are provably the same on this training set were trained once."] : []),
    `For each ${remedied ? "model, strategy, reading, text, prefix and objective" : "model and strategy"} we report ` +
      "the configuration with the highest mean validation MCC, as the mean and sample standard deviation over its seeds.",
  ];
}

function scoringSentences({ scoring, sets, baselines, best }: Summary): string[] {
  const { resamples, units, unit, fprBudget } = sets.test;
  const fitted = baselines.filter((row) => row.runs.length > 0).map(({ name }) => BASELINES[name] ?? name);
  const seeds = best.some((row) => row.seeds.length > 1) ? " and of the seeds" : "";
  return [
    ...(fitted.length > 0
      ? [`As baselines we fitted logistic regression on the training set, separately to ${listOf(fitted)}.`]
      : []),
    `On validation data alone, we calibrated probabilities by ${scoring.calibration === "platt" ? "Platt" : "temperature"} ` +
      `scaling and chose the threshold among 0.01, 0.02, ..., 0.99 with the highest ${METRIC_LABELS[scoring.thresholdRule]}.`,
    `ECE uses 15 equal bins, and VD-S is the miss rate at a false-positive rate of at most ${fprBudget}.`,
    `The 95% intervals come from ${counted(resamples, "bootstrap resample")} of the test set's ${counted(units, unit)}${seeds}.`,
    "Verdicts test ROC-AUC against 0.5 and against the baseline that is best on validation, with Holm's correction.",
  ];
}

function remedySentences(summary: Summary): string[] {
  const paired = hasRemedies(summary) && Object.values(summary.sets).some(({ pairs }) => pairs > 0);
  const balanced = summary.best.some(({ sets }) =>
    Object.values(sets).some((set) => set.beyondLength?.balanced.atThreshold),
  );
  return [
    paired && "On pairs we give the share correct minus the share reversed, by flags and by scores.",
    paired &&
      balanced &&
      "To rule out length, we also average it over longer and shorter fixes, matched to a power of two in length and in change of length.",
    summary.remedies.length > 0 &&
      "The effect of a change of method is the paired difference between the rows with and without it, with Holm's correction.",
  ].filter((sentence) => sentence !== false);
}

/** A paragraph for a paper's methods section. */
export function methodsText({ summary, records }: StudyView): string {
  const versions = records.flatMap(({ versions }) => versions.vulnassay ?? []);
  const devices = records.filter(({ training }) => training).map(({ device }) => device);
  const where = devices.length > 0 ? `, training on ${listOf(devices)}` : "";
  const tool = versions.length > 0 ? [`We ran the study with vulnassay ${listOf(versions)}${where}.`] : [];
  return [
    dataSentence(summary),
    ...trainingSentences(summary),
    ...scoringSentences(summary),
    ...remedySentences(summary),
    ...tool,
  ].join(" ");
}

export function methodsFiles(view: StudyView) {
  const text = methodsText(view);
  return [
    { label: "Markdown", file: "methods.md", type: "text/markdown", text: `${markdownText(text)}\n` },
    { label: "LaTeX", file: "methods.tex", type: "application/x-tex", text: `${latexText(text)}\n` },
  ];
}
