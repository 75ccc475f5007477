import type { PairCounts } from "../figures/pair-chart.js";
import { type Column, shareColumn } from "./table.js";

export const PAIR_KEY =
  "A pair is correct (P-C) when only its vulnerable half is flagged, and reversed (P-R) when only its fix is. " +
  "P-V has both flagged, and P-B neither. Chance is as many reversed as correct.";

const HEADERS = { correct: "P-C", bothVulnerable: "P-V", bothBenign: "P-B", reversed: "P-R" } as const;

export function pairColumns<Row>(get: (row: Row) => PairCounts | null): Column<Row>[] {
  return Object.entries(HEADERS).map(([outcome, header]) =>
    shareColumn(header, (row) => {
      const pairs = get(row);
      return pairs && pairs[outcome as keyof typeof HEADERS] / pairs.count;
    }),
  );
}
