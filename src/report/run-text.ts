import type { RunRecord } from "../records/run-record.js";
import type { SetScores } from "../records/scores.js";
import { formatDuration } from "./format-duration.js";
import { counted, formatCalibration, formatMetric, formatP, METRIC_LABELS } from "./format-metric.js";
import { bullets, paragraphs, wrapped } from "./paragraphs.js";
import { textTable } from "./text-table.js";

const COLUMNS = ["f1", "mcc", "precision", "recall", "rocAuc", "brier", "ece", "vdScore"] as const;

function title({ settings, training, device, seconds }: RunRecord): string {
  const time = formatDuration(seconds);
  if (settings.kind === "baseline") return `The baseline ${settings.model}, fitted in ${time}.`;
  const { model, strategy, lr, maxLength, batchSize, epochs, seed, precision } = settings;
  const steps = training ? `${counted(training.steps, "step")} on ${counted(training.rows, "row")}, ` : "";
  return (
    `${model}, ${strategy}, lr ${lr.toExponential()}, length ${maxLength}, batch ${batchSize}, ` +
    `${counted(epochs, "epoch")}, seed ${seed}: ${steps}${time} on ${device} in ${precision}.`
  );
}

function pairTable(sets: readonly [string, SetScores][]): string | null {
  const rows = sets.flatMap(([set, { views, pairsAtFullThreshold }]) =>
    [
      { name: set, pairs: views.calibratedTuned.pairs },
      { name: `${set} at the full set's τ*`, pairs: pairsAtFullThreshold },
    ].flatMap(({ name, pairs }) => {
      if (!pairs) return [];
      const counts = [pairs.correct, pairs.bothVulnerable, pairs.bothBenign, pairs.reversed];
      return [[name, ...counts.map(String), formatP(pairs.signTestP)]];
    }),
  );
  const header = ["pairs", "correct", "both vulnerable", "both benign", "reversed", "sign test p"];
  return rows.length > 0 ? textTable(header, rows) : null;
}

/** One run's results on each set, calibrated and at τ*, for a terminal. */
export function runText(record: RunRecord): string {
  const { settings, scores } = record;
  const sets = Object.entries(scores.sets);
  const rows = sets.map(([set, { views, threshold }]) => [
    set,
    ...COLUMNS.map((name) => formatMetric(views.calibratedTuned.metrics[name])),
    formatMetric(threshold, 2),
  ]);
  const notes = sets
    .filter(([set, { fittedOn }]) => set === fittedOn)
    .map(
      ([set, { calibration }]) =>
        `Fitted on ${set}: ${formatCalibration(calibration)}${calibration.atBound ? ", on its bound" : ""}, ` +
        `and τ* for the best ${METRIC_LABELS[scores.options.thresholdRule]}.`,
    );
  if (settings.kind === "encoder" && settings.commitContext) {
    notes.push("The model read the fix's commit message, which does not exist at detection time.");
  }
  return paragraphs(
    wrapped(title(record)),
    textTable(["set", ...COLUMNS.map((name) => METRIC_LABELS[name]), "τ*"], rows),
    pairTable(sets.filter(([set, { fittedOn }]) => set !== fittedOn)),
    bullets(notes),
  );
}
