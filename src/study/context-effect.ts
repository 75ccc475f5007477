import { contextSetting } from "../data/context.js";
import { directionOf } from "../metrics/inference.js";
import type { Judgement } from "../records/judgement.js";
import { detectorName } from "../records/run-settings.js";
import { CONTROLS, type ContextChange, type Control } from "../records/summary.js";
import { recordOf } from "../support/group-by.js";
import type { BestConfiguration } from "./select-best.js";

export interface ContextContrast {
  row: string;
  against: string;
  control: Control;
}

/** Each detector that reads real context, against those that differ from it in context alone. */
export function contextContrasts(detectors: readonly BestConfiguration[]): ContextContrast[] {
  return detectors.flatMap(({ name: row, settings: { context, ...settings } }) =>
    CONTROLS.flatMap((control) => {
      const against = detectorName({ ...settings, ...contextSetting(control) });
      return context === "real" && detectors.some(({ name }) => name === against) ? [{ row, against, control }] : [];
    }),
  );
}

/** Real context must beat both controls, so no correction between the two is needed. `contrasts` are one detector's. */
export function contextChange({ differences }: Judgement, contrasts: readonly ContextContrast[]): ContextChange {
  const tests = recordOf(CONTROLS, (control) => {
    const contrast = contrasts.find((one) => one.control === control);
    return differences.find(({ decides, a, b }) => decides && a === contrast?.row && b === contrast.against) ?? null;
  });
  return { ...tests, beatsBoth: CONTROLS.every((control) => directionOf(tests[control]) > 0) };
}
