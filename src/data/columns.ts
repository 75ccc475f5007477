import { isLabel, looksLikeCode } from "./field-values.js";
import { firstFew, isObject, quoted, RecordFault } from "./formats/source-record.js";
import { COLUMN_NAMES, type ColumnChoices, LAYOUTS, LOOSE_NAMES, nameKey, type Role } from "./layouts.js";
import { PREDICTION_NAMES } from "./predictions/names.js";

export type Fields = Record<string, unknown>;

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

export interface ColumnRules {
  /** Whether the file's name or the user says that it is paired. */
  paired: boolean;
  choices: ColumnChoices;
  /** Whether a label must come from a column, unless each record is a pair. */
  needsLabelColumn: boolean;
}

/**
 * Settles from a file's first record where its code, label and id are, so that a later record that lacks one is
 * refused and never read some other way. Metadata may come and go from record to record.
 */
export function chooseColumns(first: Fields, rules: ColumnRules): { layout: string; columns: Columns } {
  const present = Object.keys(first);
  const has = (name: string) => findColumns(present, [name]).length > 0;
  const layout = LAYOUTS.find((layout) => layout.has.every(has) && !layout.lacks?.some(has));
  const choices = withNames(rules.choices, present);
  const chosen: Partial<Record<Role, string>> = { ...(choices.func ? {} : layout?.columns), ...choices };
  const metadata: Partial<Record<Role, string>> = layout?.metadata ?? {};
  const columns = mapRoles((role) =>
    chosen[role] ? [chosen[role]] : [COLUMN_NAMES[role], metadata[role] ?? []].flat(),
  );
  for (const role of ["func", "before", "after", "label", "idx"] as const) {
    if (chosen[role] && !has(chosen[role])) {
      throw new RecordFault(`there is no column ${quoted(chosen[role])} for --${role}-column. ${listColumns(present)}`);
    }
    const found = columns[role].filter(has);
    if (role !== "idx" || found.length > 0)
      columns[role] = role === "label" || role === "func" ? found : found.slice(0, 1);
  }
  // `target` and `vulnerable` are also names for a pair's halves.
  if (!chosen.label)
    columns.label = columns.label.filter((name) => !looksLikeCode(first[findColumns(present, [name])[0]]));
  if (columns.func.length + columns.before.length === 0) Object.assign(columns, findLooseCode(first, columns));
  Object.assign(columns, chooseCode(columns, chosen, rules.paired));
  if (rules.needsLabelColumn && columns.label.length + columns.after.length === 0) {
    columns.label = findLooseLabels(first, columns);
  }
  return { layout: layout?.name ?? "custom", columns };
}

/** The choices that were made, with names in place of numbers. Where a column is named by a number, names win. */
function withNames(choices: ColumnChoices, present: readonly string[]): ColumnChoices {
  const nameOf = (choice: string) => (isNumber(choice) && !present.some(isNumber) && present[+choice - 1]) || choice;
  return Object.fromEntries(Object.entries(choices).flatMap(([role, name]) => (name ? [[role, nameOf(name)]] : [])));
}

export function isNumber(name: string | undefined): boolean {
  return /^\d+$/.test(name ?? "");
}

export function mapRoles(namesOf: (role: Role) => readonly string[]): Columns {
  return Object.fromEntries(ROLES.map((role) => [role, namesOf(role)])) as Columns;
}

function looksLikePredictions(present: readonly string[]): boolean {
  const { probability, logit, answer } = PREDICTION_NAMES;
  const names = new Set([...probability, ...logit, ...answer, "yes", "no"].map(nameKey));
  return present.some((name) => names.has(nameKey(name)) || Number.isFinite(Number(name.trim() || undefined)));
}

function holdingCode(first: Fields, names: readonly string[]): string[] {
  return names.filter((name) => looksLikeCode(first[name]));
}

/** The code of a file that has none of the usual names for it: one function a record, or a pair's halves. */
function findLooseCode(first: Fields, columns: Columns): Partial<Columns> {
  const present = Object.keys(first);
  const func = holdingCode(first, findColumns(present, LOOSE_NAMES.func));
  const before = findColumns(present, LOOSE_NAMES.before).filter((name) => !isLabel(first[name]));
  const after =
    columns.after.length > 0
      ? columns.after
      : findColumns(present, LOOSE_NAMES.after).filter((name) => !isLabel(first[name]));
  const halves = holdingCode(first, [...before, ...findColumns(present, after)]);
  const code = holdingCode(first, present);
  // A loose name may stand over prose, while the function is under a name that we don't know.
  const rivals = code.filter((name) => !func.includes(name) && String(first[name]).trimEnd().endsWith("}"));
  if (func.length > 0 && halves.length + rivals.length === 0) return { func };
  if (func.length === 0 && halves.length > 0 && before.length === 1 && after.length === 1) return { before, after };
  const lists = present.filter((name) => Array.isArray(first[name]) && first[name].some(holdsCode));
  if (lists.length > 0) {
    throw new RecordFault(
      `its rows are nested under the keys ${firstFew(lists.map(quoted))}. Put each row, with its label, on a line ` +
        "of its own: `jq -c '.[] | arrays | .[] | objects' OLD.json > NEW.jsonl`",
    );
  }
  const start = `no column holds a function. ${listColumns(present)}`;
  if (code.length > 1) {
    throw new RecordFault(
      `it is not clear which of ${firstFew(code.map(quoted))} holds the function. For a vulnerable function and its ` +
        "fix, name them with --before-column and --after-column. Otherwise name one with --func-column",
    );
  }
  if (code.length === 1) throw new RecordFault(`${start}. If ${quoted(code[0])} does, name it with --func-column`);
  const advice = looksLikePredictions(present)
    ? "It looks like predictions, and data belongs here, as in `evaluate PREDICTIONS --data DATA`. If it is data, name the column"
    : "Name one";
  throw new RecordFault(`${start}. ${advice} with --func-column`);
}

function holdsCode(item: unknown): boolean {
  return isObject(item) && !("role" in item || "from" in item) && Object.values(item).some(looksLikeCode);
}

/** Outside instruction data, `output` is more often a model's answer than the truth. */
function findLooseLabels(first: Fields, { func }: Columns): string[] {
  const present = Object.keys(first);
  const instructs = nameKey(func[0]) === "input" || findColumns(present, ["instruction"]).length > 0;
  const names = findColumns(present, [...LOOSE_NAMES.label, ...(instructs ? ["output"] : [])]);
  const labels = names.filter((name) => isLabel(first[name]));
  if (labels.length > 0) return labels;
  const unfit = names.length > 0 ? ` (${quoted(names[0])} is ${quoted(first[names[0]])})` : "";
  const pairs = holdingCode(first, present).length > 1;
  throw new RecordFault(
    `no column holds a label${unfit}. ${listColumns(present)}. Name one that is 1 for vulnerable and 0 for benign with --label-column` +
      (pairs ? ", or name a vulnerable function and its fix with --before-column and --after-column" : ""),
  );
}

/**
 * Leaves `before` set only where it is the vulnerable text, and `func` where it is the text of any other row. Any
 * further names in `func` could be that text as well.
 */
function chooseCode(
  { func, before, after, label }: Columns,
  chosen: ColumnChoices,
  paired: boolean,
): Pick<Columns, "func" | "before" | "after"> {
  if (before.length === 0 || (chosen.func && !chosen.before)) {
    return chosen.after ? { func, before: func.slice(0, 1), after } : { func, before: [], after: [] };
  }
  if (func.length > 0 && func[0] === after[0]) return { func, before, after };
  if (chosen.before) return { func: chosen.func ? func : before, before, after };
  const halves = { func: before, before, after };
  if (func[0] !== "func" && func.includes("processed_func")) {
    // LineVul keeps BigVul's columns beside the text that its model is given.
    return after.length > 0 && (paired || label.length === 0) ? halves : { func, before: [], after: [] };
  }
  if (func[0] !== "func" || (label.length === 0 && after.length > 0)) return halves;
  if (after.length > 0) return { func, before: [], after: [] };
  throw new RecordFault(
    `either "func" or ${quoted(before[0])} could be the labelled code. ` +
      `Pass --func-column to choose, or --after-column func if "func" holds a vulnerable row's fix, as in MegaVul`,
  );
}
