import { z } from "zod";

export const addedTokenSchema = z.object({
  content: z.string().min(1),
  single_word: z.boolean().default(false),
  lstrip: z.boolean().default(false),
  rstrip: z.boolean().default(false),
  normalized: z.boolean().optional(),
  special: z.boolean().optional(),
});

/** A token that is cut out of the text before the model sees it, such as `<s>`. */
export type AddedToken = Required<z.output<typeof addedTokenSchema>> & { id: number };

/** A stage of a pipeline, in the terms of tokenizer.json. */
export type Stage = { type?: string } & Record<string, unknown>;

export type Vocabulary = Record<string, number>;

export interface Pipeline {
  normalizer: Stage | null;
  pre_tokenizer: Stage | null;
  /** A Unigram's vocabulary lists its tokens with their scores, in the order of their ids. */
  model: Stage & { vocab: Vocabulary | [token: string, score: number][]; merges?: (string | [string, string])[] };
  decoder: Stage | null;
}

/** The text of each special token, by its role in tokenizer_config.json. */
export type Roles = Record<string, string>;

export function vocabularyOf({ model: { vocab } }: Pipeline): Vocabulary {
  return Array.isArray(vocab) ? Object.fromEntries(vocab.map(([token], id) => [token, id])) : vocab;
}

/** A stage, or the stages of a `Sequence`. */
export function stagesOf(stage: Stage | null): Stage[] {
  if (stage?.type !== "Sequence") return stage ? [stage] : [];
  const inner = stage.normalizers ?? stage.pretokenizers ?? stage.processors ?? stage.decoders;
  return Array.isArray(inner) ? inner.flatMap(stagesOf) : [stage];
}

export const ROBERTA_SPECIALS = {
  bos_token: "<s>",
  eos_token: "</s>",
  unk_token: "<unk>",
  sep_token: "</s>",
  pad_token: "<pad>",
  cls_token: "<s>",
  mask_token: "<mask>",
};

export const BERT_SPECIALS = {
  unk_token: "[UNK]",
  sep_token: "[SEP]",
  pad_token: "[PAD]",
  cls_token: "[CLS]",
  mask_token: "[MASK]",
};

/** Everything that decides a tokenizer's ids, whichever files it came from. */
export interface TokenizerDefinition {
  pipeline: Pipeline;
  /** What puts special tokens around a text. Left out, they are cls and sep, as for BERT and RoBERTa. */
  postProcessor?: Stage | null;
  addedTokens: AddedToken[];
  specials: Roles;
  /** The rest of tokenizer_config.json: what makes transformers build this same pipeline. */
  settings: Record<string, unknown>;
}

export function byteLevel(add_prefix_space: boolean, use_regex: boolean): Stage {
  return { type: "ByteLevel", add_prefix_space, trim_offsets: true, use_regex };
}

/** What transformers' RobertaTokenizer builds: byte-level BPE. Each merge is two tokens and a space between. */
export function robertaPipeline(vocab: Vocabulary, merges: string[], addPrefixSpace: boolean) {
  const stage = byteLevel(addPrefixSpace, true);
  return {
    pipeline: { normalizer: null, pre_tokenizer: stage, model: { type: "BPE", vocab, merges }, decoder: stage },
    settings: { tokenizer_class: "RobertaTokenizer", add_prefix_space: addPrefixSpace },
  };
}

/** Which of the two usual pipelines this is, if either. */
export function familyOf({ normalizer, pre_tokenizer, model }: Pipeline): "roberta" | "bert" | null {
  if (normalizer?.type === "BertNormalizer" && pre_tokenizer?.type === "BertPreTokenizer") {
    return "merges" in model ? null : "bert";
  }
  const byteLevel = !normalizer && pre_tokenizer?.type === "ByteLevel" && pre_tokenizer.use_regex !== false;
  return byteLevel && "merges" in model ? "roberta" : null;
}

export function specialToken(content: string, id: number): AddedToken {
  return { id, content, single_word: false, lstrip: false, rstrip: false, normalized: false, special: true };
}
