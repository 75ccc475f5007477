import type { ExtraOverlap } from "../records/audit.js";

/** What an extra test set shares with the training and validation files, in a sentence. Null if nothing. */
export function describeOverlap({ of, code, train, valid }: ExtraOverlap): string | null {
  const count = (rows: number) => rows.toLocaleString("en");
  const sources = [
    ["the training file", train],
    ["validation", valid],
  ] as const;
  const where = (shared: "code" | "commit") =>
    sources.flatMap(([name, { [shared]: tally }]) => (tally?.rows ? [`${count(tally.rows)} in ${name}`] : []));
  const [copies, commits] = [where("code").join(", "), where("commit").join(", ")];
  const share = `${((100 * code.rows) / of.rows).toFixed(1)}%, ${count(code.vulnerable)} vulnerable`;
  const parts = [
    copies && `${count(code.rows)} of ${count(of.rows)} rows (${share}) have a copy or near-copy: ${copies}.`,
    commits && `Rows whose commit is also there: ${commits}.`,
  ];
  return parts.filter(Boolean).join(" ") || null;
}
