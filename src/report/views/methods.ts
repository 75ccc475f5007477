import type { ContextMode } from "../../data/context.js";
import { describeRuns } from "../../detectors/kinds.js";
import { type FineTuning, fineTunings } from "../../detectors/network/grid.js";
import type { Pooling, RunRecord } from "../../records/run-record.js";
import { type RunSettings, remediesIn, type StrategyName, variantName } from "../../records/run-settings.js";
import { isExtraSet } from "../../records/study-record.js";
import type { StudyResults } from "../../records/summary.js";
import { groupBy } from "../../support/group-by.js";
import { type MaybeText, sentences } from "../../support/text.js";
import { counted, formatCount, listOf } from "../format.js";
import { judgingSentences } from "./judgement/methods.js";
import { type ShownSet, setName } from "./judgement/shown-set.js";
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
      : `${counted(rows, "function")}, ${formatCount(vulnerable)} vulnerable`;
    return `${isExtraSet(set) ? setName(set, inputs) : set} (${sample ? `a sample, with seed ${sample.seed}, of ` : ""}${size})`;
  };
  const sets = Object.keys(inputs);
  const extra = listOf(sets.filter(isExtraSet).map(describe));
  const own = listOf(sets.filter((set) => !isExtraSet(set)).map(describe));
  const others = extra && ` We also scored ${extra}, with no further training or tuning.`;
  return `We used the ${synthetic ? "synthetic " : ""}dataset ${name}, with the sets ${own}.${note ? ` ${note}` : ""}${others}`;
}

type GroupOf = (cell: FineTuning) => string;

/** Whether a setting has one value within each group of runs, such as the runs of one model. */
function isFixedBy(grid: readonly FineTuning[], setting: keyof FineTuning, groupOf: GroupOf): boolean {
  return [...groupBy(grid, groupOf).values()].every((own) => own.every((cell) => cell[setting] === own[0][setting]));
}

/** Such as `512 (codebert) or 8192 (modernbert)`. Null unless a setting differs between groups, and not within any. */
function valuesByGroup(grid: readonly FineTuning[], setting: keyof FineTuning, groupOf: GroupOf): string | null {
  const byValue = [...groupBy(grid, (cell) => formatSetting(setting, cell[setting]))];
  if (byValue.length < 2 || !isFixedBy(grid, setting, groupOf)) return null;
  return anyOf(byValue.map(([value, cells]) => `${value} (${listOf(cells.map(groupOf))})`));
}

const POOLED: Record<Pooling, string> = {
  lines: "the last hidden state of every token, under the objective lines,",
  first: "the last hidden state of the first token",
  mean: "the mean of the last hidden states",
  last: "the last hidden state of the last token",
};

/** Says what each classifier reads. Empty if all read the first token, as in the paper. */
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

/**
 * Whether several settings vary, while no run differs from its model's first run in more than one of them.
 * A learning rate that the LoRA rank implies does not count as a second changed setting.
 */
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
  const rates = valuesByGroup(grid, "lr", variantName) ?? values("lr");
  const lengths = valuesByGroup(grid, "maxLength", ({ model }) => model) ?? values("maxLength");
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

function contextSentences({ runs, context }: StudyResults): string[] {
  const has = (mode: ContextMode) => runs.some(({ settings }) => settings.context === mode);
  return sentences([
    has("real") && "Runs marked +real-context also read the definitions that the data lists for each function.",
    has("shuffled") &&
      "Runs marked +shuffled-context read the context of an unrelated function of the same file, of about the same size, as a placebo.",
    context && "Detectors that differ in context alone share one configuration, chosen by their mean validation MCC.",
  ]);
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
    ...contextSentences(summary),
    ...judgingSentences(sets),
    summary.remedies.length > 0 &&
      "The effect of a change of method is the paired difference between the rows with and without it, with Holm's correction.",
    versions.length > 0 && `We ran the study with vulnassay ${listOf(versions)}${where}.`,
  ]).join(" ");
}
