import type { ReadOptions } from "../data/read-file.js";
import { BASELINE_NAMES } from "../detectors/linear/baselines.js";
import { REMEDY_NAMES } from "../records/run-settings.js";
import type { StudyPlan } from "../records/study-record.js";
import { InputError } from "../support/errors.js";
import { hashOf } from "../support/hash.js";
import type { OnProgress } from "../support/progress.js";
import { type Cell, gridOf, RECIPE_AXES, sourceOf } from "./grid.js";
import { canonicalStrategy } from "./identity.js";
import { type ResolvedSettings, resolveSettings } from "./resolve-settings.js";
import type { GivenSettings, Settings } from "./settings.js";
import { loadStudyData, type StudyData } from "./study-data.js";

export interface StudyOptions extends GivenSettings {
  /** A YAML file of settings, which those given here override. */
  file?: string;
  /** The names of columns that no known layout has. */
  columns?: ReadOptions["columns"];
  onProgress?: OnProgress;
}

/** A study as far as it is known without the engine or any model. */
export interface Design extends ResolvedSettings {
  data: StudyData;
  cells: Cell[];
  notes: string[];
}

export async function designStudy({ file, columns, onProgress, ...flags }: StudyOptions): Promise<Design> {
  const { settings, given } = await resolveSettings(flags, file);
  const data = await loadStudyData(settings, { columns, onProgress });
  const cells = gridOf(settings);
  for (const cell of cells) if (cell.objective === "pairwise") checkPairwise(cell, data);
  return { settings, given, data, cells, notes: notesOn(settings, given, cells, data) };
}

function checkPairwise({ batchSize }: Cell, { train }: StudyData): void {
  if (!train.paired) {
    throw new InputError(
      `--objective pairwise trains on pairs, and ${train.path} is not a paired file. Add --paired, or ` +
        "--train-set paired to validate and test on the full files.",
    );
  }
  if (batchSize % 2 === 1) {
    throw new InputError(
      `--objective pairwise keeps a pair in one batch, so --batch-size cannot be odd: ${batchSize}.`,
    );
  }
}

function notesOn(settings: Settings, given: Partial<Settings>, cells: Cell[], data: StudyData): string[] {
  const notes = settings.note ? [settings.note] : [];
  if (settings.paired && given.paired === undefined) {
    notes.push(`The ${settings.preset} preset takes the paired files alone; --no-paired takes the full ones.`);
  }
  if (cells.length === 0 && REMEDY_NAMES.some((name) => given[name])) {
    notes.push(
      "A baseline reads the whole raw text of one row: --reading, --text, --objective and --prefix are for encoders.",
    );
  }
  if (given.trainWindows && !settings.reading.includes("windows")) {
    notes.push("--train-windows has no effect without --reading windows.");
  }
  const { rows } = data.inputs.train;
  if (cells.some((cell) => cell.warmupSteps >= cell.epochs * Math.ceil(rows / cell.batchSize))) {
    notes.push("The warm-up outlasts the training of some runs, so they never reach their learning rate.");
  }
  return notes;
}

/** One cell for each run that has to be trained. */
export function distinctCells({ cells, data }: Design): Cell[] {
  const key = (cell: Cell) =>
    hashOf({ ...cell, model: sourceOf(cell.model), strategy: canonicalStrategy(cell.strategy, data) });
  return [...new Map(cells.map((cell) => [key(cell), cell])).values()];
}

export function describePlan(design: Design): StudyPlan {
  const { cells, data, notes, settings } = design;
  const values = <Key extends keyof Cell>(key: Key) => [...new Set(cells.map((cell) => cell[key]))];
  const axes = ["model", ...RECIPE_AXES, "seed"] as const;
  const alike = values("strategy").map((strategy) =>
    values("strategy").filter((other) => canonicalStrategy(other, data) === canonicalStrategy(strategy, data)),
  );
  return {
    plan: { runs: cells.length, distinct: distinctCells(design).length },
    preset: settings.preset ?? null,
    data: { name: data.dataset.name, synthetic: data.dataset.synthetic, inputs: data.inputs },
    grid: {
      ...Object.fromEntries(axes.map((axis) => [axis, values(axis)])),
      trainWindows: settings.reading.includes("windows") ? settings.trainWindows : [],
    },
    sameStrategies: alike.filter((group, index) => group.length > 1 && group[0] === values("strategy")[index]),
    baselineNames: [...BASELINE_NAMES],
    notes,
  };
}

/** What a study would run. It needs no engine, downloads no model and writes nothing. */
export async function planStudy(options: StudyOptions = {}): Promise<StudyPlan> {
  return describePlan(await designStudy(options));
}
