import { z } from "zod";
import { encoderSettingsSchema } from "./run-settings.js";

const { reading, text, prefix } = encoderSettingsSchema.shape;

/** One way in which a function becomes an encoder's input. */
export const encodingSchema = z.object({
  tokenizer: z.string(),
  /** Of one input, of which two tokens are special, or four with a prefix. */
  maxLength: z.int().nonnegative(),
  reading,
  text,
  prefix,
});
export type Encoding = z.infer<typeof encodingSchema>;

/** Equal for encodings that differ in their tokenizer and length alone. */
export function wayOf({ reading, text, prefix }: Encoding): string {
  return `${reading} ${text} ${prefix}`;
}

/** Offsets and lengths are in UTF-16 units of the whole text, as JavaScript's strings count. */
const offset = z.int().nonnegative();

/** A stretch of a text. */
export const excerptSchema = z.object({
  text: z.string(),
  start: offset,
  /** The line that `start` lies on, from 1. */
  line: z.int().positive(),
  /** Of the whole text. */
  totalLength: offset,
});
export type Excerpt = z.infer<typeof excerptSchema>;

export const pairExcerptSchema = z.object({
  /** Matching stretches of the halves, to be diffed one by one. A short pair is one hunk that holds both whole. */
  hunks: z.array(z.object({ vulnerable: excerptSchema, fixed: excerptSchema })),
  /** False when the changes were too many to keep them all. */
  allChanges: z.boolean(),
  /**
   * The offset of each half's first unread character, which may lie outside the hunks. Null when it is read whole.
   * The hunks and these offsets are of the text as it was written, also for an encoder that reads it compact.
   */
  stops: z.array(encodingSchema.extend({ vulnerable: offset.nullable(), fixed: offset.nullable() })),
});
export type PairExcerpt = z.infer<typeof pairExcerptSchema>;
