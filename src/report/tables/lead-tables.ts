import {
  type BeyondLength,
  LEAD_KINDS,
  type LeadKind,
  PAIR_GROUPS,
  type PairLeads,
} from "../../records/beyond-length.js";
import {
  BALANCED_KEY,
  describeGroups,
  formatLead,
  GROUP_LABELS,
  hasLeads,
  KIND_LABELS,
  LENGTH_RULE,
} from "../beyond-length-text.js";
import { formatP } from "../format-metric.js";
import { type Captioned, type Column, estimateColumn, numberColumn, type Table, tableOf } from "./table.js";

const DEFINITIONS: Record<LeadKind, string> = {
  atThreshold: "Pairs correct minus pairs reversed",
  byScore: "Pairs whose vulnerable half scores higher minus those where it scores lower",
};

interface LeadTables<Row> {
  /** The kind of lead is added to its name and title. */
  about: Captioned;
  rows: readonly (Row & { leads: PairLeads })[];
  names: Column<Row>[];
  /** The last row, and what names it. */
  rule?: { leads: BeyondLength["lengthRule"]; named(label: string): Row };
}

/** One table for each kind of lead. */
export function leadTablesOf<Row>({ about, rows, names, rule }: LeadTables<Row>): Table[] {
  const all = rows.map(({ leads }) => leads);
  return LEAD_KINDS.filter((kind) => hasLeads(all, kind)).flatMap((kind) => {
    const caption =
      `${DEFINITIONS[kind]}, in percent of the pairs, with 95% intervals. ${about.caption} ${BALANCED_KEY} ` +
      `Its p-value is two-sided, after Holm's correction. ${describeGroups(all[0])}`;
    const own = {
      name: kind === "byScore" ? `${about.name}-by-score` : about.name,
      title: `${about.title}, ${KIND_LABELS[kind]}`,
      caption,
    };
    type Line = Row & { leads?: PairLeads };
    const lines = [...rows, ...(rule ? [rule.named(LENGTH_RULE) as Line] : [])];
    const table = tableOf<Line>(own, lines, [
      ...names,
      ...PAIR_GROUPS.map((group) =>
        estimateColumn<Line>(
          GROUP_LABELS[group].replace(/^./, (first) => first.toUpperCase()),
          ({ leads }) => (leads ? leads[group][kind] : rule && { estimate: rule.leads[group] }),
          formatLead,
        ),
      ),
      numberColumn("p", ({ leads }) => leads?.balanced[kind]?.adjustedP, formatP),
    ]);
    return table ?? [];
  });
}
