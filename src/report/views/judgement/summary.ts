import type { MetricName } from "../../../metrics/metric-names.js";
import type { Figures } from "../../../records/judgement.js";
import { groupBy } from "../../../support/group-by.js";
import { sentences } from "../../../support/text.js";
import type { Estimated } from "../../format.js";
import {
  counted,
  describeRows,
  formatEstimate,
  formatMetric,
  formatShare,
  listOf,
  METRIC_LABELS,
} from "../../format.js";
import type { Column, Table } from "../../table.js";
import { estimateColumn, numberColumn, shareColumn, tableOf, textColumn } from "../../table.js";
import { beyondLengthFinding, ofDetectors, warningsOn } from "./answer.js";
import { OUTCOME_HEADERS } from "./pair-tables.js";
import type { Line, ShownSet } from "./shown-set.js";
import { BASELINES, decisive, hasUnseen, joinedName, judgedLines } from "./shown-set.js";

const VERDICT_WORDS = {
  undetermined: "no verdict",
  collapsed: "collapsed",
  inverted: "inverted",
  chance: "could be chance",
  "not-better-than-baseline": "not above baseline",
  "better-than-chance": "beats chance",
  "better-than-baselines": "beats baselines",
} as const;

/** With fewer false positives to spend, VD-S is noise. */
const hasVdScore = ({ data }: ShownSet) => (data.unseen ?? data).allowedFalsePositives >= 10;

function estimateOf({ metrics, intervals }: Figures, name: MetricName): Estimated | null {
  const estimate = metrics[name];
  return estimate === null ? null : { estimate, interval: intervals[name] };
}

function rowsJudged(set: ShownSet): string {
  const { name, data } = set;
  return `On ${name}${hasUnseen(set) ? ", without the leak" : ""}: ${describeRows(data.unseen ?? data)}`;
}

/** A detector with nothing beside it has room for the metrics that papers quote, each with its interval. */
function loneTable(set: ShownSet, line: Line): Table | null {
  const figures = decisive(line);
  const names: MetricName[] = [line.verdict.metric, "f1", "precision", "recall", "falsePositiveRate", "mcc"];
  const shown = [...names, ...(hasVdScore(set) ? (["vdScore"] as const) : [])];
  const caption = line.runs.length > 1 ? `Means over ${line.runs.length} runs.` : "";
  return tableOf(
    { name: "summary", title: rowsJudged(set), caption },
    shown.filter((name) => estimateOf(figures, name)),
    [
      textColumn("Metric", (name) => `${METRIC_LABELS[name]}${name === "vdScore" ? " (lower is better)" : ""}`),
      estimateColumn("Value (95% interval)", (name) => estimateOf(figures, name)),
    ],
  );
}

/**
 * The one table of a terminal, of the rows that the verdicts rest on. It has every detector on the first set, and on
 * the others those that are `followed`.
 */
export function summaryTable(sets: readonly ShownSet[], followed = (line: Line) => !line.isBaseline): Table | null {
  const rows = sets.flatMap((set, place) =>
    judgedLines(set).flatMap((line) => (place === 0 || followed(line) ? { ...line, set } : [])),
  );
  if (rows.length === 1 && !hasUnseen(sets[0])) return loneTable(sets[0], rows[0]);
  type Row = (typeof rows)[number];
  const metrics = new Set(rows.map(({ verdict }) => verdict.metric));
  const [mixed, header] = [metrics.size > 1, metrics.has("rocAuc") ? "ROC-AUC" : "Bal. acc."];
  const main = estimateColumn<Row>(`${header} (95% interval)`, (row) => estimateOf(decisive(row), row.verdict.metric));
  const metric = (name: MetricName) => numberColumn<Row>(METRIC_LABELS[name], (row) => decisive(row).metrics[name]);
  const onPairs = (["correct", "reversed"] as const).map((outcome) =>
    shareColumn<Row>(OUTCOME_HEADERS[outcome], (row) => {
      const { pairs } = decisive(row);
      return pairs && pairs[outcome] / pairs.count;
    }),
  );
  // A lone detector's are in a sentence.
  const showsPairs = sets[0].data.pairs > 0 && sets[0].detectors.length !== 1;
  const optional: Column<Row>[] = [
    numberColumn("With leak", (row) => (hasUnseen(row.set) ? row.metrics[row.verdict.metric] : null)),
    ...(showsPairs ? onPairs : []),
    metric("f1"),
    metric("mcc"),
    numberColumn("VD-S", (row) => (hasVdScore(row.set) ? decisive(row).metrics.vdScore : null)),
  ];
  const caption = sentences([
    rows.some(({ runs }) => runs.length > 1) && "A detector's figures are means over its seeds.",
    mixed && "* is balanced accuracy, for a detector that gives no scores.",
    showsPairs && "P-C is the share of pairs in which only the vulnerable half is flagged, and P-R only the fix.",
  ]).join(" ");
  const about = { name: "summary", title: "", caption, names: 2, grouped: true, optional: optional.length };
  return tableOf<Row>(about, rows, [
    textColumn("Detector", ({ set }) => rowsJudged(set)),
    textColumn("", (row) => (row.isBaseline ? joinedName(BASELINES, row.label) : joinedName(row.group, row.label))),
    {
      ...main,
      cell: (row) => ({
        ...main.cell(row),
        text: `${mixed && row.verdict.metric !== "rocAuc" ? "*" : ""}${main.cell(row).text}`,
      }),
    },
    {
      ...textColumn<Row>("Verdict", () => null),
      cell: ({ verdict: { level } }) => ({ text: VERDICT_WORDS[level], values: [level], level }),
    },
    ...optional,
  ]);
}

/** What the first set shows besides its verdicts, and where it has no pairs what the first one with pairs does. */
export function furtherFindings(sets: readonly ShownSet[]): string[] {
  const [main] = sets;
  const paired = sets.find(({ data }) => data.pairs > 0) ?? main;
  const onPairs = paired === main ? [] : findingsOn(paired);
  return sentences([...findingsOn(main), onPairs.length > 0 && `On ${paired.name}:`, ...onPairs]);
}

/** On pairs, on lines, and before and after `--cutoff`. */
function findingsOn(set: ShownSet): string[] {
  const pairs = set.detectors.length === 1 && decisive(set.detectors[0]).pairs;
  return sentences([
    pairs &&
      `Of ${counted(pairs.count, "pair")} it gets ${formatShare(pairs.correct / pairs.count)} right and ${formatShare(pairs.reversed / pairs.count)} reversed.`,
    beyondLengthFinding(set),
    ...ofDetectors(set, ({ lines }) => sentences([lines?.verdict.reason])),
    ...ofDetectors(set, ({ rules: { all } = {} }) =>
      sentences([
        all?.beforeFix &&
          `${formatShare(all.afterFix / all.beforeFix)} of its findings in vulnerable halves are still there after the fix.`,
      ]),
    ),
    ...ofDetectors(set, ({ periods }) => {
      if (!periods) return [];
      const { cutoff, metric, before, after, change } = periods;
      const [from, to] = [before, after].map((period) => formatMetric(period?.metrics[metric]));
      if (!change) return [`One side of ${cutoff} has too few rows to compare it with the other.`];
      return [
        `Its ${METRIC_LABELS[metric]} is ${from} up to ${cutoff} and ${to} after, a change of ${formatEstimate(change)}.`,
      ];
    }),
  ]);
}

/** What changes how to read one set's figures. */
function cautionsOn(set: ShownSet, place: number): string[] {
  const { invalid, detectors } = set;
  const rows = (count: number) => counted(Math.ceil(count), "row");
  const own = ofDetectors(set, ({ verdict, unanswered, rules }) =>
    sentences([
      detectors.length > 1 &&
        verdict.level === "inverted" &&
        'The answers are inverted: they may be those of "benign".',
      unanswered > 0 &&
        `${rows(unanswered)} went unanswered${invalid?.rule === "omit" ? "" : `, and counted as ${invalid?.rule ?? "benign"}`}.`,
      rules?.unparsed.length && `${rows(rules.unparsed.length)} could not be parsed.`,
    ]),
  );
  return [...(place === 0 ? warningsOn(set, decisive) : set.data.warnings), ...own];
}

/** The cautions of all sets. Where there are several, each names the sets that it holds for. */
export function summaryCautions(sets: readonly ShownSet[]): string[] {
  const all = sets.flatMap((set, place) => cautionsOn(set, place).map((text) => ({ text, name: set.name })));
  return [...groupBy(all, ({ text }) => text)].map(([text, group]) =>
    group.length === sets.length ? text : `On ${listOf(group.map(({ name }) => name))}: ${text}`,
  );
}
