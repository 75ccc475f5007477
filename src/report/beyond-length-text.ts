import {
  type BeyondLength,
  LEAD_KINDS,
  type LeadKind,
  PAIR_GROUPS,
  type PairGroup,
  type PairLeads,
} from "../records/beyond-length.js";
import { counted, type Estimated, formatMetric, listOf } from "./format-metric.js";
import { paragraphs, wrapped } from "./paragraphs.js";
import { fullName, type RowName, rowTable } from "./row-table.js";

export const GROUP_LABELS: Record<PairGroup, string> = {
  all: "all pairs",
  fixShorter: "fix shorter",
  balanced: "length-balanced",
};

export const KIND_LABELS: Record<LeadKind, string> = { atThreshold: "at the threshold", byScore: "by score" };

export const LENGTH_RULE = "shorter is vulnerable";

export const BALANCED_KEY =
  "Length-balanced gives longer and shorter fixes of like size equal weight, so length alone scores about 0.";

export type LengthRow = RowName & { beyondLength: BeyondLength };

/** In percent of the pairs, with the interval where there is one. */
export function formatLead(lead: Estimated | null): string {
  if (!lead) return "–";
  const percent = (share: number) => formatMetric(100 * share, 1);
  return `${percent(lead.estimate)}${lead.interval ? ` (${lead.interval.map(percent).join(" to ")})` : ""}`;
}

export function hasLeads(rows: readonly PairLeads[], kind: LeadKind): boolean {
  return rows.some((leads) => leads.all[kind]);
}

/** How many pairs each figure rests on, or why it is missing. */
export function describeGroups(leads: PairLeads): string {
  const { all, fixShorter, balanced } = leads;
  const matched = balanced.atThreshold
    ? `, and the balanced figure rests on ${balanced.pairs.toLocaleString("en")}`
    : "";
  const reasons = new Set([fixShorter, balanced].flatMap(({ atThreshold, reason }) => (atThreshold ? [] : reason)));
  const missing = reasons.size > 0 ? ` A dash means that ${[...reasons].join(", or that ")}.` : "";
  return `The fix is shorter in ${fixShorter.pairs.toLocaleString("en")} of ${counted(all.pairs, "pair")}${matched}.${missing}`;
}

/** Whether any of the rows is above zero beyond length. `noun` names one of them. */
export function beyondLengthFinding(rows: readonly LengthRow[], noun: string): string {
  if (!rows[0].beyondLength.balanced.atThreshold) {
    return "These pairs cannot show whether a detector knows more than length: too few can be balanced.";
  }
  const kinds = ({ beyondLength }: LengthRow) => listOf(beyondLength.aboveZero.map((kind) => KIND_LABELS[kind]));
  const above = rows.filter((row) => row.beyondLength.aboveZero.length > 0);
  if (rows.length === 1) {
    const outcome = above.length > 0 ? `above zero ${kinds(rows[0])}` : "not clearly above zero";
    return `Beyond length, the ${noun} is ${outcome}.`;
  }
  if (above.length === 0) return `Beyond length, no ${noun} is clearly above zero.`;
  const oneModel = rows.every(({ model }) => model === rows[0].model);
  const names = above.map((row) => `${oneModel ? row.label : fullName(row)} (${kinds(row)})`);
  return `Beyond length, ${above.length} of ${rows.length} ${noun}s ${above.length === 1 ? "is" : "are"} above zero: ${names.join("; ")}.`;
}

/** One table for each kind of lead, with the length rule below the rows where it is given. */
export function leadTables(rows: readonly (RowName & { leads: PairLeads })[], rule?: BeyondLength["lengthRule"]) {
  const all = rows.map(({ leads }) => leads);
  const tables = LEAD_KINDS.filter((kind) => hasLeads(all, kind)).map((kind) => {
    const lines = rows.map((row) => ({
      ...row,
      cells: PAIR_GROUPS.map((group) => formatLead(row.leads[group][kind])),
    }));
    const ofRule = rule
      ? [{ label: LENGTH_RULE, cells: PAIR_GROUPS.map((group) => formatLead({ estimate: rule[group] })) }]
      : [];
    const header = [KIND_LABELS[kind], ...PAIR_GROUPS.map((group) => GROUP_LABELS[group])];
    return rowTable(header, [...lines, ...ofRule], ({ cells }) => cells);
  });
  return paragraphs(...tables);
}

/** The finding, then the figures behind it, for a terminal. */
export function beyondLengthText(rows: readonly LengthRow[], finding: string): string {
  const [{ beyondLength }] = rows;
  return paragraphs(
    wrapped(
      `${finding} Below is correct minus reversed in percent of the pairs, with 95% intervals. ` +
        `${BALANCED_KEY} ${describeGroups(beyondLength)}`,
    ),
    leadTables(
      rows.map((row) => ({ ...row, leads: row.beyondLength })),
      beyondLength.lengthRule,
    ),
  );
}
