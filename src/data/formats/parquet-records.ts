import { asyncBufferFromFile, parquetMetadataAsync, parquetReadObjects } from "hyparquet";
import { compressors } from "hyparquet-compressors";
import { InputError, messageOf } from "../../support/errors.js";
import { checkHeap, checkRows, checkUnpacked } from "./limits.js";
import type { Bytes } from "./open-bytes.js";
import { decodeText, located, MAX_RECORD_BYTES, RecordFault, type SourceRecord, TOO_LARGE } from "./source-record.js";

const parsers = { stringFromBytes: (bytes?: Uint8Array) => bytes && decodeText(bytes) };

/** The rows of a Parquet file, one row group in memory at a time. Its `bytes` are read only to hash them. */
export async function* parquetRecords(path: string, bytes: Bytes): AsyncGenerator<SourceRecord[]> {
  let place = path;
  try {
    const file = await asyncBufferFromFile(path);
    const metadata = await parquetMetadataAsync(file);
    const total = (measure: "num_rows" | "total_byte_size") =>
      metadata.row_groups.reduce((sum, group) => sum + Number(group[measure]), 0);
    checkRows(path, total("num_rows"));
    checkUnpacked(path, total("total_byte_size"), file.byteLength);
    for await (const _ of bytes.chunks);
    let [rowStart, unpacked] = [0, 0];
    for (const group of metadata.row_groups) {
      const rowEnd = rowStart + Number(group.num_rows);
      place = `${path}, rows ${rowStart + 1} to ${rowEnd}`;
      const groupBytes = Number(group.total_byte_size);
      if (groupBytes > MAX_RECORD_BYTES * Math.max(1, rowEnd - rowStart)) throw new RecordFault(TOO_LARGE);
      checkHeap(path, groupBytes);
      const values = await parquetReadObjects({ file, metadata, compressors, parsers, rowStart, rowEnd });
      const lengths = values.map(textLength);
      // Parquet's own sizes count a repeated text only once, so the decoded text is measured too.
      unpacked += lengths.reduce((sum, length) => sum + length, 0);
      checkUnpacked(path, unpacked, file.byteLength);
      yield values.map((value, i) => {
        const line = ++rowStart;
        if (lengths[i] > MAX_RECORD_BYTES) throw new InputError(`${path}, row ${line}: ${TOO_LARGE}.`);
        return { value, line };
      });
    }
  } catch (error) {
    if (error instanceof InputError || error instanceof RecordFault) throw located(error, place);
    throw new InputError(`${place}: this is not readable Parquet (${messageOf(error)}). It may be cut off.`);
  }
}

function textLength(row: Record<string, unknown>): number {
  return Object.values(row).reduce<number>((sum, cell) => sum + (typeof cell === "string" ? cell.length : 0), 0);
}
