import { halvesOf } from "../data/partners.js";
import type { DataFile, Row } from "../data/row.js";

/** A vulnerable function, with its text after the fix. */
export type KnownFix = Pick<Row, "func" | "language" | "cves" | "commit"> & { fix: string };

export const FIXES_FILE = "known-fixes_paired.jsonl";

/**
 * Where `mine` keeps every fix that it labels. Its pairs leave out any function that is fixed again later, since a
 * fixed half must be benign. The file is in a subfolder so that it is not read as part of the dataset.
 */
export const MINED_FIXES = `known-fixes/${FIXES_FILE}`;

/** A line of a file of fixes. */
export function fixLine({ func, fix, cves, ...rest }: KnownFix): string {
  return `${JSON.stringify({ func_before: func, func_after: fix, cve: cves, ...rest })}\n`;
}

/** A file's pairs, or its vulnerable rows that hold their own fix. */
export function fixesIn({ rows }: DataFile): KnownFix[] {
  const paired = halvesOf(rows).map((halves) => {
    const [fixed, own] = halves.map((half) => rows[half]).sort((a, b) => a.label - b.label);
    return { ...own, fix: fixed.func, cves: own.cves ?? fixed.cves, commit: own.commit ?? fixed.commit };
  });
  return [...paired, ...rows].flatMap(({ func, fix, language, cves, commit }) =>
    fix === undefined ? [] : { func, fix, language, cves, commit },
  );
}
