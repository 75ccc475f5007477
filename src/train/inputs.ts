import { createHash } from "node:crypto";
import type { Segment } from "../model/packed-batch.js";
import type { Remedies } from "../records/run-settings.js";
import type { TokenTable } from "../tokenizer/tokenize.js";
import { windowAt, windowCount } from "../tokenizer/windows.js";

/** A file's tokens, and how the encoder reads them. */
export interface Inputs {
  tokens: TokenTable;
  reading: Remedies["reading"];
  maxLength: number;
  /** What comes before a window's text: `<s>` and any prefix. */
  opening: readonly number[];
  sepId: number;
}

export function rowCount({ tokens }: Inputs): number {
  return tokens.offsets.length - 1;
}

export function tokenCount({ tokens }: Inputs, row: number): number {
  return tokens.offsets[row + 1] - tokens.offsets[row];
}

function windowSize({ maxLength, opening }: Inputs): number {
  return maxLength - opening.length - 1;
}

/** A row's head is its first window. */
export function windowsIn(inputs: Inputs, row: number): number {
  return inputs.reading === "head" ? 1 : windowCount(tokenCount(inputs, row), windowSize(inputs));
}

/** The opening, one window of the row's text, `</s>`. */
export function segmentAt(inputs: Inputs, row: number, window: number): Segment {
  const { tokens, opening, sepId } = inputs;
  const whole = tokens.ids.subarray(tokens.offsets[row], tokens.offsets[row + 1]);
  const text = windowAt(whole, windowSize(inputs), window);
  const ids = new Int32Array(opening.length + text.length + 1);
  ids.set(opening);
  ids.set(text, opening.length);
  ids[ids.length - 1] = sepId;
  return { row, ids };
}

export interface DistinctSegments {
  segments: Segment[];
  /** Each row's windows, as places in `segments`. */
  ofRow: number[][];
}

/**
 * Windows that the encoder reads alike are scored once. Rounding depends on a window's place in its batch, and would
 * otherwise rank the halves of a pair whose fix the encoder does not see, which must tie.
 */
export function distinctSegments(inputs: Inputs): DistinctSegments {
  const segments: Segment[] = [];
  const seen = new Map<string, number>();
  const placeOf = (segment: Segment) => {
    const key = createHash("sha256").update(segment.ids).digest("base64");
    const place = seen.get(key) ?? segments.push(segment) - 1;
    seen.set(key, place);
    return place;
  };
  const ofRow = Array.from({ length: rowCount(inputs) }, (_, row) =>
    Array.from({ length: windowsIn(inputs, row) }, (_, window) => placeOf(segmentAt(inputs, row, window))),
  );
  return { segments, ofRow };
}
