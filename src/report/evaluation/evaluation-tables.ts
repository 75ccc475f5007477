import type { BaselineResult, Evaluation } from "../../evaluate/evaluate.js";
import type { Slice } from "../../evaluate/slices.js";
import { METRIC_NAMES } from "../../records/scores.js";
import type { LengthRow } from "../beyond-length-text.js";
import { lengthRowsOf } from "../evaluation-text.js";
import { describeShorterRule, formatP, METRIC_LABELS } from "../format-metric.js";
import type { PageTable } from "../page/table-html.js";
import { leadTablesOf } from "../tables/lead-tables.js";
import { PAIR_KEY, pairColumns } from "../tables/pair-columns.js";
import {
  countColumn,
  intervalColumn,
  numberColumn,
  type Table,
  tableOf,
  textColumn,
  verdictColumn,
} from "../tables/table.js";

/** A table of slices with more rows can be searched. */
const SEARCHABLE = 12;

type Detector = Omit<BaselineResult, "tuning">;

/** The evaluated predictions, then the baselines. */
export function detectorsOf(result: Evaluation): Detector[] {
  return [{ ...result, name: "these predictions" }, ...result.baselines];
}

export function metricsTable({ metrics, intervals, uncalibrated }: Evaluation): Table | null {
  const defined = METRIC_NAMES.filter((name) => metrics[name] !== null);
  return tableOf({ name: "metrics", title: "Metrics", caption: "Pair metrics are shares of the pairs." }, defined, [
    textColumn("Metric", (name) => METRIC_LABELS[name]),
    numberColumn("Value", (name) => metrics[name]),
    intervalColumn("95% interval", (name) => intervals[name]),
    uncalibrated !== null && numberColumn("Raw, at 0.5", (name) => uncalibrated[name]),
  ]);
}

export function baselinesTable(result: Evaluation): Table | null {
  if (result.baselines.length === 0) return null;
  const about = { name: "baselines", title: "Beside the baselines", caption: "Lower is better for Brier and VD-S." };
  return tableOf<Detector>(about, detectorsOf(result), [
    textColumn("Detector", ({ name }) => name),
    verdictColumn(({ verdict }) => verdict),
    ...(["f1", "mcc", "balancedAccuracy", "rocAuc", "brier", "vdScore"] as const).map((name) =>
      numberColumn<Detector>(METRIC_LABELS[name], ({ metrics }) => metrics[name]),
    ),
  ]);
}

export function pairsTable(
  detectors: readonly Pick<Detector, "name" | "pairs">[],
  { data }: Pick<Evaluation, "data">,
): Table | null {
  if (!data.shorterIsVulnerable) return null;
  const caption = `${PAIR_KEY} ${describeShorterRule(data.shorterIsVulnerable)}`;
  return tableOf({ name: "pairs", title: "Pair outcomes", caption }, detectors, [
    textColumn("Detector", ({ name }) => name),
    ...pairColumns<Pick<Detector, "pairs">>(({ pairs }) => pairs),
    countColumn("Correct − reversed", ({ pairs }) => pairs?.correctMinusReversed),
    numberColumn("Sign test p", ({ pairs }) => pairs?.signTestP, formatP),
  ]);
}

export function beyondLengthTables(result: Evaluation): Table[] {
  if (!result.beyondLength) return [];
  return leadTablesOf<Pick<LengthRow, "label">>({
    about: { name: "beyond-length", title: "Beyond length", caption: "The last row is the length rule." },
    rows: lengthRowsOf(result).map(({ label, beyondLength }) => ({ label, leads: beyondLength })),
    names: [textColumn("Detector", ({ label }) => label)],
    rule: { leads: result.beyondLength.lengthRule, named: (label) => ({ label }) },
  });
}

function sliceTable(name: string, header: string, slices: readonly Slice[], result: Evaluation): PageTable | null {
  const ranking = result.predictions.kind === "hard" ? "balancedAccuracy" : "rocAuc";
  const caption = "Slices have no intervals, and a small one says little.";
  const table = tableOf<Slice>({ name: `by-${name}`, title: `By ${name === "cwe" ? "CWE" : name}`, caption }, slices, [
    textColumn(header, (slice) => slice.name),
    countColumn("Rows", ({ rows }) => rows),
    countColumn("Vulnerable", ({ vulnerable }) => vulnerable),
    ...(["recall", "falsePositiveRate", "mcc", ranking] as const).map((metric) =>
      numberColumn<Slice>(METRIC_LABELS[metric], ({ metrics }) => metrics[metric]),
    ),
    result.pairs !== null && countColumn("Pairs correct", ({ pairs }) => pairs?.correct),
    result.pairs !== null && countColumn("Pairs reversed", ({ pairs }) => pairs?.reversed),
  ]);
  return table && slices.length > 1 ? { ...table, ...(slices.length > SEARCHABLE && { filters: [] }) } : null;
}

export function sliceTables(result: Evaluation): PageTable[] {
  const { length, cwe, project } = result.slices;
  return [
    sliceTable("length", "Characters", length, result),
    sliceTable("cwe", "CWE", cwe, result),
    sliceTable("project", "Project", project, result),
  ].filter((table) => table !== null);
}
