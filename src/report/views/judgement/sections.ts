import { METRICS, metricNames } from "../../../metrics/metric-table.js";
import { sum } from "../../../metrics/statistics.js";
import { type Judgement, resultNamed, type SetFacts } from "../../../records/judgement.js";
import { textsAt } from "../../../records/notes.js";
import { groupBy } from "../../../support/group-by.js";
import { capitalised, sentences } from "../../../support/text.js";
import type { Figure } from "../../charts/figure.js";
import { intervalChart, pairChart } from "../../charts/row-charts.js";
import type { Blocks } from "../../document.js";
import { counted, describeRows, formatGivenShare, formatMetric } from "../../format.js";
import { baselineMentions } from "../../terms.js";
import { beyondLengthFinding } from "./answer.js";
import { curveFigures, type Drawn, type DrawnSet, penOf, rocFigure } from "./curve-figures.js";
import { effortFigure, effortTable } from "./effort.js";
import { lineBlocks, lineDetails } from "./line-table.js";
import { beyondLengthTables, pairsTable } from "./pair-tables.js";
import { paperTable } from "./paper-table.js";
import { periodTable } from "./period-table.js";
import { allMetricsTable, differencesTable, metricsTable, resultsTable, testTables } from "./result-tables.js";
import { ownFlagsTable, ruleBlocks } from "./rule-tables.js";
import type { ShownSet } from "./shown-set.js";
import {
  captionedForSet,
  decisive,
  fittedBaselines,
  hasUnseen,
  hasYesNo,
  onVerdictRows,
  rowsWithRuns,
  unansweredRule,
} from "./shown-set.js";

/** The paper's Figure 2. */
export function verdictFigure(set: ShownSet): Figure | null {
  if (set.data.resamples === 0) return null;
  const rows = rowsWithRuns(set);
  const metric = hasYesNo(set) ? "balancedAccuracy" : "rocAuc";
  const estimates = rows.map((row) => {
    const { metrics, intervals } = decisive(row);
    return { ...row, value: metrics[metric], interval: intervals[metric], colour: penOf(set, row.name).colour };
  });
  const chart = intervalChart(estimates, METRICS[metric].label, 0.5);
  const caption = sentences([
    `Each dot is ${rows.some(({ runs }) => runs.length > 1) ? "the mean over a detector's runs" : "a detector's result"}, and its line the 95% interval.`,
    set.detectors.length > 0 && set.baselines.length > 0 && "The baselines are grey.",
  ]).join(" ");
  const mentions = [
    ...(set.labels ?? []).map(({ label }) => label),
    ...baselineMentions(fittedBaselines(set).map(({ name }) => name)),
  ];
  const title = `${capitalised(METRICS[metric].label)} ${onVerdictRows(set)}`;
  const name = metric === "rocAuc" ? "roc-auc" : "balanced-accuracy";
  return captionedForSet(set, chart && { name, title, caption, mentions, chart });
}

/** Null for data without pairs. */
function pairFigure(set: ShownSet): Figure | null {
  const paired = rowsWithRuns(set).flatMap((row) => {
    const { pairs } = decisive(row);
    return pairs ? { ...row, pairs } : [];
  });
  if (paired.length === 0) return null;
  const caption =
    "A pair is correct when only its vulnerable function is flagged, and reversed when only its fix is. A detector " +
    "that tells flaws from their fixes gets more correct than reversed.";
  return { name: "pair-outcomes", title: `Pair outcomes ${onVerdictRows(set)}`, caption, chart: pairChart(paired) };
}

/** Whether the set has one detector and is no study's. Such a detector gets a table of all its metrics. */
const isLone = ({ detectors, labels }: ShownSet) => detectors.length === 1 && !labels;

function smallPrint(set: ShownSet): string[] {
  const { data, detectors } = set;
  const lone = isLone(set) ? detectors[0] : null;
  const { missRate, falsePositiveRate } = lone?.atValidationBudget ?? {};
  const within = lone?.slices?.withinLength;
  const lacking = metricNames().filter(
    (name) =>
      lone?.undefinedMetrics[name] &&
      (data.pairs > 0 || !name.startsWith("pair")) &&
      (data.prevalence || name !== "precisionAtPrevalence"),
  );
  const allowed = `${counted(data.allowedFalsePositives, "false positive")}${data.allowedFalsePositives < 10 ? ", which is too few to tell detectors apart" : ""}`;
  return sentences([
    data.resamples > 0 &&
      `The 95% intervals come from ${counted(data.resamples, "resample")} of ${counted(data.units, data.unit)}${detectors.some(({ runs }) => runs.length > 1) ? " and of the runs" : ""}.`,
    rowsWithRuns(set).some(({ metrics }) => metrics.vdScore !== null) &&
      `VD-S allows a false-positive rate of ${formatGivenShare(data.fprBudget)}. On this set that is ${allowed}.`,
    missRate !== undefined &&
      `With the threshold that keeps to that rate on validation data, the miss rate here is ${formatMetric(missRate)} ` +
        `and the false-positive rate ${formatMetric(falsePositiveRate, 4)}.`,
    typeof within?.rocAuc === "number" &&
      `Among functions of similar length, ROC-AUC is ${formatMetric(within.rocAuc)}. Length alone reaches ${formatMetric(within.lengthRocAuc)} there.`,
    ...[...groupBy(lacking, (name) => lone?.undefinedMetrics[name])].map(
      ([reason, names]) => `Undefined, since ${reason}: ${names.map((name) => METRICS[name].label).join("; ")}.`,
    ),
    lone && unansweredRule(set),
    ...textsAt(set.messages, "note", "detail"),
  ]);
}

/** What every command shows of one set, in a terminal too. */
export function resultBlocks(set: ShownSet): Blocks {
  const lengthFinding = beyondLengthFinding(set);
  const lone = isLone(set);
  return [
    paperTable(set),
    (!lone || set.baselines.length > 0) && resultsTable(set),
    lone && set.main && metricsTable(set),
    !set.labels && set.detectors.length > 1 && differencesTable(set),
    pairsTable(set),
    lengthFinding !== null && { paragraph: lengthFinding },
    !set.labels && beyondLengthTables(set),
    ownFlagsTable(set),
    periodTable(set),
    effortTable(set),
    set.detectors.map((result) => ruleBlocks(set, result)),
    lineBlocks(set),
    { list: smallPrint(set), small: true },
  ];
}

/** The tables that only the page and the files have. */
export function detailBlocks(set: ShownSet): Blocks {
  const lone = isLone(set);
  return [
    lone && set.baselines.length === 0 && resultsTable(set),
    lone && !set.main && metricsTable(set),
    hasUnseen(set) && resultsTable(set, "unseen"),
    !lone && allMetricsTable(set),
    set.data.resamples > 0 && testTables(set),
    set.labels && beyondLengthTables(set),
    lineDetails(set),
  ];
}

/** The blocks of each set, under its name where there are several. */
export function bySet(sets: readonly ShownSet[], blocksOf: (set: ShownSet & DrawnSet) => Blocks): Blocks {
  const everyDetector = [...new Set(sets.flatMap(({ detectors }) => detectors.map(({ name }) => name)))];
  return sets.map((set) => [sets.length > 1 && { heading: `On ${set.name}` }, blocksOf({ ...set, everyDetector })]);
}

/** A set's figures. `drawn` names the curves to draw, and the first has its probabilities drawn too. */
export function figureBlocks(
  set: ShownSet,
  drawn = set.curves.map(({ name }) => name),
  roc?: readonly Figure[],
): Blocks {
  const curves = drawnCurves(set, drawn);
  const facts = curveRows(set);
  const rows = `${describeRows(facts)}${hasUnseen(set) ? `, ${facts === set.data ? "with" : "no"} training copies` : ""}`;
  const ofCurves =
    curves.length > 0
      ? [...(roc ?? [rocFigure(curves)]), ...curveFigures(curves, facts), effortFigure(curves, facts)]
      : [];
  const figures = [
    pairFigure(set),
    ...ofCurves.map((one) => one && { ...one, topLines: [...(one.topLines ?? []), rows] }),
  ];
  return { columns: [!set.main && verdictFigure(set), ...figures.map((figure) => captionedForSet(set, figure))] };
}

/** The rows behind the curves: those that the verdicts rest on, or the whole set in JSON that an earlier release wrote. */
function curveRows({ curves, data }: Judgement): SetFacts {
  const { benign = [], vulnerable = [] } = curves.at(0)?.histogram ?? {};
  return sum(benign) + sum(vulnerable) === data.rows ? data : (data.unseen ?? data);
}

/** A baseline's curves are thin and grey where they stand beside a detector's. */
export function drawnCurves(set: DrawnSet, names: readonly (string | undefined)[]): Drawn[] {
  const { curves, detectors } = set;
  const isRival = (name: string) => detectors.length > 0 && !detectors.some((detector) => detector.name === name);
  return names
    .flatMap((name) => curves.filter((own) => own.name === name))
    .map((own): Drawn => {
      const result = resultNamed(set, own.name);
      const seed = set.drawnSeeds?.get(own.name);
      const run = seed === undefined ? `run 1 of ${result.runs.length}` : `seed ${seed}`;
      const meanRocAuc = (curveRows(set) === set.data ? result : decisive(result)).metrics.rocAuc;
      const role = isRival(own.name) ? "baseline" : undefined;
      return { ...own, pen: penOf(set, own.name), role, ...(result.runs.length > 1 && { run, meanRocAuc }) };
    });
}
