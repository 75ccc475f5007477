import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { InputError } from "../support/errors.js";
import { readJson } from "../support/files.js";
import { ENCODER_ROLES, encoderIds, postProcessorOf, templateOf, templateProcessor } from "./template.js";
import { bertPipeline, type ClassBuild, chooseClass, TOKENIZER_CLASSES } from "./tokenizer-classes.js";
import {
  type AddedToken,
  BERT_SPECIALS,
  familyOf,
  type Pipeline,
  ROBERTA_SPECIALS,
  type Roles,
  robertaPipeline,
  specialToken,
  type TokenizerDefinition,
  type Vocabulary,
  vocabularyOf,
} from "./tokenizer-definition.js";
import {
  type Config,
  type DeclaredToken,
  modelConfigSchema,
  ROLES,
  readConfig,
  readOptional,
  type TokenizerFile,
  textOf,
  tokenizerFileSchema,
  vocabularySchema,
} from "./tokenizer-files.js";

/** Optional files that change how a vocabulary is used. */
export const TOKENIZER_SETTINGS_FILES = ["tokenizer_config.json", "special_tokens_map.json", "added_tokens.json"];
/** The ways to store a vocabulary. The first that is complete is used. */
export const VOCABULARY_FILE_SETS = [["tokenizer.json"], ["vocab.json", "merges.txt"], ["vocab.txt"]];

type Build = Pick<TokenizerDefinition, "pipeline" | "postProcessor" | "settings">;

/** Reads a folder's tokenizer files, with the precedence that transformers 5 gives them. */
export async function readTokenizerDefinition(folder: string): Promise<TokenizerDefinition> {
  const config = await readConfig(folder);
  const model = await readOptional(join(folder, "config.json"), modelConfigSchema);
  const file = await readOptional(join(folder, "tokenizer.json"), tokenizerFileSchema);
  const stored = file ? asWritten(file) : await fromVocabularyFiles(folder, config);
  // These classify a text by its first token, so they need it to be the cls token.
  const needsCls = model?.model_type === "roberta" || model?.model_type === "bert";
  const name = needsCls ? (config.tokenizer_class ?? "") : chooseClass(config, model, stored.pipeline);

  const rebuild = needsCls ? undefined : TOKENIZER_CLASSES.get(name);
  if (rebuild) {
    const built = rebuild(stored.pipeline, config);
    if (built) return fromClass(folder, name, built, config, file);
    throw new InputError(
      `The vocabulary of ${folder} is not of the kind that ${name} reads. ` +
        "Set tokenizer_class in tokenizer_config.json to PreTrainedTokenizerFast to use tokenizer.json as it is written.",
    );
  }

  const declared = await declaredTokens(folder, config, file);
  const build =
    file && /^(Roberta|Bert)Tokenizer|^$/.test(name) ? (asUsual(stored.pipeline, config) ?? stored) : stored;
  const namesRoles = ENCODER_ROLES.every((role) => config[role]);
  if (file && build === stored && namesRoles && !needsCls) return define(stored, config, declared, {});
  const usual = define(build, config, declared, usualRoles(build.pipeline, declared));
  const absent = ENCODER_ROLES.find((role) => !usual.specials[role]);
  if (!absent && encoderIds(usual, templateOf(postProcessorOf(usual), folder))) return usual;
  if (file && !needsCls && (name === "" || build === stored)) return define(stored, config, declared, {});
  throw new InputError(
    absent
      ? `The tokenizer of ${folder} has no ${absent}. Name it, or another tokenizer_class, in tokenizer_config.json.`
      : `The tokenizer of ${folder} does not put its cls and sep tokens around a text, as BERT's does.`,
  );
}

/** `defaults` name the special tokens that the config does not. */
function define(build: Build, config: Config, declared: DeclaredToken[], defaults: Roles): TokenizerDefinition {
  const configured = ROLES.flatMap((role) => (config[role] ? [[role, textOf(config[role])]] : []));
  const specials: Roles = { ...defaults, ...Object.fromEntries(configured) };
  return {
    ...build,
    addedTokens: numberTokens([...declared, ...namedTokens(config, specials)], build.pipeline),
    specials,
    settings: { ...build.settings, model_max_length: config.model_max_length },
  };
}

function asWritten({ added_tokens, post_processor, ...pipeline }: TokenizerFile): Build {
  return {
    // Dropout would make the ids differ from one reading to the next.
    pipeline: { ...pipeline, model: { ...pipeline.model, dropout: undefined } },
    settings: { tokenizer_class: "PreTrainedTokenizerFast" },
    postProcessor: post_processor,
  };
}

/** The RoBERTa and BERT classes take their options from the config. Null for any other pipeline than theirs. */
function asUsual(pipeline: Pipeline, config: Config): Build | null {
  const family = familyOf(pipeline);
  if (family === null) return null;
  if (family === "bert") return bertPipeline(vocabularyOf(pipeline), config);
  const merges = (pipeline.model.merges ?? []).map((merge) => (typeof merge === "string" ? merge : merge.join(" ")));
  return robertaPipeline(vocabularyOf(pipeline), merges, config.add_prefix_space ?? false);
}

async function fromClass(
  folder: string,
  name: string,
  built: ClassBuild,
  config: Config,
  file: TokenizerFile | null,
): Promise<TokenizerDefinition> {
  const { pipeline, roles, extraTokens = [], around, plainSpecials } = built;
  // A role that the config sets to null stays empty, so the saved config has to say so too.
  const emptied = Object.fromEntries(ROLES.filter((role) => config[role] === null).map((role) => [role, null]));
  const defaults = Object.fromEntries(Object.entries(roles).filter(([role]) => !(role in emptied)));
  const listed = config.extra_special_tokens ?? config.additional_special_tokens;
  const named = { ...config, extra_special_tokens: listed ?? extraTokens };
  const declared = await declaredTokens(folder, config, config.added_tokens_decoder ? null : file);
  const settings = { tokenizer_class: name, ...built.settings, ...emptied };
  const definition = define({ pipeline, settings }, named, declared, defaults);

  const plain = new Set(plainSpecials ? namedTokens(named, definition.specials).map(({ content }) => content) : []);
  const addedTokens = definition.addedTokens.map((each) =>
    plain.has(each.content) ? specialToken(each.content, each.id) : each,
  );
  if (file && !around) return { ...definition, addedTokens, postProcessor: file.post_processor };
  const { bos, eos } = around ?? { bos: config.add_bos_token, eos: config.add_eos_token };
  const tokensAs = (role: string) => addedTokens.filter(({ content }) => content === definition.specials[role]);
  const postProcessor = templateProcessor(bos ? tokensAs("bos_token") : [], eos ? tokensAs("eos_token") : []);
  return { ...definition, addedTokens, postProcessor };
}

async function fromVocabularyFiles(folder: string, config: Config): Promise<Build> {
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

/** A few tokens without a merge are normal: one that was added by hand may happen to equal two others joined. */
const MAX_UNMERGED_TOKENS = 20;

/**
 * A truncated merges.txt still loads, and gives wrong ids. It shows in tokens that equal two others joined but have no
 * merge.
 */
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

/** BERT's or RoBERTa's special tokens, less any that the tokenizer lacks. */
function usualRoles(pipeline: Pipeline, declared: DeclaredToken[]): Roles {
  const vocab = vocabularyOf(pipeline);
  const has = (text: string) => Object.hasOwn(vocab, text) || declared.some(({ content }) => content === text);
  const usual = Object.entries("merges" in pipeline.model ? ROBERTA_SPECIALS : BERT_SPECIALS);
  return Object.fromEntries(usual.filter(([, text]) => has(text)));
}

/** The tokens that the config names as special. Where two roles share one, the later role's flags count. */
function namedTokens(config: Config, specials: Roles): DeclaredToken[] {
  const tokens = [
    ...ROLES.flatMap((role) => config[role] ?? specials[role] ?? []),
    ...(config.extra_special_tokens ?? []),
    ...(config.additional_special_tokens ?? []),
  ].map((name) => (typeof name === "string" ? specialToken(name, 0) : { ...name, special: true }));
  return [...new Map(tokens.map((each) => [each.content, each])).values()];
}

/** As in transformers, a token keeps its id in the vocabulary or takes the next one. Its first mention sets its flags. */
function numberTokens(tokens: DeclaredToken[], pipeline: Pipeline): AddedToken[] {
  const vocab = vocabularyOf(pipeline);
  const numbered = new Map<string, AddedToken>();
  let nextId = Object.keys(pipeline.model.vocab).length;
  for (const { content, single_word, lstrip, rstrip, special = false, normalized = !special } of tokens) {
    if (numbered.has(content)) continue;
    const id = Object.hasOwn(vocab, content) ? vocab[content] : nextId++;
    numbered.set(content, { id, content, single_word, lstrip, rstrip, normalized, special });
  }
  return [...numbered.values()].sort((a, b) => a.id - b.id);
}
