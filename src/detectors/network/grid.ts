import { modelSource } from "../../model/locate-model.js";
import { TINY } from "../../model/prepare-encoder.js";
import { type EncoderSettings, REMEDY_NAMES, type RunSettings } from "../../records/run-settings.js";
import type { Settings } from "../../settings/settings.js";
import { InputError } from "../../support/errors.js";

const FINE_TUNING_RATE = 2e-5;
const ADAPTER_RATE = 2e-4;
const FROM_SCRATCH_RATE = 2e-3;

/** The axes besides the model and the seed, slowest first. */
export const RECIPE_AXES = [
  "strategy",
  ...REMEDY_NAMES,
  "trainWindows",
  "lora",
  "lr",
  "maxLength",
  "batchSize",
  "epochs",
  "warmupSteps",
] as const;
type Recipe = Pick<EncoderSettings, (typeof RECIPE_AXES)[number]>;

/** A fine-tuning's settings, before the device has settled the precision. */
export type FineTuning = Omit<EncoderSettings, "precision">;

/** The paper's grid has 810. */
const MAX_CELLS = 100_000;

/** Refuses a grid past the limit, counting the cells of `models` encoders without making them. */
export function checkGridSize(grid: Settings, models: number): void {
  const readings = grid.reading.length + (grid.reading.includes("windows") ? grid.trainWindows.length - 1 : 0);
  const others = RECIPE_AXES.filter((axis) => axis !== "reading" && axis !== "trainWindows");
  const sizes = [readings, ...others.map((axis) => grid[axis]?.length ?? 1)];
  const cells =
    models *
    grid.context.length *
    grid.seed.length *
    sizes.reduce((all, size) => (grid.oneFactor ? all + size - 1 : all * size));
  if (cells <= MAX_CELLS) return;
  throw new InputError(
    `This grid has ${cells.toLocaleString("en-US")} cells, and the limit is ${MAX_CELLS.toLocaleString("en-US")}. ` +
      `Shorten its lists${grid.oneFactor ? "" : ", or pass --one-factor to vary one setting at a time"}.`,
  );
}

/** The settings of one model, whose lengths are known. */
type Grid = Settings & { maxLength: number[] };

function defaultRate(model: string, { lora }: Partial<Recipe>): number {
  if (model === TINY) return FROM_SCRATCH_RATE;
  return lora ? ADAPTER_RATE : FINE_TUNING_RATE;
}

/** The seed varies fastest. */
export function cellsOf(model: string, grid: Grid): FineTuning[] {
  const { keepEpoch, commitContext } = grid;
  return recipesOf(model, grid).flatMap((recipe) =>
    grid.seed.map((seed): FineTuning => ({ kind: "encoder", model, ...recipe, keepEpoch, commitContext, seed })),
  );
}

/** Those of some runs that are fine-tunings. */
export function fineTunings(runs: readonly RunSettings[]): (FineTuning & RunSettings)[] {
  return runs.filter((run): run is FineTuning & RunSettings => run.kind === "encoder");
}

/**
 * Every combination of the axes. With `oneFactor`, only those that differ from the first in at most one setting. A
 * learning rate that the LoRA rank implies does not count as a second changed setting.
 */
function recipesOf(model: string, settings: Grid): Recipe[] {
  let drafts: { recipe: Partial<Recipe>; steps: number }[] = [{ recipe: {}, steps: 0 }];
  for (const axis of RECIPE_AXES) {
    drafts = drafts.flatMap(({ recipe, steps }) => {
      const listed = axis === "lr" ? (settings.lr ?? [defaultRate(model, recipe)]) : settings[axis];
      const values = axis === "trainWindows" && recipe.reading === "head" ? [1] : listed;
      // If reading windows is the one changed setting, each value of `trainWindows` is tried with it.
      const free = axis === "trainWindows" && settings.reading[0] === "head";
      const settled = settings.oneFactor && steps > 0 && !free;
      return (settled ? values.slice(0, 1) : values).map((value, at) => ({
        recipe: { ...recipe, [axis]: value },
        steps: steps + Number(at > 0 && !free),
      }));
    });
  }
  return drafts.map(({ recipe }) => recipe as Recipe);
}

/** A key that is equal for every name of one model. */
export function sourceOf(model: string): string {
  return model === TINY ? TINY : modelSource(model);
}

/** A hub model at its commit in `revisions`, if it has one there. */
export function pinnedModel(model: string, revisions: Record<string, string>): string {
  const source = sourceOf(model);
  return Object.hasOwn(revisions, source) ? `${source.split("@")[0]}@${revisions[source]}` : model;
}
