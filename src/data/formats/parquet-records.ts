import { asyncBufferFromFile, parquetMetadataAsync, parquetReadObjects } from "hyparquet";
import { compressors } from "hyparquet-compressors";
import { InputError, messageOf } from "../../support/errors.js";
import { decodeText, located, MAX_RECORD_BYTES, RecordFault, type SourceRecord, TOO_LARGE } from "./source-record.js";

const parsers = { stringFromBytes: (bytes?: Uint8Array) => bytes && decodeText(bytes) };

/** The rows of a Parquet file, one row group in memory at a time. */
export async function* parquetRecords(path: string): AsyncGenerator<SourceRecord> {
  let place = path;
  try {
    const file = await asyncBufferFromFile(path);
    const metadata = await parquetMetadataAsync(file);
    let rowStart = 0;
    for (const group of metadata.row_groups) {
      const rowEnd = rowStart + Number(group.num_rows);
      place = `${path}, rows ${rowStart + 1} to ${rowEnd}`;
      for (const value of await parquetReadObjects({ file, metadata, compressors, parsers, rowStart, rowEnd })) {
        const line = ++rowStart;
        if (textLength(value) > MAX_RECORD_BYTES) throw new InputError(`${path}, row ${line}: ${TOO_LARGE}.`);
        yield { value, line };
      }
    }
  } catch (error) {
    if (error instanceof InputError || error instanceof RecordFault) throw located(error, place);
    throw new InputError(`${place}: this is not readable Parquet (${messageOf(error)}). It may be cut off.`);
  }
}

function textLength(row: Record<string, unknown>): number {
  return Object.values(row).reduce<number>((sum, cell) => sum + (typeof cell === "string" ? cell.length : 0), 0);
}
