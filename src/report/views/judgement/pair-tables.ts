import { ALPHA } from "../../../metrics/inference.js";
import { type MeanPairs, spreadIn } from "../../../records/figures.js";
import type { BeyondLength, LeadKind, PairGroup, PairLeads } from "../../../records/scores.js";
import { LEAD_KINDS, PAIR_GROUPS } from "../../../records/scores.js";
import { sentences } from "../../../support/text.js";
import type { Labelled } from "../../charts/row-charts.js";
import { counted, type Estimated, formatCount, formatMetric, formatP, formatShare } from "../../format.js";
import type { Captioned, Column, Table } from "../../table.js";
import { countColumn, estimateColumn, numberColumn, shareColumn, spreadColumn, textColumn } from "../../table.js";
import { decisive, detectorTable, onVerdictRows, type ResultRow, rowsWithRuns, type ShownSet } from "./shown-set.js";

export const OUTCOME_HEADERS = { correct: "P-C", bothVulnerable: "P-V", bothBenign: "P-B", reversed: "P-R" } as const;

const GROUP_LABELS: Record<PairGroup, string> = {
  all: "All pairs",
  fixShorter: "Fix shorter",
  balanced: "Length-balanced",
};

export const KIND_LABELS: Record<LeadKind, string> = { atThreshold: "at the threshold", byScore: "by score" };

const DEFINITIONS: Record<LeadKind, string> = {
  atThreshold: "in which only the vulnerable function is flagged, minus those in which only its fix is",
  byScore: "in which the vulnerable function scores higher than its fix, minus those in which it scores lower",
};

const TESTED = "The p-value is that of the length-balanced figure, two-sided and after Holm's correction. ";

export function pairColumns<Row>(get: (row: Row) => MeanPairs | null): Column<Row>[] {
  return Object.entries(OUTCOME_HEADERS).map(([outcome, header]) =>
    shareColumn(header, (row) => {
      const pairs = get(row);
      return pairs && pairs[outcome as keyof typeof OUTCOME_HEADERS] / pairs.count;
    }),
  );
}

export function pairsTable(set: ShownSet): Table | null {
  const { pairs, shorterIsVulnerable: shorter } = set.data.unseen ?? set.data;
  if (pairs === 0) return null;
  const rows = rowsWithRuns(set).map((row) => ({ ...row, ...decisive(row) }));
  const seeded = rows.some(({ runs }) => runs.length > 1);
  const caption = sentences([
    `How the ${counted(pairs, "pair")} came out. A detector that knows nothing gets as many reversed (P-R) as correct (P-C).`,
    seeded && "The sign test's column counts the runs in which it finds a difference, at p < 0.05.",
    shorter &&
      `The rule "the shorter one is vulnerable" gets ${formatShare(shorter.right)} of the pairs right, with a ranking of ${formatMetric(shorter.pairRanking)}. It sees both halves at once, which no detector does, so compare it by ranking only.`,
  ]);
  const signTests = ({ pairs }: ResultRow) =>
    `${pairs?.signTestP.filter((p) => p < ALPHA).length} of ${pairs?.signTestP.length}`;
  const about = { name: "pairs", title: `Pair outcomes ${onVerdictRows(set)}`, caption: caption.join(" ") };
  return detectorTable<ResultRow>(set, about, rows, [
    ...pairColumns<ResultRow>((row) => row.pairs),
    rows.some((row) => row.unansweredPairs > 0) && countColumn("Unanswered pairs", (row) => row.unansweredPairs),
    seeded
      ? textColumn("Sign test", signTests)
      : numberColumn("Sign test p", (row) => row.pairs?.signTestP[0], formatP),
    spreadColumn("Ranking", (row) => spreadIn(row, "pairRanking")),
  ]);
}

/** In percent of the pairs, with the interval where there is one. */
function formatLead(lead: Estimated | null): string {
  if (!lead) return "–";
  const percent = (share: number) => formatMetric(100 * share, 1);
  return `${percent(lead.estimate)}${lead.interval ? ` (${lead.interval.map(percent).join(" to ")})` : ""}`;
}

/** How many pairs each figure rests on, or why it is missing. */
function describeGroups({ all, fixShorter, balanced }: PairLeads): string {
  const matched = balanced.atThreshold ? `, and the balanced figure rests on ${formatCount(balanced.pairs)}` : "";
  const reasons = new Set([fixShorter, balanced].flatMap(({ atThreshold, reason }) => (atThreshold ? [] : reason)));
  const missing = reasons.size > 0 ? ` A dash means that ${[...reasons].join(", or that ")}.` : "";
  return `The fix is shorter in ${formatCount(fixShorter.pairs)} of ${counted(all.pairs, "pair")}${matched}.${missing}`;
}

/** A row with a detector's correct-minus-reversed figures, or with those of the length rule. */
type LeadRow = Labelled & { leads?: PairLeads; rule?: BeyondLength["lengthRule"] };

/** Tables of correct minus reversed pairs: one counted by flags, and one by scores. */
export function leadTables(set: ShownSet, about: Captioned, rows: readonly LeadRow[]): (Table | null)[] {
  const all = rows.flatMap(({ leads }) => leads ?? []);
  return LEAD_KINDS.filter((kind) => all.some((leads) => leads.all[kind])).map((kind) => {
    const caption =
      `${about.caption} The figures count the pairs ${DEFINITIONS[kind]}, in percent of the pairs and with 95% intervals. ` +
      `${all.some(({ balanced }) => balanced[kind]) ? TESTED : ""}${describeGroups(all[0])}`;
    const leadOf = ({ leads, rule }: LeadRow, group: PairGroup) =>
      rule ? { estimate: rule[group] } : leads?.[group][kind];
    const name = kind === "byScore" ? `${about.name}-by-score` : about.name;
    return detectorTable<LeadRow>(set, { name, title: `${about.title}, ${KIND_LABELS[kind]}`, caption }, rows, [
      ...PAIR_GROUPS.map((group) =>
        estimateColumn<LeadRow>(GROUP_LABELS[group], (row) => leadOf(row, group), formatLead),
      ),
      numberColumn("p", ({ leads }) => leads?.balanced[kind]?.adjustedP, formatP),
    ]);
  });
}

export function beyondLengthTables(set: ShownSet): (Table | null)[] {
  const rows = rowsWithRuns(set).map((row) => ({ ...row, leads: decisive(row).beyondLength ?? undefined }));
  const rule = { group: "rule", label: "shorter is vulnerable", rule: rows[0]?.leads?.lengthRule };
  const about = {
    name: "beyond-length",
    title: `Beyond length ${onVerdictRows(set)}`,
    caption:
      "A fix usually changes a function's length, so a detector can get pairs right by length alone, as the rule in " +
      "the last row does. Only the length-balanced figure shows whether it knows more.",
  };
  return leadTables(set, about, [...rows, rule]);
}
