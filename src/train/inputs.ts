import { createHash } from "node:crypto";
import type { Segment } from "../model/packed-batch.js";
import type { EncoderSettings, Remedies } from "../records/run-settings.js";
import { remembered } from "../support/group-by.js";
import { Random } from "../support/random.js";
import type { TokenTable } from "../tokenizer/tokenize.js";
import {
  phaseThrough,
  type SpecialTokens,
  sampleWindows,
  windowAt,
  windowCount,
  windowSize,
} from "../tokenizer/windows.js";
import { readLines } from "./pooling.js";

/** A file's tokens, and how the encoder reads them. */
export interface Inputs extends SpecialTokens {
  tokens: TokenTable;
  /** For a line scorer: the line of each of the table's ids. */
  lines?: Int32Array;
  reading: Remedies["reading"];
  maxLength: number;
}

export type Truth = readonly (readonly number[])[];

export interface LabelledInputs extends Inputs {
  labels: Uint8Array;
  /** For a line scorer: the lines that it should point at in each row. A fix has none. */
  truth?: Truth;
}

export function rowCount({ tokens }: Inputs): number {
  return tokens.offsets.length - 1;
}

export function tokenCount({ tokens }: Inputs, row: number): number {
  return tokens.offsets[row + 1] - tokens.offsets[row];
}

/** Under `--reading head`, only a row's first window is read. */
function windowsIn(inputs: Inputs, row: number): number {
  return inputs.reading === "head" ? 1 : windowCount(tokenCount(inputs, row), windowSize(inputs.maxLength, inputs));
}

/** One window's slice of `values`, which has an entry for each id of the token table. */
function windowOf(inputs: Inputs, values: Int32Array, row: number, window: number): Int32Array {
  const { offsets } = inputs.tokens;
  return windowAt(values.subarray(offsets[row], offsets[row + 1]), windowSize(inputs.maxLength, inputs), window);
}

/** The opening, one window of the row's text, and the closing. */
function segmentAt(inputs: Inputs, row: number, window: number): Segment {
  const { tokens, opening, closing, blank } = inputs;
  const text = windowOf(inputs, tokens.ids, row, window);
  if (text.length === 0 && blank !== undefined) return { row, ids: Int32Array.of(blank) };
  const ids = new Int32Array(opening.length + text.length + closing.length);
  ids.set(opening);
  ids.set(text, opening.length);
  ids.set(closing, opening.length + text.length);
  if (!inputs.lines) return { row, ids };
  const lines = new Int32Array(ids.length);
  lines.set(windowOf(inputs, inputs.lines, row, window), opening.length);
  return { row, ids, lines };
}

export function allWindows(inputs: Inputs, row: number): Segment[] {
  return Array.from({ length: windowsIn(inputs, row) }, (_, window) => segmentAt(inputs, row, window));
}

/** The windows of a row that hold one of its true lines. */
export function windowsWithTruth(inputs: Inputs & { truth?: Truth }, row: number): number[] {
  const [truth, { lines }] = [new Set(inputs.truth?.[row]), inputs];
  if (!lines || truth.size === 0) return [];
  const holdsTruth = (window: number) => windowOf(inputs, lines, row, window).some((line) => truth.has(line));
  return [...Array(windowsIn(inputs, row)).keys()].filter(holdsTruth);
}

/** Whether each row is truncated. */
export function cutRows(inputs: Inputs): boolean[] {
  const isCut = (row: number) => windowsIn(inputs, row) < windowsIn({ ...inputs, reading: "windows" }, row);
  return [...Array(rowCount(inputs)).keys()].map(isCut);
}

/** A hash of all that the encoder reads of each row. */
export function fingerprints(inputs: Inputs): string[] {
  return Array.from({ length: rowCount(inputs) }, (_, row) => {
    const hash = createHash("sha256");
    const windows = allWindows(inputs, row);
    for (const { ids } of windows) hash.update(ids);
    // A line scorer's result depends on which tokens share a line, but not on the lines' numbers.
    if (inputs.lines) hash.update(JSON.stringify(readLines(windows).map(({ tokens }) => tokens)));
    return hash.digest("base64");
  });
}

/**
 * Identical windows are scored once. Rounding depends on a window's place in its batch, so two halves of a pair that
 * look the same to the encoder would otherwise get different scores, when they must tie.
 */
export function distinctSegments(inputs: Inputs) {
  const segments: Segment[] = [];
  const seen = new Map<string, number>();
  const placeOf = (segment: Segment) => {
    const key = createHash("sha256").update(segment.ids).digest("base64");
    return remembered(seen, key, () => segments.push(segment) - 1);
  };
  // Each row's windows, as places in `segments`.
  const ofRow = Array.from({ length: rowCount(inputs) }, (_, row) => allWindows(inputs, row).map(placeOf));
  return { segments, ofRow };
}

/** What one term of the loss needs, as [rows][windows]: one row, or the two halves of a pair. */
export type Example = Segment[][];

type Batching = Pick<EncoderSettings, "objective" | "batchSize" | "trainWindows" | "seed">;

/**
 * An epoch's batches of `batchSize` rows. Any objective but the pointwise one needs inputs that hold the halves of each pair in turn.
 * A row's windows follow from its length and a random phase, which a pair's halves share.
 */
export function* batchesOf(inputs: Inputs, rows: Int32Array, batching: Batching, epoch: number): Generator<Example[]> {
  const { objective, batchSize, trainWindows, seed } = batching;
  const together = objective === "pointwise" ? [0] : [0, 1];
  const firstRows = rows.filter((row) => row % together.length === 0);
  const random = new Random("windows", seed, epoch);
  for (const batch of epochBatches(firstRows, batchSize / together.length, seed, epoch)) {
    yield Array.from(batch, (first) => {
      const halves = together.map((half) => first + half);
      const phase = phaseFor(inputs, halves, trainWindows, random.float());
      return halves.map((row) => trainingWindows(inputs, row, trainWindows, phase));
    });
  }
}

/**
 * Turns a random number in [0, 1) into a phase for `sampleWindows`. If a row has true lines, the phase is chosen so
 * that a sampled window holds one.
 */
function phaseFor(inputs: Inputs, rows: readonly number[], most: number, draw: number): number {
  for (const row of rows) {
    const wanted = windowsWithTruth(inputs, row);
    if (wanted.length === 0) continue;
    const place = draw * wanted.length;
    return phaseThrough(wanted[Math.floor(place)] + (place % 1), windowsIn(inputs, row), most);
  }
  return draw;
}

export function trainingWindows(inputs: Inputs, row: number, most: number, phase: number): Segment[] {
  return sampleWindows(windowsIn(inputs, row), most, phase).map((window) => segmentAt(inputs, row, window));
}

/** An epoch's batches, in an order that follows from (seed, epoch). The last may be short. */
export function epochBatches(rows: Int32Array, batchSize: number, seed: number, epoch: number): Int32Array[] {
  const order = new Random("order", seed, epoch).shuffle(rows.slice());
  return Array.from({ length: Math.ceil(rows.length / batchSize) }, (_, index) =>
    order.subarray(index * batchSize, (index + 1) * batchSize),
  );
}
