import { z } from "zod";

/** Offsets and lengths are in UTF-16 units of the whole text, as JavaScript's strings count. */
export const offset = z.int().nonnegative();

/** A stretch of a text. */
export const excerptSchema = z.object({
  text: z.string(),
  start: offset,
  /** The line that `start` lies on, from 1. */
  line: z.int().positive(),
  /** The length of the whole text. */
  totalLength: offset,
});

/** What a fix changes in a function. */
export const changesSchema = z.object({
  /** Matching stretches of the halves, to be diffed one by one. A short pair is one hunk that holds both whole. */
  hunks: z.array(z.object({ vulnerable: excerptSchema, fixed: excerptSchema })),
  /** False when the changes were too many to keep them all. */
  allChanges: z.boolean(),
});
