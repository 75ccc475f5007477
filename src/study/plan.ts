import { join } from "node:path";
import { hasContext, inputsOf, unreadContextNote, withContext } from "../data/input.js";
import { type Reading, splitReading } from "../data/read-options.js";
import { isSampleName } from "../data/sample/sample-dataset.js";
import type { Detector } from "../detectors/detector.js";
import {
  checkFlags,
  identify,
  kindOf,
  kindOfRun,
  planRuns,
  prepareModels,
  roleOf,
  usesEngine,
} from "../detectors/kinds.js";
import { BASELINE_NAMES } from "../detectors/linear/baselines.js";
import { type DefaultLength, defaultLength } from "../detectors/network/default-length.js";
import { checkGridSize, type FineTuning, fineTunings, RECIPE_AXES, sourceOf } from "../detectors/network/grid.js";
import { canonicalStrategy } from "../detectors/network/network.js";
import { CONSTANT_NAMES } from "../judge/comparisons.js";
import { checkModelName } from "../model/locate-model.js";
import { TINY } from "../model/prepare-encoder.js";
import type { CostEstimate } from "../records/cost-estimate.js";
import { REMEDY_NAMES, type RunSettings, type StrategyName } from "../records/run-settings.js";
import { type PlannedLength, readStudyRecord, type StudyPlan } from "../records/study-record.js";
import { type ResolvedSettings, resolveSettings } from "../settings/resolve-settings.js";
import type { GivenSettings, Settings } from "../settings/settings.js";
import { InputError } from "../support/errors.js";
import { groupBy } from "../support/group-by.js";
import type { OnProgress } from "../support/progress.js";
import { counted, listOf, sentences, slug } from "../support/text.js";
import { cutPairs, cutPairsNote } from "./cut-pairs.js";
import { describeData, loadStudyData, type StudyData } from "./study-data.js";

export interface StudyOptions extends GivenSettings, Reading {
  /** A YAML file of settings, which those given here override. */
  file?: string;
  /** A program's own detectors, to run beside any models. */
  detectors?: readonly Detector[];
  onProgress?: OnProgress;
}

/** A study as far as it is known without the engine or any model's weights. */
export interface Design extends ResolvedSettings {
  data: StudyData;
  own: readonly Detector[];
  /** The runs of the models that were named, and then those of the baselines. */
  cells: RunSettings[];
  baselines: RunSettings[];
  /** Each fine-tuned model's default length, unless the settings give one. A `fault` says why it is unknown. */
  lengths: (PlannedLength & Pick<DefaultLength, "fault">)[];
  notes: string[];
}

export function folderOf({ settings, data }: Pick<Design, "settings" | "data">): string {
  return settings.out ?? join("results", slug(data.dataset.name));
}

/** The hub commits that the folder's study is pinned to. A folder without a study is refused later, if at all. */
async function revisionsIn(folder: string): Promise<Record<string, string>> {
  const study = await readStudyRecord(folder).catch((error: unknown) => {
    if (!(error instanceof InputError)) throw error;
  });
  return study?.revisions ?? {};
}

export function modelsOf({ model, data }: Settings, own: readonly Detector[] = []): string[] {
  return model ?? (own.length > 0 ? [] : [data === undefined || isSampleName(data) ? TINY : "codebert"]);
}

/** Resolves the settings, reads the data and lists the runs. A dry run checks only the form of each model's name. */
export async function designStudy(options: StudyOptions, { dryRun = false } = {}): Promise<Design> {
  const [reading, { file, detectors: own = [], onProgress, ...flags }] = splitReading(options);
  const { settings, given } = await resolveSettings(flags, file);
  const names = [...new Set([...modelsOf(settings, own), ...BASELINE_NAMES]), ...CONSTANT_NAMES];
  for (const { name } of own) {
    if (names.includes(name))
      throw new InputError(`Two of the study's detectors would be called "${name}". Rename one.`);
    names.push(name);
  }
  const networks = modelsOf(settings, own).filter((model) => kindOf(model).usesEngine);
  checkFlags(given, modelsOf(settings, own));
  checkGridSize(settings, networks.length);
  if (dryRun) for (const model of networks) if (model !== TINY) checkModelName(model);
  const data = await loadStudyData(settings, { ...reading, onProgress });
  const defaults = new Map<string, DefaultLength>();
  const lengthOf = async (model: string) => {
    const found = await defaultLength(model, await revisionsIn(folderOf({ settings, data })), onProgress);
    defaults.set(model, found);
    return found.maxLength;
  };
  const runsOf = async (models: readonly (string | Detector)[]) => {
    const runs: RunSettings[][] = [];
    for (const model of models) runs.push(await planRuns(model, settings, lengthOf));
    return runs.flat();
  };
  const cells = (await runsOf([...modelsOf(settings, own), ...own])).filter((run) => roleOf(run) === "detector");
  const grid = fineTunings(cells);
  for (const cell of grid) if (cell.objective !== "pointwise") checkPairs(cell, data);
  checkContexts(settings, cells, data);
  const lengths: Design["lengths"] = [];
  for (const [model, found] of defaults) {
    const { maxLength, fault } = found;
    const ofModel = grid.filter((cell) => cell.model === model);
    const cuts = await cutPairs(found, ofModel, data.dataset, onProgress);
    lengths.push({ model, maxLength: fault ? null : maxLength, cuts, fault });
  }
  const notes = [
    ...notesOn(settings, given, grid, data),
    ...contextNotes(cells, data),
    ...sentences(lengths.map(cutPairsNote)),
  ];
  return { settings, given, data, own, cells, baselines: await runsOf(BASELINE_NAMES), lengths, notes };
}

/** Fetches and checks each model of a design: a hub model at its commit in `revisions`, if it has one there. */
export async function prepareDesign(design: Design, onProgress?: OnProgress, revisions = {}) {
  const { cells, baselines, data, own, lengths, settings } = design;
  for (const { fault } of lengths) if (fault) throw fault;
  const trainPairs = data.train.paired ? undefined : data.dataset.splits.train?.paired;
  const options = { train: data.train, trainPairs, own, revisions, settings, onProgress };
  return prepareModels([...cells, ...baselines], options);
}

function checkPairs({ objective, batchSize }: FineTuning, { train }: StudyData): void {
  if (!train.paired) {
    throw new InputError(
      `--objective ${objective} trains on pairs, and ${train.path} is not a paired file. Add --paired, or ` +
        "--train-set paired to validate and test on the full files.",
    );
  }
  if (batchSize % 2 === 1) {
    throw new InputError(
      `--objective ${objective} keeps a pair in one batch, so --batch-size cannot be odd: ${batchSize}.`,
    );
  }
}

/** Checks up front for whatever would stop a run that reads context. */
function checkContexts({ context }: Settings, cells: readonly RunSettings[], { train, sets }: StudyData): void {
  const files = [...(cells.some(usesEngine) ? [train] : []), ...Object.values(sets)];
  for (const mode of context.filter((mode) => mode !== "none")) {
    if (!cells.some((cell) => cell.context === mode)) {
      throw new InputError(
        `--context ${mode} is for a network, an LLM, an analyser or a program. Other models read the function alone.`,
      );
    }
    for (const file of files) withContext(file, mode);
  }
}

function contextNotes(cells: readonly RunSettings[], { sets }: StudyData): string[] {
  if (!cells.some(({ context }) => context)) return hasContext(sets.test) ? [unreadContextNote()] : [];
  const alone = new Set(cells.filter((cell) => !kindOfRun(cell).readsContext).map(({ model }) => model));
  const { rows } = sets.test;
  const lacking = rows.filter(({ context }) => !context?.length).length;
  return sentences([
    lacking > 0 &&
      `There is no context for ${lacking.toLocaleString("en")} of the ${counted(rows.length, "test function")}.`,
    `${listOf(["The baselines", ...alone])} read the function alone, without its context.`,
  ]);
}

function notesOn(settings: Settings, given: Partial<Settings>, cells: FineTuning[], data: StudyData): string[] {
  const { note, preset, paired, lr, reading } = settings;
  const { rows } = data.inputs.train;
  return sentences([
    note,
    paired &&
      given.paired === undefined &&
      `The ${preset} preset takes the paired files alone; --no-paired takes the full ones.`,
    cells.length === 0 &&
      REMEDY_NAMES.some((name) => given[name]) &&
      "A baseline reads the whole raw text of one row: --reading, --text, --objective and --prefix are for fine-tuned models.",
    lr &&
      !given.lr &&
      cells.some(({ lora }) => lora > 0) &&
      `The ${preset} preset's learning rates are meant for training all weights. LoRA usually needs a higher one, such as --lr 2e-4.`,
    given.trainWindows && !reading.includes("windows") && "--train-windows has no effect without --reading windows.",
    cells.some((cell) => cell.warmupSteps >= cell.epochs * Math.ceil(rows / cell.batchSize)) &&
      "The warm-up outlasts the training of some runs, so they never reach their learning rate.",
  ]);
}

/** One cell for each run that has to be done. */
export function distinctCells({ cells, data }: Design): RunSettings[] {
  const idOf = (cell: RunSettings) =>
    identify({ precision: "fp32", ...cell }, usesEngine(cell) ? sourceOf(cell.model) : null, data).id;
  return [...new Map(cells.map((cell) => [idOf(cell), cell])).values()];
}

export function describePlan(design: Design): StudyPlan {
  const { cells, data, notes, settings, lengths } = design;
  const values = <Key extends keyof FineTuning>(key: Key) => [...new Set(fineTunings(cells).map((cell) => cell[key]))];
  const axes = ["model", ...RECIPE_AXES, "seed"] as const;
  const canonical = (strategy: StrategyName) => canonicalStrategy(strategy, data.inputs.train);
  const alike = groupBy(values("strategy"), canonical);
  const unknown = lengths.map(
    ({ model, fault }) => fault && `The default length of ${model} is not known without its files. ${fault.message}`,
  );
  return {
    plan: { runs: cells.length, distinct: distinctCells(design).length },
    preset: settings.preset ?? null,
    data: describeData(data),
    grid: {
      ...Object.fromEntries(axes.map((axis) => [axis, values(axis)])),
      model: [...new Set(cells.map(({ model }) => model))],
      ...(cells.some(({ prompt }) => prompt) && { prompt: settings.prompt }),
      ...(cells.some(({ context }) => context) && { context: settings.context }),
      trainWindows: settings.reading.includes("windows") ? settings.trainWindows : [],
      ...(lengths.length > 0 && { maxLength: [...new Set(lengths.flatMap(({ maxLength }) => maxLength ?? []))] }),
    },
    defaultLengths: lengths.map(({ model, maxLength, cuts }) => ({ model, maxLength, cuts })),
    sameStrategies: [...alike.values()].filter((group) => group.length > 1),
    baselineNames: [...BASELINE_NAMES],
    notes: [...notes, ...sentences(unknown)],
  };
}

/** The plan, with the cost of each run that is paid by the request. */
export async function planWithCosts(design: Design): Promise<StudyPlan> {
  const { train, sets } = design.data;
  const costs: CostEstimate[] = [];
  for (const run of distinctCells(design)) {
    const { estimateCost } = kindOfRun(run);
    if (!estimateCost) continue;
    const rows = Object.values(sets).flatMap((set) => inputsOf(set, run));
    costs.push(await estimateCost(run, design.settings, train, { rows }));
  }
  return { ...describePlan(design), ...(costs.length > 0 && { quotes: costs }) };
}

/** What a study would run. It needs no engine, downloads no weights and writes only to the caches. */
export async function planStudy(options: StudyOptions = {}): Promise<StudyPlan> {
  return planWithCosts(await designStudy(options, { dryRun: true }));
}
