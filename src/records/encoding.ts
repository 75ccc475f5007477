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
