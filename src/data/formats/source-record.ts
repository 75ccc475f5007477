import { InputError } from "../../support/errors.js";

export type Format =
  | { type: "json"; array: boolean }
  | { type: "table"; delimiter: string /** Filled in by the time of the first record. */; header: string[] }
  | { type: "parquet" | "npy" };

/** One record of a file, before any of its fields has a meaning. */
export interface SourceRecord {
  /** An object keyed by column name. A table without a header gives arrays, and JSON gives whatever it holds. */
  value: unknown;
  /** The line on which it starts, or its row in a binary file, from 1. */
  line: number;
  /** What a faithful copy needs: a JSON record's bytes, or a table row's cells. */
  original?: Buffer | string[];
}

export const MAX_RECORD_BYTES = 32 << 20;
export const TOO_LARGE = "the row is over 32 MiB. Each row must be one function";
export const NOT_UTF8 = "this is not UTF-8 text. Save the file as UTF-8 JSONL, JSON, CSV or TSV, or as Parquet";

/** A fault in one record. Whoever knows the file and the line turns it into an InputError. */
export class RecordFault extends Error {}

/** Adds the place to a RecordFault, and leaves any other error as it is. */
export function located(error: unknown, place: string): unknown {
  return error instanceof RecordFault ? new InputError(`${place}: ${error.message}.`) : error;
}

const decoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

export function decodeText(bytes: Uint8Array): string {
  try {
    return decoder.decode(bytes);
  } catch {
    throw new RecordFault(NOT_UTF8);
  }
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** A value as it appears in a message. */
export function quoted(value: unknown): string {
  const text = typeof value === "object" && value !== null ? jsonOf(value) : String(value);
  const short = text.length > 40 ? `${text.slice(0, 40)}…` : text;
  return typeof value === "string" ? JSON.stringify(short) : short;
}

/** JSON in which an integer past 2^53 is a string of its digits. */
export function jsonOf(value: unknown): string {
  return JSON.stringify(value, (_key, member: unknown) => {
    if (typeof member !== "bigint") return member;
    return Number.isSafeInteger(Number(member)) ? Number(member) : String(member);
  });
}

/** The first few items of a list, for a message. */
export function firstFew(items: readonly string[], limit = 5): string {
  return items.slice(0, limit).join(", ") + (items.length > limit ? ` and ${items.length - limit} more` : "");
}
