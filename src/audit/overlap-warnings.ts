import { existsSync } from "node:fs";
import { auditSchema, type ExtraOverlap } from "../records/audit.js";
import { type StudyRecord, studyFiles } from "../records/study-record.js";
import { readJson } from "../support/read-json.js";

const UNCHECKED =
  "This set was not checked for rows that were trained on, which would make its scores too good. " +
  "Running the study's command again checks it.";

const ADVICE = "For a copy without them, run: vulnassay clean FILE --against DATA --drop overlap --out FOLDER";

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

/** For each of a study's extra test sets, what its audit says must stand beside that set's results. */
export async function overlapWarnings(folder: string, { data }: StudyRecord): Promise<Record<string, string[]>> {
  const extras = Object.entries(data.inputs).filter(([set]) => set.startsWith("extra-"));
  const path = studyFiles(folder).audit;
  const overlaps = extras.length > 0 && existsSync(path) ? (await readJson(path, auditSchema)).extraSets : [];
  const warningsOf = (sha256: string) => {
    const overlap = overlaps.find((one) => one.sha256 === sha256 && one.seen[0] === data.inputs.train.sha256);
    if (!overlap) return [UNCHECKED];
    const shared = describeOverlap(overlap);
    return shared ? [`This set overlaps the study's data, so a model can score from memory. ${shared} ${ADVICE}`] : [];
  };
  return Object.fromEntries(extras.map(([set, { sha256 }]) => [set, warningsOf(sha256)]));
}
