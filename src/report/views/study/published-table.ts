import { spreadOf } from "../../../metrics/statistics.js";
import { type Judgement, resultNamed } from "../../../records/judgement.js";
import { type PAPER_STRATEGIES, remediesIn, strategyWords } from "../../../records/run-settings.js";
import type { ChosenDetector, StudyResults } from "../../../records/summary.js";
import { numberColumn, type Table, tableOf, textColumn } from "../../table.js";
import { recipeHeader, recipeLabel } from "./remedies.js";

export const PAPER =
  "Szolnoki and Antal, Reassessing Dataset Quality and Fine-Tuning Practices for Vulnerability Detection on " +
  "PrimeVul dataset, EASE 2026";

const HEADERS = ["F1", "MCC", "ROC-AUC", "Brier", "ECE", "VD-S", "τ*"];

/** The paper's Table 1, in the order of `HEADERS`. */
const PUBLISHED: Record<string, Record<(typeof PAPER_STRATEGIES)[number], number[]>> = {
  codebert: {
    baseline: [0.666, -0.004, 0.511, 0.25, 0.01, 0.99, 0.17],
    "class-weights": [0.667, 0, 0.51, 0.25, 0.009, 0.992, 0.01],
    undersample: [0.666, 0, 0.521, 0.25, 0.014, 0.992, 0.157],
    oversample: [0.667, 0, 0.517, 0.25, 0.008, 0.992, 0.01],
    focal: [0.667, 0, 0.514, 0.25, 0.008, 0.994, 0.01],
  },
  graphcodebert: {
    baseline: [0.667, 0, 0.498, 0.25, 0.002, 0.997, 0.17],
    "class-weights": [0.666, -0.005, 0.523, 0.25, 0.019, 0.993, 0.31],
    undersample: [0.667, 0.017, 0.522, 0.25, 0.016, 0.992, 0.13],
    oversample: [0.665, 0.009, 0.523, 0.25, 0.014, 0.994, 0.167],
    focal: [0.667, 0, 0.499, 0.25, 0.004, 0.996, 0.01],
  },
  unixcoder: {
    baseline: [0.665, 0.035, 0.544, 0.249, 0.036, 0.993, 0.433],
    "class-weights": [0.665, 0.021, 0.542, 0.249, 0.024, 0.991, 0.437],
    undersample: [0.664, 0.024, 0.54, 0.249, 0.026, 0.993, 0.313],
    oversample: [0.666, 0.018, 0.542, 0.249, 0.029, 0.992, 0.433],
    focal: [0.666, 0.004, 0.524, 0.25, 0.014, 0.995, 0.33],
  },
};

interface Published {
  model: string;
  strategy: string;
  source: "this study" | "published";
  values: (number | null)[];
}

function ourRow(detector: ChosenDetector, test: Judgement): Published {
  const { metrics, runs } = resultNamed(test, detector.sameAs ?? detector.name);
  const { f1, mcc, rocAuc, brier, ece, vdScore } = metrics;
  const values = [f1, mcc, rocAuc, brier, ece, vdScore, spreadOf(runs.map(({ threshold }) => threshold)).mean];
  const strategy = recipeLabel(detector.settings, detector.sameAs !== null);
  return { model: detector.model, strategy, source: "this study", values };
}

function isCounterpart(detector: ChosenDetector, { model, strategy }: Published): boolean {
  const name = detector.model.split("@")[0].toLowerCase();
  return (
    [model, `microsoft/${model}-base`].includes(name) &&
    detector.strategy === strategy &&
    !detector.settings.lora &&
    remediesIn(detector.settings).length === 0
  );
}

/** For the `paper` preset on paired data: our rows, each above its published counterpart where it has one. */
export function publishedTable(summary: StudyResults): Table | null {
  const { preset, data, best } = summary;
  if (preset !== "paper" || !data.inputs.test.paired) return null;
  const ours = (detector: ChosenDetector) => ourRow(detector, summary.judgements.test);
  const published = Object.entries(PUBLISHED).flatMap(([model, byStrategy]) =>
    Object.entries(byStrategy).map(
      ([strategy, values]): Published => ({ model, strategy, source: "published", values }),
    ),
  );
  const rows = [
    ...best.filter((detector) => !published.some((row) => isCounterpart(detector, row))).map(ours),
    ...published.flatMap((row) => [...best.filter((detector) => isCounterpart(detector, row)).map(ours), row]),
  ];
  const caption =
    `The published rows are Table 1 of ${PAPER}: means of three seeds on PrimeVul, after five epochs. ` +
    `Ours are on the test set of ${data.name}, with this study's grid.`;
  const muted = rows.map(({ source }) => source === "published");
  return tableOf<Published>({ name: "published", title: "Beside the published results", caption, muted }, rows, [
    textColumn("Model", ({ model }) => model),
    textColumn(recipeHeader(best), ({ strategy }) => strategyWords(strategy)),
    textColumn("Source", ({ source }) => source),
    ...HEADERS.map((header, i) => numberColumn<Published>(header, ({ values }) => values[i])),
  ]);
}
