import { recordOf, remembered } from "../../support/group-by.js";
import {
  commitLinkOf,
  cwesOf,
  hasValue,
  isWrittenList,
  languageInName,
  looksLikeCode,
  looksLikeFunction,
  repositoryOf,
  textOf,
} from "../field-values.js";
import { labelByName } from "../file-names.js";
import { quoted, RecordFault } from "../formats/source-record.js";
import type { ReadOptions } from "../read-options.js";
import { COLUMN_NAMES, type ColumnChoices, type Role } from "../roles.js";
import type { Label, Row } from "../row.js";
import { type Fields, findColumns, nameKey } from "../table/columns.js";
import { cellReaderOf, type Entry, type Table } from "../table/open-table.js";
import { type ColumnRules, type Columns, chooseColumns, mapRoles } from "./choose-columns.js";
import { contextIn } from "./context-cell.js";
import type { StatedLines } from "./stated-lines.js";

type Details = Omit<Row, "position" | "record" | "func" | "label" | "pair">;

interface RowRules extends Omit<ColumnRules, "needsLabelColumn">, Pick<ReadOptions, "language" | "metadata"> {
  needsLabels: boolean;
  lines: StatedLines;
}

/** The index of a record's first row among the rows, and the record's own index in the file. */
type Position = Required<Pick<Row, "position" | "record">>;

/** What a record gives. Its date is left as it is written, since only the whole column shows how to read it. */
interface Made {
  rows: Row[];
  date?: unknown;
}

/** Turns one table's records into rows. */
export class RowMaker {
  readonly layout: string;
  readonly paired: boolean;
  /** A column that was ignored in favour of `func`, although it holds different code. */
  unreadCode: string | undefined;
  /** How many records had a context that was read, and how many had something else in its column. */
  readonly contexts = { read: 0, unread: 0 };
  private readonly columns: Columns;
  /** If false, a later record with a `func_before` is refused, since it would be unclear which code is labelled. */
  private readonly codeIsSettled: boolean;
  private readonly metadata: Map<string, (fields: Fields) => unknown>;
  private readonly labelByName: Label | null;
  private languageFromName = false;
  private readonly spellings = new Map<string, Columns>();
  private readonly fieldLists = new Map<string, readonly string[]>();
  private readonly cweLists = new Map<string, readonly string[]>();
  private readonly texts = new Map<string, string>();

  constructor(
    private readonly table: Table,
    private readonly rules: RowRules,
  ) {
    this.labelByName = labelByName(table.path);
    const needsLabelColumn = rules.needsLabels && this.labelByName === null;
    ({ layout: this.layout, columns: this.columns } = chooseColumns(table, { ...rules, needsLabelColumn }));
    const { func, before } = rules.columns ?? {};
    this.codeIsSettled = Boolean(func || before) || findColumns([...table.names], COLUMN_NAMES.before).length > 0;
    this.paired = rules.paired || (this.columns.label.length === 0 && this.columns.after.length > 0);
    this.metadata = new Map(rules.metadata?.map((name) => [name, cellReaderOf(table, name)]));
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
      context: this.contexts.read > 0 ? read.context : undefined,
      cve: undefined,
      advisory: undefined,
      url: undefined,
      repository: undefined,
      file: this.columns.func.length === 0 ? read.file : undefined,
    };
    return Object.fromEntries(Object.entries(columns).filter(([, name]) => name));
  }

  /** A record gives one row. In a paired file of befores and afters, it gives two if vulnerable and none if benign. */
  rowsOf(entry: Entry, { position, record }: Position): Made {
    const { fields } = entry;
    const names = Object.keys(fields);
    const columns = this.spell(names);
    const label = this.labelOf(entry, columns.label);
    if (columns.func.length > 1) this.checkRivals(fields, columns.func);
    const details = { ...this.detailsOf(fields, names, columns), ...this.contextOf(fields[columns.context[0]]) };
    const date = firstValue(fields, columns.date);
    const row = (role: "func" | "before" | "after", label: Label | null, position: number): Row => ({
      position,
      record,
      func: this.columns[role].length === 0 ? "" : codeOf(fields[columns[role][0]], this.columns[role][0]),
      label,
      pair: this.paired ? position >> 1 : null,
      ...details,
    });
    if (this.paired && this.columns.after.length > 0) {
      if (label === 0) return { rows: [] };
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
      this.rules.lines.add(halves[0], fields);
      return { rows: halves, date };
    }
    const only = row(label === 1 && this.columns.before.length > 0 ? "before" : "func", label, position);
    if (label === 1) {
      this.rules.lines.add(only, fields);
      const fix = fields[columns.after[0]];
      if (looksLikeCode(fix)) only.fix = String(fix);
    }
    return { rows: [only], date };
  }

  /**
   * Unchecked placeholders for a record that is left out, so that predictions for the whole file can still be matched.
   */
  placeholdersFor({ fields }: Entry, { position, record }: Position): Made {
    const names = Object.keys(fields);
    const columns = this.spell(names);
    const label = this.rules.labels.meaningOf(fields[columns.label[0]]);
    const halves = label === 0 ? [] : [columns.before[0], columns.after[0]];
    const only = (label === 1 && columns.before[0]) || columns.func[0];
    const details = { ...this.detailsOf(fields, names, columns), record, label: null, pair: null };
    const code = this.paired && this.columns.after.length > 0 ? halves : [only];
    return {
      rows: code.map((name, half) => ({ ...details, position: position + half, func: String(fields[name] ?? "") })),
    };
  }

  /** The columns as a record with these names spells them. */
  private spell(names: string[]): Columns {
    return remembered(this.spellings, names.join("\0"), () => {
      const [late] = this.codeIsSettled ? [] : findColumns(names, COLUMN_NAMES.before);
      if (late) {
        throw new RecordFault(
          `this row has ${quoted(late)} and the first rows have not, so it is not clear which code is labelled. Give that field to every row, as null where it is empty`,
        );
      }
      const columns = mapRoles((role) => findColumns(names, this.columns[role]));
      // If the code's own column is missing, no other column replaces it.
      return findColumns(names, this.columns.func.slice(0, 1)).length > 0 ? columns : { ...columns, func: [] };
    });
  }

  /** Refuses a record with different functions in two columns, unless one is `func`, which every known layout means. */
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

  private labelOf({ fields, place }: Entry, [column, ...others]: readonly string[]): Label | null {
    const { labels } = this.rules;
    if (this.columns.label.length === 0) return this.labelByName;
    const label = labels.read(fields[column], column ?? this.columns.label[0], this.table.path, place);
    if (label === null && this.columns.after.length > 0 && !this.rules.needsLabels) {
      throw new RecordFault(
        `the label ${quoted(this.columns.label[0])} must be 1 or 0, since it says which column holds the code`,
      );
    }
    const rival = label === null ? undefined : others.find((other) => labels.meaningOf(fields[other]) === 1 - label);
    if (rival === undefined) return label;
    throw new RecordFault(`the labels ${quoted(column)} and ${quoted(rival)} disagree. Choose with --label-column`);
  }

  private contextOf(cell: unknown): Pick<Row, "context"> {
    const context = contextIn(cell, this.rules.columns?.context);
    if (hasValue(cell)) this.contexts[context ? "read" : "unread"]++;
    // A pair's halves and their neighbours share most definitions, so equal texts share one string to save memory.
    for (const item of context ?? []) item.text = remembered(this.texts, item.text, (text) => text);
    return context ? { context } : {};
  }

  private detailsOf(fields: Fields, names: string[], columns: Columns): Details {
    const first = (role: Role) => firstValue(fields, columns[role]);
    // Many rows repeat a commit's texts, so equal texts share one string to save memory.
    const shared = (value: unknown) => (value === null ? null : remembered(this.texts, String(value), (text) => text));
    const url = first("url");
    const link = url === null ? null : commitLinkOf(String(url));
    const filled = names.filter((name) => hasValue(fields[name]));
    const repository = first("repository");
    const stated = this.rules.language?.trim() || first("language");
    const language = stated ?? languageInName(String(first("file")));
    this.languageFromName ||= language !== stated;
    const details: Details = {
      idx: trimmed(firstValue(fields, columns.idx.slice(0, 1))),
      commit: shared(trimmed(first("commit")) ?? link?.commit ?? null),
      project: shared(
        trimmed(first("project")) ?? link?.project ?? (repository === null ? null : repositoryOf(String(repository))),
      ),
      cwe: remembered(this.cweLists, String(first("cwe")), cwesOf),
      message: shared(first("message")),
      date: null,
      fields: remembered(this.fieldLists, filled.join("\0"), () => filled),
    };
    if (this.metadata.size > 0)
      details.metadata = recordOf([...this.metadata.keys()], (name) => textOf(this.metadata.get(name)?.(fields)));
    const cves = trimmed(first("cve"))?.match(/[A-Za-z]+(?:-\w+){2,}/g);
    if (cves) details.cves = cves;
    const advisory = shared(first("advisory"));
    if (advisory !== null) details.advisory = advisory;
    const file = trimmed(first("file"));
    if (file !== null) details.file = file;
    if (language !== null)
      details.language = remembered(this.texts, String(language).trim().toLowerCase(), (text) => text);
    return details;
  }
}

function firstValue(fields: Fields, names: readonly string[]): unknown {
  const name = names.find((candidate) => hasValue(fields[candidate]));
  return name === undefined ? null : fields[name];
}

function trimmed(value: unknown): string | null {
  return value === null ? null : String(value).trim();
}

function codeOf(value: unknown, column: string): string {
  if (typeof value === "string" && !isWrittenList(value)) return value;
  if (value === undefined || value === null) {
    throw new RecordFault(`the function ${quoted(column)} is missing. Fill it in or remove the row`);
  }
  if (typeof value === "string" || typeof value === "object") {
    throw new RecordFault(
      `the cell ${quoted(column)} holds a JSON list or object, not code: ${quoted(value)}. ` +
        "Give each function a row of its own, or name the text inside the cell with a dotted path in --func-column",
    );
  }
  throw new RecordFault(
    `the function ${quoted(column)} is ${quoted(value)}, not text. Name the code with --func-column`,
  );
}
