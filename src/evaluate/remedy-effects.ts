import { LEAD_KINDS, type PairLeads } from "../records/beyond-length.js";
import { REMEDIES, REMEDY_NAMES } from "../records/run-settings.js";
import { REMEDY_FIGURES, type RemedyChange, type RemedyEffect } from "../records/summary.js";
import type { Difference } from "./contender.js";
import { type Choice, rowName } from "./select-best.js";
import { corrected, directionOf } from "./verdict.js";

export type Contrast = Omit<RemedyEffect, "sets">;

/** Each row against the row that differs from it only by lacking one of its remedies. `gce` counts as one. */
export function contrastsOf(rows: readonly Choice[]): Contrast[] {
  return rows.flatMap(({ name, settings }) => {
    const plain = [
      ...REMEDY_NAMES.map((remedy) => [remedy, REMEDIES[remedy][0]] as const),
      ...(settings.strategy === "gce" ? [["strategy", "baseline"] as const] : []),
    ];
    return plain.flatMap(([remedy, value]) => {
      const against = rowName({ ...settings, [remedy]: value });
      const exists = against !== name && rows.some((row) => row.name === against);
      return exists ? [{ remedy, value: settings[remedy], row: name, against }] : [];
    });
  });
}

/** Holm's correction runs over ROC-AUC and both balanced leads of every contrast on one set. */
export function judgeChanges(
  changes: readonly { rocAuc: Difference | null; pairs: PairLeads | null }[],
): RemedyChange[] {
  const all = corrected(
    changes.flatMap(({ rocAuc, pairs }) => [rocAuc, ...LEAD_KINDS.map((kind) => pairs?.balanced[kind] ?? null)]),
  );
  return changes.map(({ pairs }, index) => {
    const [rocAuc, atThreshold, byScore] = all.slice(REMEDY_FIGURES.length * index);
    const tests = { rocAuc, atThreshold, byScore };
    return {
      rocAuc,
      pairs: pairs && { ...pairs, balanced: { ...pairs.balanced, atThreshold, byScore } },
      raised: REMEDY_FIGURES.filter((figure) => directionOf(tests[figure]) > 0),
      lowered: REMEDY_FIGURES.filter((figure) => directionOf(tests[figure]) < 0),
    };
  });
}
