import { directionOf, isCloseCall } from "../../../judge/measure.js";
import type { MetricName } from "../../../metrics/metric-names.js";
import type { Figures, Verdict } from "../../../records/judgement.js";
import { groupBy } from "../../../support/group-by.js";
import { type MaybeText, sentences } from "../../../support/text.js";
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
import { BASELINES, decisive, hasUnseen, joinedName, judgedLines, subjectsOf } from "./shown-set.js";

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
  // A column holds one metric, so that its rows can be compared.
  const deciding = new Set(sets.flatMap((set) => subjectsOf(set).map(({ verdict }) => verdict.metric)));
  const metrics = (["rocAuc", "balancedAccuracy"] as const).filter((name) => deciding.has(name));
  const mixed = metrics.length > 1;
  const estimates = metrics.map((name) =>
    estimateColumn<Row>(`${name === "rocAuc" ? "ROC-AUC" : "Bal. acc."} (95% interval)`, (row) =>
      estimateOf(decisive(row), name),
    ),
  );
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
    numberColumn("With leak", (row) => (hasUnseen(row.set) && !mixed ? row.metrics[metrics[0]] : null)),
    ...(showsPairs ? onPairs : []),
    metric("f1"),
    metric("mcc"),
    numberColumn("VD-S", (row) => (hasVdScore(row.set) ? decisive(row).metrics.vdScore : null)),
  ];
  const caption = sentences([
    rows.some(({ runs }) => runs.length > 1) && "A detector's figures are means over its seeds.",
    mixed && "A verdict rests on ROC-AUC, or without scores on balanced accuracy.",
    showsPairs && "P-C is the share of pairs where only the vulnerable half is flagged. In P-R, only the fix is.",
  ]).join(" ");
  const about = { name: "summary", title: "", caption, names: 2, grouped: true, optional: optional.length };
  return tableOf<Row>(about, rows, [
    textColumn("Detector", ({ set }) => rowsJudged(set)),
    textColumn("", (row) => (row.isBaseline ? joinedName(BASELINES, row.label) : joinedName(row.group, row.label))),
    ...estimates,
    {
      ...textColumn<Row>("Verdict", () => null),
      // A baseline is tested against chance alone, so its verdict would read as better than a detector's above it.
      cell: ({ verdict: { level }, isBaseline, set }) =>
        isBaseline && set.detectors.length > 0
          ? { text: "", values: [null] }
          : { text: VERDICT_WORDS[level], values: [level], level },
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

/** Why a verdict is not the one that the table's figures suggest. A lone detector's whole reason is given instead. */
function surpriseIn({ level, metric, chance, baseline, length }: Verdict): MaybeText {
  if (level === "inverted") return 'The answers are inverted: they may be those of "benign".';
  if (level === "chance" && chance && (chance.interval[0] > 0.5 || chance.interval[1] < 0.5))
    return "The interval leaves out 0.5, but the test that decides is stricter, and its p is above 0.05.";
  if (level === "not-better-than-baseline" && directionOf(baseline) > 0)
    return `There is no clear lead over the rule "${length?.vulnerable} means vulnerable", which has no row here.`;
  if (level === "not-better-than-baseline" && metric !== "rocAuc")
    return `There is no clear lead over the ${baseline?.name} baseline, once that flags at its best balanced accuracy.`;
  const passed = level === "better-than-baselines" ? [chance, baseline, length] : level === "chance" ? [] : [chance];
  return passed.some(isCloseCall) && "The verdict is a close call: its p is only just below 0.05.";
}

/** What changes how to read one set's figures. */
function cautionsOn(set: ShownSet, place: number): string[] {
  const { invalid, detectors } = set;
  const rows = (count: number) => counted(Math.ceil(count), "row");
  const own = ofDetectors(set, ({ verdict, unanswered, rules }) =>
    sentences([
      detectors.length > 1 && surpriseIn(verdict),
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
