import { createHash } from "node:crypto";
import type { Segment } from "../model/packed-batch.js";
import { type Inputs, rowCount, segmentAt, windowsIn } from "./inputs.js";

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
