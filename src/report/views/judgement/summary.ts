import { directionOf, isCloseCall } from "../../../metrics/inference.js";
import { METRICS, type MetricName } from "../../../metrics/metric-table.js";
import { textsAt } from "../../../records/notes.js";
import { strongestRival, VERDICTS, type Verdict } from "../../../records/verdict.js";
import { type MaybeText, sentences } from "../../../support/text.js";
import { counted, describeRows, formatEstimate, formatMetric, formatShare, sharedRemarks } from "../../format.js";
import { type Column, estimateColumn, numberColumn, type Table, tableOf, textColumn } from "../../table.js";
import { beyondLengthFinding, detectorWarnings, isBehind, remarksOnDetectors } from "./answer.js";
import { effortTable } from "./effort.js";
import { pairColumns } from "./pair-tables.js";
import type { ResultRow, ShownSet } from "./shown-set.js";
import {
  BASELINES,
  decisive,
  estimateOf,
  hasUnseen,
  hasVdScore,
  joinedName,
  rowsWithRuns,
  subjectsOf,
} from "./shown-set.js";
import { askedSlices } from "./slice-tables.js";

const withIntervals = ({ data }: ShownSet) => (data.resamples > 0 ? " (95% interval)" : "");

function rowsJudged(set: ShownSet): string {
  const { name, data } = set;
  return `On ${name}${hasUnseen(set) ? ", without the leak" : ""}: ${describeRows(data.unseen ?? data)}`;
}

/** A detector with nothing beside it has room for the metrics that papers quote, each with its interval. */
function loneTable(set: ShownSet, row: ResultRow): Table | null {
  const figures = decisive(row);
  const names: MetricName[] = [row.verdict.metric, "f1", "precision", "recall", "falsePositiveRate", "mcc"];
  if (hasVdScore(set)) names.push("vdScore");
  const defined = names.filter((name) => estimateOf(figures, name));
  const caption = row.runs.length > 1 ? `Means over ${row.runs.length} runs.` : "";
  return tableOf({ title: rowsJudged(set), caption }, defined, [
    textColumn("Metric", (name) => `${METRICS[name].label}${name === "vdScore" ? " (lower is better)" : ""}`),
    estimateColumn(`Value${withIntervals(set)}`, (name) => estimateOf(figures, name)),
  ]);
}

/**
 * The terminal's one table, on the rows that the verdicts rest on. The first set lists every detector, and the other
 * sets only those that are `followed`. Every set lists the baselines.
 */
export function summaryTable(sets: readonly ShownSet[], followed = (_: ResultRow) => true): Table | null {
  const rows = sets.flatMap((set, place) =>
    rowsWithRuns(set).flatMap((row) => (place === 0 || row.isBaseline || followed(row) ? { ...row, set } : [])),
  );
  if (rows.length === 1 && !hasUnseen(sets[0])) return loneTable(sets[0], rows[0]);
  type Row = (typeof rows)[number];
  // A column holds one metric, so that its rows can be compared.
  const deciding = new Set(sets.flatMap((set) => subjectsOf(set).map(({ verdict }) => verdict.metric)));
  const metrics = (["rocAuc", "balancedAccuracy"] as const).filter((name) => deciding.has(name));
  const mixed = metrics.length > 1;
  const headers = { rocAuc: "ROC-AUC", balancedAccuracy: "Bal. acc." };
  const estimates = metrics.map((name) =>
    estimateColumn<Row>(`${headers[name]}${withIntervals(sets[0])}`, (row) => estimateOf(decisive(row), name)),
  );
  const metric = (name: MetricName) => numberColumn<Row>(METRICS[name].label, (row) => decisive(row).metrics[name]);
  const onPairs = pairColumns<Row>((row) => decisive(row).pairs).filter(({ header }) => /P-C|P-R/.test(header));
  // A lone detector's pair outcomes are given in a sentence instead.
  const showsPairs = sets[0].data.pairs > 0 && sets[0].detectors.length !== 1;
  const optional: Column<Row>[] = [
    numberColumn("With leak", (row) => (hasUnseen(row.set) && !mixed ? row.metrics[metrics[0]] : null)),
    ...(showsPairs ? onPairs : []),
    metric("f1"),
    metric("mcc"),
    numberColumn("VD-S", (row) => (hasVdScore(row.set) ? decisive(row).metrics.vdScore : null)),
  ];
  // The figure to beat may be in no baseline's row: length in its better direction, or a baseline that flags as many rows.
  const hiddenRival = ({ verdict }: Row) =>
    verdict.metric !== "rocAuc" || (directionOf(verdict.baseline) > 0 && directionOf(verdict.length) <= 0)
      ? strongestRival(verdict)
      : null;
  const caption = sentences([
    rows.some(hiddenRival) &&
      "Rival is the figure to beat: the best baseline's or length's, which against yes/no answers flag as many rows.",
    rows.some(({ runs }) => runs.length > 1) && "A detector's figures are means over its seeds.",
    mixed && "A verdict rests on ROC-AUC, or for yes/no answers on balanced accuracy.",
    showsPairs && "P-C is the share of pairs where only the vulnerable half is flagged. In P-R, only the fix is.",
  ]).join(" ");
  return tableOf<Row>({ caption, names: 2, grouped: true, optional: optional.length }, rows, [
    textColumn("Detector", ({ set }) => rowsJudged(set)),
    textColumn("", (row) => (row.isBaseline ? joinedName(BASELINES, row.label) : joinedName(row.group, row.label))),
    ...estimates,
    numberColumn("Rival", (row) => hiddenRival(row)?.value),
    {
      ...textColumn<Row>("Verdict", () => null),
      // A baseline is tested against chance alone, so its verdict would read as better than a detector's above it.
      cell: ({ verdict: { level }, isBaseline, set }) =>
        isBaseline && set.detectors.length > 0
          ? { text: "", values: [null] }
          : { text: VERDICTS[level].short, values: [level], level },
    },
    ...optional,
  ]);
}

/** The tables that the user asked for with `--slice-by`, `--effort` or `--prevalence`. */
export function askedTables([main]: readonly ShownSet[]): (Table | null)[] {
  return [...askedSlices(main), main.data.asked?.effort || main.data.prevalence ? effortTable(main) : null];
}

/** Findings on the first set besides its verdicts. If it has no pairs, those on the first paired set follow. */
export function furtherFindings(sets: readonly ShownSet[]): string[] {
  const [main] = sets;
  const paired = sets.find(({ data }) => data.pairs > 0) ?? main;
  const onPairs = paired === main ? [] : findingsOn(paired);
  return sentences([...findingsOn(main), onPairs.length > 0 && `On ${paired.name}:`, ...onPairs]);
}

/** Sentences on a set's pairs, on flawed lines, and on the periods before and after `--cutoff`. */
function findingsOn(set: ShownSet): string[] {
  const pairs = set.detectors.length === 1 && decisive(set.detectors[0]).pairs;
  return sentences([
    pairs &&
      `Of ${counted(pairs.count, "pair")} it gets ${formatShare(pairs.correct / pairs.count)} right and ${formatShare(pairs.reversed / pairs.count)} reversed.`,
    beyondLengthFinding(set),
    ...remarksOnDetectors(set, ({ lines }) => sentences([lines?.verdict.reason])),
    ...remarksOnDetectors(set, ({ rules: { all } = {} }) =>
      sentences([
        all?.beforeFix &&
          `${formatShare(all.afterFix / all.beforeFix)} of its findings in vulnerable halves are still there after the fix.`,
      ]),
    ),
    ...remarksOnDetectors(set, ({ periods }) => {
      if (!periods) return [];
      const { cutoff, metric, before, after, change } = periods;
      const [from, to] = [before, after].map((period) => formatMetric(period?.metrics[metric]));
      if (!change && [before, after].every((period) => typeof period?.metrics[metric] === "number"))
        return [`Its ${METRICS[metric].label} is ${from} up to ${cutoff} and ${to} after.`];
      if (!change) return [`One side of ${cutoff} has too few rows to compare it with the other.`];
      return [
        `Its ${METRICS[metric].label} is ${from} up to ${cutoff} and ${to} after, a change of ${formatEstimate(change)}.`,
      ];
    }),
  ]);
}

/** Why a verdict is not the one that the table's figures suggest. A lone detector needs none, since its whole reason is printed. */
function surpriseIn(verdict: Verdict): MaybeText {
  const { level, chance, baseline, length, onAnswered, ifUnread } = verdict;
  if (ifUnread) return "Its unread answers could change the verdict.";
  if (onAnswered)
    return `The rule for unanswered rows would decide the verdict. On the answers alone it is "${VERDICTS[onAnswered].label}".`;
  if (level === "inverted") return 'The answers are inverted: they may be those of "benign".';
  if (level === "not-better-than-baseline" && directionOf(baseline) > 0) {
    const rule = `the rule "${length?.vulnerable} means vulnerable"`;
    return isBehind(verdict) ? `It does worse than ${rule}.` : `There is no clear lead over ${rule}.`;
  }
  const passed = level === "better-than-baselines" ? [chance, baseline, length] : [chance];
  return passed.some(isCloseCall) && "The verdict is a close call: its p is only just below 0.05.";
}

/** What is wrong with a set's rows, and which of them had no answer. */
function cautionsOnRows(set: ShownSet): string[] {
  const { invalid, messages } = set;
  const rows = (count: number) => counted(Math.ceil(count), "row");
  const countedAs = invalid?.rule === "omit" ? "" : `, and counted as ${invalid?.rule ?? "benign"}`;
  const missing = remarksOnDetectors(set, ({ unanswered, unread, rules }) =>
    sentences([
      unanswered > 0 && `${rows(unanswered)} went unanswered${countedAs}.`,
      unread > 0 && `${rows(unread)} went unread${countedAs}.`,
      rules?.unparsed.length && `${rows(rules.unparsed.length)} could not be parsed.`,
    ]),
  );
  return [...textsAt(messages, "warning"), ...missing];
}

/** What is surprising in each verdict, and on the main set what is weak in each detector's figures. */
function cautionsOnDetectors(set: ShownSet, place: number): string[] {
  const surprises = remarksOnDetectors(set, ({ verdict }) =>
    sentences([set.detectors.length > 1 && surpriseIn(verdict)]),
  );
  return [...(place === 0 ? detectorWarnings(set, decisive) : []), ...surprises];
}

/**
 * The cautions of all sets, the gravest first: what was counted, then the command's own `notes`, then remarks on the
 * results. Where there are several sets, each caution names those that it holds for.
 */
export function summaryCautions(sets: readonly ShownSet[], notes: readonly string[] = []): string[] {
  const ofSets = (cautionsOn: (set: ShownSet, place: number) => string[]) => {
    const all = sets.flatMap((set, place) => cautionsOn(set, place).map((text) => ({ text, name: set.name })));
    return sharedRemarks(all, sets.length).map(({ text, names }) => (names ? `On ${names}: ${text}` : text));
  };
  return [...ofSets(cautionsOnRows), ...notes, ...ofSets(cautionsOnDetectors)];
}
