import { directionOf, metricSpreads } from "../../../judge/measure.js";
import type { MetricName } from "../../../metrics/metric-names.js";
import { METRIC_NAMES } from "../../../metrics/metric-names.js";
import { spreadOf } from "../../../metrics/statistics.js";
import type { Difference, Figures, Result, Slice } from "../../../records/judgement.js";
import { spreadIn } from "../../../records/judgement.js";
import { capitalised, sentences } from "../../../support/text.js";
import type { Estimated } from "../../format.js";
import { counted, describeRows, formatMetric, formatP, listOf, METRIC_LABELS } from "../../format.js";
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
import type { Line, ShownSet } from "./shown-set.js";
import {
  decisive,
  detectorTable,
  hasHardLabels,
  hasUnseen,
  judgedLines,
  linesOf,
  ofSet,
  onDecisive,
  subjectsOf,
  unansweredRule,
} from "./shown-set.js";

function metricColumn(name: MetricName, figuresOf: (line: Line) => Figures, header = METRIC_LABELS[name]) {
  return spreadColumn<Line>(capitalised(header), (line) => spreadIn(figuresOf(line), name));
}

/** A metric with its interval, by default the one that the verdict rests on. A constant answer has no verdict to support. */
function estimateIn(figures: Figures, { verdict, runs }: Line, metric = verdict.metric): Estimated | null {
  const estimate = figures.metrics[metric];
  return estimate === null || runs.length === 0 ? null : { estimate, interval: figures.intervals[metric] };
}

/** The paper's Table 1, with the verdicts. `rows` is the set's unseen rows for the table of those alone. */
export function resultsTable(set: ShownSet, rows: "whole" | "unseen" = "whole"): Table | null {
  const figuresOf = rows === "unseen" ? decisive : (line: Line) => line;
  const metric = (name: MetricName) => metricColumn(name, figuresOf);
  const meanOnly = (name: MetricName) => {
    const column = metric(name);
    return {
      ...column,
      cell: (line: Line) => ({ ...column.cell(line), text: formatMetric(figuresOf(line).metrics[name]) }),
    };
  };
  const [lines, hard, beside] = [linesOf(set), hasHardLabels(set), rows === "whole" && hasUnseen(set)];
  const intervalOf = (name: MetricName, line: Line) =>
    line.runs.length > 0 ? figuresOf(line).intervals[name] : undefined;
  const seeded = lines.some(({ runs }) => runs.length > 1);
  const caption = sentences([
    `${describeRows(rows === "unseen" ? (set.data.unseen ?? set.data) : set.data)}.`,
    seeded && "Figures are means over the runs, ± their standard deviation.",
    hard
      ? "A verdict rests on ROC-AUC, or on balanced accuracy for a detector that answers only yes or no."
      : "The interval and the verdict are those of ROC-AUC.",
    beside &&
      `The verdicts and the columns marked unseen count only the ${counted(set.data.unseen?.rows ?? 0, "function")} with no copy in the training data.`,
    unansweredRule(set),
  ]);
  const own = rows === "unseen" ? { ...set, main: false, key: `${set.key}.unseen` } : set;
  const about = {
    name: "results",
    title: `Results ${rows === "unseen" ? onDecisive(set) : `on ${set.name}`}`,
    caption: caption.join(" "),
  };
  return detectorTable<Line>(own, about, lines, [
    seeded && !set.labels && countColumn("Runs", ({ runs }) => runs.length || null),
    metric("rocAuc"),
    intervalColumn("95% interval", (line) => intervalOf("rocAuc", line)),
    hard && metricColumn("balancedAccuracy", figuresOf, "bal. acc."),
    hard && intervalColumn("Bal. acc. interval", (line) => intervalOf("balancedAccuracy", line)),
    beside && estimateColumn("Unseen ROC-AUC", (line) => estimateIn(decisive(line), line, "rocAuc")),
    beside &&
      hard &&
      estimateColumn("Unseen bal. acc.", (line) => estimateIn(decisive(line), line, "balancedAccuracy")),
    verdictColumn(({ verdict }) => verdict),
    metric("f1"),
    metric("mcc"),
    ...(beside
      ? (["f1", "mcc"] as const).map((name) => metricColumn(name, decisive, `unseen ${METRIC_LABELS[name]}`))
      : []),
    ...(["brier", "ece", "vdScore"] as const).map(meanOnly),
    lines.some(({ unanswered }) => unanswered > 0) && countColumn("Unanswered", ({ unanswered }) => unanswered),
    numberColumn("τ*", ({ runs }) => spreadOf(runs.map(({ threshold }) => threshold)).mean),
  ]);
}

/** A table with a row for each metric that any detector has. */
function byMetric(set: ShownSet, about: Captioned, columns: (Column<MetricName> | false)[]): Table | null {
  const defined = METRIC_NAMES.filter((name) => set.detectors.some(({ metrics }) => metrics[name] !== null));
  return ofSet(set, tableOf(about, defined, [textColumn("Metric", (name) => METRIC_LABELS[name]), ...columns]));
}

function valueColumn(header: string, figures: Figures): Column<MetricName> {
  return spreadColumn(header, (name) => spreadIn(figures, name));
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
    valueColumn("Value", result),
    intervalColumn("95% interval", (name) => result.intervals[name]),
    hasUnseen(set) && valueColumn("Unseen", decisive(result)),
    hasUnseen(set) && intervalColumn("Its interval", (name) => decisive(result).intervals[name]),
    raw.accuracy.mean !== null && numberColumn("Raw, at 0.5", (name) => raw[name].mean),
  ]);
}

/** For two detectors, every metric side by side. For more, each two of them in the metrics that papers quote. */
export function differencesTable(set: ShownSet): Table | null {
  const { detectors, differences } = set;
  const about = { name: "differences", title: `Paired differences ${onDecisive(set)}` };
  const deciding = differences.filter(({ decides }) => decides);
  const of = (name: MetricName, lead = deciding[0]) =>
    differences.find(({ a, b, metric }) => a === lead.a && b === lead.b && metric === name);
  if (detectors.length === 2 && deciding.length > 0) {
    const caption =
      `The difference is ${deciding[0].a} minus ${deciding[0].b}, on the same functions. Only ${METRIC_LABELS[deciding[0].metric]} decides the verdict. ` +
      "The other p-values are not corrected for the number of tests, so one of them may be small by luck.";
    return byMetric(set, { ...about, caption }, [
      ...detectors.map((result) => valueColumn(result.name, decisive(result))),
      numberColumn("Difference", (name) => of(name)?.estimate),
      intervalColumn("95% interval", (name) => of(name)?.interval),
      numberColumn("p", (name) => of(name)?.p, formatP),
    ]);
  }
  const caption =
    "Each figure is detector A's minus detector B's on the same functions, with its 95% interval. The p-values are " +
    "two-sided, with Holm's correction within each column.";
  const table = tableOf<Difference>({ ...about, caption, names: 2 }, deciding, [
    textColumn("A", ({ a }) => a),
    textColumn("B", ({ b }) => b),
    textColumn("Metric", ({ metric }) => METRIC_LABELS[metric]),
    estimateColumn("Difference", (lead) => lead),
    numberColumn("p", ({ adjustedP }) => adjustedP, formatP),
    textColumn("Better", (lead) => [lead.b, "neither", lead.a][directionOf(lead) + 1]),
    ...(["f1", "mcc"] as const).flatMap((name) => [
      estimateColumn<Difference>(METRIC_LABELS[name], (lead) => of(name, lead)),
      numberColumn<Difference>(`p, ${METRIC_LABELS[name]}`, (lead) => of(name, lead)?.adjustedP, formatP),
    ]),
  ]);
  return ofSet(set, table);
}

/** The tests behind each verdict, and each detector's lead over each baseline. */
export function testTables(set: ShownSet): (Table | null)[] {
  const lines = judgedLines(set);
  const rivals = sentences(lines.map(({ verdict }) => verdict.baseline?.name));
  const leads =
    ` "Lead" is the interval of the detector's figure minus that of the ${listOf(rivals, "disjunction")} baseline, which did best on validation. ` +
    '"Over length" is the same against calling longer, or shorter, functions vulnerable, whichever does better here.';
  const caption = `The tests behind each verdict, with 95% intervals. The p-values are two-sided, after Holm's correction.${rivals.length > 0 ? leads : ""}`;
  const leading = lines.filter(({ overBaselines }) => Object.keys(overBaselines).length > 0);
  const overEach = {
    name: "over-baselines",
    title: `ROC-AUC minus each baseline's ${onDecisive(set)}`,
    caption: "Above zero, the detector does better. The 95% intervals are not corrected for the number of comparisons.",
  };
  return [
    detectorTable<Line>(set, { name: "verdicts", title: `Verdicts ${onDecisive(set)}`, caption }, lines, [
      verdictColumn(({ verdict }) => verdict),
      hasHardLabels(set) && textColumn("Metric", ({ verdict }) => METRIC_LABELS[verdict.metric]),
      estimateColumn(hasHardLabels(set) ? "Estimate" : "ROC-AUC", (line) => estimateIn(decisive(line), line)),
      numberColumn("p, chance", ({ verdict }) => verdict.chance?.adjustedP, formatP),
      ...(rivals.length > 0 ? (["baseline", "length"] as const) : []).flatMap((rival) => {
        const header = rival === "baseline" ? "lead" : "over length";
        return [
          intervalColumn<Line>(capitalised(header), ({ verdict }) => verdict[rival]?.interval),
          numberColumn<Line>(`p, ${header}`, ({ verdict }) => verdict[rival]?.adjustedP, formatP),
        ];
      }),
    ]),
    detectorTable(
      set,
      overEach,
      leading,
      Object.keys(leading[0]?.overBaselines ?? {}).map((baseline) =>
        estimateColumn<Line>(`Minus ${baseline}`, (line) => decisive(line).overBaselines[baseline]),
      ),
    ),
  ];
}

/** Each detector on each of several sets. */
export function datasetsTable(sets: readonly ShownSet[]): Table | null {
  if (sets.length < 2) return null;
  const keyOf = ({ group, label }: Line) => `${group} ${label}`;
  const bySet = sets.map((set) => new Map(judgedLines(set).map((line) => [keyOf(line), line])));
  const lines = [...new Map(bySet.flatMap((own) => [...own])).values()].sort((a, b) => +a.isBaseline - +b.isBaseline);
  const caption =
    `ROC-AUC${sets.some(hasHardLabels) ? ", or balanced accuracy for a detector that answers only yes or no," : ""} with its 95% interval, and the verdict.` +
    (sets.some(hasUnseen) ? " Test functions that are also in the training data are left out." : "");
  const columns = sets.map(({ name, key }, place): Column<Line> => {
    const figure = estimateColumn<Line | undefined>(key, (line) => line && estimateIn(decisive(line), line));
    const cell = (line: Line) => {
      const own = bySet[place].get(keyOf(line));
      const [{ text, values }, level] = [figure.cell(own), own?.verdict.level ?? null];
      const marked = own?.verdict.metric === "balancedAccuracy" ? `bal. acc. ${text}` : text;
      return { text: sentences([marked, level?.replaceAll("-", " ")]).join(", "), values: [...values, level] };
    };
    return { header: name, kind: "word", fields: [...figure.fields, `${key} verdict`], cell };
  });
  const about = { name: "datasets", title: "Each detector on each test set", caption };
  return detectorTable(sets[0], about, lines, columns);
}

/** A table of slices with more rows can be searched. */
const SEARCHABLE = 12;
/** How many slices a table of several detectors has. */
const SLICES_OF_SEVERAL = 20;

const SLICINGS = {
  cwe: { header: "CWE", caption: "The test functions, grouped by the kind of flaw." },
  project: { header: "Project", caption: "The test functions, grouped by the project that they come from." },
  length: { header: "Characters", caption: "The test functions, in groups of about equal size from the shortest." },
};

export function sliceTables(set: ShownSet): (Table | null)[] {
  const results = subjectsOf(set);
  const several = results.length > 1;
  return Object.entries(SLICINGS).map(([key, { header, caption }]) => {
    const slicesOf = ({ slices }: Result): Slice[] => slices?.[key as "cwe"] ?? [];
    const count = results.length > 0 ? slicesOf(results[0]).length : 0;
    const shown = several ? Math.min(count, SLICES_OF_SEVERAL) : count;
    const rows = Array.from({ length: count > 1 ? shown : 0 }, (_, place) =>
      results.map((result) => ({ ...slicesOf(result)[place], detector: result.name })),
    ).flat();
    const about = {
      name: `by-${key}`,
      folder: "slices" as const,
      title: `By ${key === "cwe" ? "CWE" : key}, on ${set.name}`,
      caption: `${caption}${set.data.pairs > 0 ? " P-C and P-R count pairs." : ""} These figures have no intervals, so a small group says little.${shown < count ? ` The first ${shown} of the ${count} groups are shown, and the JSON has all.` : ""}`,
      names: several ? 2 : 1,
      filters: rows.length > SEARCHABLE ? sentences([several && "Detector"]) : undefined,
    };
    type Row = (typeof rows)[number];
    const table = tableOf<Row>(about, rows, [
      textColumn(header, ({ name }) => name),
      several && textColumn("Detector", ({ detector }) => detector),
      countColumn("Rows", (slice) => slice.rows),
      countColumn("Vulnerable", ({ vulnerable }) => vulnerable),
      ...(["recall", "falsePositiveRate", "mcc", "rocAuc"] as const).map((metric) =>
        numberColumn<Row>(
          metric === "falsePositiveRate" ? "FPR" : capitalised(METRIC_LABELS[metric]),
          ({ metrics }) => metrics[metric],
        ),
      ),
      hasHardLabels(set) && numberColumn("Bal. acc.", ({ metrics }) => metrics.balancedAccuracy),
      set.data.pairs > 0 && countColumn("P-C", ({ pairs }) => pairs?.correct),
      set.data.pairs > 0 && countColumn("P-R", ({ pairs }) => pairs?.reversed),
    ]);
    return ofSet(set, table);
  });
}
