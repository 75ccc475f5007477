import type { Segment } from "../model/packed-batch.js";
import type { TokenTable } from "../text/tokenize.js";

/** A file's tokens, and how the encoder reads them. */
export interface Inputs {
  tokens: TokenTable;
  maxLength: number;
  clsId: number;
  sepId: number;
}

export function rowCount({ tokens }: Inputs): number {
  return tokens.offsets.length - 1;
}

/** `<s>`, the row's first L − 2 tokens, `</s>`. */
export function headSegment({ tokens, maxLength, clsId, sepId }: Inputs, row: number): Segment {
  const start = tokens.offsets[row];
  const text = tokens.ids.subarray(start, Math.min(tokens.offsets[row + 1], start + maxLength - 2));
  const ids = new Int32Array(text.length + 2);
  ids[0] = clsId;
  ids.set(text, 1);
  ids[ids.length - 1] = sepId;
  return { row, ids };
}

export function inputLength({ tokens, maxLength }: Inputs, row: number): number {
  return Math.min(tokens.offsets[row + 1] - tokens.offsets[row] + 2, maxLength);
}
