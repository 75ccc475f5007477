import { recipeName } from "../evaluate/select-best.js";
import type { RunRecord } from "../records/run-record.js";
import type { SetScores } from "../records/scores.js";
import { beyondLengthFinding, beyondLengthText } from "./beyond-length-text.js";
import { formatDuration } from "./format-duration.js";
import { counted, formatCalibration, formatMetric, formatP, METRIC_LABELS } from "./format-metric.js";
import { bullets, paragraphs, wrapped } from "./paragraphs.js";
import { remedyKey } from "./remedy-words.js";
import { rowTable } from "./row-table.js";

const COLUMNS = ["f1", "mcc", "precision", "recall", "rocAuc", "brier", "ece", "vdScore"] as const;

function title({ settings, training, device, seconds }: RunRecord): string {
  const time = formatDuration(seconds);
  if (settings.kind === "baseline") return `The baseline ${settings.model}, fitted in ${time}.`;
  const { model, lr, maxLength, batchSize, epochs, seed, precision } = settings;
  const windows =
    settings.reading === "windows" ? `up to ${counted(settings.trainWindows, "window")} a row in training, ` : "";
  const steps = training ? `${counted(training.steps, "step")} on ${counted(training.rows, "row")}, ` : "";
  return (
    `${model}, ${recipeName(settings)}, lr ${lr.toExponential()}, length ${maxLength}, ${windows}batch ${batchSize}, ` +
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
      return [{ label: name, cells: [...counts.map(String), formatP(pairs.signTestP)] }];
    }),
  );
  const header = ["pairs", "correct", "both vulnerable", "both benign", "reversed", "sign test p"];
  return rows.length > 0 ? rowTable(header, rows, ({ cells }) => cells) : null;
}

function beyondLengthTexts(sets: readonly [string, SetScores][]): string[] {
  return sets.flatMap(([set, { beyondLength }]) => {
    if (!beyondLength) return [];
    const rows = [{ label: "this run", beyondLength }];
    return beyondLengthText(rows, `${set}: ${beyondLengthFinding(rows, "run")}`);
  });
}

/** One run's results on each set, calibrated and at τ*, for a terminal. */
export function runText(record: RunRecord): string {
  const { settings, scores } = record;
  const sets = Object.entries(scores.sets);
  const rows = sets.map(([label, scores]) => ({ label, ...scores }));
  const cells = ({ views, threshold }: SetScores) => [
    ...COLUMNS.map((name) => formatMetric(views.calibratedTuned.metrics[name])),
    formatMetric(threshold, 2),
  ];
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
  const remedies = settings.kind === "encoder" ? remedyKey([settings]) : "";
  if (remedies) notes.push(remedies);
  return paragraphs(
    wrapped(title(record)),
    rowTable(["set", ...COLUMNS.map((name) => METRIC_LABELS[name]), "τ*"], rows, cells),
    pairTable(sets.filter(([set, { fittedOn }]) => set !== fittedOn)),
    ...(remedies ? beyondLengthTexts(sets) : []),
    bullets(notes),
  );
}
