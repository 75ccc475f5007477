import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, it, vi } from "vitest";
import { auditDataset } from "../../src/audit/audit-dataset.js";
import { loadDataset } from "../../src/data/load-dataset.js";
import { cleanDataset } from "../../src/datasets/clean-dataset.js";
import { CHECK_NAMES } from "../../src/records/audit.js";
import { cleanDocument } from "../../src/report/views/clean.js";
import { cli, startCli } from "../harness/cli.js";
import { scratch } from "../harness/files.js";
import { faultEnv } from "../harness/studies.js";
import { benign, dataset, edited, func, pair, vulnerable, writeDataset } from "./datasets.js";

const [a, b, c, d] = ["a", "b", "c", "d"].map(func);

async function clean(files, options) {
  const out = join(scratch(), "clean");
  const manifest = await cleanDataset(await dataset(files), { out, ...options });
  const removed = manifest.removed.map(({ file, row, because }) => `${file.replace(".jsonl", "")}:${row} ${because}`);
  return { out, manifest, removed };
}

describe("cleanDataset", () => {
  it("opens with the rows that each file lost", async () => {
    const files = { train: [benign(c), benign(d), ...pair(a, b)], train_paired: pair(a, b) };
    const { manifest } = await clean({ ...files, test: [vulnerable(a), benign(b), benign(c)] });
    const [{ headline }, { paragraph }] = cleanDocument(manifest, "out").summary;
    expect(headline).toMatch(/without 5 of its 9 rows: 3 from train.jsonl and 2 from train_paired.jsonl\.$/);
    expect(paragraph).toMatch(/^A function that is in both .* counts twice.*earlier of its two splits/);
  });

  it("takes a leak from both training files, keeps pairs whole and leaves the test split alone", async () => {
    const rewritten = "int a(int n) { return 0; }";
    const { removed, manifest } = await clean({
      train: [benign(c), ...pair(a, rewritten), ...pair(b)],
      train_paired: [...pair(b), ...pair(a, rewritten)],
      test: [vulnerable(a), benign(d)],
    });
    expect(removed).toEqual(["train:1 finding", "train_paired:2 finding", "train_paired:3 pair"]);
    expect(manifest.removed[0]).toMatchObject({
      check: "duplicate",
      scope: "leak",
      counterpart: { split: "test", row: 0 },
    });
    expect(manifest.files[0]).toMatchObject({ before: { rows: 5, vulnerable: 2 }, after: { rows: 4, vulnerable: 1 } });
  });

  it("keeps one of each set of copies, though the pair of another goes", async () => {
    const short = (n) => `int a(int n) { return ${n}; }`;
    const pairs = [...pair(a, short(1)), ...pair(b, short(1)), ...pair(b, short(2))];
    const { removed } = await clean({ train_paired: pairs }, { drop: ["duplicate"] });
    expect(removed).toEqual(["train_paired:2 pair", "train_paired:3 finding"]);
  });

  it("keeps the vulnerable one of two near-duplicates, and only drops one when asked", async () => {
    const files = { train: [benign(edited(a)), vulnerable(a)] };
    expect((await clean(files)).removed).toEqual([]);
    expect((await clean(files, { drop: ["near-duplicate"] })).removed).toEqual(["train:0 finding"]);
  });

  it("drops its own side of an overlap", async () => {
    const against = await dataset({ train: [benign(edited(a))] });
    expect((await clean({ test: [benign(b), vulnerable(a)] }, { against })).removed).toEqual(["test:1 finding"]);
  });

  it("copies kept records byte for byte, and leaves the input as it was", async () => {
    const folder = writeDataset({});
    const line = (idx, text) =>
      `{"idx": ${idx}, "func": ${JSON.stringify(text)}, "target": 0, "hash": 176851565339666412051409584687167623341}\n`;
    const input = line(1, a) + line(2, a) + line(3, b);
    writeFileSync(join(folder, "train.jsonl"), input);
    const out = scratch();
    const manifest = await cleanDataset(await loadDataset(folder), { out });
    expect(readFileSync(join(out, "train.jsonl"), "utf8")).toBe(line(1, a) + line(3, b));
    expect(JSON.parse(readFileSync(join(out, "manifest.json"), "utf8"))).toEqual(manifest);
    expect(readdirSync(out)).toEqual(["manifest.json", "train.jsonl"]);
    await expect(cleanDataset(await loadDataset(folder), { out: folder })).rejects.toThrow(/not empty/);
    expect(readFileSync(join(folder, "train.jsonl"), "utf8")).toBe(input);
  });

  it("copies a table that has no header", async () => {
    const path = join(scratch(), "a.csv");
    writeFileSync(path, "f();,1\nf();,1\ng();,0\n");
    const [out, read] = [scratch(), { columns: { func: "1", label: "2" } }];
    await cleanDataset(await loadDataset(path, read), { out, read });
    expect(readFileSync(join(out, "a.csv"), "utf8")).toBe("f();,1\ng();,0\n");
  });

  it("says which chosen checks could not run", async () => {
    const { manifest } = await clean({ train: [benign(a)] }, { drop: ["cosmetic-fix", "leak", "duplicate"] });
    expect(manifest.skipped.map(({ check }) => check)).toEqual(["shared-commit", "cosmetic-fix", "leak"]);
  });

  it("leaves none of the removed kinds, whatever they are and however they mix", async () => {
    const versions = [a, b, c].flatMap((text) => [text, ` ${text}`, edited(text), edited(text, 1), text.slice(0, -2)]);
    const text = fc.constantFrom(...versions);
    const commit = fc.record({ commit_id: fc.constantFrom("", "1", "2", "3") });
    const split = fc.record({
      singles: fc.array(fc.tuple(fc.constantFrom(benign, vulnerable), text, commit), { maxLength: 4 }),
      pairs: fc.array(fc.tuple(text, text, commit), { minLength: 1, maxLength: 3 }),
    });
    const kinds = fc.subarray([...CHECK_NAMES, "leak"], { minLength: 1 });
    const leavesNone = async (splits, drop) => {
      const files = {};
      for (const [name, { singles, pairs }] of Object.entries(splits)) {
        files[`${name}_paired`] = pairs.flatMap((args) => pair(...args));
        files[name] = [
          benign(func(name)),
          ...singles.map(([row, ...args]) => row(...args)),
          ...files[`${name}_paired`],
        ];
      }
      const { findings, splits: left } = await auditDataset(await loadDataset((await clean(files, { drop })).out));
      expect(findings.filter(({ check, scope }) => drop.includes(check) || drop.includes(scope))).toEqual([]);
      expect(Object.keys(left)).toEqual(["train", "valid", "test"]);
    };
    const splits = fc.record({ train: split, valid: split, test: split });
    await fc.assert(fc.asyncProperty(splits, kinds, leavesNone), { seed: 1, numRuns: 40 });
  });
});

describe("an interrupted clean", () => {
  const data = writeDataset({ train: [benign(a), benign(b)], test: [benign(a)] });
  const contentsOf = (out) => readdirSync(out).map((name) => [name, readFileSync(join(out, name), "utf8")]);
  const start = (out, fault) => startCli(["clean", data, "--out", out], { env: fault && faultEnv(fault) });
  const MOVED_TEST = /(?<!partial)\/test\.jsonl$/;

  it.each([
    ["while it writes", { file: /train\.jsonl$/, action: "kill-mid-write" }],
    ["while it moves the files into place", { file: MOVED_TEST, action: "kill" }],
  ])("is finished by the same command after a kill %s", async (_, fault) => {
    const [out, whole] = [scratch(), scratch()];
    expect((await start(out, fault).finished).signal).toBe("SIGKILL");
    expect((await start(out).finished).code).toBe(0);
    await cleanDataset(await loadDataset(data), { out: whole });
    expect(contentsOf(out)).toEqual(contentsOf(whole));
  });

  it.each(["test.jsonl", "train.jsonl", "notes.txt"])("never costs the user a %s written since", async (name) => {
    const out = scratch();
    await start(out, { file: MOVED_TEST, action: "kill" }).finished;
    writeFileSync(join(out, name), "mine");
    await expect(cleanDataset(await loadDataset(data), { out })).rejects.toThrow(/not empty/);
    expect(readFileSync(join(out, name), "utf8")).toBe("mine");
  });

  it("is left alone while it lives", async () => {
    const out = scratch();
    const paused = start(out, { file: MOVED_TEST, action: "pause" });
    try {
      await vi.waitUntil(() => existsSync(join(out, "test.jsonl")), 30_000);
      await expect(cleanDataset(await loadDataset(data), { out })).rejects.toThrow(/Another process/);
    } finally {
      paused.child.kill("SIGKILL");
    }
  });

  it.each([/train\.jsonl$/, MOVED_TEST])("names the user's folder when the disk is full at %s", async (file) => {
    const out = scratch();
    const { code, stderr } = await cli(["clean", data, "--out", out], { env: faultEnv({ file, action: "disk-full" }) });
    expect([code, readdirSync(out)]).toEqual([1, []]);
    expect(stderr).toContain(`could not write ${out}`);
    expect(stderr).not.toMatch(/partial|\n\s+at /);
  });
});
