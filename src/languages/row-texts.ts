import { rowTexts } from "../data/commit-context.js";
import type { DataFile, Row } from "../data/row.js";
import { compact } from "./c/compact.js";

/** C and C++ by name or file extension, and the ways to state no language. */
const C_NAMES = /^(c|h|cc|hh|[ch](pp|xx|\+\+)|inl|ipp|tcc|c ?[/_,-]? ?c(pp|\+\+)|c(\+\+)?\d\d|unknown)$/;

/** Whether rules for C and C++ apply to a row. They would damage other code: in Python `//` starts no comment. */
export function isC({ language }: Pick<Row, "language">): boolean {
  return language === undefined || C_NAMES.test(language.replace(/^\./, ""));
}

export interface TextForm {
  text: "raw" | "compact";
  commitContext: boolean;
}

/** What an encoder is given for each row. A commit message is prose, so only a C function is made compact. */
export function textsAs(file: DataFile<Row>, { text, commitContext }: TextForm): string[] {
  const rows =
    text === "compact" ? file.rows.map((row) => (isC(row) ? { ...row, func: compact(row.func) } : row)) : file.rows;
  return rowTexts({ ...file, rows }, commitContext);
}
