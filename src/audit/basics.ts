import type { Audit, AuditedFile } from "../records/audit.js";
import { groupBy } from "../support/group-by.js";
import { mainFiles, type SplitFile } from "./corpus.js";
import { countOf, dateRange, tally } from "./distribution.js";

export function describeFile({ split, name, data }: SplitFile): AuditedFile {
  const { sha256, layout, columns, paired, rows } = data;
  const without = (field: "commit" | "project" | "message" | "date") => countOf(rows, (row) => row[field] === null);
  const missing = {
    commit: without("commit"),
    project: without("project"),
    cwe: countOf(rows, (row) => row.cwe.length === 0),
    message: without("message"),
    date: without("date"),
  };
  return { split, file: name, sha256, layout, ...(columns && { columns }), paired, ...tally(rows), missing };
}

export function countSplits(files: readonly SplitFile[]): Audit["splits"] {
  const splits: Audit["splits"] = {};
  for (const { split, data } of mainFiles(files)) {
    const { rows, vulnerable } = tally(data.rows);
    const paired = files.find((file) => file.split === split && file.data.paired);
    splits[split] = { rows, vulnerable, prevalence: vulnerable / rows, pairs: (paired?.data.rows.length ?? 0) / 2 };
  }
  return splits;
}

/** Null unless two splits have dates. */
export function timeOrder(files: readonly SplitFile[]): Audit["timeOrder"] {
  const ranges = [...groupBy(files, (file) => file.split)].flatMap(([split, views]) => {
    const range = dateRange(views.flatMap(({ data }) => data.rows.flatMap(({ date }) => date ?? [])));
    return range ? [{ split, ...range }] : [];
  });
  if (ranges.length < 2) return null;
  return { ordered: ranges.slice(1).every((range, i) => range.first >= ranges[i].last), ranges };
}

/**
 * The imbalance strategies that would change nothing on each training file. Class weights are equal if the classes are,
 * and both resamplers stop at three benign rows for each vulnerable one.
 */
export function idleStrategies(files: readonly AuditedFile[]): Audit["idleStrategies"] {
  return files
    .filter(({ split }) => split === "train" || split === "all")
    .map(({ file, rows, vulnerable }) => ({
      file,
      strategies: [
        ...(rows === 2 * vulnerable ? ["class-weights"] : []),
        ...(rows <= 4 * vulnerable ? ["undersample", "oversample"] : []),
      ],
    }));
}
