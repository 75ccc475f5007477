import type { MetricName } from "../../../metrics/metric-table.js";
import type { Figures } from "../../../records/figures.js";
import type { Judgement, Result } from "../../../records/judgement.js";
import { listOf, type MaybeText, sentences, slug } from "../../../support/text.js";
import type { Labelled } from "../../charts/row-charts.js";
import { formatCount } from "../../format.js";
import { type Captioned, type Column, type Table, tableOf, textColumn } from "../../table.js";
import { baselineMentions } from "../../terms.js";

/** The judgement of one test set, with the names and captions that a document gives it. */
export interface ShownSet extends Judgement {
  /** Its name in a sentence, such as `the test pairs`. */
  name: string;
  /** Its key in the JSON, such as `test-paired`. It is added to the file names of every set but the `main` one. */
  key: string;
  main: boolean;
  /** Sentences for every caption, since tables and figures are also read without the page. */
  cautions: string[];
  /** Sentences under the table to quote: which rows or runs it lacks, or what extra input the runs read. */
  limits: string[];
  /** The metrics that the user chose for the table to quote. */
  tableColumns?: MetricName[];
  synthetic?: boolean;
  /** For a study: each row's model and recipe. A row that `repeats` shows the same runs as an earlier one. */
  labels?: (Required<Labelled> & { name: string; repeats: boolean })[];
  /** For a study: the seed of each detector's curves. An evaluation draws the first run. */
  drawnSeeds?: Map<string, number>;
  /** The header of the column of recipes. */
  recipeHeader?: string;
}

/** One row of a table or a chart. */
export type ResultRow = Result & Labelled & { isBaseline: boolean; repeats?: boolean };

export const BASELINES = "baseline";

const SET_NAMES: Record<string, string> = {
  test: "the test set",
  "test-paired": "the test pairs",
  valid: "the validation set",
  "valid-paired": "the validation pairs",
};

/** What people call a study's set. An extra one goes by its file's name, and by its folder's too where two are alike. */
export function setName(key: string, inputs: Record<string, { file: string }>): string {
  const file = inputs[key]?.file;
  const isAlone = Object.values(inputs).filter((input) => input.file === file).length === 1;
  return SET_NAMES[key] ?? (isAlone ? file : key.replace(/^extra-/, ""));
}

/** Such as `codebert (focal)` or `baseline (length)`. */
export function joinedName(group: string | undefined, label: string): string {
  return group && label ? `${group} (${label})` : group || label;
}

/** The detectors, then the baselines. Baselines that give a constant answer have no runs. */
export function resultRows({ detectors, baselines, labels }: ShownSet): ResultRow[] {
  const named = labels ?? detectors.map(({ name }) => ({ name, label: name }));
  return [
    ...named.flatMap((label) =>
      detectors.filter(({ name }) => name === label.name).map((result) => ({ ...result, ...label, isBaseline: false })),
    ),
    ...baselines.map((result) => ({ ...result, group: labels && BASELINES, label: result.name, isBaseline: true })),
  ];
}

/** The rows without the constant baselines, which have no verdict worth showing. */
export function rowsWithRuns(set: ShownSet): ResultRow[] {
  return resultRows(set).filter(({ runs }) => runs.length > 0);
}

export function fittedBaselines({ baselines }: Judgement): Result[] {
  return baselines.filter(({ runs }) => runs.length > 0);
}

/** What a judgement is about: its detectors, or without any its baselines. */
export function subjectsOf(judgement: Judgement): Result[] {
  return judgement.detectors.length > 0 ? judgement.detectors : fittedBaselines(judgement);
}

export function hasYesNo({ detectors }: Judgement): boolean {
  return detectors.some(({ verdict }) => verdict.metric !== "rocAuc");
}

/** Whether the budget allows at least 10 false positives. With fewer, VD-S is noise. */
export function hasVdScore({ data }: Judgement): boolean {
  return (data.unseen ?? data).allowedFalsePositives >= 10;
}

/** Whether the verdicts rest on fewer rows than the set has. */
export function hasUnseen({ data }: Judgement): boolean {
  return Boolean(data.copies && data.unseen);
}

/** A result's figures on the rows that its verdict rests on. */
export function decisive(result: Result): Figures {
  return result.unseen ?? result;
}

/** A metric with its interval. Null where it is undefined. */
export function estimateOf({ metrics, intervals }: Pick<Figures, "metrics" | "intervals">, name: MetricName) {
  const estimate = metrics[name];
  return estimate === null ? null : { estimate, interval: intervals[name] };
}

/** What became of unanswered rows, where there were any. */
export function unansweredRule({ invalid, detectors }: Judgement): MaybeText {
  const also = detectors.some(({ unread }) => unread > 0) ? " or unread" : "";
  if (invalid?.rule !== "omit") return invalid && `Unanswered${also} rows count as ${invalid.rule}.`;
  return `Rows that any run left unanswered${also} are left out for all, with their partners in a pair: ${formatCount(invalid.omitted)} in all.`;
}

/** Adds the set's key to a table's or figure's file name, and the set's cautions to its caption. */
export function captionedForSet<Item extends Captioned>(set: ShownSet, item: Item | null): Item | null {
  if (!item) return null;
  const { key, main, cautions, synthetic } = set;
  const name = main ? item.name : `${item.name}.${slug(key, 100)}`;
  const unit = set.data.groupBy && `Each function here is a group by ${listOf(set.data.groupBy)}.`;
  return { ...item, synthetic, name, caption: sentences([item.caption, unit, ...cautions]).join(" ") };
}

/** A table with a row for each detector, which its first columns name. */
export function detectorTable<Row extends Labelled>(
  set: ShownSet,
  about: Captioned & Pick<Table, "csvOnly">,
  rows: readonly Row[],
  columns: (Column<Row> | false)[],
): Table | null {
  const label = (header: string) => textColumn<Row>(header, (row) => row.label);
  const names = set.labels
    ? [textColumn<Row>("Model", ({ group }) => group ?? null), label(set.recipeHeader ?? "Strategy")]
    : [label("Detector")];
  const shown = set.baselines.map(({ name }) => name).filter((name) => rows.some((row) => row.label === name));
  const layout = { mentions: baselineMentions(shown), names: names.length, grouped: names.length > 1 };
  return captionedForSet(set, tableOf({ ...layout, ...about }, rows, [...names, ...columns]));
}

/** Names the rows that the verdicts rest on: `on the test set`, or `on the unseen rows of the test set`. */
export function onVerdictRows(set: ShownSet): string {
  return hasUnseen(set) ? `on the unseen rows of ${set.name}` : `on ${set.name}`;
}
