import { firstFew, quoted, RecordFault } from "./formats/source-record.js";
import { COLUMN_NAMES, type ColumnChoices, LAYOUTS, nameKey, type Role } from "./layouts.js";
import { PREDICTION_NAMES } from "./predictions/names.js";

/** For each role, the names to look for in a record, in order of preference. */
export type Columns = Record<Role, readonly string[]>;

const ROLES = Object.keys(COLUMN_NAMES) as Role[];

/** The record's own spellings of the wanted names that it has. */
export function findColumns(present: readonly string[], wanted: readonly string[]): string[] {
  return wanted.flatMap((name) => {
    const matches = present.filter((column) => nameKey(column) === nameKey(name));
    const exact = matches.filter((column) => column.trim() === name);
    if (matches.length <= 1) return matches;
    if (exact.length === 1) return exact;
    throw new RecordFault(`${matches.length} columns are named ${quoted(name)}. Rename or remove all but one`);
  });
}

export function listColumns(present: readonly string[]): string {
  return `Its columns are ${firstFew(present.map(quoted), 20) || "none"}`;
}

/**
 * Settles from a file's first record where its code, label and id are, so that a later record that lacks one is
 * refused and never read some other way. Metadata may come and go from record to record.
 */
export function chooseColumns(
  present: readonly string[],
  choices: ColumnChoices,
): { layout: string; columns: Columns } {
  const has = (name: string) => findColumns(present, [name]).length > 0;
  const layout = LAYOUTS.find((layout) => layout.has.every(has) && !layout.lacks?.some(has));
  const chosen: Partial<Record<Role, string>> = { ...(choices.func ? {} : layout?.columns), ...withoutEmpty(choices) };
  const columns = mapRoles((role) => (chosen[role] ? [chosen[role]] : COLUMN_NAMES[role]));
  for (const role of ["func", "before", "after", "label", "idx"] as const) {
    if (chosen[role] && !has(chosen[role])) {
      throw new RecordFault(`there is no column ${quoted(chosen[role])} for --${role}-column. ${listColumns(present)}`);
    }
    const found = columns[role].filter(has);
    if (role !== "idx" || found.length > 0) columns[role] = role === "label" ? found : found.slice(0, 1);
  }
  return { layout: layout?.name ?? "custom", columns: { ...columns, ...chooseCode(columns, chosen, present) } };
}

export function mapRoles(namesOf: (role: Role) => readonly string[]): Columns {
  return Object.fromEntries(ROLES.map((role) => [role, namesOf(role)])) as Columns;
}

function looksLikePredictions(present: readonly string[]): boolean {
  const { probability, logit, answer } = PREDICTION_NAMES;
  const names = new Set([...probability, ...logit, ...answer, "yes", "no"].map(nameKey));
  return present.some((name) => names.has(nameKey(name)) || Number.isFinite(Number(name.trim() || undefined)));
}

function withoutEmpty(choices: ColumnChoices): ColumnChoices {
  return Object.fromEntries(Object.entries(choices).filter(([, name]) => name));
}

/** Leaves `before` set only where it is the vulnerable text, and `func` where it is the text of any other row. */
function chooseCode(
  { func, before, after, label }: Columns,
  chosen: ColumnChoices,
  present: readonly string[],
): Pick<Columns, "func" | "before" | "after"> {
  if (func.length + before.length === 0) {
    const advice = looksLikePredictions(present)
      ? "It looks like predictions, and data belongs here, as in `evaluate PREDICTIONS --data DATA`. If it is data, name the column"
      : "Name one";
    throw new RecordFault(`no column holds a function. ${listColumns(present)}. ${advice} with --func-column`);
  }
  if (before.length === 0 || (chosen.func && !chosen.before)) {
    return chosen.after ? { func, before: func, after } : { func, before: [], after: [] };
  }
  if (func.length > 0 && func[0] === after[0]) return { func, before, after };
  if (chosen.before) return { func: chosen.func ? func : before, before, after };
  if (func[0] !== "func" || (label.length === 0 && after.length > 0)) return { func: before, before, after };
  if (after.length > 0) return { func, before: [], after: [] };
  throw new RecordFault(
    `either "func" or ${quoted(before[0])} could be the labelled code. ` +
      `Pass --func-column to choose, or --after-column func if "func" holds a vulnerable row's fix, as in MegaVul`,
  );
}
