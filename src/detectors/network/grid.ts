import { modelSource } from "../../model/locate-model.js";
import { TINY } from "../../model/prepare-encoder.js";
import type { RunSettings } from "../../records/run-settings.js";
import { type EncoderSettings, REMEDY_NAMES } from "../../records/run-settings.js";
import type { Settings } from "../../settings/settings.js";

const FINE_TUNING_RATE = 2e-5;
const FROM_SCRATCH_RATE = 2e-3;

/** The axes besides the model and the seed, slowest first. */
export const RECIPE_AXES = [
  "strategy",
  ...REMEDY_NAMES,
  "trainWindows",
  "lr",
  "maxLength",
  "batchSize",
  "epochs",
  "warmupSteps",
] as const;
type Recipe = Pick<EncoderSettings, (typeof RECIPE_AXES)[number]>;

/** A fine-tuning's settings, before the device has settled the precision. */
export type FineTuning = Omit<EncoderSettings, "precision">;

/** The seed varies fastest. */
export function cellsOf(model: string, grid: Settings): FineTuning[] {
  const { keepEpoch, commitContext } = grid;
  const lr = grid.lr ?? [model === TINY ? FROM_SCRATCH_RATE : FINE_TUNING_RATE];
  return recipesOf({ ...grid, lr }).flatMap((recipe) =>
    grid.seed.map((seed): FineTuning => ({ kind: "encoder", model, ...recipe, keepEpoch, commitContext, seed })),
  );
}

/** Those of some runs that are fine-tunings. */
export function fineTunings(runs: readonly RunSettings[]): (FineTuning & RunSettings)[] {
  return runs.filter((run): run is FineTuning & RunSettings => run.kind === "encoder");
}

/** Every combination of the axes, or those at most one step from the first. */
function recipesOf(settings: Settings & { lr: number[] }): Recipe[] {
  let drafts: { recipe: Partial<Recipe>; steps: number }[] = [{ recipe: {}, steps: 0 }];
  for (const axis of RECIPE_AXES) {
    drafts = drafts.flatMap(({ recipe, steps }) => {
      const values = axis === "trainWindows" && recipe.reading === "head" ? [1] : settings[axis];
      // Where windows are the step, so is each number of them.
      const free = axis === "trainWindows" && settings.reading[0] === "head";
      return values.map((value, at) => ({
        recipe: { ...recipe, [axis]: value },
        steps: steps + Number(at > 0 && !free),
      }));
    });
  }
  return drafts.filter(({ steps }) => !settings.oneFactor || steps <= 1).map(({ recipe }) => recipe as Recipe);
}

/** The same for every name of one model. */
export function sourceOf(model: string): string {
  return model === TINY ? TINY : modelSource(model);
}
