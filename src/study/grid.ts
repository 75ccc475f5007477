import { isBaseline } from "../model/baselines/baselines.js";
import { modelSource } from "../model/locate-model.js";
import { TINY } from "../model/tiny.js";
import type { EncoderSettings } from "../records/run-settings.js";
import type { Settings } from "./settings.js";

/** A run's settings, before the device has settled the precision. */
export type Cell = Omit<EncoderSettings, "precision">;

const FINE_TUNING_RATE = 2e-5;
const FROM_SCRATCH_RATE = 2e-3;

export function modelsOf({ model, data }: Settings): string[] {
  return model ?? [data === undefined || data === "sample" ? TINY : "codebert"];
}

/** Every combination of the axes, for the encoders among the models. The seed varies fastest. */
export function gridOf(settings: Settings): Cell[] {
  const { keepEpoch, commitContext } = settings;
  const cells: Cell[] = [];
  for (const model of modelsOf(settings).filter((name) => !isBaseline(name)))
    for (const strategy of settings.strategy)
      for (const lr of settings.lr ?? [model === TINY ? FROM_SCRATCH_RATE : FINE_TUNING_RATE])
        for (const maxLength of settings.maxLength)
          for (const batchSize of settings.batchSize)
            for (const epochs of settings.epochs)
              for (const warmupSteps of settings.warmupSteps)
                for (const seed of settings.seed) {
                  const recipe = { lr, maxLength, batchSize, epochs, warmupSteps, keepEpoch, commitContext };
                  cells.push({ kind: "encoder", model, strategy, ...recipe, seed });
                }
  return cells;
}

/** The same for every name of one model. */
export function sourceOf(model: string): string {
  return model === TINY ? TINY : modelSource(model);
}
