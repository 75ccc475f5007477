import type { AuditedFile } from "../../records/audit.js";
import { groupKnown } from "../../support/group-by.js";
import { listOf } from "../format.js";

const COLUMN_ROLES = { func: "the code", before: "the vulnerable half", after: "the fix", label: "the label" };

/** The columns that gave the code and the labels, once for the files that share them. */
export function columnsRead(files: readonly Pick<AuditedFile, "file" | "columns">[]): string[] {
  const ways = groupKnown(files, ({ columns = {} }) => {
    const named = Object.entries(COLUMN_ROLES).filter(([role]) => columns[role] !== undefined);
    return listOf(named.map(([role, words]) => `${JSON.stringify(columns[role])} as ${words}`)) || null;
  });
  return [...ways].map(([way, alike]) => {
    const where = alike.length < files.length ? ` in ${listOf(alike.map(({ file }) => file))}` : "";
    return `Data columns read${where}: ${way}.`;
  });
}
