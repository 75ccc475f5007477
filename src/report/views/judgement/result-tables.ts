import { metricSpreads } from "../../../judge/test-set.js";
import { directionOf } from "../../../metrics/inference.js";
import { METRICS, type MetricName, metricNames } from "../../../metrics/metric-table.js";
import { spreadOf } from "../../../metrics/statistics.js";
import type { Figures } from "../../../records/figures.js";
import { spreadIn } from "../../../records/figures.js";
import type { Difference, Result } from "../../../records/judgement.js";
import { strongestRival } from "../../../records/verdict.js";
import { capitalised, sentences } from "../../../support/text.js";
import { counted, describeRows, type Estimated, formatMetric, formatP, listOf } from "../../format.js";
import type { Captioned, Column, Table } from "../../table.js";
import {
  countColumn,
  estimateColumn,
  intervalColumn,
  numberColumn,
  spreadColumn,
  tableOf,
  textColumn,
  verdictColumn,
} from "../../table.js";
import type { ResultRow, ShownSet } from "./shown-set.js";
import {
  captionedForSet,
  decisive,
  detectorTable,
  estimateOf,
  hasUnseen,
  hasYesNo,
  onVerdictRows,
  resultRows,
  rowsWithRuns,
  unansweredRule,
} from "./shown-set.js";

function metricColumn(name: MetricName, figuresOf: (row: ResultRow) => Figures, header = METRICS[name].label) {
  return spreadColumn<ResultRow>(capitalised(header), (row) => spreadIn(figuresOf(row), name));
}

/** A metric on the rows that the verdict rests on. Null for a constant baseline, which has no verdict. */
function estimateIn(row: ResultRow, metric: MetricName = row.verdict.metric): Estimated | null {
  return row.runs.length > 0 ? estimateOf(decisive(row), metric) : null;
}

const RIVAL_CAPTION =
  "A detector's rival is the best baseline, or length if that does better. Against yes/no answers it flags as many rows as they do.";

/** The paper's Table 1, with the verdicts. `part` is "unseen" for the table of the set's unseen rows alone. */
export function resultsTable(set: ShownSet, part: "whole" | "unseen" = "whole"): Table | null {
  const figuresOf = part === "unseen" ? decisive : (row: ResultRow) => row;
  const metric = (name: MetricName) => metricColumn(name, figuresOf);
  const meanOnly = (name: MetricName) => ({
    ...metric(name),
    cell: (row: ResultRow) => ({ ...metric(name).cell(row), text: formatMetric(figuresOf(row).metrics[name]) }),
  });
  const [rows, hard, beside] = [resultRows(set), hasYesNo(set), part === "whole" && hasUnseen(set)];
  const intervalOf = (name: MetricName, row: ResultRow) =>
    row.runs.length > 0 ? figuresOf(row).intervals[name] : undefined;
  const hasRivals = hard && rows.some(({ verdict }) => verdict.baseline);
  const seeded = rows.some(({ runs }) => runs.length > 1);
  const caption = sentences([
    `${describeRows(part === "unseen" ? (set.data.unseen ?? set.data) : set.data)}.`,
    seeded && "Figures are means over the runs, ± their standard deviation.",
    set.data.resamples > 0 &&
      (hard
        ? "A verdict rests on ROC-AUC, or on balanced accuracy for a detector that answers only yes or no."
        : "The interval and the verdict are those of ROC-AUC."),
    hasRivals && RIVAL_CAPTION,
    beside &&
      `The verdicts and the columns marked unseen count only the ${counted(set.data.unseen?.rows ?? 0, "function")} with no copy in the training data.`,
    unansweredRule(set),
  ]);
  const own = part === "unseen" ? { ...set, main: false, key: `${set.key}.unseen` } : set;
  const title = `Results ${part === "unseen" ? onVerdictRows(set) : `on ${set.name}`}`;
  const further = metricNames(({ columnIn }) => columnIn?.includes("results"));
  const others = metricNames().filter((name) => !["rocAuc", "f1", "mcc", ...further].includes(name));
  const csvOnly = tableOf({}, rows, [
    beside && metricColumn("f1", decisive, "unseen F1"),
    beside && metricColumn("mcc", decisive, "unseen MCC"),
    ...others.map(metric),
  ]);
  return detectorTable<ResultRow>(own, { name: "results", title, caption: caption.join(" "), csvOnly }, rows, [
    seeded && !set.labels && countColumn("Runs", ({ runs }) => runs.length || null),
    metric("rocAuc"),
    intervalColumn("95% interval", (row) => intervalOf("rocAuc", row)),
    hard && metricColumn("balancedAccuracy", figuresOf, "bal. acc."),
    hard && intervalColumn("Bal. acc. interval", (row) => intervalOf("balancedAccuracy", row)),
    beside && estimateColumn("Unseen ROC-AUC", (row) => estimateIn(row, "rocAuc")),
    beside && hard && estimateColumn("Unseen bal. acc.", (row) => estimateIn(row, "balancedAccuracy")),
    hasRivals && textColumn("Rival", ({ verdict }) => strongestRival(verdict)?.name ?? null),
    hasRivals && numberColumn("Rival's figure", ({ verdict }) => strongestRival(verdict)?.value),
    { ...verdictColumn<ResultRow>(({ verdict }) => verdict), header: beside ? "Unseen verdict" : "Verdict" },
    metric("f1"),
    metric("mcc"),
    ...further.map(meanOnly),
    rows.some(({ unanswered }) => unanswered > 0) && countColumn("Unanswered", ({ unanswered }) => unanswered),
    rows.some(({ unread }) => unread > 0) && countColumn("Unread", ({ unread }) => unread),
    numberColumn("τ*", ({ runs }) => spreadOf(runs.map(({ threshold }) => threshold)).mean),
  ]);
}

/** A table with a row for each metric that any detector has. */
function byMetric(set: ShownSet, about: Captioned, columns: (Column<MetricName> | false)[]): Table | null {
  const defined = metricNames().filter((name) => set.detectors.some(({ metrics }) => metrics[name] !== null));
  return captionedForSet(
    set,
    tableOf(about, defined, [textColumn("Metric", (name) => METRICS[name].label), ...columns]),
  );
}

/** Every metric of a lone detector. */
export function metricsTable(set: ShownSet): Table | null {
  const [result] = set.detectors;
  const raw = metricSpreads(result.runs.flatMap(({ uncalibrated }) => uncalibrated ?? []));
  const caption = sentences([
    set.data.pairs > 0 && "The figures on pairs are shares of all the pairs.",
    raw.accuracy.mean !== null && "The last column takes the scores as they came, and flags at 0.5.",
  ]).join(" ");
  return byMetric(set, { name: "metrics", title: `Metrics on ${set.name}`, caption }, [
    spreadColumn("Value", (name) => spreadIn(result, name)),
    intervalColumn("95% interval", (name) => result.intervals[name]),
    hasUnseen(set) && spreadColumn("Unseen", (name) => spreadIn(decisive(result), name)),
    hasUnseen(set) && intervalColumn("Its interval", (name) => decisive(result).intervals[name]),
    raw.accuracy.mean !== null && numberColumn("Raw, at 0.5", (name) => raw[name].mean),
  ]);
}

/** Every metric of each of several detectors. */
export function allMetricsTable(set: ShownSet): Table | null {
  const caption = "With 95% intervals, where a metric has one.";
  const about = { name: "all-metrics", title: `Every metric ${onVerdictRows(set)}`, caption };
  const rows = rowsWithRuns(set);
  const defined = metricNames().filter((name) => rows.some(({ metrics }) => metrics[name] !== null));
  const columnOf = (name: MetricName) =>
    estimateColumn<ResultRow>(capitalised(METRICS[name].label), (row) => estimateIn(row, name));
  return detectorTable(set, about, rows, defined.map(columnOf));
}

/** For two detectors, every metric side by side. For more, each two of them in the metrics that papers quote. */
export function differencesTable(set: ShownSet): Table | null {
  const { detectors, differences } = set;
  const about = { name: "differences", title: `Paired differences ${onVerdictRows(set)}` };
  const deciding = differences.filter(({ decides }) => decides);
  const of = (name: MetricName, contrast = deciding[0]) =>
    differences.find(({ a, b, metric }) => a === contrast.a && b === contrast.b && metric === name);
  const matching = deciding.some(({ matched }) => matched)
    ? " For balanced accuracy against yes/no answers, a detector with scores flags as many rows as they do."
    : "";
  if (detectors.length === 2 && deciding.length > 0) {
    const [{ a, b, metric, matched }] = deciding;
    const caption =
      `The difference is ${a} minus ${b}, on the same functions. Only ${METRICS[metric].label} decides the verdict. ` +
      `The other p-values are not corrected for the number of tests, so one of them may be small by luck.${matching}`;
    const valuesOf = (result: Result) =>
      spreadColumn<MetricName>(result.name, (name) =>
        name === metric && matched?.name === result.name
          ? { mean: matched.value, sd: null }
          : spreadIn(decisive(result), name),
      );
    return byMetric(set, { ...about, caption }, [
      ...detectors.map(valuesOf),
      numberColumn("Difference", (name) => of(name)?.estimate),
      intervalColumn("95% interval", (name) => of(name)?.interval),
      numberColumn("p", (name) => of(name)?.p, formatP),
    ]);
  }
  const caption =
    "Each figure is detector A's minus detector B's on the same functions, with its 95% interval. The p-values are " +
    `two-sided, with Holm's correction within each column.${matching}`;
  const table = tableOf<Difference>({ ...about, caption, names: 2 }, deciding, [
    textColumn("A", ({ a }) => a),
    textColumn("B", ({ b }) => b),
    textColumn("Metric", ({ metric }) => METRICS[metric].label),
    estimateColumn("Difference", (row) => row),
    numberColumn("p", ({ adjustedP }) => adjustedP, formatP),
    textColumn("Better", (row) => [row.b, "neither", row.a][directionOf(row) + 1]),
    ...(["f1", "mcc"] as const).flatMap((name) => [
      estimateColumn<Difference>(METRICS[name].label, (row) => of(name, row)),
      numberColumn<Difference>(`p, ${METRICS[name].label}`, (row) => of(name, row)?.adjustedP, formatP),
    ]),
  ]);
  return captionedForSet(set, table);
}

/** The tests behind each verdict, and each detector's lead over each baseline. */
export function testTables(set: ShownSet): (Table | null)[] {
  const rows = rowsWithRuns(set);
  const rivals = sentences(rows.map(({ verdict }) => verdict.baseline?.name));
  const leads =
    ` "Lead" is the interval of the detector's figure minus that of the ${listOf(rivals, "disjunction")} baseline, which did best on validation. ` +
    '"Over length" is the same against calling longer, or shorter, functions vulnerable, whichever does better here. ' +
    (hasYesNo(set) ? "Against yes/no answers, both flag as many rows as those do." : "");
  const caption = `The tests behind each verdict, with 95% intervals. The p-values are two-sided, after Holm's correction.${rivals.length > 0 ? leads.trimEnd() : ""}`;
  const leading = rows.filter(({ overBaselines }) => Object.keys(overBaselines).length > 0);
  const overEach = {
    name: "over-baselines",
    title: `ROC-AUC minus each baseline's ${onVerdictRows(set)}`,
    caption: "Above zero, the detector does better. The 95% intervals are not corrected for the number of comparisons.",
  };
  const minus = (baseline: string) =>
    estimateColumn<ResultRow>(`Minus ${baseline}`, (row) => decisive(row).overBaselines[baseline]);
  return [
    detectorTable<ResultRow>(set, { name: "verdicts", title: `Verdicts ${onVerdictRows(set)}`, caption }, rows, [
      verdictColumn(({ verdict }) => verdict),
      hasYesNo(set) && textColumn("Metric", ({ verdict }) => METRICS[verdict.metric].label),
      estimateColumn(hasYesNo(set) ? "Estimate" : "ROC-AUC", estimateIn),
      numberColumn("p, chance", ({ verdict }) => verdict.chance?.adjustedP, formatP),
      rivals.length > 0 && intervalColumn("Lead", ({ verdict }) => verdict.baseline?.interval),
      rivals.length > 0 && numberColumn("p, lead", ({ verdict }) => verdict.baseline?.adjustedP, formatP),
      rivals.length > 0 && intervalColumn("Over length", ({ verdict }) => verdict.length?.interval),
      rivals.length > 0 && numberColumn("p, over length", ({ verdict }) => verdict.length?.adjustedP, formatP),
    ]),
    detectorTable(set, overEach, leading, Object.keys(leading[0]?.overBaselines ?? {}).map(minus)),
  ];
}

/** Each detector on each of several sets. */
export function datasetsTable(sets: readonly ShownSet[]): Table | null {
  if (sets.length < 2) return null;
  const keyOf = ({ group, label }: ResultRow) => `${group} ${label}`;
  const bySet = sets.map((set) => new Map(rowsWithRuns(set).map((row) => [keyOf(row), row])));
  const rows = [...new Map(bySet.flatMap((own) => [...own])).values()].sort((a, b) => +a.isBaseline - +b.isBaseline);
  const caption =
    `ROC-AUC${sets.some(hasYesNo) ? ", or balanced accuracy for a detector that answers only yes or no," : ""} with its 95% interval, and the verdict.` +
    (sets.some(hasUnseen) ? " Test functions that are also in the training data are left out." : "");
  const columns = sets.map(({ name, key }, place): Column<ResultRow> => {
    const figure = estimateColumn<ResultRow | undefined>(key, (row) => row && estimateIn(row));
    const cell = (row: ResultRow) => {
      const own = bySet[place].get(keyOf(row));
      const [{ text, values }, level] = [figure.cell(own), own?.verdict.level ?? null];
      const marked = own?.verdict.metric === "balancedAccuracy" ? `bal. acc. ${text}` : text;
      return { text: sentences([marked, level?.replaceAll("-", " ")]).join(", "), values: [...values, level] };
    };
    return { header: name, kind: "word", fields: [...figure.fields, `${key} verdict`], cell };
  });
  const about = { name: "datasets", title: "Each detector on each test set", caption };
  return detectorTable(sets[0], about, rows, columns);
}
