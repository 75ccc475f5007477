import { readFileSync } from "node:fs";
import { diffArrays } from "diff";
import fc from "fast-check";
import { beforeAll, describe, expect, it, vi } from "vitest";
import { auditDataset } from "../../src/audit/audit-dataset.js";
import { combineEncodings } from "../../src/audit/encodings.js";
import { pairExcerpt } from "../../src/audit/pair-excerpt.js";
import { pairSimilarities } from "../../src/audit/pair-similarity.js";
import { takeSample } from "../../src/datasets/take-sample.js";
import { editDistance } from "../../src/support/edit-distance.js";
import { trainTokenizer } from "../../src/tokenizer/train-tokenizer.js";
import { fixture, scratch } from "../harness/files.js";
import { benign, dataset, func, pair, vulnerable } from "./datasets.js";

const audit = async (files, options) => auditDataset(await dataset(files), options);

const PAPER_WAY = { reading: "head", text: "raw", prefix: "none" };

/** With no merges, each byte is a token. */
let tokenizers;
beforeAll(async () => {
  vi.stubEnv("VULNASSAY_CACHE", scratch());
  tokenizers = [{ name: "bytes", tokenizer: await trainTokenizer([], 0) }];
});

describe("pairs", () => {
  it("are the same wherever their halves lie, in an audit and in a sample", async () => {
    const data = await dataset({ test_paired: ["a", "b", "c"].flatMap((name, i) => pair(func(name), func(name) + i)) });
    const { paired } = data.splits.test;
    const rows = [0, 3, 4, 5, 2, 1].map((from, position) => ({ ...paired.rows[from], position }));
    const apart = { ...paired, rows };
    const { similarity, fixes, firstChanges } = await auditDataset(data, { tokenizers });
    const shuffled = await auditDataset({ ...data, splits: { test: { paired: apart } } }, { tokenizers });
    expect(shuffled).toMatchObject({ similarity, fixes, firstChanges });

    const sample = takeSample(apart, { sample: 2 }).rows;
    const namesOf = (number) => sample.filter((row) => row.pair === number).map((row) => row.func.split("(")[0]);
    for (const names of [0, 1].map(namesOf)) expect(names).toEqual([names[0], names[0]]);
  });

  it("have scikit-learn's similarity", () => {
    const { pairs, cosines } = JSON.parse(readFileSync(fixture("similarity", "pairs.json"), "utf8"));
    expect([...pairSimilarities(pairs)]).toEqual(cosines.map((cosine) => expect.closeTo(cosine, 12)));
  });

  it("have the edit distance of a shortest diff", () => {
    const sequence = fc.array(fc.nat(3), { maxLength: 25 });
    const agrees = (a, b) => {
      const edits = diffArrays(a, b).filter(({ added, removed }) => added || removed);
      expect(editDistance(a, b)).toBe(edits.flatMap(({ value }) => value).length);
    };
    fc.assert(fc.property(sequence, sequence, agrees), { seed: 1, numRuns: 500 });
  });

  it("have their fixes sized, whichever half comes first", async () => {
    // `if (n < 0) n = 0;` is one line of ten tokens.
    const added = pair(func("a"));
    const changed = pair("f() {\n  g(10);\n}", "f() {\ng(2);\n}").reverse();
    const { fixes, similarity } = await audit({ test_paired: [...added, ...changed] });
    expect(fixes).toMatchObject({ lines: { median: 1.5 }, tokens: { q1: 4, q3: 8 }, fixLonger: 0.5, fixShorter: 0.5 });
    expect(fixes.tokens.histogram.counts.slice(0, 5)).toEqual([0, 0, 1, 0, 1]);
    expect(similarity.histogram.counts.reduce((sum, count) => sum + count)).toBe(2);
  });
});

describe("truncation", () => {
  const files = {
    train: [vulnerable("12345678"), vulnerable("123456789"), benign("1")],
    test_paired: [
      ...pair("1234567a", "1234567b", { commit_message: "m" }),
      ...pair("12345678", "12345678b"),
      ...pair("1    2345678a", "1    2345678b"),
      ...pair("1    2345a", "1    2345b"),
    ],
  };

  it("counts what a window of maxLength − 2 tokens cuts and confuses", async () => {
    const result = await audit(files, { tokenizers, maxLengths: [10] });
    const figures = { pairs: 4, identicalPairs: 3, pairCorrectCeiling: 0.25, accuracyCeiling: 0.625 };
    expect(result.truncation[0]).toEqual({
      tokenizer: "bytes",
      maxLength: 10,
      ...PAPER_WAY,
      commitContext: false,
      cut: { vulnerable: 3 / 6, benign: 3 / 5 },
      ...figures,
      identicalPairsCollapsed: 2,
      bySplit: [{ split: "test", ...figures }],
    });
    expect(result.firstChanges[0].files).toEqual([{ file: "test_paired.jsonl", positions: [7, 8, 12, 9] }]);
    expect(result.truncatedExamples.map(({ rows }) => rows[0].row)).toEqual([2, 4, 6]);
  });

  it("puts the commit message first, in the files that have messages", async () => {
    const { truncation, firstChanges } = await audit(files, { tokenizers, maxLengths: [10] });
    expect(truncation[1]).toMatchObject({
      commitContext: true,
      identicalPairs: 4,
      cut: { vulnerable: 0.75, benign: 1 },
    });
    expect(firstChanges[1].files[0].positions).toEqual([10, 8, 12, 9]);
  });

  it("refuses a length that holds no text", async () => {
    await expect(audit(files, { maxLengths: [2] })).rejects.toThrow(/3 or more/);
  });
});

describe("pairExcerpt", () => {
  const numbered = Array.from({ length: 5000 }, (_, i) => `line${i + 1};\n`).join("");
  const excerpt = (before, after) => pairExcerpt(before, after, []);

  it("keeps a short pair whole, with where reading stops", async () => {
    const { hunks, stops } = await pairExcerpt("éabcd", "éabcde", combineEncodings({ tokenizers, maxLengths: [5, 8] }));
    expect(hunks.map((hunk) => [hunk.vulnerable.text, hunk.fixed.text])).toEqual([["éabcd", "éabcde"]]);
    expect(stops).toEqual([
      { tokenizer: "bytes", maxLength: 5, ...PAPER_WAY, vulnerable: 2, fixed: 2 },
      { tokenizer: "bytes", maxLength: 8, ...PAPER_WAY, vulnerable: null, fixed: 5 },
    ]);
  });

  it("keeps each change of a long function, with its place", async () => {
    const fixed = numbered.replace("line2000;\n", "check;\nline2000;\n").replace("line5000;\n", "end");
    const { hunks, allChanges } = await excerpt(numbered, fixed);
    expect(allChanges).toBe(true);
    expect(hunks.map((hunk) => [hunk.vulnerable.line, hunk.fixed.line])).toEqual([
      [1994, 1994],
      [4994, 4995],
    ]);
    expect(hunks[0].fixed.text.replace("check;\n", "")).toBe(hunks[0].vulnerable.text);
    expect(hunks[1].fixed.text).toBe(fixed.slice(hunks[1].fixed.start));
    expect(hunks[1].vulnerable.text).toBe(numbered.slice(hunks[1].vulnerable.start));
  });

  it.each([
    ["one long line", numbered.replaceAll("\n", " "), "line3000", "check"],
    ["changes everywhere", numbered, /00;/g, "check"],
    ["nothing in common", numbered, /line/g, "check"],
  ])("stays bounded and shows the first change, given %s", async (_, text, from, to) => {
    const { hunks, allChanges } = await excerpt(text, text.replace(from, to));
    expect(hunks[0].fixed.text).toContain("check");
    expect(hunks.map((hunk) => hunk.fixed.text).join("").length).toBeLessThanOrEqual(6000);
    expect(allChanges).toBe(false);
  });
});

describe("shortcuts", () => {
  const rows = (split, alter = (record) => record) =>
    Array.from({ length: 60 }, (_, i) => alter({ func: func(`${split}${i}`), target: i % 2, project: `p${i % 3}` }));
  const telling = async (alter) => {
    const { shortcuts } = await audit({ train: rows("a", alter), test: rows("b", alter) });
    return shortcuts.filter(({ split, beyondChance }) => split === "test" && beyondChance);
  };
  const onVulnerable = (change) => (record) => (record.target ? { ...record, ...change(record.func) } : record);

  it("finds none in labels that follow from nothing", async () => {
    expect(await telling()).toEqual([]);
  });

  it.each([
    ["length", (text) => ({ func: text.replace(/( {2}n = .*\n){5}/, "") }), "shorter means vulnerable"],
    ["formatting", (text) => ({ func: text.replace("{\n ", "{\n\t") }), "tab means vulnerable"],
    ["token", (text) => ({ func: text.replace("int", "BAD") }), "having the token `BAD` means vulnerable"],
    ["field", () => ({ cve: "CVE-1" }), "having a value in `cve` means vulnerable"],
    ["project", () => ({ project: "old" }), "a project with more vulnerable rows means vulnerable"],
  ])("finds a planted one of %s", async (shortcut, change, rule) => {
    expect(await telling(onVulnerable(change))).toContainEqual(expect.objectContaining({ shortcut, rule, rocAuc: 1 }));
  });

  it("does not credit a rule with the rows that it was learnt on", async () => {
    const ownProject = (record) => ({ ...record, project: record.func });
    const { shortcuts } = await audit({ train: rows("a", ownProject) });
    expect(shortcuts.find(({ shortcut }) => shortcut === "project").rocAuc).toBe(0.5);
  });
});

describe("basics", () => {
  const dated = (name, commit_date) => benign(func(name), { commit_date });

  it.each([
    ["2020-06-01", true],
    ["2020-05-31", false],
  ])("takes a test split from %s as in time order: %s", async (date, ordered) => {
    const { timeOrder } = await audit({
      train: [dated("a", "2020-06-01"), dated("b", "2019-01-01")],
      test: [dated("c", "2021-01-01"), dated("d", date)],
    });
    expect(timeOrder.ordered).toBe(ordered);
  });

  it.each([
    [1, ["class-weights", "undersample", "oversample"]],
    [3, ["undersample", "oversample"]],
    [4, []],
  ])("knows the idle strategies at %i benign rows to a vulnerable one", async (count, strategies) => {
    const others = Array.from({ length: count }, (_, i) => benign(func(`b${i}`)));
    const result = await audit({ train: [vulnerable(func("a"), { cwe: "CWE-787" }), ...others] });
    expect(result.idleStrategies).toEqual([{ file: "train.jsonl", strategies }]);
    expect(result.splits).toEqual({ train: { rows: count + 1, vulnerable: 1, prevalence: 1 / (count + 1), pairs: 0 } });
    expect(result.files[0].missing).toMatchObject({ cwe: count, commit: count + 1 });
  });
});
