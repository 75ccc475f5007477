import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { buildCorpus } from "../../src/audit/corpus.js";
import { dealReview, loadDataset } from "../../src/index.js";
import { dealEntries } from "../../src/review/deal-items.js";
import { foldsOf } from "../../src/review/out-of-fold.js";
import { Random } from "../../src/support/random.js";
import { scratch, writeJsonl } from "../harness/files.js";
import { dealt, func, pairs, singles, writeData } from "./reviews.js";

const dealtAs = ({ dealtItems }, why) => dealtItems.filter(({ dealt }) => dealt === why);
const idsOf = (rows) => rows.map(({ idx }) => idx).sort();

function writeScores(scores) {
  const path = join(scratch(), "scores.txt");
  writeFileSync(path, scores.map((score) => score.toFixed(6)).join("\n"));
  return path;
}

describe("dealing", () => {
  it("draws as many of each class, the same for the same seed", async () => {
    const data = writeData({ train: singles(100, 10) });
    const [first, again, other] = await Promise.all([1, 1, 2].map((seed) => dealt(data, { random: 8, seed })));
    expect(
      dealtAs(first.deal, "random")
        .map(({ label }) => label)
        .sort()
        .join(""),
    ).toBe("0000000011111111");
    expect(again.deal).toEqual(first.deal);
    expect(idsOf(other.deal.dealtItems)).not.toEqual(idsOf(first.deal.dealtItems));
    expect(other.deal.review).not.toBe(first.deal.review);
  });

  it("deals whole pairs, and a function of both the full and the paired file once", async () => {
    const { deal } = await dealt(writeData({ test: pairs(6), test_paired: pairs(6) }), { random: 50 });
    expect(deal.population).toEqual({ vulnerable: 6, benign: 6 });
    expect(idsOf(deal.dealtItems)).toEqual(idsOf(pairs(6)));
    for (const [place, { idx, label, places }] of deal.dealtItems.entries()) {
      expect(places.map(({ file }) => file)).toEqual(["test.jsonl", "test_paired.jsonl"]);
      if (label) expect(deal.dealtItems[place + 1].idx).toBe(`${idx}-fixed`);
    }
  });

  it("gives every row of a class the same chance, be it paired or a suspect", async () => {
    const data = writeData({ train: [...pairs(4), ...singles(12, 4)], train_paired: pairs(4) });
    const { entries } = await buildCorpus(await loadDataset(data));
    const draws = new Map(entries.map((entry) => [entry, 0]));
    for (let seed = 0; seed < 2000; seed++)
      for (const [entry, why] of dealEntries(entries, entries.slice(0, 9), { random: 3, suspects: 4, seed }))
        if (why === "random") draws.set(entry, draws.get(entry) + 1);
    for (const [{ row }, count] of draws) expect(Math.abs(count / 2000 - 3 / (row.label ? 8 : 12))).toBeLessThan(0.04);
  });

  it("shows a judge the commit's details from either half, and nothing of why an item was dealt", async () => {
    const rows = pairs(3).map((row) => (row.target ? row : { ...row, commit_message: `Mend ${row.idx}` }));
    rows[1].func = `${rows[0].func} // tidied`;
    const { folder, deal } = await dealt(writeData({ test_paired: rows }), { random: 0 });
    expect(deal.dealtItems.map(({ idx, dealt }) => [idx, dealt])).toContainEqual(["p0", "suspect"]);
    const [page, items] = ["review.html", "items.json"].map((name) => readFileSync(join(folder, name), "utf8"));
    expect(JSON.parse(items).items[0]).toMatchObject({ partner: rows[1].func, message: "Mend p0-fixed" });
    for (const text of [page.match(/<main.*<\/main>/s)[0], items])
      expect(text).not.toMatch(/suspect|random|doubt|cosmetic|conflict/);
  });

  it("refuses a folder that holds a review", async () => {
    const data = writeData({ train: singles(10, 5) });
    const { folder } = await dealt(data);
    await expect(dealReview({ data, out: folder })).rejects.toThrow(folder);
  });
});

describe("suspects", () => {
  const random = new Random("suspects");
  const filler = (lines) => "  step();\n".repeat(lines);

  /** `gets` marks the truly vulnerable rows, at any length. The first two have each other's labels. */
  const marked = (name) =>
    singles(200, 0, name).map((row, place) => ({
      ...row,
      func: func(row.idx, `${filler(place < 2 ? 10 : random.int(20))}  ${place % 2 ? "gets" : "puts"}(text);\n`),
      target: place < 2 ? 1 - place : place % 2,
    }));

  it("are led by the labels that the baseline contradicts", async () => {
    const { suspects, deal } = await dealt(writeData({ train: marked("f") }), { random: 0, suspects: 2 });
    expect(idsOf(suspects.slice(0, 2))).toEqual(["f0", "f1"]);
    expect(suspects.find(({ idx }) => idx === "f1")).toMatchObject({
      split: "train",
      row: "1",
      label: "0",
      file: "train.jsonl",
      reasons: expect.stringContaining("looks vulnerable"),
    });
    expect(idsOf(dealtAs(deal, "suspect"))).toEqual(["f0", "f1"]);
  });

  it("of predictions are listed in every split, and dealt only from training", async () => {
    const rows = { train: marked("f"), valid: marked("v"), test: marked("t") };
    const scores = writeScores(rows.test.map((_, place) => (place % 2 ? 0.9 : 0.1)));
    const predictions = Object.keys(rows).map((split) => `${split}=${scores}`);
    const { suspects, deal } = await dealt(writeData(rows), { random: 0, predictions });
    expect(idsOf(suspects)).toEqual(["f0", "f1", "t0", "t1", "v0", "v1"]);
    expect(idsOf(deal.dealtItems)).toEqual(["f0", "f1"]);
    expect(deal.withheld).toBe(4);
    await expect(dealt(writeData(rows), { predictions: scores })).rejects.toThrow("Say which split");
  });

  it("of predictions are dealt from data with no splits only if it is for training", async () => {
    const data = writeJsonl(join(scratch(), "rows.jsonl"), marked("f"));
    expect((await dealt(data, { random: 0 })).deal.dealtItems).toEqual([]);
    expect(idsOf((await dealt(data, { random: 0, suspects: 2, forTraining: true })).deal.dealtItems)).toEqual([
      "f0",
      "f1",
    ]);
    await expect(dealt(writeData({ test: marked("t") }), { forTraining: true })).rejects.toThrow("no splits");
  });

  it("that the detector of known fixes would flag are not dealt from the test split", async () => {
    const body = (call) =>
      `  size = read_size(p);\n  buffer = malloc(size);\n  ${call};\n  use(buffer);\n  free(buffer);\n`;
    const [flawed, fixed] = ["strcpy(buffer, p)", "strlcpy(buffer, p, size)"].map((call) => func("load", body(call)));
    const data = writeData({
      train_paired: [
        { func: flawed, target: 1 },
        { func: fixed, target: 0 },
      ],
      test: [{ idx: "lacks", func: flawed.replace("return", "trace();\n  return"), target: 0 }, ...singles(4, 2)],
    });
    const { suspects, deal } = await dealt(data, { random: 0 });
    expect(suspects).toMatchObject([{ idx: "lacks", reasons: expect.stringContaining("missing-fix") }]);
    expect(deal.dealtItems).toEqual([]);
  });

  it.each([
    ["the baseline", null],
    ["a score that rises with length", (length) => length / 1000],
    ["a threshold on length", (length) => (length > 350 ? 0.999 : 0.001)],
  ])("do not come from %s where only length follows the labels", async (_, scoreOf) => {
    const rows = singles(600, 0).map((row) => {
      const lines = random.int(60);
      return { ...row, func: func(row.idx, filler(lines)), target: Number(random.float() < (lines > 30 ? 0.9 : 0.1)) };
    });
    const predictions = scoreOf ? writeScores(rows.map(({ func }) => scoreOf(func.length))) : [];
    const { suspects, deal } = await dealt(writeData({ train: rows }), { predictions });
    expect(suspects).toEqual([]);
    expect(deal.notes.join()).toContain("no better than length");
  });

  /** A pair for each two bodies, before and after. */
  const changed = (bodies) =>
    writeData({
      train_paired: bodies.flatMap((both, pair) =>
        both.map((body, half) => ({ idx: `p${pair}`, func: func(`p${pair}`, body), target: 1 - half })),
      ),
    });

  it("include a fix that runs against the others", async () => {
    const bodies = Array.from({ length: 60 }, () => ["  unsafe(text);\n", "  safe(text);\n"]);
    bodies[7].reverse();
    const { suspects } = await dealt(changed(bodies));
    expect(suspects.filter(({ reasons }) => reasons.includes("reversed-fix"))).toMatchObject([
      { idx: "p7", label: "1" },
    ]);
  });

  it("do not include a fix just for being the shorter half, unless that is asked for", async () => {
    const bodies = Array.from({ length: 300 }, () => {
      const both = ["", `  call${random.int(30)}(${random.int(30)});\n`.repeat(1 + random.int(3))];
      return random.int(10) ? both : both.reverse();
    });
    expect((await dealt(changed(bodies))).suspects).toEqual([]);
    const shorter = bodies.flatMap(([before], pair) => (before ? `p${pair}` : []));
    expect(idsOf((await dealt(changed(bodies), { doubtShorterFixes: true })).suspects)).toEqual(shorter.sort());
  });

  it("are predicted from folds that keep pairs, commits and copies together", async () => {
    const rows = singles(90, 30).map((row, place) => ({ ...row, commit_id: `${place % 30}`.padEnd(40, "a") }));
    const copy = { ...rows[5], idx: "copy", commit_id: null };
    const { entries } = await buildCorpus(
      await loadDataset(writeData({ train: rows, test: [copy], valid_paired: pairs(10) })),
    );
    const folds = foldsOf(entries);
    const foldOf = (idx) => folds.get(entries.find(({ row }) => row.idx === idx));
    expect(new Set(folds.values()).size).toBe(5);
    expect(foldOf("copy")).toBe(foldOf("f5"));
    for (let n = 0; n < 10; n++)
      expect([foldOf(`f${n + 30}`), foldOf(`p${n}-fixed`)]).toEqual([foldOf(`f${n}`), foldOf(`p${n}`)]);
  });

  it("keep a formula in an id as text", async () => {
    const rows = [1, 0].map((target) => ({ idx: `=${target}+1`, func: func("same"), target }));
    expect(idsOf((await dealt(writeData({ train: rows }))).suspects)).toEqual(["'=0+1", "'=1+1"]);
  });
});
