import { InputError } from "../../support/errors.js";
import { hashOf } from "../../support/hash.js";
import { counted, sentences } from "../../support/text.js";
import { textOf } from "../field-values.js";
import { howToUnpair, pairedByName } from "../file-names.js";
import { located, quoted } from "../formats/source-record.js";
import type { ReadOptions } from "../read-options.js";
import type { ColumnChoices } from "../roles.js";
import type { DataFile, Row } from "../row.js";
import { requireColumn } from "../table/missing-columns.js";
import { cellReaderOf, type Entry, type Table } from "../table/open-table.js";
import { conditionsOf, entryFilter } from "../table/where.js";
import type { ColumnRules } from "./choose-columns.js";
import { datesOf } from "./dates.js";
import { type LabelRules, Labels } from "./labels.js";
import { checkAdjacentPairs, pairByKey, renumbered, wholePairs } from "./pairing.js";
import { RowMaker } from "./row-maker.js";
import { StatedLines } from "./stated-lines.js";

/** What a command needs of each row. */
export interface Needs extends Pick<ColumnRules, "code">, Pick<LabelRules, "answerOf"> {
  labels: boolean;
}

/** Gathers the rows of the tables that make one data file. */
export class RowCollector {
  /** Every row of the file. A record that `where` leaves out has an unchecked placeholder here. */
  private readonly rows: Row[] = [];
  private readonly kept: Row[] = [];
  /** For each record: its date, its cell in the `pairBy` column and, in a paired file, its place for error messages. */
  private readonly records = { dates: [] as unknown[], keys: [] as (string | null)[], places: [] as string[] };
  private readonly makers: RowMaker[] = [];
  private readonly hashes: string[] = [];
  private readonly labels: Labels;
  private readonly lines = new StatedLines();

  constructor(
    private readonly path: string,
    private readonly options: ReadOptions,
    private readonly needs: Needs,
  ) {
    this.labels = new Labels({ ...options, optional: !needs.labels, answerOf: needs.answerOf });
  }

  async add(table: Table): Promise<void> {
    if (table.head.length > 0) await this.addRows(table);
    this.hashes.push(table.sha256());
  }

  private async addRows(table: Table): Promise<void> {
    const { path } = table;
    const { columns = {}, metadata = [], pairBy, where, onProgress } = this.options;
    const { dates, keys, places } = this.records;
    const filter = entryFilter(table, conditionsOf(where));
    const paired = !pairBy && (this.options.paired || pairedByName(path));
    const { needs, labels, lines } = this;
    const maker = new RowMaker(table, {
      ...this.options,
      code: needs.code,
      needsLabels: needs.labels,
      paired,
      labels,
      lines,
    });
    const keyOf = pairBy ? cellReaderOf(table, pairBy) : null;
    let fixless = 0;
    this.makers.push(maker);
    const add = (entry: Entry) => {
      const at = { position: this.rows.length, record: dates.length };
      const isKept = filter.keeps(entry.fields);
      try {
        const { rows, date } = isKept ? maker.rowsOf(entry, at) : maker.placeholdersFor(entry, at);
        this.rows.push(...rows);
        if (isKept) this.kept.push(...rows);
        if (isKept && rows.length === 0) fixless++;
        dates.push(date);
      } catch (error) {
        throw located(error, `${path}, ${entry.place}`);
      }
      if (keyOf) keys.push(textOf(keyOf(entry.fields)));
      if (paired) places.push(`${path}, ${entry.place}`);
    };
    for await (const batch of table.batches) batch.forEach(add);
    for (const warning of filter.check()) this.warn(warning);
    for (const [role, name] of Object.entries(columns)) if (name) requireColumn(table, name, `--${role}-column`);
    for (const name of metadata) requireColumn(table, name);
    if (pairBy) requireColumn(table, pairBy, "--pair-by");
    if (fixless > 0)
      onProgress?.({ type: "note", message: `${path}: its ${fixless} benign rows have no fix and form no pair.` });
    const { read, unread } = maker.contexts;
    if (read > 0 && unread > 0) {
      this.warn(
        `the context of ${counted(unread, "row")} was not read, since it is no list of definitions. --context-column context reads any text.`,
      );
    }
    if (maker.unreadCode !== undefined)
      this.warn(`"func" was read, and ${quoted(maker.unreadCode)} holds other code. Choose with --func-column.`);
  }

  /** Call this after the last table. It resolves what depends on all the rows: labels, dates, flaw lines and pairs. */
  finish(): DataFile<Row> {
    const { path, makers, hashes } = this;
    if (makers.length === 0) throw new InputError(`${path} has no rows.`);
    this.labels.settle();
    if (this.kept.length === 0) throw new InputError(`${path} has no vulnerable rows to pair. Leave out --paired.`);
    if (makers.some(({ paired }) => paired !== makers[0].paired)) {
      throw new InputError(`Some of ${path} hold pairs and some do not. Give every part the same columns.`);
    }
    const { dates, doubt } = datesOf(this.records.dates);
    for (const row of this.kept) row.date = dates[row.record as number];
    for (const warning of sentences([this.lines.settle(), doubt])) this.warn(warning);
    const columns: ColumnChoices = Object.assign({}, ...makers.map((maker) => maker.columnsRead()).reverse());
    const sha256 = hashOfParts(hashes);
    const paired = makers[0].paired || Boolean(this.options.pairBy);
    return this.withoutLeftOut({ path, sha256, layout: makers[0].layout, columns, paired, rows: this.rows });
  }

  private withoutLeftOut(file: DataFile<Row>): DataFile<Row> {
    const { path, kept, records } = this;
    const { pairBy, paired, onProgress } = this.options;
    if (pairBy) pairByKey(kept, (row) => records.keys[row.record as number]);
    else if (records.places.length > 0)
      checkAdjacentPairs(file.rows, (row) => records.places[row.record as number], howToUnpair(path, paired));
    const rows = file.paired ? wholePairs(kept) : kept;
    const lack = pairBy
      ? `are not the one vulnerable and the one benign row with their ${quoted(pairBy)}`
      : "have lost their partner to --where";
    if (rows.length === 0) throw new InputError(`${path} has no pair, since its rows ${lack}.`);
    if (rows.length === file.rows.length) return file;
    const leftOut = sentences([
      kept.length < file.rows.length &&
        `--where left out ${(file.rows.length - kept.length).toLocaleString("en")} of the ${counted(file.rows.length, "row")}.`,
      rows.length < kept.length && `Left out, since they ${lack}: ${counted(kept.length - rows.length, "row")}.`,
    ]);
    for (const sentence of leftOut) onProgress?.({ type: "note", message: `${path}: ${sentence}` });
    const positions = rows.map(({ position }) => position);
    return {
      ...file,
      sha256: hashOf([file.sha256, positions]),
      rows: renumbered(rows),
      leftOut,
      whole: { file, positions },
    };
  }

  private warn(message: string): void {
    this.options.onProgress?.({ type: "warning", message: `${this.path}: ${message}` });
  }
}

export function hashOfParts(hashes: readonly string[]): string {
  return hashes.length === 1 ? hashes[0] : hashOf(hashes);
}
