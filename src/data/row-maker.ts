import { type Columns, chooseColumns, findColumns, listColumns, mapRoles } from "./columns.js";
import { commitLinkOf, cwesOf, hasValue, isoDateOf, labelOf } from "./field-values.js";
import { isObject, quoted, RecordFault } from "./formats/source-record.js";
import { COLUMN_NAMES, type ColumnChoices, type Role } from "./layouts.js";
import type { Label, Row } from "./row.js";

type Fields = Record<string, unknown>;
type Metadata = Omit<Row, "position" | "func" | "label" | "pair">;

interface RowRules {
  /** Whether the file's name or the user says that it is paired. */
  paired: boolean;
  choices: ColumnChoices;
  needsLabels: boolean;
  /** The label that the file's name gives its rows. */
  labelByName: Label | null;
}

/** Turns one file's records into rows. */
export class RowMaker {
  readonly layout: string;
  readonly paired: boolean;
  /** The first date that could not be read. */
  unreadDate: unknown;
  private readonly columns: Columns;
  /** False while a `func_before` in a later record would put in doubt which column is the labelled code. */
  private readonly codeIsSettled: boolean;
  private readonly spellings = new Map<string, Columns>();
  private readonly fieldLists = new Map<string, readonly string[]>();
  private readonly cweLists = new Map<string, readonly string[]>();
  private readonly texts = new Map<string, string>();

  constructor(
    firstRecord: unknown,
    private readonly rules: RowRules,
  ) {
    const present = Object.keys(fieldsOf(firstRecord));
    ({ layout: this.layout, columns: this.columns } = chooseColumns(present, rules.choices));
    this.codeIsSettled = Boolean(rules.choices.func) || findColumns(present, COLUMN_NAMES.before).length > 0;
    if (isObject(fieldsOf(firstRecord)[findColumns(present, this.columns.func)[0]])) {
      throw new RecordFault(`this holds columns, not rows. From pandas, save with orient="records"`);
    }
    const unlabelled = this.columns.label.length === 0;
    this.paired = rules.paired || (unlabelled && this.columns.after.length > 0);
    if (rules.needsLabels && unlabelled && this.columns.after.length === 0 && rules.labelByName === null) {
      throw new RecordFault(`no column holds a label. ${listColumns(present)}. Name one with --label-column`);
    }
  }

  /** A record is one row; or, in a paired file of befores and afters, two rows if vulnerable and none if benign. */
  rowsOf(record: unknown, position: number): Row[] {
    const fields = fieldsOf(record);
    const names = Object.keys(fields);
    const columns = memoized(this.spellings, names.join("\0"), () => this.spell(names));
    const label = this.labelOf(fields, columns.label);
    const metadata = this.metadataOf(fields, names, columns);
    const row = (role: "func" | "before" | "after", label: Label | null, position: number): Row => ({
      position,
      func: codeOf(fields[columns[role][0]], this.columns[role][0]),
      label,
      pair: this.paired ? position >> 1 : null,
      ...metadata,
    });
    if (this.paired && this.columns.after.length > 0) {
      return label === 0 ? [] : [row("before", 1, position), row("after", 0, position + 1)];
    }
    return [row(label === 1 && this.columns.before.length > 0 ? "before" : "func", label, position)];
  }

  /** The role and name of a column that the user asked for and no record had. */
  unseenChoice(): [string, string] | undefined {
    const seen = [...this.spellings.values()];
    const unseen = ([role, name]: [string, string]) =>
      name && !seen.some((columns) => columns[role as Role].length > 0);
    return Object.entries(this.rules.choices).find(unseen);
  }

  /** The columns as a record with these names spells them. */
  private spell(names: string[]): Columns {
    const [late] = this.codeIsSettled ? [] : findColumns(names, COLUMN_NAMES.before);
    if (late && !this.rules.choices.before) {
      throw new RecordFault(
        `this row has ${quoted(late)} and the first has not. Give it to every row, or choose with --func-column`,
      );
    }
    return mapRoles((role) => findColumns(names, this.columns[role]));
  }

  private labelOf(fields: Fields, [column, ...others]: readonly string[]): Label | null {
    if (this.columns.label.length === 0) return this.rules.labelByName;
    const value = fields[column];
    const label = labelOf(value);
    if (label === null) {
      const optional = !this.rules.needsLabels && this.columns.after.length === 0;
      if (optional && (!hasValue(value) || Number(value) === -1)) return null;
      const found = hasValue(value) ? `is ${quoted(value)}` : "is missing";
      const name = quoted(column ?? this.columns.label[0]);
      throw new RecordFault(`the label ${name} ${found}. It must be 1 for vulnerable or 0 for benign`);
    }
    const rival = others.find((other) => labelOf(fields[other]) === 1 - label);
    if (rival === undefined) return label;
    throw new RecordFault(`the labels ${quoted(column)} and ${quoted(rival)} disagree. Choose with --label-column`);
  }

  private metadataOf(fields: Fields, names: string[], columns: Columns): Metadata {
    const firstValue = (candidates: readonly string[]) => {
      const name = candidates.find((candidate) => hasValue(fields[candidate]));
      return name === undefined ? null : fields[name];
    };
    // Many rows repeat a commit's texts, which are then held once.
    const shared = (value: unknown) => (value === null ? null : memoized(this.texts, String(value), (text) => text));
    const trimmed = (value: unknown) => (value === null ? null : String(value).trim());
    const url = firstValue(columns.url);
    const link = url === null ? null : commitLinkOf(String(url));
    const filled = names.filter((name) => hasValue(fields[name]));
    return {
      idx: trimmed(firstValue(columns.idx.slice(0, 1))),
      commit: shared(trimmed(firstValue(columns.commit)) ?? link?.commit ?? null),
      project: shared(trimmed(firstValue(columns.project)) ?? link?.project ?? null),
      cwe: memoized(this.cweLists, String(firstValue(columns.cwe)), cwesOf),
      message: shared(firstValue(columns.message)),
      date: this.dateOf(firstValue(columns.date)),
      fields: memoized(this.fieldLists, filled.join("\0"), () => filled),
    };
  }

  private dateOf(value: unknown): string | null {
    if (value === null) return null;
    const date = isoDateOf(value);
    if (date === null) this.unreadDate ??= value;
    return date;
  }
}

function fieldsOf(record: unknown): Fields {
  if (isObject(record)) return record;
  throw new RecordFault(`a row must be an object with named fields, not ${quoted(record)}`);
}

function codeOf(value: unknown, column: string): string {
  if (typeof value === "string") return value;
  if (value === undefined || value === null) {
    throw new RecordFault(`the function ${quoted(column)} is missing. Fill it in or remove the row`);
  }
  throw new RecordFault(
    `the function ${quoted(column)} is ${quoted(value)}, not text. Name the code with --func-column`,
  );
}

function memoized<T>(cache: Map<string, T>, key: string, make: (key: string) => T): T {
  let value = cache.get(key);
  if (value === undefined) {
    value = make(key);
    cache.set(key, value);
  }
  return value;
}
