import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { InputError } from "../support/errors.js";
import { readJson } from "../support/files.js";
import {
  type AddedToken,
  addedTokenSchema,
  BERT_SPECIALS,
  familyOf,
  type Pipeline,
  ROBERTA_SPECIALS,
  robertaPipeline,
  specialToken,
  type TokenizerDefinition,
  type Vocabulary,
} from "./tokenizer-definition.js";

/** Optional files that change how a vocabulary is used. */
export const TOKENIZER_SETTINGS_FILES = ["tokenizer_config.json", "special_tokens_map.json", "added_tokens.json"];
/** The ways to store a vocabulary. The first that is complete is used. */
export const VOCABULARY_FILE_SETS = [["tokenizer.json"], ["vocab.json", "merges.txt"], ["vocab.txt"]];

const id = z.int().nonnegative();
const vocabularySchema = z.custom<Vocabulary>(
  // Not z.record, which would drop a token spelled `__proto__`.
  (value) => value instanceof Object && !Array.isArray(value) && Object.values(value).every(Number.isInteger),
  { error: "expected a BPE or WordPiece vocabulary, which maps tokens to ids" },
);
const stage = z.looseObject({ type: z.string() }).nullable().default(null);
const tokenizerFileSchema = z.object({
  added_tokens: z.array(addedTokenSchema.extend({ id })).default([]),
  normalizer: stage,
  pre_tokenizer: stage,
  decoder: stage,
  post_processor: stage,
  model: z.looseObject({
    vocab: vocabularySchema,
    merges: z.array(z.union([z.string(), z.tuple([z.string(), z.string()])])).optional(),
  }),
});

const token = z.union([z.string().min(1), addedTokenSchema]);
const extraTokens = z
  .union([z.array(token), z.record(z.string(), token).transform((named) => Object.values(named))])
  .nullish();
const rolesSchema = z.object({
  bos_token: token.nullish(),
  eos_token: token.nullish(),
  unk_token: token.nullish(),
  sep_token: token.nullish(),
  pad_token: token.nullish(),
  cls_token: token.nullish(),
  mask_token: token.nullish(),
});
const ROLES = rolesSchema.keyof().options;
const specialsSchema = rolesSchema.extend({
  additional_special_tokens: extraTokens,
  extra_special_tokens: extraTokens,
});

const configSchema = specialsSchema.extend({
  tokenizer_class: z.string().nullish(),
  added_tokens_decoder: z.record(z.string().regex(/^\d+$/), addedTokenSchema).optional(),
  model_max_length: z.number().optional(),
  add_prefix_space: z.boolean().nullish(),
  do_lower_case: z.boolean().default(true),
  strip_accents: z.boolean().nullable().default(null),
  tokenize_chinese_chars: z.boolean().default(true),
  split_special_tokens: z.literal(false, { error: "split_special_tokens is not supported" }).optional(),
});

type Config = z.output<typeof configSchema>;
type TokenizerFile = z.output<typeof tokenizerFileSchema>;
type DeclaredToken = z.output<typeof addedTokenSchema>;

/** Reads a folder's tokenizer files, with the precedence that transformers 5 gives them. */
export async function readTokenizerDefinition(folder: string): Promise<TokenizerDefinition> {
  const config = await readConfig(folder);
  const file = await readOptional(join(folder, "tokenizer.json"), tokenizerFileSchema);
  const build = file ? fromTokenizerFile(file, config) : await fromVocabularyFiles(folder, config);
  const { pipeline, settings } = build;
  const declared = await declaredTokens(folder, config, file);
  const specials = specialsOf(config, pipeline, declared);
  return {
    ...build,
    addedTokens: numberTokens([...declared, ...namedTokens(config, specials)], pipeline.model.vocab),
    specials,
    settings: { ...settings, model_max_length: config.model_max_length },
  };
}

async function readOptional<Schema extends z.ZodType>(path: string, schema: Schema): Promise<z.output<Schema> | null> {
  return existsSync(path) ? readJson(path, schema) : null;
}

/** `added_tokens_decoder` replaced the two older files, which count only without it. */
async function readConfig(folder: string): Promise<Config> {
  const config = (await readOptional(join(folder, "tokenizer_config.json"), configSchema)) ?? configSchema.parse({});
  if (config.added_tokens_decoder) return config;
  return { ...config, ...(await readOptional(join(folder, "special_tokens_map.json"), specialsSchema)) };
}

function textOf(name: z.output<typeof token>): string {
  return typeof name === "string" ? name : name.content;
}

/** What transformers' BertTokenizer builds: WordPiece. */
function bertPipeline(vocab: Vocabulary, config: Config) {
  const { do_lower_case, strip_accents, tokenize_chinese_chars } = config;
  return {
    pipeline: {
      normalizer: {
        type: "BertNormalizer",
        clean_text: true,
        handle_chinese_chars: tokenize_chinese_chars,
        strip_accents,
        lowercase: do_lower_case,
      },
      pre_tokenizer: { type: "BertPreTokenizer" },
      model: {
        type: "WordPiece",
        unk_token: textOf(config.unk_token ?? BERT_SPECIALS.unk_token),
        continuing_subword_prefix: "##",
        max_input_chars_per_word: 100,
        vocab,
      },
      decoder: { type: "WordPiece", prefix: "##", cleanup: true },
    },
    settings: { tokenizer_class: "BertTokenizer", do_lower_case, strip_accents, tokenize_chinese_chars },
  };
}

/** The RoBERTa and BERT classes take their options from the config. Any other pipeline is used as the file has it. */
function fromTokenizerFile(file: TokenizerFile, config: Config) {
  const { added_tokens, post_processor, ...pipeline } = file;
  const { vocab, merges = [] } = file.model;
  const family = /^(Roberta|Bert)Tokenizer|^$/.test(config.tokenizer_class ?? "") ? familyOf(pipeline) : null;
  if (family === "bert") return bertPipeline(vocab, config);
  if (family === "roberta") {
    const lines = merges.map((merge) => (typeof merge === "string" ? merge : merge.join(" ")));
    return robertaPipeline(vocab, lines, config.add_prefix_space ?? false);
  }
  return {
    // Dropout would make the ids differ from one reading to the next.
    pipeline: { ...pipeline, model: { ...pipeline.model, dropout: undefined } },
    settings: { tokenizer_class: "PreTrainedTokenizerFast" },
    postProcessor: post_processor,
  };
}

async function fromVocabularyFiles(folder: string, config: Config) {
  const [vocabJson, mergesTxt, vocabTxt] = ["vocab.json", "merges.txt", "vocab.txt"].map((name) => join(folder, name));
  if (existsSync(vocabJson) && existsSync(mergesTxt)) {
    // Real merges start with `#` too.
    const merges = (await readLines(mergesTxt)).filter((line) => line && !line.startsWith("#version"));
    const vocab = await readJson(vocabJson, vocabularySchema);
    refuseMissingMerges(mergesTxt, vocab, merges);
    return robertaPipeline(vocab, merges, config.add_prefix_space ?? false);
  }
  if (existsSync(vocabTxt)) {
    const lines = await readLines(vocabTxt);
    return bertPipeline(Object.fromEntries(lines.map((line, position) => [line.trimEnd(), position])), config);
  }
  throw new InputError(
    `${folder} has no tokenizer. It needs tokenizer.json, vocab.json with merges.txt, or vocab.txt: ` +
      "copy them from the model that this one was trained from.",
  );
}

/** Tokens put into a vocabulary by hand may happen to be two others joined. */
const MAX_UNMERGED_TOKENS = 20;

/** A merges.txt that is cut short still loads, and gives other ids. It leaves tokens that are two others joined unmade. */
function refuseMissingMerges(path: string, vocab: Vocabulary, merges: string[]): void {
  const made = new Set(merges.map((merge) => merge.replace(" ", "")));
  const has = (text: string) => Object.hasOwn(vocab, text);
  const isJoined = (text: string) => text.split("").some((_, at) => has(text.slice(0, at)) && has(text.slice(at)));
  const unmade = Object.keys(vocab).filter((text) => !made.has(text) && isJoined(text));
  if (unmade.length <= MAX_UNMERGED_TOKENS) return;
  throw new InputError(
    `${path} is damaged, or is another tokenizer's: it lacks the merges of ${unmade.length} tokens of vocab.json. ` +
      "Get a fresh copy of both files.",
  );
}

async function readLines(path: string): Promise<string[]> {
  return new TextDecoder()
    .decode(await readFile(path))
    .replace(/\r?\n$/, "")
    .split(/\r?\n/);
}

/** The added tokens that the files list, in the order of their ids. Of two with one id, the later source wins. */
async function declaredTokens(folder: string, config: Config, file: TokenizerFile | null): Promise<DeclaredToken[]> {
  const older = config.added_tokens_decoder
    ? null
    : await readOptional(join(folder, "added_tokens.json"), vocabularySchema);
  const byId = new Map<number, DeclaredToken>([
    ...Object.entries(older ?? {}).map(([content, id]) => [id, olderToken(content, config)] as const),
    ...(file?.added_tokens ?? []).map((added) => [added.id, added] as const),
    ...Object.entries(config.added_tokens_decoder ?? {}).map(([id, added]) => [Number(id), added] as const),
  ]);
  return [...byId].sort(([a], [b]) => a - b).map(([, added]) => added);
}

function olderToken(content: string, config: Config): DeclaredToken {
  const special = [...ROLES.map((role) => config[role]), config.additional_special_tokens, config.extra_special_tokens]
    .flat()
    .some((name) => name && textOf(name) === content);
  return { ...specialToken(content, 0), normalized: !special, special };
}

/** A role that no file fills takes its usual token, if the tokenizer has that. */
function specialsOf(config: Config, { model }: Pipeline, declared: DeclaredToken[]): Record<string, string> {
  const has = (text: string) => Object.hasOwn(model.vocab, text) || declared.some(({ content }) => content === text);
  const usual = Object.entries("merges" in model ? ROBERTA_SPECIALS : BERT_SPECIALS).filter(([, text]) => has(text));
  const configured = ROLES.flatMap((role) => (config[role] ? [[role, textOf(config[role])]] : []));
  return Object.fromEntries([...usual, ...configured]);
}

/** The tokens that the config names as special. Where two roles share one, the later role's flags count. */
function namedTokens(config: Config, specials: Record<string, string>): DeclaredToken[] {
  const tokens = [
    ...ROLES.flatMap((role) => config[role] ?? specials[role] ?? []),
    ...(config.extra_special_tokens ?? []),
    ...(config.additional_special_tokens ?? []),
  ].map((name) => (typeof name === "string" ? specialToken(name, 0) : { ...name, special: true }));
  return [...new Map(tokens.map((each) => [each.content, each])).values()];
}

/** As in transformers, a token keeps its id in the vocabulary or takes the next one. Its first mention sets its flags. */
function numberTokens(tokens: DeclaredToken[], vocab: Vocabulary): AddedToken[] {
  const numbered = new Map<string, AddedToken>();
  let nextId = Object.keys(vocab).length;
  for (const { content, single_word, lstrip, rstrip, special = false, normalized = !special } of tokens) {
    if (numbered.has(content)) continue;
    const id = Object.hasOwn(vocab, content) ? vocab[content] : nextId++;
    numbered.set(content, { id, content, single_word, lstrip, rstrip, normalized, special });
  }
  return [...numbered.values()].sort((a, b) => a.id - b.id);
}
