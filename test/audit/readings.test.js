import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { beforeAll, describe, expect, it, vi } from "vitest";
import { auditDataset } from "../../src/audit/audit-dataset.js";
import { pairExcerpt } from "../../src/audit/pair-excerpt.js";
import { auditSchema } from "../../src/records/audit.js";
import { encoderSettingsSchema } from "../../src/records/run-settings.js";
import { readStoredPairs } from "../../src/records/study-record.js";
import { plainText } from "../../src/report/inline.js";
import { writeAuditPage } from "../../src/report/views/audit/audit-document.js";
import { auditStatements } from "../../src/report/views/audit/statements.js";
import { auditStudy } from "../../src/study/audit-study.js";
import { storeWrongPairs } from "../../src/study/finish-study.js";
import { loadTokenizer } from "../../src/tokenizer/tokenizer.js";
import { trainTokenizer } from "../../src/tokenizer/train-tokenizer.js";
import { scratch } from "../harness/files.js";
import { encoder } from "../harness/saved-study.js";
import { auditText } from "../harness/text.js";
import { smallTokenizerFolder } from "../harness/tokenizers.js";
import { dataset, pair } from "./datasets.js";

/** With no merges, each byte is a token. */
let bytes;
beforeAll(async () => {
  vi.stubEnv("VULNASSAY_CACHE", scratch());
  bytes = await trainTokenizer([], 0);
});

/** A head of 10 tokens holds 8 bytes, or 6 after the prefix. */
const PAIRS = [
  ...pair("123456a", "123456b"),
  ...pair("1      2 a", "1      2 b"),
  ...pair("123456789a", "123456789b"),
  ...pair("a/*old*/", "a/*new*/"),
];
const ALL_WAYS = { maxLengths: [10], readings: ["head", "windows"], texts: ["raw", "compact"] };

const audit = async (records, options) =>
  auditDataset(await dataset({ test_paired: records }), {
    tokenizers: [{ name: "bytes", tokenizer: bytes }],
    maxLengths: [10],
    ...options,
  });
const said = (result) =>
  auditStatements(result)
    .map(({ text }) => plainText(text))
    .join("\n");

/** The parts of a prepared study that its audit and wrong pairs are made from. */
async function studyOf(cells, folder = scratch(), records = PAIRS) {
  const data = await dataset({ test_paired: records });
  const file = data.splits.test.paired;
  const settingsOf = (cell) => encoderSettingsSchema.parse(encoder({ model: "bytes", maxLength: 10, ...cell }));
  return {
    folder,
    settings: { commitContext: false },
    record: { plan: cells.map((cell, i) => ({ run: `run-${i}`, settings: settingsOf(cell) })) },
    models: new Map([["bytes", { inputs: { encoder: { tokenizer: bytes } } }]]),
    data: { dataset: data, train: file, sets: { valid: file, test: file }, inputs: {} },
  };
}

async function studyAudit(cells, folder) {
  const study = await studyOf(cells, folder);
  await auditStudy(study);
  return JSON.parse(readFileSync(join(study.folder, "audit.json"), "utf8"));
}

async function pageOf(result) {
  const path = join(scratch(), "audit.html");
  await writeAuditPage(path, result);
  return readFileSync(path, "utf8");
}

describe("the pairs that are the same input", () => {
  it("are counted for each reading and form of text", async () => {
    const { truncation } = await audit(PAIRS, ALL_WAYS);
    expect(truncation.map((one) => [one.reading, one.text, one.identicalPairs, one.cut.vulnerable])).toEqual([
      ["head", "raw", 2, 0.5],
      ["head", "compact", 2, 0.25],
      ["windows", "raw", 0, 0],
      ["windows", "compact", 1, 0],
    ]);
  });

  it("include, in windows, those whose fix the tokenizer erases", async () => {
    const folder = scratch();
    writeFileSync(join(folder, "vocab.txt"), ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "a", "b"].join("\n"));
    const tokenizers = [{ name: "words", tokenizer: await loadTokenizer(folder) }];
    const head = "a ".repeat(20);
    const records = [...pair(`${head}strcpy`, `${head}strlcpy`), ...pair(`${head}a`, `${head}b`)];
    const result = await audit(records, { tokenizers, readings: ["head", "windows"] });
    expect(result.truncation).toMatchObject([
      { identicalPairs: 2 },
      { identicalPairs: 1, identicalPairsCollapsed: 1, pairCorrectCeiling: 0.5 },
    ]);
    expect(said(result)).toContain("With --reading windows, a model reads the fixes of 1 of them.");
    expect(said(result)).toContain(
      "In 1 of the 2 test pairs, words in windows of 10 tokens sees the function and its fix as the same input.",
    );
  });

  it("bring the advice to read in windows only where windows would help", async () => {
    expect(said(await audit(PAIRS))).toContain("With --reading windows, a model reads their fixes.");
    const erased = said(await audit(PAIRS.slice(6), { texts: ["compact"] }));
    expect(erased).toContain("bytes at 10 tokens with compact text sees the function and its fix as the same input");
    expect(erased).not.toContain("--reading");
  });
});

describe("a study's audit", () => {
  const figures = ({ truncation }) =>
    truncation.map((one) => [one.reading, one.text, one.prefix, one.maxLength, one.identicalPairs].join(" "));

  it("measures just the ways that its grid uses", async () => {
    const cells = [{ maxLength: 20 }, {}, { seed: 2 }, { prefix: "encoder-only" }, { reading: "windows" }];
    const result = await studyAudit(cells);
    expect(figures(result)).toEqual([
      "head raw none 10 2",
      "head raw none 20 0",
      "head raw encoder-only 10 3",
      "windows raw none 10 0",
    ]);
    expect(auditText(result)).toMatch(
      /\nbytes +10 .*% +4 +2\b.*\nbytes +20 .*% +4 +0\b.*\nbytes \(encoder-only\) +10 .*% +4 +3\b/,
    );
    expect(said(result)).toContain("In 3 of the 4 test pairs, bytes at 10 tokens with the prefix sees");
  });

  it("speaks of fixes that are cut off only while the grid reads a head", async () => {
    const folder = scratch();
    const CUT_OFF = [
      /bytes at \d+ tokens sees/,
      /fix lies past the token limit/,
      /Dashed lines mark/,
      /At best it gets/,
    ];
    const claims = async (cells) => {
      const page = await pageOf(await studyAudit(cells, folder));
      return [CUT_OFF.filter((claim) => claim.test(page)).length, page.includes("none is the same input")];
    };
    expect(await claims([{}])).toEqual([4, false]);
    expect(await claims([{ reading: "windows" }])).toEqual([0, true]);
    expect(await claims([{ reading: "windows" }, {}])).toEqual([4, true]);
  });
});

describe("where reading stops", () => {
  const stopsIn = async (code, cells) => {
    const study = await studyOf(cells, scratch(), pair(code, "", { commit_message: "m  m" }));
    const judgements = {
      test: { detectors: [{ name: "one", wrongPairs: [{ vulnerable: 0, fixed: 1 }] }], baselines: [] },
    };
    await storeWrongPairs(study, { judgements, curves: study.record.plan.map(({ run }) => ({ run, name: "one" })) });
    const pairs = await readStoredPairs(study.folder);
    return pairs.map(({ excerpt: { hunks, stops } }) => hunks[0].vulnerable.text.slice(0, stops[0].vulnerable ?? 99));
  };

  it("follows the run's reading, text, prefix and context, in the code as it was written", async () => {
    const code = "  ab /* c */\n    defghijk;";
    const cases = [
      [{}, "  ab /* "],
      [{ prefix: "encoder-only" }, "  ab /"],
      [{ reading: "windows" }, code],
      [{ text: "compact" }, "  ab /* c */\n    defgh"],
      [{ text: "compact", maxLength: 4 }, "  ab"],
      [{ text: "compact", maxLength: 14 }, code],
      [{ text: "compact", commitContext: true, maxLength: 12 }, "m  m\n\n  ab /* c */\n    d"],
      [{ text: "compact", commitContext: true, maxLength: 5 }, "m  "],
    ];
    const cells = cases.map(([cell]) => cell);
    expect(await stopsIn(code, cells)).toEqual(cases.map(([, read]) => read));
  });

  it("leaves before the mark as much code as the tokens of compact text hold", async () => {
    const word = fc.constantFrom("a", "bc", "<<=", "12");
    const gap = fc.constantFrom(" ", "\n\t\t", " /* a */ ", " // bc\r\n");
    const holds = async (parts, read) => {
      const code = parts.flat().join("");
      const encoding = { maxLength: read + 2, text: "compact" };
      const { stops } = await pairExcerpt(code, "", [{ encoding, tokenizer: bytes }]);
      const words = parts.map(([, text]) => text).join(" ");
      const before = code.slice(0, stops[0].vulnerable ?? code.length).replace(/\/\* a \*\/|\/\/ bc|\s/g, "");
      expect([before, stops[0].vulnerable === null]).toEqual([
        words.slice(0, read).replaceAll(" ", ""),
        words.length <= read,
      ]);
    };
    const parts = fc.array(fc.tuple(gap, word), { maxLength: 8 });
    await fc.assert(fc.asyncProperty(parts, fc.integer({ min: 1, max: 20 }), holds), { seed: 1, numRuns: 100 });
  });
});

it("takes an audit that names no way of reading for one of raw heads", async () => {
  const { extraSets, ...result } = await audit(PAIRS);
  const bare = JSON.stringify(result).replace(/"reading":"head",|"text":"raw",|"prefix":"none",/g, "");
  expect(bare).not.toMatch(/"reading"|"raw"|"prefix"/);
  expect(auditSchema.parse(JSON.parse(bare))).toEqual({ ...result, extraSets });
});

describe("a tokenizer's own special tokens", () => {
  const named = async (name) => [{ name, tokenizer: await loadTokenizer(smallTokenizerFolder(name)) }];

  it.each([
    ["ModernBERT's pipeline", 8190],
    ["Llama 3's pipeline", 8191],
    ["Qwen2's class", 8192],
  ])("leave a head of 8,192 with %s room for %i", async (name, room) => {
    // Each x is one token, so the first pair just fits, and the second differs one token too late.
    const records = [room - 1, room].flatMap((shared) => pair(`${"x".repeat(shared)}y`, `${"x".repeat(shared)}z`));
    const { truncation, firstChanges, truncatedExamples } = await audit(records, {
      tokenizers: await named(name),
      maxLengths: [8192],
    });
    expect(truncation[0]).toMatchObject({ pairs: 2, identicalPairs: 1, cut: { vulnerable: 0.5, benign: 0.5 } });
    expect(truncatedExamples.map(({ pair }) => pair.stops[0].vulnerable)).toEqual([room]);
    expect(firstChanges[0].histogram.counts.at(-1)).toBe(0);
  });

  it("make one input of halves that differ in characters that the vocabulary lacks", async () => {
    const result = await audit(pair("a { b", "a } b"), {
      tokenizers: await named("T5's class"),
      readings: ["windows"],
    });
    expect(result.truncation[0].identicalPairs).toBe(1);
  });

  it("must leave room for text", async () => {
    const tokenizer = { ...bytes, template: { opening: [0, 0], closing: [2, 2] } };
    await expect(audit(PAIRS, { tokenizers: [{ name: "long", tokenizer }], maxLengths: [4] })).rejects.toThrow(
      /Give 5 or more/,
    );
  });
});
