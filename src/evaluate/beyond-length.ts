import { type BeyondLength, LEAD_KINDS, type PairLeads } from "../records/beyond-length.js";
import type { TestSet } from "./basis.js";
import { type Contender, isCollapsed } from "./contender.js";
import { estimateLeads, type GroupedPairs, groupedPairs, type SampledLeads, sampleLeads } from "./pair-leads.js";
import { corrected, directionOf } from "./verdict.js";

/** Holm's correction runs over both balanced leads of every row of one table, but for collapsed rows. */
function judgeTable(pairs: GroupedPairs, rows: readonly Contender[], sampled: Map<Contender, SampledLeads>) {
  const leads = rows.map((row) => estimateLeads(pairs, sampled.get(row) as SampledLeads));
  const tests = corrected(
    rows.flatMap(({ runs }, row) =>
      LEAD_KINDS.map((kind) => (runs.every(isCollapsed) ? null : leads[row].balanced[kind])),
    ),
  );
  return leads.map((own, row): BeyondLength => {
    const [atThreshold, byScore] = LEAD_KINDS.map((_, kind) => tests[LEAD_KINDS.length * row + kind]);
    const tested = { ...(atThreshold && { atThreshold }), ...(byScore && { byScore }) };
    return {
      ...own,
      balanced: { ...own.balanced, ...tested },
      lengthRule: pairs.lengthRule,
      aboveZero: LEAD_KINDS.filter((kind) => directionOf(tested[kind] ?? null) > 0),
    };
  });
}

export interface LengthJudgement {
  of(row: Contender): BeyondLength;
  /** The leads of `a` minus those of `b`, on the same resamples. */
  difference(a: Contender, b: Contender): PairLeads;
}

/** Does each row of each table tell a flaw from its fix by more than their lengths? Null without pairs. */
export function judgeBeyondLength(set: TestSet, ...tables: (readonly Contender[])[]): LengthJudgement | null {
  if (set.basis.pairs === 0) return null;
  const pairs = groupedPairs(set);
  const rows = tables.flat();
  const sampled = new Map(sampleLeads(set, pairs, rows).map((leads, index) => [rows[index], leads]));
  const judged = tables.flatMap((table) => judgeTable(pairs, table, sampled));
  return {
    of: (row) => judged[rows.indexOf(row)],
    difference: (a, b) => estimateLeads(pairs, sampled.get(a) as SampledLeads, sampled.get(b)),
  };
}
