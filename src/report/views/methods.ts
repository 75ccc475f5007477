import { describeRuns } from "../../detectors/kinds.js";
import type { FineTuning } from "../../detectors/network/grid.js";
import { fineTunings } from "../../detectors/network/grid.js";
import { METRICS, type MetricName } from "../../metrics/metric-table.js";
import { missingWord, type Result } from "../../records/judgement.js";
import type { Pooling, RunRecord } from "../../records/run-record.js";
import type { RunSettings } from "../../records/run-settings.js";
import { remediesIn, type StrategyName, variantName } from "../../records/run-settings.js";
import { isExtraSet } from "../../records/study-record.js";
import type { StudyResults } from "../../records/summary.js";
import { groupBy } from "../../support/group-by.js";
import type { MaybeText } from "../../support/text.js";
import { sentences } from "../../support/text.js";
import { counted, formatMetric, listOf, sharedRemarks } from "../format.js";
import type { ShownSet } from "./judgement/shown-set.js";
import { decisive, fittedBaselines, hasYesNo, setName, unansweredRule } from "./judgement/shown-set.js";
import { formatSetting } from "./study/grid.js";

const anyOf = (items: readonly string[]) => listOf(items, "disjunction");

const STRATEGIES: Record<StrategyName, string> = {
  baseline: "plain cross-entropy",
  "class-weights": "inverse-frequency class weights",
  undersample: "undersampling to 3:1",
  oversample: "oversampling to 3:1",
  focal: "focal loss (γ = 2)",
  gce: "generalised cross-entropy (q = 0.7)",
};

function dataSentence({ data: { name, synthetic, note, inputs } }: StudyResults): string {
  const describe = (set: string) => {
    const { rows, vulnerable, paired, sample } = inputs[set];
    const size = paired
      ? counted(rows / 2, "pair")
      : `${counted(rows, "function")}, ${vulnerable.toLocaleString("en")} vulnerable`;
    return `${isExtraSet(set) ? setName(set, inputs) : set} (${sample ? `a sample, with seed ${sample.seed}, of ` : ""}${size})`;
  };
  const sets = Object.keys(inputs);
  const extra = listOf(sets.filter(isExtraSet).map(describe));
  const own = listOf(sets.filter((set) => !isExtraSet(set)).map(describe));
  const others = extra && ` We also scored ${extra}, with no further training or tuning.`;
  return `We used the ${synthetic ? "synthetic " : ""}dataset ${name}, with the sets ${own}.${note ? ` ${note}` : ""}${others}`;
}

type Owner = (cell: FineTuning) => string;

/** Whether the runs of each owner, such as a model, have one value of a setting. */
function isFixedBy(grid: readonly FineTuning[], setting: keyof FineTuning, owner: Owner): boolean {
  return [...groupBy(grid, owner).values()].every((own) => own.every((cell) => cell[setting] === own[0][setting]));
}

/** Such as `512 (codebert) or 8192 (modernbert)`. Null unless the values differ, and follow from their owners. */
function valuesByOwner(grid: readonly FineTuning[], setting: keyof FineTuning, owner: Owner): string | null {
  const byValue = [...groupBy(grid, (cell) => formatSetting(setting, cell[setting]))];
  if (byValue.length < 2 || !isFixedBy(grid, setting, owner)) return null;
  return anyOf(byValue.map(([value, cells]) => `${value} (${listOf(cells.map(owner))})`));
}

const POOLED: Record<Pooling, string> = {
  lines: "the last hidden state of every token, under the objective lines,",
  first: "the last hidden state of the first token",
  mean: "the mean of the last hidden states",
  last: "the last hidden state of the last token",
};

/** Nothing where every classifier reads the first token, as the paper's do. */
function poolingSentences(records: readonly RunRecord[]): string[] {
  const models = records.flatMap(({ settings: { model }, architecture }) =>
    architecture ? { model, ...architecture } : [],
  );
  if (models.every(({ pooling }) => pooling === "first")) return [];
  const names = (some: typeof models) => listOf(some.map(({ model }) => model));
  const ways = [...groupBy(models, ({ pooling }) => pooling)].map(
    ([way, alike]) => `${POOLED[way]} in ${names(alike)}`,
  );
  const halved = models.filter(({ modelType }) => modelType === "t5");
  return sentences([
    `The classifier read ${ways.join("; ")}.`,
    halved.length > 0 && `Of ${names(halved)} we used the encoder alone, and left out the decoder.`,
  ]);
}

/** Several settings vary, and no run differs from its model's first in more than one. A rank may bring its own rate. */
function variesOneFactor(grid: readonly FineTuning[]): boolean {
  const rateIsFixed = isFixedBy(grid, "lr", variantName);
  const changes = grid.map((cell) => {
    const first = grid.find(({ model }) => model === cell.model) ?? cell;
    const ignored = sentences(["seed", cell.reading !== first.reading && "trainWindows", rateIsFixed && "lr"]);
    return (Object.keys(cell) as (keyof FineTuning)[]).filter(
      (setting) => cell[setting] !== first[setting] && !ignored.includes(setting),
    );
  });
  return changes.every(({ length }) => length <= 1) && new Set(changes.flat()).size > 1;
}

function trainingSentences(summary: StudyResults, records: readonly RunRecord[]): MaybeText[] {
  const grid = fineTunings(summary.runs.map(({ settings }) => settings));
  if (grid.length === 0) return [];
  const valuesOf = (setting: keyof RunSettings) => grid.map((cell) => formatSetting(setting, cell[setting]));
  const values = (setting: keyof RunSettings) => anyOf(valuesOf(setting));
  const some = (holds: (cell: FineTuning) => boolean, what: string) =>
    grid.some(holds) && `${grid.every(holds) ? "Every run" : "Some runs"} ${what}.`;
  const windowed = grid.filter(({ reading }) => reading === "windows");
  const trainWindows = anyOf(windowed.map((cell) => `${cell.trainWindows}`));
  const windowsLines = windowed.some(({ objective }) => objective === "lines");
  const remedied = grid.some((cell) => remediesIn(cell).length > 0);
  const ranks = grid.flatMap(({ lora }) => (lora > 0 ? `${lora}` : []));
  const rates = valuesByOwner(grid, "lr", variantName) ?? values("lr");
  const lengths = valuesByOwner(grid, "maxLength", ({ model }) => model) ?? values("maxLength");
  const remedies = remedied ? ["reading", "text", "prefix", "objective"] : [];
  const detector = sentences(["model", "strategy", ranks.length > 0 && "LoRA rank", ...remedies]);
  const warmUp = grid.some(({ warmupSteps }) => warmupSteps > 0)
    ? `${values("warmupSteps")} warm-up steps`
    : "no warm-up";
  const { runs, distinct, done, failed, pending } = summary.plan;
  const progress = done < distinct ? `; ${done} finished, ${failed} failed and ${pending} had yet to run` : "";
  return [
    `We trained ${listOf(valuesOf("model"))} to classify functions, with ${listOf(grid.map(({ strategy }) => STRATEGIES[strategy]))}.`,
    `Training used AdamW without weight decay, a learning rate of ${rates} with linear decay and ${warmUp}, ` +
      `gradients clipped to norm 1, batches of ${values("batchSize")}, inputs ${windowed.length > 0 ? "of at most" : "cut to"} ${lengths} tokens, ` +
      `${values("epochs")} ${values("epochs") === "1" ? "epoch" : "epochs"} and ${values("precision")} precision, ` +
      `with ${grid.every(({ seed }) => seed === grid[0].seed) ? "seed" : "seeds"} ${listOf(valuesOf("seed"))}.`,
    ...poolingSentences(records),
    some(
      ({ lora }) => lora > 0,
      `trained LoRA adapters of rank ${anyOf(ranks)} on every linear layer of the blocks, with α twice the ` +
        "rank and no adapter dropout, together with the classifier, and kept all other weights frozen" +
        (ranks.length < grid.length ? "; the others trained all weights" : ""),
    ),
    some(({ model }) => model === "tiny", "started from random weights"),
    some(
      ({ reading }) => reading === "windows",
      "read each function whole, in windows that overlap by a quarter, and pooled their margins by log-mean-exp, " +
        `training on at most ${trainWindows} of a function's windows in a step` +
        (windowed.length < grid.length ? "; the others read only its start" : ""),
    ),
    some(({ text }) => text === "compact", "read the code without comments and with whitespace collapsed"),
    some(({ prefix }) => prefix === "encoder-only", "began each input with UniXcoder's <encoder-only> prefix"),
    some(
      ({ objective }) => objective === "pairwise",
      "kept each pair in one batch and added a ranking loss, the mean softplus of the fix's margin minus the " +
        "vulnerable function's",
    ),
    some(
      ({ objective }) => objective === "lines",
      "scored each line by the mean of its tokens' scores and each function by the log-mean-exp of its lines', kept " +
        "each pair in one batch, and added a pointing loss: minus the log of the share that the lines changed by the " +
        "fix take of a softmax over the lines of both halves" +
        (windowsLines ? ". Their training windows included a changed line" : ""),
    ),
    some(({ keepEpoch }) => keepEpoch === "best-f1", "kept the epoch with the best validation F1"),
    some(
      ({ commitContext }) => commitContext,
      "also read the fix's commit message, which does not exist at detection time",
    ),
    `The grid has ${counted(runs, "run")}${distinct < runs ? `, ${distinct} of them distinct` : ""}${progress}.`,
    variesOneFactor(grid) && "It varies one factor at a time, from the first value of each.",
    distinct < runs && "Runs that are provably the same on this training set were trained once.",
    `For each ${listOf(detector)} we report ` +
      "the configuration with the highest mean validation MCC, as the mean and sample standard deviation over its seeds.",
  ];
}

/** A paragraph for a paper's methods section. */
export function methodsText(summary: StudyResults, sets: readonly ShownSet[], records: readonly RunRecord[]): string {
  const versions = records.flatMap(({ versions }) => versions.vulnassay ?? []);
  const devices = records.filter(({ training }) => training).map(({ device }) => device);
  const where = devices.length > 0 ? `, training on ${listOf(devices)}` : "";
  return sentences([
    dataSentence(summary),
    ...trainingSentences(summary, records),
    ...describeRuns(records),
    ...judgingSentences(sets),
    summary.remedies.length > 0 &&
      "The effect of a change of method is the paired difference between the rows with and without it, with Holm's correction.",
    versions.length > 0 && `We ran the study with vulnassay ${listOf(versions)}${where}.`,
  ]).join(" ");
}

const BASELINE_FEATURES: Record<string, string> = {
  length: "function length",
  metrics: "counts of code features",
  tokens: "token TF-IDF with length",
};

const DETECTORS_NAMED = 6;

function unseenSentence(set: ShownSet): MaybeText {
  const { name, data, detectors } = set;
  if (!data.copies) return data.copies === 0 && `No function of ${name} has a copy or near-copy in the training data.`;
  const leak = `Of the ${counted(data.rows, "function")} of ${name}, ${data.copies.toLocaleString("en")} ${data.copies === 1 ? "has" : "have"} a copy or near-copy in the data used for training`;
  if (!data.unseen) return `${leak}, which leaves too few for a verdict.`;
  const figures = detectors.slice(0, DETECTORS_NAMED).map((result) => {
    const { metric } = result.verdict;
    const [unseen, whole] = [decisive(result), result].map(({ metrics }) => formatMetric(metrics[metric]));
    return `${result.name} has a ${METRICS[metric].label} of ${unseen} (${whole} on all)`;
  });
  return `${leak}, so ${data.resamples > 0 ? "the verdicts rest on" : "we also measured"} the ${data.unseen.rows.toLocaleString("en")} unseen ones${figures.length > 0 ? `, on which ${listOf(figures)}` : ""}.`;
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
        `On validation data alone, we calibrated probabilities${whose} by ${anyOf(methods)} ` +
          `scaling and chose the threshold among ${among} with the highest ${METRICS[scoring.thresholdRule].label}.`,
      ...untunedSentences(detectors),
    ]).map((text) => ({ text, name: set.name }));
  });
  return sharedRemarks(described, sets.length).map(({ text, names }) => (names ? `For ${names}: ${text}` : text));
}

function testingSentences(sets: readonly ShownSet[]): MaybeText[] {
  const [{ data }] = sets;
  const units = sets.map(({ name, data }) => `the ${counted(data.units, data.unit)} of ${name}`);
  const hasRivals = sets.some((set) => fittedBaselines(set).length > 0 && set.detectors.length > 0);
  return [
    `The 95% intervals come from ${counted(data.resamples, "bootstrap resample")} of ${listOf(units)}, each with one pseudo-observation` +
      `${sets.some(({ detectors }) => detectors.some(({ runs }) => runs.length > 1)) ? ", and are widened by Student's t over the seeds" : ""}.`,
    `Verdicts test ROC-AUC${sets.some(hasYesNo) ? ", or balanced accuracy for yes/no answers," : ""} against its permutation distribution under chance` +
      `${hasRivals ? ", and against the baseline with the best validation ROC-AUC and function length in the direction that does better on the test rows" : ""}, with Holm's correction.`,
    sets.some(({ invalid }) => invalid && invalid.rule !== "omit") &&
      "We gave a verdict only where the answered rows alone gave the same one.",
    sets.some((set) => hasYesNo(set) && (hasRivals || set.differences.some(({ matched }) => matched))) &&
      "Against yes/no answers, a rival with scores flagged the same share of the test rows.",
  ];
}

/** How the results were reached, for a paper's methods section. */
export function judgingSentences(sets: readonly ShownSet[]): string[] {
  const [{ data }] = sets;
  const fitted = fittedBaselines(sets[0]).map(({ name }) => BASELINE_FEATURES[name] ?? name);
  const anyHas = (metric: MetricName) =>
    sets.some((set) => [...set.detectors, ...fittedBaselines(set)].some(({ metrics }) => metrics[metric] !== null));
  return sentences([
    fitted.length > 0 &&
      `As baselines we fitted logistic regression on the training set, separately to ${listOf(fitted)}.`,
    sets[0].validationSetAside && "Having no validation set, we set a fifth of the training set aside as one.",
    ...tuningSentences(sets),
    ...sets.map(unansweredSentence),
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
