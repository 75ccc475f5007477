import { basename, isAbsolute, resolve } from "node:path";
import { z } from "zod";
import { withContext } from "../data/input.js";
import type { PredictionOptions, Predictions } from "../data/predictions/options.js";
import { readRows } from "../data/read-file.js";
import { type ReadOptions, splitReading } from "../data/read-options.js";
import type { DataFile, Row } from "../data/row.js";
import { requireFree } from "../datasets/fill-folder.js";
import { type SampleOptions, takeSample } from "../datasets/take-sample.js";
import type { Detector } from "../detectors/detector.js";
import { estimateCost, loadModel, type ModelOptions, PREDICT_SETTINGS, single } from "../detectors/load-model.js";
import { judgeOptionsSchema } from "../judge/tune.js";
import type { Outputs } from "../metrics/measure.js";
import { resamplingUnits } from "../metrics/units.js";
import type { CostEstimate } from "../records/cost-estimate.js";
import { CHANGE_NAMES, type Probe, type ProbedData, REWRITE_NAMES, type WrittenRewrites } from "../records/probe.js";
import { scoredRows } from "../records/scored-rows.js";
import { applyTuning, untuned } from "../records/tuning.js";
import { resolveSettings } from "../settings/resolve-settings.js";
import { parseFlags } from "../settings/setting.js";
import { InputError } from "../support/errors.js";
import { withoutPaths } from "../support/paths.js";
import { answersOf, questionsFor } from "./answers.js";
import { type Answered, placeboEffect, rewriteEffects } from "./effects.js";
import { readAnswers, writeVersions } from "./rewrite-files.js";
import { rewriteRows } from "./rewrite-rows.js";

const optionsSchema = judgeOptionsSchema.pick({ threshold: true, seed: true }).extend({
  resamples: z.int().min(100).max(1_000_000).default(2000),
  rewrites: z.array(z.enum(CHANGE_NAMES)).min(1).optional(),
});

type Checked = z.input<typeof optionsSchema>;

interface RewriteOptions extends Omit<ReadOptions, "metadata">, SampleOptions, Pick<Checked, "seed" | "rewrites"> {
  threads?: ModelOptions["threads"];
  /** What a detector reads beside each function. Saved rewrites hold the data's own context unless this is given. */
  context?: ModelOptions["context"];
  /** A file of functions, labelled or not. The placebo needs pairs. */
  data: string | DataFile<Row>;
}

export interface ProbeOptions extends RewriteOptions, ModelOptions, Checked {
  /** Whatever `loadModel` takes. */
  model?: string | Detector;
  /** In place of a model: a folder that `writeRewrites` filled, with a `NAME.predictions.*` beside each `NAME.jsonl`. */
  predictions?: string;
  /** How to read those. */
  format?: PredictionOptions;
}

async function prepare(options: RewriteOptions) {
  const checked = parseFlags(optionsSchema, options);
  const { data: given, sample, sampleSeed, threads, onProgress } = options;
  const { settings } = await resolveSettings({ sample, sampleSeed, threads });
  const whole = typeof given === "string" ? await readRows(given, options) : given;
  const data = takeSample(whole, settings);
  const labelled = data.rows.every(({ label }) => label !== null);
  const hasPairs = data.paired && labelled;
  if (checked.rewrites?.includes("placebo") && !hasPairs) {
    throw new InputError(
      `The placebo needs functions with their fixes. If ${data.path} holds labelled pairs, add --paired.`,
    );
  }
  const names = (hasPairs ? CHANGE_NAMES : REWRITE_NAMES).filter((name) => checked.rewrites?.includes(name) ?? true);
  const { path, sha256, rows } = data;
  const about: ProbedData = {
    file: withoutPaths(path),
    sha256,
    columns: data.columns,
    rows: rows.length,
    sample: data.sample,
    labelled,
    paired: hasPairs,
  };
  const rewrite = () => rewriteRows(data, names, checked.seed, { onProgress, threads: settings.threads });
  return { ...checked, data, about, rewrite };
}

/** Saves the rows under each rewrite in a new or empty folder, for a detector that runs elsewhere. */
export async function writeRewrites(options: RewriteOptions & { out: string }): Promise<WrittenRewrites> {
  await requireFree(options.out);
  const { data, about, seed, rewrite } = await prepare(options);
  const versions = await rewrite();
  const { context } = (await resolveSettings({ context: options.context })).given;
  await writeVersions(options.out, context ? withContext(data, single("context", context)) : data, versions);
  const rewrites = versions.map(({ name, coverage }) => ({ name, ...coverage, changed: coverage.rewritten }));
  return { folder: options.out, data: about, seed, rewrites };
}

function detectorOf(model: string | Detector, options: ProbeOptions) {
  const [read, { trainData, onProgress }] = splitReading(options);
  const flags = Object.fromEntries(PREDICT_SETTINGS.map((name) => [name, options[name]]));
  return loadModel(model, { ...flags, trainData, read, onProgress });
}

/** What `probe` would ask of an LLM. It sends nothing. */
export async function estimateProbeCost(options: ProbeOptions): Promise<CostEstimate> {
  if (options.model === undefined)
    throw new InputError("--dry-run counts the requests to an LLM. Name one with --model.");
  const { data, rewrite } = await prepare(options);
  const detector = await detectorOf(options.model, options);
  return estimateCost(detector, data, (await questionsFor(detector, data, await rewrite())).asked);
}

/** Asks a detector about functions, and again after rewrites that keep their meaning and after placebo fixes. */
export async function probe(options: ProbeOptions): Promise<Probe> {
  const { model, predictions: folder, onProgress } = options;
  if ((model === undefined) === (folder === undefined)) {
    throw new InputError("Give one of --model, --write and --predictions.");
  }
  const { data, about, seed, resamples, threshold, rewrite } = await prepare(options);
  const detector = model === undefined ? null : await detectorOf(model, options);
  const versions = await rewrite();
  const { predictions, places } = await (detector
    ? answersOf(detector, data, versions, onProgress)
    : readAnswers(String(folder), data, versions, options));

  // Without labels, pairs and commits still decide what is resampled.
  const rows = scoredRows({ ...data, rows: data.rows.map((row) => ({ ...row, label: row.label ?? 0 })) });
  const isAnswered = (place: number) => !Number.isNaN(predictions.scores[place]);
  const outputs = outputsOf(predictions, threshold);
  const answered: Answered = {
    data,
    rows,
    labelled: about.labelled,
    outputs,
    isAnswered,
    resampling: { resamples, seed },
  };
  const placed = versions.map((version, at) => ({ ...version, places: places[at] }));
  const rewrites = rewriteEffects(
    answered,
    placed.flatMap(({ name, ...version }) => (name === "placebo" ? [] : { name, ...version })),
  );
  const placebo = placed.find(({ name }) => name === "placebo");

  const own = [...data.rows.keys()].filter(isAnswered);
  const varies = new Set(predictions.scores.filter((score) => !Number.isNaN(score))).size > 1;
  const isTested = varies && rewrites.some(({ flippedShare }) => flippedShare !== null);
  return {
    detector: withoutPaths(nameOf(detector, model ?? String(folder))),
    data: about,
    seed,
    resamples,
    unit: resamplingUnits(rows).kind,
    flagged: own.filter((position) => outputs.flags[position]).length,
    unanswered: data.rows.length - own.length,
    verdict: rewrites.some(({ sensitive }) => sensitive) ? "sensitive" : isTested ? "stable" : "untested",
    rewrites,
    placebo: placebo ? placeboEffect(answered, placebo) : null,
  };
}

/** A folder goes by the last name in the path that was given. */
function nameOf(detector: Detector | null, given: string | Detector): string {
  if (typeof given !== "string") return given.name;
  return detector && !isAbsolute(detector.name) ? detector.name : basename(resolve(given));
}

function outputsOf(predictions: Predictions, threshold?: number): Outputs {
  const { kind, flags } = predictions;
  if (threshold === undefined) {
    if (kind === "any-scale" && !flags) throw new InputError("Scores on any scale need --threshold, on that scale.");
    return applyTuning(predictions, untuned(predictions));
  }
  if (kind === "hard") throw new InputError("This detector gives flags and no scores. Leave out --threshold.");
  const isOnScores = kind === "any-scale" || kind === "percent";
  if (!isOnScores && (threshold < 0 || threshold > 1))
    throw new InputError("--threshold is a probability, from 0 to 1.");
  return applyTuning(predictions, { calibration: null, threshold, cutoff: isOnScores ? threshold : null });
}
