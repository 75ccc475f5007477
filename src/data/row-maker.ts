import { type Columns, chooseColumns, type Fields, findColumns, isNumber, mapRoles } from "./columns.js";
import {
  commitLinkOf,
  cwesOf,
  hasValue,
  isMinusOne,
  isoDateOf,
  isWrittenList,
  labelOf,
  languageInName,
  looksLikeCode,
  looksLikeFunction,
  repositoryOf,
} from "./field-values.js";
import { isObject, quoted, RecordFault } from "./formats/source-record.js";
import { COLUMN_NAMES, type ColumnChoices, nameKey, type Role } from "./layouts.js";
import { MetadataColumns } from "./metadata.js";
import type { Label, Row } from "./row.js";
import { StatedLines } from "./stated-lines.js";

type Details = Omit<Row, "position" | "func" | "label" | "pair">;

interface RowRules {
  /** Whether the file's name or the user says that it is paired. */
  paired: boolean;
  choices: ColumnChoices;
  language?: string;
  metadata?: readonly string[];
  needsLabels: boolean;
  /** The label that the file's name gives its rows. */
  labelByName: Label | null;
  /** Gathers how benign rows are labelled, over all the parts of a file. */
  benignLabels: Set<0 | -1>;
}

/** Turns one file's records into rows. */
export class RowMaker {
  readonly layout: string;
  readonly paired: boolean;
  /** The first date that could not be read. */
  unreadDate: unknown;
  /** A column that holds other code than `func`, which is read in its place. */
  unreadCode: string | undefined;
  readonly metadata: MetadataColumns;
  readonly statedLines = new StatedLines();
  private readonly columns: Columns;
  /** False while a `func_before` in a later record would put in doubt which column is the labelled code. */
  private readonly codeIsSettled: boolean;
  /** How many cells a row has, where columns have numbers and no names. */
  private readonly width: number | undefined;
  private languageFromName = false;
  private readonly spellings = new Map<string, Columns>();
  private readonly fieldLists = new Map<string, readonly string[]>();
  private readonly cweLists = new Map<string, readonly string[]>();
  private readonly texts = new Map<string, string>();

  constructor(
    firstRecord: unknown,
    private readonly rules: RowRules,
  ) {
    const { choices } = rules;
    this.metadata = new MetadataColumns(rules.metadata);
    if (Array.isArray(firstRecord) && isNumber(choices.func ?? choices.before)) this.width = firstRecord.length;
    else if (Array.isArray(firstRecord) && firstRecord.some(looksLikeCode)) {
      throw new RecordFault(
        `its columns have no names, so give their numbers, from 1: --func-column ${firstRecord.findIndex(looksLikeCode) + 1} ` +
          "and --label-column, or --before-column and --after-column for a vulnerable function and its fix",
      );
    }
    const first = this.fieldsOf(firstRecord);
    const present = Object.keys(first);
    const values = Object.values(first);
    if (values.length > 0 && (values.every(isObject) || values.every(isColumn))) {
      throw new RecordFault(
        `this holds columns, or rows under keys. It must be a list of rows: from pandas, save with orient="records"`,
      );
    }
    const needsLabelColumn = rules.needsLabels && rules.labelByName === null;
    ({ layout: this.layout, columns: this.columns } = chooseColumns(first, { ...rules, needsLabelColumn }));
    this.codeIsSettled = Boolean(choices.func) || findColumns(present, COLUMN_NAMES.before).length > 0;
    this.paired = rules.paired || (this.columns.label.length === 0 && this.columns.after.length > 0);
  }

  /** For each purpose, the first of its columns that a record had. */
  columnsRead(): ColumnChoices {
    const seen = [...this.spellings.values()];
    const nameOf = (...roles: Role[]) => roles.flatMap((role) => seen.flatMap((columns) => columns[role]))[0]?.trim();
    const read = Object.fromEntries(Object.keys(COLUMN_NAMES).map((role) => [role, nameOf(role as Role)]));
    const halves = this.paired && read.after;
    const columns = {
      ...read,
      func: halves ? undefined : read.func,
      before: halves || read.before !== read.func ? read.before : undefined,
      after: halves ? read.after : undefined,
      commit: nameOf("commit", "url"),
      project: nameOf("project", "url", "repository"),
      language: this.rules.language ? undefined : (read.language ?? (this.languageFromName ? read.file : undefined)),
      url: undefined,
      repository: undefined,
      file: undefined,
    };
    return Object.fromEntries(Object.entries(columns).filter(([, name]) => name));
  }

  /** A record is one row; or, in a paired file of befores and afters, two rows if vulnerable and none if benign. */
  rowsOf(record: unknown, position: number): Row[] {
    const fields = this.fieldsOf(record);
    const names = Object.keys(fields);
    const columns = memoized(this.spellings, names.join("\0"), () => this.spell(names));
    const label = this.labelOf(fields, columns.label);
    if (columns.func.length > 1) this.checkRivals(fields, columns.func);
    const details = this.detailsOf(fields, names, columns);
    const row = (role: "func" | "before" | "after", label: Label | null, position: number): Row => ({
      position,
      func: codeOf(fields[columns[role][0]], this.columns[role][0]),
      label,
      pair: this.paired ? position >> 1 : null,
      ...details,
    });
    if (this.paired && this.columns.after.length > 0) {
      if (label === 0) return [];
      const halves = [row("before", 1, position), row("after", 0, position + 1)];
      // CVEfixes has `None` for a file that its commit adds or deletes.
      if (halves.some(({ func }) => func === "None" || func === "nan")) {
        throw new RecordFault("a half of this pair is missing. Fill it in or remove the row");
      }
      if (this.layout === "linevul" && halves.every(({ func }) => func === "")) {
        throw new RecordFault(
          "this vulnerable row has no code before or after its fix. Read the file without --paired",
        );
      }
      this.statedLines.add(halves[0], fields);
      return halves;
    }
    const only = row(label === 1 && this.columns.before.length > 0 ? "before" : "func", label, position);
    if (label === 1) {
      this.statedLines.add(only, fields);
      const fix = fields[columns.after[0]];
      if (looksLikeCode(fix)) only.fix = String(fix);
    }
    return [only];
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
    const columns = mapRoles((role) => findColumns(names, this.columns[role]));
    // Its rivals never stand in for the code's own column.
    return findColumns(names, this.columns.func.slice(0, 1)).length > 0 ? columns : { ...columns, func: [] };
  }

  private fieldsOf(record: unknown): Fields {
    if (isObject(record)) return record;
    if (this.width === undefined || !Array.isArray(record)) {
      throw new RecordFault(`a row must be an object with named fields, not ${quoted(record)}`);
    }
    if (record.length !== this.width) {
      throw new RecordFault(
        `the first row has ${this.width} cells and this one has ${record.length}. Quote each cell that holds code`,
      );
    }
    return Object.fromEntries(record.map((cell, i) => [i + 1, cell]));
  }

  /** Where `func` holds code it is the function in every published layout. No other name has that standing. */
  private checkRivals(fields: Fields, [column, ...others]: readonly string[]): void {
    const rival = others.find((other) => fields[other] !== fields[column] && looksLikeFunction(fields[other]));
    if (rival === undefined) return;
    if (nameKey(column) === "func" && (fields[column] === "" || looksLikeFunction(fields[column])))
      this.unreadCode ??= rival;
    else
      throw new RecordFault(
        `either ${quoted(column)} or ${quoted(rival)} could be the function. Choose with --func-column`,
      );
  }

  private labelOf(fields: Fields, [column, ...others]: readonly string[]): Label | null {
    if (this.columns.label.length === 0) return this.rules.labelByName;
    const value = fields[column];
    const optional = !this.rules.needsLabels && this.columns.after.length === 0;
    const label = labelOf(value) ?? (!optional && isMinusOne(value) ? 0 : null);
    if (label === 0 && this.rules.benignLabels.add(isMinusOne(value) ? -1 : 0).size > 1) {
      throw new RecordFault(
        `the label ${quoted(column)} is -1 in some rows and 0 in others, so -1 could mean benign or unlabelled. ` +
          "Write 0 for every benign row, and remove any that have no label",
      );
    }
    if (label === null) {
      if (optional && (!hasValue(value) || isMinusOne(value))) return null;
      const found = hasValue(value) ? `is ${quoted(value)}` : "is missing";
      const name = quoted(column ?? this.columns.label[0]);
      throw new RecordFault(`the label ${name} ${found}. It must be 1 for vulnerable or 0 for benign`);
    }
    const rival = others.find((other) => labelOf(fields[other]) === 1 - label);
    if (rival === undefined) return label;
    throw new RecordFault(`the labels ${quoted(column)} and ${quoted(rival)} disagree. Choose with --label-column`);
  }

  private detailsOf(fields: Fields, names: string[], columns: Columns): Details {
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
    const repository = firstValue(columns.repository);
    const stated = this.rules.language ?? firstValue(columns.language);
    const language = stated ?? languageInName(String(firstValue(columns.file)));
    this.languageFromName ||= language !== stated;
    const details: Details = {
      idx: trimmed(firstValue(columns.idx.slice(0, 1))),
      commit: shared(trimmed(firstValue(columns.commit)) ?? link?.commit ?? null),
      project: shared(
        trimmed(firstValue(columns.project)) ??
          link?.project ??
          (repository === null ? null : repositoryOf(String(repository))),
      ),
      cwe: memoized(this.cweLists, String(firstValue(columns.cwe)), cwesOf),
      message: shared(firstValue(columns.message)),
      date: this.dateOf(firstValue(columns.date)),
      fields: memoized(this.fieldLists, filled.join("\0"), () => filled),
      ...this.metadata.of(fields),
    };
    const file = trimmed(firstValue(columns.file));
    if (file !== null) details.file = file;
    if (language !== null)
      details.language = memoized(this.texts, String(language).trim().toLowerCase(), (text) => text);
    return details;
  }

  private dateOf(value: unknown): string | null {
    if (value === null) return null;
    const date = isoDateOf(value);
    if (date === null) this.unreadDate ??= value;
    return date;
  }
}

function isColumn(value: unknown): boolean {
  return Array.isArray(value) && !value.some(isObject);
}

function codeOf(value: unknown, column: string): string {
  if (typeof value === "string" && !isWrittenList(value)) return value;
  if (value === undefined || value === null) {
    throw new RecordFault(`the function ${quoted(column)} is missing. Fill it in or remove the row`);
  }
  if (typeof value === "string" || typeof value === "object") {
    throw new RecordFault(
      `the cell ${quoted(column)} holds a JSON list or object, not code: ${quoted(value)}. ` +
        "Give each function a row of its own, with its code as plain text",
    );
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
