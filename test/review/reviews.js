import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { stringify } from "csv-stringify/sync";
import { dealReview } from "../../src/index.js";
import { scratch, writeJsonl } from "../harness/files.js";

/** A judge's file. `answerTo(item, place)` gives an answer, or nothing to leave the item out. */
export function writeReview(path, { review, dealtItems }, judge, answerTo, kind = "person") {
  const rows = dealtItems.flatMap((item, place) => {
    const answer = answerTo(item, place);
    return answer ? [[review, item.id, judge, kind, answer, answer === "wrong" ? `No flaw, says ${judge}` : ""]] : [];
  });
  writeFileSync(path, stringify([["review", "item", "judge", "judge_kind", "answer", "reason"], ...rows]));
  return path;
}

/** A function that is no copy of any with another name. */
export const func = (name, body = "") =>
  `int ${name}(char *${name}_p) {\n  ${name}_a(${name}_p);\n${body}  return ${name}_b;\n}`;

/** Rows whose first `vulnerable` have that label. */
export const singles = (count, vulnerable, name = "f") =>
  Array.from({ length: count }, (_, row) => ({
    idx: `${name}${row}`,
    func: func(`${name}${row}`),
    target: Number(row < vulnerable),
  }));

export const pairs = (count, name = "p") =>
  singles(count, count, name).flatMap((row) => [
    row,
    { idx: `${row.idx}-fixed`, func: func(row.idx, "  if (!ok) return 0;\n"), target: 0 },
  ]);

/** A folder with a JSONL file for each key. */
export function writeData(files) {
  const folder = scratch();
  for (const [name, rows] of Object.entries(files)) writeJsonl(join(folder, `${name}.jsonl`), rows);
  return folder;
}

/** Deals a review. `judged` writes a judge's file into its folder. */
export async function dealt(data, options) {
  const folder = scratch();
  const deal = await dealReview({ data, out: folder, ...options });
  return {
    folder,
    deal,
    suspects: parse(readFileSync(join(folder, "suspects.csv")), { columns: true }),
    judged: (judge, answerTo, kind) => writeReview(join(folder, `${judge}.csv`), deal, judge, answerTo, kind),
  };
}
