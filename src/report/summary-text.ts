import type { BestRow, MeanPairs, SetResult, Summary, TableRow } from "../records/summary.js";
import { groupBy } from "../support/group-by.js";
import { printable } from "../support/text.js";
import { beyondLengthText } from "./beyond-length-text.js";
import {
  counted,
  describeBudget,
  describeResampling,
  describeRows,
  describeShorterRule,
  formatInterval,
  formatMetric,
  formatShare,
  formatSpread,
  METRIC_LABELS,
} from "./format-metric.js";
import { bullets, paragraphs, wrapped } from "./paragraphs.js";
import { remediesText } from "./remedies-text.js";
import { remedyKey } from "./remedy-words.js";
import { fullName, type RowName, rowTable } from "./row-table.js";
import { hasRemedies, lengthFindingOn, lengthRows, nameOf } from "./study/entrants.js";

const PAIR_KEY =
  "Pairs are correct (P-C), both flagged (P-V), neither flagged (P-B) or reversed (P-R). " +
  "The sign test counts the runs in which P-C and P-R differ at p < 0.05.";
const FAILURES_SHOWN = 5;

/** Table 1 and the verdicts of each test set, for a terminal. */
export function summaryText(summary: Summary): string {
  const { data, plan, scoring, best } = summary;
  const calibration = scoring.calibration === "platt" ? "Platt scaling" : "a temperature";
  return paragraphs(
    wrapped(
      `Study of ${data.name}${data.synthetic ? " (synthetic)" : ""}: ${counted(plan.runs, "run")}, ` +
        `${plan.distinct} distinct. Each row is the configuration with the best mean validation MCC, ` +
        `${hasSeveralSeeds(summary) ? "as mean ± sd over seeds, " : ""}calibrated by ${calibration} and flagged at the threshold τ* with the best validation ` +
        `${METRIC_LABELS[scoring.thresholdRule]}.`,
    ),
    wrapped(remedyKey(best.map(({ settings }) => settings))),
    best.length > 0 && choiceTable(best),
    ...Object.keys(summary.sets).map((set) => setText(summary, set)),
    bullets([...sameRunNotes(best), ...summary.notes, ...failureNotes(summary)]),
  );
}

function hasSeveralSeeds({ best }: Summary): boolean {
  return best.some(({ seeds }) => seeds.length > 1);
}

function choiceTable(best: readonly BestRow[]): string {
  const windows = best.some(({ settings }) => settings.reading === "windows");
  const cells = ({ settings, seeds, missingSeeds, configurations, valid }: BestRow) => [
    settings.lr.toExponential(),
    `${settings.maxLength}`,
    ...(windows ? [settings.reading === "windows" ? `${settings.trainWindows}` : "–"] : []),
    `${settings.batchSize}`,
    `${settings.epochs}`,
    outOf(seeds.length, seeds.length + missingSeeds.length),
    outOf(configurations.finished, configurations.planned),
    formatSpread(valid.mcc),
  ];
  const header = ["lr", "length", ...(windows ? ["windows"] : []), "batch", "epochs", "seeds", "configurations"];
  const rows = best.map((row) => ({ ...row, ...nameOf({ ...row, sameAs: null }) }));
  return rowTable(["chosen", ...header, "validation MCC"], rows, cells);
}

function outOf(done: number, planned: number): string {
  return done === planned ? `${done}` : `${done} of ${planned}`;
}

function setText(summary: Summary, set: string): string {
  const basis = summary.sets[set];
  const rows = [...summary.best, ...summary.baselines];
  const result = (row: TableRow) => ({ ...row.sets[set], ...nameOf(row), name: fullName(nameOf(row)) });
  const judged = rows.filter((row) => row.runs.length > 0).map(result);
  const shorter = basis.shorterIsVulnerable;
  const finding = hasRemedies(summary) && lengthFindingOn(summary, set);
  const extra = set.startsWith("extra-");
  return paragraphs(
    wrapped(
      `${set}: ${describeRows(basis)}${extra ? `, from ${printable(summary.data.inputs[basis.partOf ?? set].file)}` : ""}${summary.data.synthetic && !extra ? " (synthetic)" : ""}`,
    ),
    resultTable(rows.map(result)),
    judged.length > 0 && verdictTable(judged),
    shorter !== null && judged.length > 0 && pairTable(judged),
    finding && beyondLengthText(lengthRows(summary, set), finding),
    remediesText(summary, set),
    bullets([
      `Calibrated on ${basis.fittedOn}. ${describeResampling(basis)}${hasSeveralSeeds(summary) ? " and of the seeds" : ""}; ` +
        "verdicts are Holm-corrected.",
      describeBudget(basis),
      ...(shorter === null ? [] : [`${PAIR_KEY} ${describeShorterRule(shorter)}`]),
      ...basis.warnings,
      ...warningNotes(judged),
    ]),
  );
}

type NamedResult = SetResult & RowName;

function resultTable(rows: readonly NamedResult[]): string {
  const cells = ({ metrics, threshold }: SetResult) => [
    ...[metrics.f1, metrics.mcc, metrics.rocAuc].map(formatSpread),
    ...[metrics.brier, metrics.ece, metrics.vdScore].map(({ mean }) => formatMetric(mean)),
    formatMetric(threshold.mean, 2),
  ];
  return rowTable(["detector", "F1", "MCC", "ROC-AUC", "Brier", "ECE", "VD-S", "τ*"], rows, cells);
}

function verdictTable(rows: readonly NamedResult[]): string {
  const rival = rows.find(({ verdict }) => verdict.baseline)?.verdict.baseline?.name;
  const cells = ({ verdict }: SetResult) => [
    verdict.label,
    formatInterval(verdict.chance?.interval),
    ...(rival ? [formatInterval(verdict.baseline?.interval)] : []),
  ];
  return rowTable(["detector", "verdict", "ROC-AUC, 95%", ...(rival ? [`minus ${rival}, 95%`] : [])], rows, cells, 2);
}

function pairTable(rows: readonly NamedResult[]): string {
  const outcomes = (pairs: MeanPairs | null) =>
    pairs
      ? [pairs.correct, pairs.bothVulnerable, pairs.bothBenign, pairs.reversed].map((n) => formatShare(n / pairs.count))
      : [];
  const atFull = rows.some((row) => row.pairsAtFullThreshold);
  const cells = ({ pairs, pairsAtFullThreshold, metrics }: SetResult) => [
    ...outcomes(pairs),
    `${pairs?.signTestP.filter((p) => p < 0.05).length} of ${pairs?.signTestP.length}`,
    formatMetric(metrics.pairRanking.mean),
    ...(atFull ? [outcomes(pairsAtFullThreshold).join(" ")] : []),
  ];
  const header = ["detector", "P-C", "P-V", "P-B", "P-R", "sign test", "ranking"];
  return rowTable([...header, ...(atFull ? ["at the full set's τ*"] : [])], rows, cells);
}

export function warningNotes(rows: readonly (SetResult & { name: string })[]): string[] {
  const warned = rows.flatMap(({ name, warnings }) => warnings.map((warning) => ({ name, warning })));
  return [...groupBy(warned, ({ warning }) => warning)].map(([warning, group]) => {
    const names = group.length === rows.length ? "every row" : group.map(({ name }) => name).join(", ");
    return `${warning} (${names})`;
  });
}

function sameRunNotes(best: readonly BestRow[]): string[] {
  const repeats = best.filter((row) => row.sameAs);
  return [...groupBy(repeats, (row) => row.sameAs)].map(
    ([original, rows]) =>
      `Rows marked * are the same runs as ${original}, trained once and counted once in Holm's correction: ` +
      `${rows.map((row) => row.name).join(", ")}.`,
  );
}

function failureNotes({ runs }: Summary): string[] {
  const failed = runs.filter((run) => run.state === "failed" && !run.repeat);
  const notes = failed.slice(0, FAILURES_SHOWN).map(({ run, cause }) => `${run} failed: ${cause}`);
  return failed.length > notes.length ? [...notes, `runs.csv lists all ${failed.length} failed runs.`] : notes;
}
