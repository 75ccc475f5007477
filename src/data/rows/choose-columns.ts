import { sentences } from "../../support/text.js";
import { hasValue, isMinusOne, looksLikeCode, looksLikeFunction } from "../field-values.js";
import { quoted, RecordFault } from "../formats/source-record.js";
import { COLUMN_NAMES, type ColumnChoices, LOOSE_NAMES, PREDICTED_NAMES, type Role } from "../roles.js";
import { columnNamed, findColumns, nameKey } from "../table/columns.js";
import { type ColumnFlag, missingColumns, requireColumn } from "../table/missing-columns.js";
import type { Table } from "../table/open-table.js";
import type { Labels } from "./labels.js";
import { LAYOUTS } from "./layouts.js";

/** For each role, the names to look for in a record, in order of preference. */
export type Columns = Record<Role, readonly string[]>;

export interface ColumnRules {
  /** Whether the file's name or the user says that it is paired. */
  paired: boolean;
  columns?: ColumnChoices;
  /**
   * Whether rows need code. Under `if-any` a table may have none, but code under an unknown name is refused. Under
   * `if-named` such a column is ignored, since in a file of results it may hold a prompt or an answer.
   */
  code: "needed" | "if-any" | "if-named";
  /** Whether a label must come from a column, unless each record is a pair. */
  needsLabelColumn: boolean;
  labels: Labels;
}

const ROLES = Object.keys(COLUMN_NAMES) as Role[];

export function mapRoles(namesOf: (role: Role) => readonly string[]): Columns {
  return Object.fromEntries(ROLES.map((role) => [role, namesOf(role)])) as Columns;
}

/** The first cell of a column that holds a value. */
function firstCell({ head }: Table, name: string): unknown {
  return head.find(({ fields }) => hasValue(fields[name]))?.fields[name];
}

/**
 * Decides from a table's first records which columns hold its code, label and id. A later record that lacks one is
 * refused, and never read another way. Metadata columns may differ from record to record.
 */
export function chooseColumns(table: Table, rules: ColumnRules): { layout: string; columns: Columns } {
  const present = [...table.names];
  const has = (name: string) => findColumns(present, [name]).length > 0;
  const layout = LAYOUTS.find((layout) => layout.has.every(has) && !layout.lacks?.some(has));
  const choices: ColumnChoices = Object.fromEntries(
    Object.entries(rules.columns ?? {}).flatMap(([role, name]) =>
      name ? [[role, columnNamed(present, name) ?? name]] : [],
    ),
  );
  const chosen: Partial<Record<Role, string>> = { ...(choices.func ? {} : layout?.columns), ...choices };
  const metadata: Partial<Record<Role, string>> = layout?.metadata ?? {};
  const columns = mapRoles((role) =>
    chosen[role] ? [chosen[role]] : [COLUMN_NAMES[role], metadata[role] ?? []].flat(),
  );
  for (const role of ["func", "before", "after", "label", "idx"] as const) {
    if (chosen[role]) requireColumn(table, chosen[role], `--${role}-column`);
    const found = findColumns(present, columns[role]);
    if (role !== "idx" || found.length > 0)
      columns[role] = role === "label" || role === "func" ? found : found.slice(0, 1);
  }
  // `target` and `vulnerable` are also names for a pair's halves.
  if (!chosen.label) columns.label = columns.label.filter((name) => !looksLikeCode(firstCell(table, name)));
  if (rules.code !== "if-named") {
    if (columns.func.length + columns.before.length === 0) Object.assign(columns, findLooseCode(table, columns, rules));
    else if (!chosen.func && columns.func.length > 0)
      columns.func = [...columns.func, ...findColumns(present, LOOSE_NAMES.func)];
  }
  Object.assign(columns, chooseCode(columns, chosen, rules.paired));
  const lacksLabel = () => rules.needsLabelColumn && columns.label.length + columns.after.length === 0;
  if (lacksLabel()) columns.label = findLooseLabels(table, columns, rules);
  const isExpected =
    rules.code === "needed" ||
    (rules.code === "if-any" && present.some((name) => looksLikeFunction(firstCell(table, name))));
  // A list of chat messages is no code itself, but a path into it may be.
  const isNested = chosen.func !== undefined && typeof (firstCell(table, chosen.func) ?? "") === "object";
  const lacksCode = isNested || (columns.func.length === 0 && isExpected);
  if (lacksCode || lacksLabel()) throw refusal(table, columns, lacksCode, lacksLabel());
  // Without code, a row is a benchmark's test case, which goes by the name of its file.
  if (columns.func.length === 0 && !chosen.file) columns.file = [...columns.file, "name"];
  return { layout: layout?.name ?? "custom", columns };
}

function refusal(table: Table, { func, label }: Columns, lacksCode: boolean, lacksLabel: boolean): Error {
  const problem = `no column is known to hold ${sentences([lacksCode && "the function", lacksLabel && "the label"]).join(" or ")}`;
  const hasCode = table.head.some(({ fields }) => Object.values(fields).some(looksLikeCode));
  const isPredictions = !table.named || findColumns([...table.names], PREDICTED_NAMES).length > 0;
  const hint =
    isPredictions && !hasCode
      ? ". It looks like predictions, and data belongs here, as in `evaluate PREDICTIONS --data DATA`"
      : "";
  const ways: ColumnFlag[][] = [lacksCode ? ["--func-column"] : []];
  if (lacksLabel) ways[0].push("--label-column");
  if (lacksLabel && (lacksCode || func.length > 0)) ways.push(["--before-column", "--after-column"]);
  return missingColumns(table, problem + hint, ways, label);
}

/** The code of a table that has none of the usual names for it: one function a record, or a pair's halves. */
function findLooseCode(table: Table, columns: Columns, { labels }: ColumnRules): Partial<Columns> {
  const present = [...table.names];
  const holdingCode = (names: readonly string[]) => names.filter((name) => looksLikeCode(firstCell(table, name)));
  const halfNamed = (names: readonly string[]) =>
    findColumns(present, names).filter((name) => labels.meaningOf(firstCell(table, name)) === null);
  const func = holdingCode(findColumns(present, LOOSE_NAMES.func));
  const before = halfNamed(LOOSE_NAMES.before);
  const after = columns.after.length > 0 ? columns.after : halfNamed(LOOSE_NAMES.after);
  const halves = holdingCode([...before, ...after]);
  // A loosely named column may hold prose, while the function is in a column whose name we don't know.
  const rivals = holdingCode(present).filter(
    (name) => !func.includes(name) && String(firstCell(table, name)).trimEnd().endsWith("}"),
  );
  if (func.length > 0 && halves.length + rivals.length === 0) return { func };
  return func.length === 0 && halves.length > 0 && before.length === 1 && after.length === 1 ? { before, after } : {};
}

/**
 * Finds the labels of a table that has none of the usual names for them. A lone unnamed column must be the labels, and
 * a one-hot array has "vulnerable" second. `output` counts only in instruction data, since elsewhere it is more often a
 * model's answer.
 */
function findLooseLabels(table: Table, { func }: Columns, { labels }: ColumnRules): string[] {
  const present = [...table.names];
  const isOneHot =
    present.length === 2 && table.head.every(({ fields }) => Number(fields[1]) + Number(fields[2]) === 1);
  if (!table.named && func.length === 0 && (present.length === 1 || (isOneHot && table.format.type === "npy")))
    return present.slice(-1);
  const instructs = nameKey(func[0] ?? "") === "input" || findColumns(present, ["instruction"]).length > 0;
  const isLabel = (cell: unknown) => labels.meaningOf(cell) !== null || isMinusOne(cell);
  return findColumns(present, [...LOOSE_NAMES.label, ...(instructs ? ["output"] : [])]).filter((name) =>
    table.head.some(({ fields }) => isLabel(fields[name])),
  );
}

/**
 * Decides which columns hold the code. In the result, `before` is set only if it holds a vulnerable row's text, and
 * `func` holds the text of every other row. Further names in `func` are columns that could also be that text.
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
  if (nameKey(func[0] ?? "") !== "func" && func.some((name) => nameKey(name) === "processedfunc")) {
    // LineVul keeps BigVul's columns beside the text that its model is given.
    return after.length > 0 && (paired || label.length === 0) ? halves : { func, before: [], after: [] };
  }
  if (nameKey(func[0] ?? "") !== "func" || (label.length === 0 && after.length > 0)) return halves;
  if (after.length > 0) return { func, before: [], after: [] };
  throw new RecordFault(
    `either "func" or ${quoted(before[0])} could be the labelled code. ` +
      `Pass --func-column to choose, or --after-column func if "func" holds a vulnerable row's fix, as in MegaVul`,
  );
}
