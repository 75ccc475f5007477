import { mean } from "../metrics/statistics.js";
import type { InputFile } from "../records/run-record.js";
import type { EncoderSettings, RunSettings } from "../records/run-settings.js";
import { groupBy } from "../support/group-by.js";
import { treatmentOf } from "../train/strategies.js";

/** A run, with the share of it that is done and the seconds that this took. */
export interface Timed {
  settings: RunSettings;
  share: number;
  seconds: number;
}

/** Early on, a run's time is mostly that of its start. */
function showsItsPace({ share, seconds }: Omit<Timed, "settings">): boolean {
  return share >= 0.02 || (share > 0 && seconds >= 120);
}

/** From the runs most like a given one to any run. */
const LIKENESSES: ((settings: EncoderSettings) => string)[] = [
  ({ model, maxLength, batchSize }) => `${model} ${maxLength} ${batchSize}`,
  ({ model, maxLength }) => `${model} ${maxLength}`,
  ({ model }) => model,
  () => "",
];

/**
 * Gives the seconds that a run still needs: at its own pace once it has one, else at that of the timed runs most like
 * it, per epoch, training row and token of length. Null while no encoder run has been timed. Baselines count as 0.
 */
export function timeModel(runs: readonly Timed[], train: InputFile): (run: Timed) => number | null {
  const counts = { benign: train.rows - train.vulnerable, vulnerable: train.vulnerable };
  const sizeOf = ({ strategy, epochs, maxLength }: EncoderSettings) => {
    const { benign, vulnerable } = treatmentOf(strategy, counts);
    return epochs * (benign + vulnerable) * maxLength;
  };
  const paces = runs.flatMap(({ settings, share, seconds }) =>
    settings.kind === "encoder" && showsItsPace({ share, seconds })
      ? [{ settings, pace: seconds / share / sizeOf(settings) }]
      : [],
  );
  const tables = LIKENESSES.map((keyOf) => {
    const groups = [...groupBy(paces, ({ settings }) => keyOf(settings))];
    return { keyOf, paceOf: new Map(groups.map(([key, like]) => [key, mean(like.map(({ pace }) => pace))])) };
  });

  return ({ settings, share, seconds }) => {
    if (settings.kind === "baseline") return 0;
    if (showsItsPace({ share, seconds })) return (seconds / share) * (1 - share);
    const pace = tables.map(({ keyOf, paceOf }) => paceOf.get(keyOf(settings))).find((found) => found !== undefined);
    return pace === undefined ? null : pace * sizeOf(settings) * (1 - share);
  };
}
