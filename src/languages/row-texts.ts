import { rowTexts } from "../data/commit-context.js";
import type { DataFile, Row } from "../data/row.js";
import { compact } from "./c/compact.js";

export interface TextForm {
  text: "raw" | "compact";
  commitContext: boolean;
}

/** What an encoder is given for each row. A commit message is prose, so only the function is made compact. */
export function textsAs(file: DataFile<Row>, { text, commitContext }: TextForm): string[] {
  const rows = text === "compact" ? file.rows.map((row) => ({ ...row, func: compact(row.func) })) : file.rows;
  return rowTexts({ ...file, rows }, commitContext);
}
