import { existsSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { readJson } from "../support/files.js";
import { recordOf } from "../support/group-by.js";
import { addedTokenSchema, stagesOf, type Vocabulary } from "./tokenizer-definition.js";

const id = z.int().nonnegative();
export const vocabularySchema = z.custom<Vocabulary>(
  // Not z.record, which would drop a token spelled `__proto__`.
  (value) => value instanceof Object && !Array.isArray(value) && Object.values(value).every(Number.isInteger),
  { error: "expected a BPE or WordPiece vocabulary, which maps tokens to ids" },
);
const stage = z.looseObject({ type: z.string() }).nullable().default(null);
/** A class picks among a file's normalizers, so one of an unknown type would be dropped without an error. */
const NORMALIZERS =
  /^(BertNormalizer|Strip|StripAccents|NFK?[CD]|Lowercase|Nmt|Precompiled|Replace|Prepend|ByteLevel)$/;
export const tokenizerFileSchema = z.object({
  added_tokens: z.array(addedTokenSchema.extend({ id })).default([]),
  normalizer: stage.refine(
    (given) => stagesOf(given).every(({ type }) => type === undefined || NORMALIZERS.test(type)),
    "expected a normalizer of a type that the tokenizers library has",
  ),
  pre_tokenizer: stage,
  decoder: stage,
  post_processor: stage,
  model: z.looseObject({
    vocab: z.union([vocabularySchema, z.array(z.tuple([z.string(), z.number()]))], {
      error: "expected a vocabulary: tokens with their ids, or a Unigram's list of tokens with their scores",
    }),
    merges: z.array(z.union([z.string(), z.tuple([z.string(), z.string()])])).optional(),
  }),
});

const token = z.union([z.string().min(1), addedTokenSchema]);
const extraTokens = z
  .union([z.array(token), z.record(z.string(), token).transform((named) => Object.values(named))])
  .nullish();
export const ROLES = [
  "bos_token",
  "eos_token",
  "unk_token",
  "sep_token",
  "pad_token",
  "cls_token",
  "mask_token",
] as const;
const specialsSchema = z.object({
  ...recordOf(ROLES, () => token.nullish()),
  additional_special_tokens: extraTokens,
  extra_special_tokens: extraTokens,
});

const configSchema = specialsSchema.extend({
  tokenizer_class: z.string().nullish(),
  added_tokens_decoder: z.record(z.string().regex(/^\d+$/), addedTokenSchema).optional(),
  model_max_length: z.number().optional(),
  add_prefix_space: z.boolean().nullish(),
  add_bos_token: z.boolean().nullish(),
  add_eos_token: z.boolean().nullish(),
  legacy: z.boolean().nullish(),
  extra_ids: id.max(100_000).default(100),
  do_lower_case: z.boolean().default(true),
  strip_accents: z.boolean().nullable().default(null),
  tokenize_chinese_chars: z.boolean().default(true),
  split_special_tokens: z.literal(false, { error: "split_special_tokens is not supported" }).optional(),
});

/** What the model's config.json says about its tokenizer. */
export const modelConfigSchema = z.object({ model_type: z.string().nullish(), tokenizer_class: z.string().nullish() });

export type ModelConfig = z.output<typeof modelConfigSchema>;
export type Config = z.output<typeof configSchema>;
export type TokenizerFile = z.output<typeof tokenizerFileSchema>;
export type DeclaredToken = z.output<typeof addedTokenSchema>;

export async function readOptional<Schema extends z.ZodType>(path: string, schema: Schema) {
  return existsSync(path) ? readJson(path, schema) : null;
}

/** `added_tokens_decoder` replaced the two older files, which count only without it. */
export async function readConfig(folder: string): Promise<Config> {
  const config = (await readOptional(join(folder, "tokenizer_config.json"), configSchema)) ?? configSchema.parse({});
  if (config.added_tokens_decoder) return config;
  return { ...config, ...(await readOptional(join(folder, "special_tokens_map.json"), specialsSchema)) };
}

export function textOf(name: z.output<typeof token>): string {
  return typeof name === "string" ? name : name.content;
}
