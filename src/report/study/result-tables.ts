import type { MetricName } from "../../records/scores.js";
import type { Summary } from "../../records/summary.js";
import { describeShorterRule, formatMetric, formatP, METRIC_LABELS } from "../format-metric.js";
import { remedyKey } from "../remedy-words.js";
import { leadTablesOf } from "../tables/lead-tables.js";
import { PAIR_KEY, pairColumns } from "../tables/pair-columns.js";
import {
  estimateColumn,
  intervalColumn,
  numberColumn,
  spreadColumn,
  type Table,
  tableOf,
  textColumn,
  verdictColumn,
} from "../tables/table.js";
import { type Entrant, entrantsOf, judgedEntrants } from "./entrants.js";

type Named = Pick<Entrant, "group" | "label">;

const NAME_COLUMNS = [
  textColumn<Named>("Model", ({ group }) => group),
  textColumn<Named>("Strategy", ({ label }) => label),
];

/** For the end of a caption: what the marks in the rows' names mean. */
export function keyNote({ best }: Pick<Summary, "best">): string {
  const remedies = remedyKey(best.map(({ settings }) => settings));
  const dagger = best.some((row) => row.sameAs) ? " † marks the very same runs as an earlier row, trained once." : "";
  return `${remedies && ` ${remedies}`}${dagger}`;
}

/** The paper's Table 1. */
export function resultsTable(summary: Summary, set: string): Table | null {
  const metric = (name: MetricName) => spreadColumn<Entrant>(METRIC_LABELS[name], ({ result }) => result.metrics[name]);
  const meanOnly = (name: MetricName) => {
    const column = metric(name);
    const cell = (row: Entrant) => ({ ...column.cell(row), text: formatMetric(row.result.metrics[name].mean) });
    return { ...column, cell };
  };
  const caption =
    "Each row in its configuration with the best validation MCC, as mean ± sd where there are several seeds, " +
    `calibrated and flagged at the threshold τ* with the best validation ${METRIC_LABELS[summary.scoring.thresholdRule]}. ` +
    `The baselines use no encoder. Lower is better for Brier, ECE and VD-S.${keyNote(summary)}`;
  return tableOf<Entrant>({ name: "results", title: `Results on ${set}`, caption }, entrantsOf(summary, set), [
    ...NAME_COLUMNS,
    ...(["f1", "mcc", "rocAuc"] as const).map(metric),
    ...(["brier", "ece", "vdScore"] as const).map(meanOnly),
    numberColumn(
      "τ*",
      ({ result }) => result.threshold.mean,
      (threshold) => formatMetric(threshold, 2),
    ),
  ]);
}

export function verdictsTable(summary: Summary, set: string): Table | null {
  const rows = judgedEntrants(summary, set);
  const rival = rows.map(({ result }) => result.verdict.baseline?.name).find(Boolean);
  const lead = rival ? ` The lead is in ROC-AUC over ${rival}, the best baseline on validation.` : "";
  const caption = `95% intervals. The p-values are two-sided, after Holm's correction.${lead}`;
  return tableOf<Entrant>({ name: "verdicts", title: `Verdicts on ${set}`, caption }, rows, [
    ...NAME_COLUMNS,
    verdictColumn(({ result }) => result.verdict),
    numberColumn("ROC-AUC", ({ result }) => result.metrics.rocAuc.mean, formatMetric),
    { ...intervalColumn<Entrant>("ROC-AUC", ({ result }) => result.intervals.rocAuc), header: "Interval" },
    numberColumn("p, chance", ({ result }) => result.verdict.chance?.adjustedP, formatP),
    rival !== undefined && intervalColumn("Lead", ({ result }) => result.verdict.baseline?.interval),
    rival !== undefined && numberColumn("p, lead", ({ result }) => result.verdict.baseline?.adjustedP, formatP),
  ]);
}

export function overBaselinesTable(summary: Summary, set: string): Table | null {
  const rows = entrantsOf(summary, set).filter(({ result }) => Object.keys(result.overBaselines).length > 0);
  const about = {
    name: "over-baselines",
    title: `ROC-AUC minus each baseline's on ${set}`,
    caption: "Paired 95% intervals, not corrected for being many.",
  };
  return tableOf<Entrant>(about, rows, [
    ...NAME_COLUMNS,
    ...Object.keys(rows[0]?.result.overBaselines ?? {}).map((baseline) =>
      estimateColumn<Entrant>(`Minus ${baseline}`, ({ result }) => result.overBaselines[baseline]),
    ),
  ]);
}

export function beyondLengthTables(summary: Summary, set: string): Table[] {
  const rows = judgedEntrants(summary, set).flatMap(({ group, label, result: { beyondLength } }) =>
    beyondLength ? [{ group, label, leads: beyondLength }] : [],
  );
  if (rows.length === 0) return [];
  return leadTablesOf<Named>({
    about: { name: "beyond-length", title: `Beyond length on ${set}`, caption: "The last row is the length rule." },
    rows,
    names: NAME_COLUMNS,
    rule: { leads: rows[0].leads.lengthRule, named: (label) => ({ group: "rule", label }) },
  });
}

export function pairsTable(summary: Summary, set: string): Table | null {
  const shorter = summary.sets[set].shorterIsVulnerable;
  if (!shorter) return null;
  const signTests = ({ result }: Entrant) => {
    const tests = result.pairs?.signTestP ?? [];
    return `${tests.filter((p) => p < 0.05).length} of ${tests.length}`;
  };
  const caption =
    `${PAIR_KEY} The sign test counts the runs in which the two differ at p < 0.05. Ranking is the share of pairs ` +
    `whose vulnerable half scores higher. ${describeShorterRule(shorter)}`;
  return tableOf<Entrant>({ name: "pairs", title: `Pair outcomes on ${set}`, caption }, judgedEntrants(summary, set), [
    ...NAME_COLUMNS,
    ...pairColumns<Entrant>(({ result }) => result.pairs),
    textColumn("Sign test", signTests),
    spreadColumn("Ranking", ({ result }) => result.metrics.pairRanking),
  ]);
}

export function fullThresholdTable(summary: Summary, set: string): Table | null {
  const rows = judgedEntrants(summary, set).filter(({ result }) => result.pairsAtFullThreshold);
  const about = {
    name: "pairs-at-full-threshold",
    title: `Pair outcomes on ${set}, at the full set's threshold`,
    caption: "The same pairs, calibrated and flagged as the full validation set says.",
  };
  return tableOf<Entrant>(about, rows, [
    ...NAME_COLUMNS,
    ...pairColumns<Entrant>(({ result }) => result.pairsAtFullThreshold),
  ]);
}
