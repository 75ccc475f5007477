import { z } from "zod";
import { changesSchema, type excerptSchema, offset } from "../data/excerpt.js";
import { encoderSettingsSchema } from "./run-settings.js";

const { reading, text, prefix } = encoderSettingsSchema.shape;

/** One way in which a function becomes an encoder's input. */
export const encodingSchema = z.object({
  tokenizer: z.string(),
  /** The most tokens in one input, including its two special tokens, or four with a prefix. */
  maxLength: z.int().nonnegative(),
  reading,
  text,
  prefix,
});
export type Encoding = z.infer<typeof encodingSchema>;

/** A key that is equal for encodings which differ only in their tokenizer and length. */
export function wayOf({ reading, text, prefix }: Encoding): string {
  return `${reading} ${text} ${prefix}`;
}

export type Excerpt = z.infer<typeof excerptSchema>;

export const pairExcerptSchema = changesSchema.extend({
  /**
   * The offset of each half's first unread character, which may lie outside the hunks. Null when it is read whole.
   * The hunks and these offsets are of the text as it was written, also for an encoder that reads it compact.
   */
  stops: z.array(encodingSchema.extend({ vulnerable: offset.nullable(), fixed: offset.nullable() })),
});
export type PairExcerpt = z.infer<typeof pairExcerptSchema>;
