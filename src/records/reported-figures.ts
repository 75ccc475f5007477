import { nameKey } from "../data/table/columns.js";
import type { Confusion } from "../metrics/confusion.js";
import { METRICS, type MeasuredRun, type MetricName, type Sample } from "../metrics/metric-table.js";

export type OfCounts = (counts: Confusion) => number;

interface Figure {
  label: string;
  /** What papers call it, besides its label and its key. */
  names: string[];
  /** It must be monotonic in `tp`, and in `fp`, which the search relies on. A pair outcome has no formula. */
  formula?: OfCounts;
  /** Papers may average it over the two classes. */
  byClass?: true;
}

/** A metric that needs only the counts. An undefined value is 0, as scikit-learn prints it. */
function metric(name: MetricName) {
  const formula = METRICS[name].formula({} as MeasuredRun);
  return { label: METRICS[name].label, formula: (counts: Confusion) => formula({ counts } as Sample) ?? 0 };
}

function oneMinus(name: MetricName): OfCounts {
  const { formula } = metric(name);
  return (counts) => 1 - formula(counts);
}

const TABLE = {
  accuracy: { ...metric("accuracy"), names: ["acc"] },
  precision: { ...metric("precision"), names: ["p", "pre", "prec", "ppv"], byClass: true },
  recall: { ...metric("recall"), names: ["r", "rec", "tpr", "sensitivity"], byClass: true },
  f1: { ...metric("f1"), names: ["F1 score", "F1 measure", "F score", "F measure"], byClass: true },
  falsePositiveRate: { ...metric("falsePositiveRate"), names: ["fpr"] },
  falseNegativeRate: { label: "false-negative rate", formula: oneMinus("recall"), names: ["fnr"] },
  specificity: { label: "specificity", formula: oneMinus("falsePositiveRate"), names: ["tnr"] },
  mcc: { ...metric("mcc"), names: [] },
  balancedAccuracy: { ...metric("balancedAccuracy"), names: ["bacc", "bal acc", "balanced acc"] },
  pairCorrect: { label: "P-C", names: [] },
  pairBothVulnerable: { label: "P-V", names: [] },
  pairBothBenign: { label: "P-B", names: [] },
  pairReversed: { label: "P-R", names: [] },
} satisfies Record<string, Figure>;

export type FigureName = keyof typeof TABLE;

/** The figures that follow from a confusion matrix, or from the outcomes of pairs. */
export const FIGURES: Record<FigureName, Figure> = TABLE;
export const FIGURE_NAMES = Object.keys(FIGURES) as FigureName[];
export const isPairOutcome = (name: FigureName) => !FIGURES[name].formula;
export const PAIR_OUTCOMES = FIGURE_NAMES.filter(isPairOutcome);

export const spellingsOf = (name: FigureName) => [name, FIGURES[name].label, ...FIGURES[name].names];

export function figureNamed(written: string): FigureName | undefined {
  return FIGURE_NAMES.find((name) => spellingsOf(name).map(nameKey).includes(nameKey(written)));
}
