import { InputError } from "../support/errors.js";
import type { OnProgress } from "../support/progress.js";
import { dialectOf } from "./dialect-of.js";
import { howToUnpair, labelByName, pairedByName } from "./file-names.js";
import { openRecords, placeOf, type RecordFile } from "./formats/open-records.js";
import { located, quoted, RecordFault, type SourceRecord } from "./formats/source-record.js";
import type { ColumnChoices } from "./layouts.js";
import type { Row } from "./row.js";
import { RowMaker } from "./row-maker.js";

export interface ReadOptions {
  /** Read the data as pairs even if its name does not say so. False is the same as leaving it out. */
  paired?: boolean;
  /** Column names, or numbers from 1, for a layout that is not known. */
  columns?: ColumnChoices;
  /** The language of every row, whatever a column says. */
  language?: string;
  /** Further columns, whose cells each row keeps in its `metadata`. */
  metadata?: readonly string[];
  onProgress?: OnProgress;
}

interface RecordReader {
  file: RecordFile;
  /** Each record with the rows that it gives. */
  entries: AsyncIterable<{ record: SourceRecord; rows: Row[]; layout: string }>;
  /** Once the entries have ended. */
  columns(): ColumnChoices;
}

/** Streams one file's records and rows, numbering the rows from `firstPosition`. */
export async function readRecords(
  path: string,
  options: ReadOptions & { needsLabels: boolean; firstPosition: number; benignLabels?: Set<0 | -1> },
): Promise<RecordReader> {
  const { columns: choices = {}, needsLabels, firstPosition, benignLabels = new Set(), onProgress } = options;
  const file = await openRecords(path, (lines) => dialectOf(path, lines, choices), onProgress);
  const rules = {
    paired: options.paired || pairedByName(path),
    choices,
    language: options.language?.trim() || undefined,
    metadata: options.metadata,
    needsLabels,
    labelByName: labelByName(path),
    benignLabels,
  };
  const advice = `${PAIR_RULE}. If this one does not, ${howToUnpair(path, options.paired)}`;
  let maker: RowMaker | undefined;

  async function* entries() {
    let [count, unpaired, position] = [0, 0, firstPosition];
    let half: { row: Row; place: string } | undefined;
    for await (const record of file.records) {
      let rows: Row[];
      try {
        maker ??= new RowMaker(record.value, rules);
        rows = maker.rowsOf(record.value, position);
        if (maker.paired && rows.length === 1) {
          if (half) checkPair(half.row, rows[0], half.place, advice);
          half = half ? undefined : { row: rows[0], place: placeOf(file.format, record, count) };
        }
      } catch (error) {
        throw located(error, `${path}, ${placeOf(file.format, record, count)}`);
      }
      count++;
      position += rows.length;
      if (rows.length === 0) unpaired++;
      yield { record, rows, layout: maker.layout };
    }
    if (half) {
      throw new InputError(`${path}, ${half.place}: this last row has no partner. ${advice}.`);
    }
    const [role, name] = maker?.unseenChoice() ?? [];
    if (name) throw new InputError(`${path} has no column ${quoted(name)} for --${role}-column.`);
    maker?.metadata.refuseMissing(path);
    if (unpaired > 0) {
      onProgress?.({ type: "note", message: `${path}: its ${unpaired} benign rows have no fix and form no pair.` });
    }
    if (maker?.unreadCode !== undefined) {
      const message = `${path}: "func" was read, and ${quoted(maker.unreadCode)} holds other code. Choose with --func-column.`;
      onProgress?.({ type: "warning", message });
    }
    const misfits = maker?.statedLines.settle();
    if (misfits) onProgress?.({ type: "warning", message: `${path}: ${misfits}` });
    if (maker?.unreadDate !== undefined) {
      const message = `${path}: dates such as ${quoted(maker.unreadDate)} are left unknown. Write them as 2024-01-31.`;
      onProgress?.({ type: "warning", message });
    }
  }
  return { file, entries: entries(), columns: () => maker?.columnsRead() ?? {} };
}

const PAIR_RULE = "A paired file holds a vulnerable function and its fix on each two adjacent rows";

function checkPair(first: Row, second: Row, firstPlace: string, advice: string): void {
  if (first.label === null || first.label !== second.label) return;
  const label = first.label ? "vulnerable" : "benign";
  throw new RecordFault(`this row and its partner at ${firstPlace} are both ${label}. ${advice}`);
}
