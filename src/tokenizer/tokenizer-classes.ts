import {
  BERT_SPECIALS,
  byteLevel,
  type Pipeline,
  type Roles,
  type Stage,
  stagesOf,
  type Vocabulary,
} from "./tokenizer-definition.js";
import { type Config, type ModelConfig, textOf } from "./tokenizer-files.js";

/** What a tokenizer class of transformers 5 builds. It takes the vocabulary from the files, and drops their other stages. */
export interface ClassBuild {
  pipeline: Pipeline;
  /** The special tokens that it has unless the config names others. */
  roles: Roles;
  extraTokens?: string[];
  /** Whether it puts bos and eos around a text. Left out, the files decide. */
  around?: { bos: boolean; eos: boolean };
  /** Whether it clears its special tokens' flags, such as `lstrip`. */
  plainSpecials?: boolean;
  /** What tokenizer_config.json needs for the class to build this again. */
  settings: Record<string, unknown>;
}

/** Null for a vocabulary of another kind than the class reads. */
type TokenizerClass = (stored: Pipeline, config: Config) => ClassBuild | null;

export const QWEN2_WORDS = String.raw`(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+`;
const END_OF_TEXT = "<|endoftext|>";
const SPACE_MARK = "▁";

/** A class that reads only a BPE vocabulary. */
function ofBpe(build: (model: Pipeline["model"], config: Config) => ClassBuild): TokenizerClass {
  return ({ model: { vocab, merges } }, config) =>
    merges && !Array.isArray(vocab) ? build({ type: "BPE", vocab, merges }, config) : null;
}

function metaspace(prepend_scheme: string, split: boolean): Stage {
  return { type: "Metaspace", replacement: SPACE_MARK, prepend_scheme, split };
}

const gpt2 = ofBpe((model, config) => {
  const add_prefix_space = config.add_prefix_space ?? false;
  const stage = byteLevel(add_prefix_space, true);
  return {
    pipeline: { normalizer: null, pre_tokenizer: stage, model, decoder: stage },
    roles: { bos_token: END_OF_TEXT, eos_token: END_OF_TEXT, unk_token: END_OF_TEXT },
    settings: { add_prefix_space },
  };
});

const qwen2 = ofBpe((model, config) => {
  const add_prefix_space = config.add_prefix_space ?? false;
  const words = { type: "Split", pattern: { Regex: QWEN2_WORDS }, behavior: "Isolated", invert: false };
  const decoder = byteLevel(add_prefix_space, false);
  const pre_tokenizer = { type: "Sequence", pretokenizers: [words, decoder] };
  return {
    pipeline: { normalizer: { type: "NFC" }, pre_tokenizer, model, decoder },
    roles: { eos_token: END_OF_TEXT, unk_token: END_OF_TEXT, pad_token: END_OF_TEXT },
    plainSpecials: true,
    settings: { add_prefix_space },
  };
});

function llama(model: Pipeline["model"], config: Config): ClassBuild {
  const [add_prefix_space, legacy] = [config.add_prefix_space ?? true, config.legacy ?? false];
  const decoders = [
    { type: "Replace", pattern: { String: SPACE_MARK }, content: " " },
    { type: "ByteFallback" },
    { type: "Fuse" },
    { type: "Strip", content: " ", start: add_prefix_space ? 1 : 0, stop: 0 },
  ];
  const prepend = legacy ? "always" : "first";
  return {
    pipeline: {
      normalizer: null,
      pre_tokenizer: metaspace(add_prefix_space ? prepend : "never", false),
      model: { ...model, fuse_unk: true, byte_fallback: true },
      decoder: { type: "Sequence", decoders },
    },
    roles: { bos_token: "<s>", eos_token: "</s>", unk_token: "<unk>" },
    settings: { add_prefix_space, legacy },
  };
}

const codeLlama = ofBpe((model, config) => ({
  ...llama({ ...model, unk_token: textOf(config.unk_token ?? "<unk>") }, { ...config, legacy: false }),
  extraTokens: ["▁<PRE>", "▁<MID>", "▁<SUF>", "▁<EOT>", "<FILL_ME>"],
  around: { bos: true, eos: false },
}));

const t5: TokenizerClass = ({ normalizer, model: { vocab } }, config) => {
  if (!Array.isArray(vocab)) return null;
  const decoder = metaspace("always", true);
  return {
    pipeline: {
      normalizer: stagesOf(normalizer).find(({ type }) => type === "Precompiled") ?? null,
      pre_tokenizer: { type: "Sequence", pretokenizers: [{ type: "WhitespaceSplit" }, decoder] },
      model: { type: "Unigram", unk_id: 2, vocab, byte_fallback: false },
      decoder,
    },
    roles: { eos_token: "</s>", unk_token: "<unk>", pad_token: "<pad>" },
    extraTokens: Array.from({ length: config.extra_ids }, (_, index) => `<extra_id_${index}>`),
    around: { bos: false, eos: true },
    // They are saved as added tokens.
    settings: { extra_ids: 0 },
  };
};

export const TOKENIZER_CLASSES = new Map([
  ["GPT2Tokenizer", gpt2],
  ["Qwen2Tokenizer", qwen2],
  ["LlamaTokenizer", ofBpe(llama)],
  ["CodeLlamaTokenizer", codeLlama],
  ["T5Tokenizer", t5],
]);

const AS_WRITTEN = "PreTrainedTokenizer";
/** By model type: the class whatever the files name, and the class when they name none. */
const FORCED_CLASSES = new Map([
  ["modernbert", AS_WRITTEN],
  ["qwen2", "Qwen2Tokenizer"],
]);
const DEFAULT_CLASSES = new Map([
  ["llama", AS_WRITTEN],
  ["gpt2", "GPT2Tokenizer"],
  ["t5", "T5Tokenizer"],
]);

/** The class that AutoTokenizer takes, without `Fast`. Empty where nothing decides it. */
export function chooseClass(config: Config, model: ModelConfig | null, stored: Pipeline): string {
  const type = model?.model_type ?? "";
  const named = (config.tokenizer_class ?? model?.tokenizer_class)?.replace(/Fast$/, "");
  const name = FORCED_CLASSES.get(type) ?? named ?? DEFAULT_CLASSES.get(type) ?? "";
  const stages = [stored.pre_tokenizer, stored.decoder].flatMap(stagesOf);
  // Many byte-level tokenizers name Llama's class, which cannot read them.
  return name === "LlamaTokenizer" && stages.some(({ type }) => type === "ByteLevel") ? AS_WRITTEN : name;
}

/** What transformers' BertTokenizer builds: WordPiece. */
export function bertPipeline(vocab: Vocabulary, config: Config) {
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
