import { createHash } from "node:crypto";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import fc from "fast-check";
import tokenizers from "tokenizers";
import { afterEach, describe, expect, it, vi } from "vitest";
import { locateModel } from "../../src/model/locate-model.js";
import { paddingToSave } from "../../src/model/prepare-encoder.js";
import { InputError } from "../../src/support/errors.js";
import { loadTokenizer } from "../../src/tokenizer/tokenizer.js";
import { trainTokenizer } from "../../src/tokenizer/train-tokenizer.js";
import { distinctSegments } from "../../src/train/inputs.js";
import { fixture, scratch, TEST_DATA } from "../harness/files.js";
import { idsOf, SMALL, smallTokenizerFolder } from "../harness/tokenizers.js";

const PLAIN = "vocab.json and merges.txt";
const small = (variant) => loadTokenizer(smallTokenizerFolder(variant));

const awkwardText = fc.string({
  maxLength: 40,
  unit: fc.oneof(
    fc.constantFrom(..." \t\n\r\v\f'sdt1_#<>(;=\0\u0085\u00a0\u0301\u0338é漢😀Σ", "  ", "'ll", "int", "##", "re"),
    fc.constantFrom("<s>", "<mask>", "[SEP]", "vuln", "VULN", "if (", "return", "\ud800"),
    fc.constantFrom(
      "   ",
      "[MASK]",
      "|||KEY|||",
      "|||\u212aEY|||",
      "<|endoftext|>",
      "1234",
      ");\n",
      "(a",
      "_t",
      " copy",
    ),
    fc.string({ unit: "binary", minLength: 1, maxLength: 1 }),
  ),
});

/** Compares with Hugging Face's core on whole texts, which takes none of our short cuts. */
async function expectCoreIds(tokenizer, numRuns) {
  const folder = scratch();
  await tokenizer.save(folder);
  const core = tokenizers.Tokenizer.fromFile(join(folder, "tokenizer.json"));
  const property = fc.asyncProperty(awkwardText, fc.nat(12), async (text, limit) => {
    const whole = (await core.encode(text, null, { addSpecialTokens: false })).getIds();
    expect(await idsOf(tokenizer, [text], limit)).toEqual([whole.slice(0, limit)]);
    expect(await idsOf(tokenizer, [text])).toEqual([whole]);
  });
  await fc.assert(property, { seed: 3, numRuns });
}

afterEach(() => vi.unstubAllEnvs());

describe.each(Object.entries(SMALL.variants))("a tokenizer with %s", (variant, { facts, ids }) => {
  it("gives transformers' ids, also after saving", async () => {
    const tokenizer = await small(variant);
    const folder = scratch();
    await tokenizer.save(folder);
    const reloaded = await loadTokenizer(folder);
    for (const each of [tokenizer, reloaded]) {
      expect(each).toMatchObject(facts);
      expect(await idsOf(each, SMALL.texts)).toEqual(ids);
    }
    expect(reloaded.fingerprint).toBe(tokenizer.fingerprint);
  });

  it("gives the ids of the whole text at any limit", async () => expectCoreIds(await small(variant), 60));
});

describe("loadTokenizer", () => {
  it("gives equal fingerprints to the same tokenizer in other files, and to no other", async () => {
    const groups = new Map();
    for (const variant of Object.keys(SMALL.variants)) {
      const { fingerprint } = await small(variant);
      groups.set(fingerprint, [...(groups.get(fingerprint) ?? []), variant]);
    }
    expect([...groups.values()].filter((group) => group.length > 1)).toEqual([
      [PLAIN, "specials as strings", "BPE in tokenizer.json"],
      ["vocab.txt", "WordPiece in tokenizer.json"],
    ]);
  });

  it.each([
    [PLAIN, "merges.txt"],
    ["vocab.txt", "vocab.txt"],
  ])("reads %s saved on Windows", async (variant, file) => {
    const folder = smallTokenizerFolder(variant);
    writeFileSync(join(folder, file), `\uFEFF${SMALL.files[file].replaceAll("\n", "\r\n")}`);
    expect(await idsOf(await loadTokenizer(folder), SMALL.texts)).toEqual(SMALL.variants[variant].ids);
  });

  const TEXT = { Sequence: { id: "A", type_id: 0 } };
  const llama = JSON.parse(SMALL.files["llama2/tokenizer.json"]);
  const withTemplate = (single) => JSON.stringify({ ...llama, post_processor: { ...llama.post_processor, single } });
  const custom = JSON.parse(SMALL.files["custom/tokenizer.json"]);
  it.each([
    [PLAIN, "merges.txt", null, /has no tokenizer/],
    [PLAIN, "merges.txt", "#version: 0.2\nnot there\n", /damaged/],
    [PLAIN, "merges.txt", "", /damaged/],
    [PLAIN, "merges.txt", SMALL.files["merges.txt"].split("\n").slice(0, 20).join("\n"), /damaged/],
    [PLAIN, "vocab.json", SMALL.files["vocab.json"].slice(0, 500), /Cannot read .*vocab.json/],
    [PLAIN, "tokenizer.json", '{"model": {"type": "Unigram", "vocab": ["a"]}}', /expected a vocabulary/],
    [
      "T5's class",
      "tokenizer.json",
      SMALL.files["t5/tokenizer.json"].replace("Precompiled", "precompiled"),
      /normalizer/,
    ],
    ["T5's class", "tokenizer.json", SMALL.files["llama2/tokenizer.json"], /not of the kind that T5Tokenizer reads/],
    [
      "Llama 2's class",
      "tokenizer.json",
      SMALL.files["t5/tokenizer.json"],
      /not of the kind that LlamaTokenizer reads/,
    ],
    ["Llama 2's class", "tokenizer.json", withTemplate([TEXT, TEXT]), /holds the text once/],
    ["Llama 2's class", "tokenizer.json", withTemplate([{ SpecialToken: { id: "<b>" } }, TEXT]), /defines each/],
    [PLAIN, "tokenizer_config.json", '{"split_special_tokens": true}', /split_special_tokens/],
    ["vocab.txt", "vocab.txt", "[UNK]\n[SEP]\n[PAD]\na\n", /no cls_token/],
    ["vocab.txt", "vocab.txt", "[CLS]\n[SEP]\n[PAD]\na\n", /damaged/],
    ["a custom pipeline", "tokenizer.json", JSON.stringify({ ...custom, post_processor: null }), /around a text/],
  ])("refuses %s with a bad %s: %#", async (variant, file, contents, cause) => {
    const folder = smallTokenizerFolder(variant);
    if (contents === null) rmSync(join(folder, file));
    else writeFileSync(join(folder, file), contents);
    const error = await loadTokenizer(folder).catch((error) => error);
    expect(error).toBeInstanceOf(InputError);
    expect(error.message).toMatch(cause);
  });
});

describe("a Tokenizer", () => {
  it.each([PLAIN, "vocab.txt"])("with %s reads a lone surrogate as U+FFFD", async (variant) => {
    const tokenizer = await small(variant);
    expect(await idsOf(tokenizer, ["a\ud83d b\udc00"])).toEqual(await idsOf(tokenizer, ["a\ufffd b\ufffd"]));
  });

  it("gives offsets in UTF-16 units", async () => {
    const text = "😀\ud800 <s> x";
    const offsets = await (await small(PLAIN)).offsets(text);
    const pieces = [...Array(4).fill("😀"), ...Array(3).fill("\ud800"), " ", "<s>", " ", "x"];
    expect(offsets.map(([start, end]) => text.slice(start, end))).toEqual(pieces);
  });

  it("saves another padding token without changing an id, and refuses an ordinary token as one", async () => {
    const [tokenizer, folder] = [await small("Llama 2's class"), scratch()];
    await tokenizer.save(folder, 2);
    expect(JSON.parse(readFileSync(join(folder, "tokenizer_config.json"), "utf8")).pad_token).toBe("</s>");
    expect((await loadTokenizer(folder)).fingerprint).toBe(tokenizer.fingerprint);
    const decoder = (padTokenId) => ({ name: "decoder", config: { family: "llama", padTokenId }, tokenizer });
    expect(paddingToSave(decoder(2))).toBe(2);
    expect(() => paddingToSave(decoder(3))).toThrow(/would pad with the id 3/);
  });

  it.each([
    ["SmolLM2's class", "<|endoftext|>"],
    ["Llama 2's class", "<s>"],
    ["T5's class", "</s>"],
  ])("with %s gives a model %s for an empty text", async (variant, token) => {
    const { template, idOf } = await small(variant);
    const tokens = { ids: new Int32Array(), offsets: Uint32Array.of(0, 0) };
    const { segments } = distinctSegments({ ...template, tokens, reading: "head", maxLength: 8 });
    expect([...segments[0].ids]).toEqual([idOf(token)]);
  });

  it("serves calls that overlap", async () => {
    const tokenizer = await small(PLAIN);
    const results = await Promise.all([1, 2, 3].map(() => idsOf(tokenizer, SMALL.texts)));
    expect(results).toEqual(Array(3).fill(SMALL.variants[PLAIN].ids));
  });
});

describe("trainTokenizer", () => {
  async function savedModel(tokenizer) {
    const folder = scratch();
    await tokenizer.save(folder);
    return JSON.parse(readFileSync(join(folder, "tokenizer.json"), "utf8")).model;
  }

  it("merges the commonest pair first, and stops when none occurs twice", async () => {
    // ab occurs 5 times, then abc 3 times, then abd twice. xy occurs once.
    const tokenizer = await trainTokenizer(["abc", "abd", "abc", "xy", "abd", "abc"], 1000);
    expect((await savedModel(tokenizer)).merges).toEqual(["a b", "ab c", "ab d"]);
    expect(tokenizer).toMatchObject({ vocabSize: 5 + 256 + 3, template: { opening: [0], closing: [2] } });
  });

  it("has every byte, seen or not", async () => {
    const tokenizer = await trainTokenizer([], 1000);
    expect(Object.keys((await savedModel(tokenizer)).vocab)).toEqual(
      expect.arrayContaining(tokenizers.byteLevelAlphabet()),
    );
    expect(await idsOf(tokenizer, ["\0 é"])).toEqual([[0, 0x20, 0xc3, 0xa9].map((byte) => byte + 5)]);
  });

  it("keeps to its size, and gives the same tokenizer for the same texts in any order", async () => {
    const tokenizer = await trainTokenizer(SMALL.texts, 290);
    expect(tokenizer.vocabSize).toBe(290);
    expect((await trainTokenizer(SMALL.texts.toReversed(), 290)).fingerprint).toBe(tokenizer.fingerprint);
    await expectCoreIds(tokenizer, 60);
  });

  it("learns a line's indentation as one token", async () => {
    const text = "if (x)\n\t\treturn;";
    const tokenizer = await trainTokenizer([text, text], 1000);
    const words = (await tokenizer.offsets(text)).map(([start, end]) => text.slice(start, end));
    expect(words).toEqual(["if", " (", "x", ")", "\n\t", "\t", "return", ";"]);
  });
});

describe.skipIf(!TEST_DATA)("the real tokenizers", () => {
  const digest = (rows) =>
    createHash("sha256")
      .update(rows.map((ids) => ids.join()).join("\n"))
      .digest("hex");
  const functions = () =>
    ["train", "valid", "test"].flatMap((split) =>
      gunzipSync(readFileSync(join(TEST_DATA, "primevul-pairs", `primevul_${split}_paired.jsonl.gz`)))
        .toString()
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line).func),
    );

  it.for(Object.entries(JSON.parse(readFileSync(fixture("token-ids", "real.json"), "utf8"))))(
    "%s gives transformers' ids on every real pair",
    async ([name, expected], { skip }) => {
      vi.stubEnv("HF_HUB_OFFLINE", "1");
      const { folder } = name.includes("/")
        ? await locateModel(name, { weights: false }).catch(() => skip(`${name} is not in the hub's cache`))
        : { folder: join(TEST_DATA, "tokenizers", name) };
      const tokenizer = await loadTokenizer(folder);
      const texts = functions();
      expect(tokenizer).toMatchObject(expected.facts);
      expect(texts).toHaveLength(expected.rows);
      expect(digest(await tokenizer.encode(texts, 126))).toBe(expected.first126);
      expect(digest(await tokenizer.encode(texts))).toBe(expected.whole);
      expect(digest(await tokenizer.encode(SMALL.texts.slice(0, SMALL.realTexts)))).toBe(expected.texts);
      await expectCoreIds(tokenizer, 200);
    },
  );
});
