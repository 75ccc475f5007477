import { readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { afterEach, describe, expect, it, vi } from "vitest";
import { copyRows } from "../../src/data/copy-rows.js";
import { loadDataset } from "../../src/data/load-dataset.js";
import { readDataFile } from "../../src/data/read-file.js";
import { releaseOf } from "../../src/data/release.js";
import { fixture, scratch, TEST_DATA } from "../harness/files.js";
import { startHub } from "../harness/hub-server.js";
import { expectRefusal, fileOf, folderOf, jsonl } from "./write.js";

const PAIR = jsonl([1, 0].map((target) => ({ idx: target, func: `f${target}`, target })));
const named = (...names) => Object.fromEntries(names.map((name) => [name, PAIR]));
const PRIMEVUL = ["train", "valid", "test"].flatMap((split) => [
  `primevul_${split}.jsonl`,
  `primevul_${split}_paired.jsonl`,
]);
const filesOf = ({ splits }) =>
  Object.entries(splits).flatMap(([split, views]) =>
    Object.entries(views).map(([view, file]) => `${split} ${view} ${basename(file.path)}`),
  );
const load = async (files, options) => filesOf(await loadDataset(folderOf(files), options));

describe("a folder", () => {
  it("gives each split its full and paired file, or the paired alone", async () => {
    expect(await load(named(...PRIMEVUL.slice(0, 2), "dev.json"))).toEqual([
      "train full primevul_train.jsonl",
      "train paired primevul_train_paired.jsonl",
      "valid full dev.json",
    ]);
    expect(await load({ "test.jsonl": "broken", "test_paired.jsonl": PAIR }, { paired: true })).toEqual([
      "test paired test_paired.jsonl",
    ]);
  });

  it("pairs its plain files when asked and it has no paired ones", async () => {
    expect(await load(named("test.jsonl"), { paired: true })).toEqual(["test paired test.jsonl"]);
  });

  it("goes by whole words and passes over what lies beside data", async () => {
    const beside = [
      "latest.jsonl",
      "interval.jsonl",
      "train_val.jsonl",
      "test.predictions.txt",
      "test_preds.csv",
      "manifest.json",
      "._test.jsonl",
    ];
    const files = {
      ...named("devign_train.jsonl", "DevignVal.jsonl", "devign-test2.jsonl"),
      ...Object.fromEntries(beside.map((name) => [name, "?"])),
    };
    const notes = [];
    expect(await load(files, { onProgress: (event) => notes.push(event.message) })).toEqual([
      "train full devign_train.jsonl",
      "valid full DevignVal.jsonl",
      "test full devign-test2.jsonl",
    ]);
    expect(notes.join()).toMatch(/not read.*latest\.jsonl/);
  });

  it("is one split when it has one unsplit file", async () => {
    expect(await load({ "devign.json": PAIR, "manifest.json": "{}" })).toEqual(["all full devign.json"]);
  });

  it("takes one of a file and its gzipped copy, unless they differ", async () => {
    expect(await load({ "test.jsonl": PAIR, "test.jsonl.gz": gzipSync(PAIR) })).toEqual(["test full test.jsonl"]);
    await expectRefusal(load({ "test.jsonl": PAIR, "test.jsonl.gz": gzipSync(PAIR + PAIR) }), /differ/);
  });

  it("joins shards in order, and ReVeal's two files", async () => {
    const shards = { "test-00001-of-00002.jsonl": PAIR.replaceAll('"f1', '"g1'), "test-00000-of-00002.jsonl": PAIR };
    const { rows } = (await loadDataset(folderOf(shards))).splits.test.full;
    expect(rows.map((row) => `${row.position}${row.func}`)).toEqual(["0f1", "1f0", "2g1", "3f0"]);
    const reveal = folderOf({ "vulnerables.json": '[{"code": "a"}]', "non-vulnerables.json": '[{"code": "b"}]' });
    expect((await loadDataset(reveal)).splits.all.full.rows.map((row) => row.func + row.label)).toEqual(["b0", "a1"]);
  });

  it.each([
    [named("test.jsonl", "test_old.jsonl"), /Several files could be the test split: .*test\.jsonl, .*test_old\.jsonl/],
    [named("val.jsonl", "dev.jsonl"), /could be the valid split/],
    [named("a.jsonl", "b.jsonl"), /has train, valid or test in its name/],
    [named("train-00000-of-00002.jsonl"), /1 of the 2 files/],
    [{ "test.csv": "func_before,func_after\na,b\n", "test_paired.jsonl": PAIR }, /both hold the test pairs/],
    [named("README.md"), /holds no data file/],
  ])("is refused when unclear %#", (files, message) => expectRefusal(load(files), message));
});

describe("other sources", () => {
  afterEach(() => vi.unstubAllEnvs());

  it("one file is the split that its name says, else all", async () => {
    expect(filesOf(await loadDataset(fileOf("x_val.jsonl", PAIR)))).toEqual(["valid full x_val.jsonl"]);
    expect(filesOf(await loadDataset(fileOf("latest.jsonl", PAIR)))).toEqual(["all full latest.jsonl"]);
    await expectRefusal(loadDataset("primevull"), /no such file or folder/);
  });

  it("sample is synthetic, and has paired files alone when asked", async () => {
    const { synthetic, splits } = await loadDataset("sample", { paired: true });
    expect([synthetic, ...Object.values(splits).flatMap(Object.keys)]).toEqual([true, "paired", "paired", "paired"]);
  });

  it("primevul downloads what is asked for at the pinned revision, once", async () => {
    const commit = "4fd7158322872d711e90f091dbd8673ef32cb1be";
    const files = named(...PRIMEVUL);
    const hub = await startHub({ "datasets/colin/PrimeVul": { commit, files } });
    try {
      for (const [name, value] of Object.entries(hub.env(scratch()))) vi.stubEnv(name, value);
      expect(filesOf(await loadDataset("primevul", { paired: true }))).toHaveLength(3);
      const asked = hub.requests.filter(({ origin }) => origin === "hub").map(({ url }) => url);
      expect(new Set(asked)).toEqual(
        new Set(
          PRIMEVUL.filter((name) => name.includes("paired")).map(
            (name) => `/datasets/colin/PrimeVul/resolve/${commit}/${name}`,
          ),
        ),
      );
      const dataset = await loadDataset("primevul");
      expect([dataset.name, filesOf(dataset).length, dataset.splits.test.full.rows[0].func]).toEqual([
        "primevul",
        6,
        "f1",
      ]);
      hub.requests.length = 0;
      await loadDataset("primevul");
      expect(hub.requests).toEqual([]);

      delete files["primevul_train.jsonl"];
      vi.stubEnv("HF_HOME", scratch());
      await expect(loadDataset("primevul")).rejects.toThrow(/has no primevul_train\.jsonl/);
    } finally {
      await hub.close();
    }
  });
});

describe("releaseOf", () => {
  const file = (count, sha256 = "") => ({ layout: "primevul", sha256, rows: { length: count } });
  const release = (splits) => releaseOf({ name: "x", synthetic: false, splits });

  it("names a release by hash, or else by counts", () => {
    const sha256 = "384758c25142b640f1768bb0d334c43f315c580022ae94973c66e77128fb3821";
    expect(release({ test: { paired: file(870, sha256) } })).toBe("PrimeVul v0.1");
    expect(release({ test: { paired: file(870) } })).toBe("PrimeVul v0.1, by row counts only");
    expect(release({ valid: { full: file(25430), paired: file(2 * 562) } })).toMatch(/original release, by row counts/);
  });

  it("names none when any file differs", () => {
    expect(release({ train: { full: file(175797) }, test: { full: file(25911) } })).toBeNull();
    expect(release({ all: { full: file(870) } })).toBeNull();
  });

  it.skipIf(!TEST_DATA)("knows the size of the real paired test", async () => {
    expect(releaseOf(await loadDataset(join(TEST_DATA, "primevul-v0.1-test")))).toMatch(/^PrimeVul v0\.1/);
  });
});

describe("copyRows", () => {
  const copy = async (name, contents, keep, options) =>
    readFileSync(await copyRows(await readDataFile(fileOf(name, contents), options), keep, scratch(), options));
  const LINES = [0, 1, 2].map(
    (i) => `{"func": "\\u00e9${i}",  "target": 1.0, "func_hash": 1768515653396664120514095846${i}, "x": NaN}`,
  );

  it("keeps JSON records byte for byte, gzipped or in an array", async () => {
    const gzipped = await copy("a.jsonl.gz", gzipSync(LINES.join("\n")), (position) => position !== 1);
    expect(gunzipSync(gzipped).toString()).toBe(`${LINES[0]}\n${LINES[2]}\n`);
    expect(String(await copy("a.json", `[${LINES}]`, (position) => position > 0))).toBe(
      `[\n${LINES[1]},\n${LINES[2]}\n]\n`,
    );
    expect(JSON.parse(await copy("a.json", `[${LINES}]`, () => false))).toEqual([]);
  });

  it("keeps a table's header, delimiter and cells", async () => {
    const rows = [";Func;target;x;x\n", '0;"a\r\n""b"";";1;007;"c\rd"\n', "1;b;0;;\n"];
    expect(String(await copy("a.csv", rows.join(""), (position) => position === 0))).toBe(rows[0] + rows[1]);
    expect(String(await copy("a.csv", rows.join(""), () => false))).toBe(rows[0]);
  });

  it("drops a record that holds a pair as a whole, and keeps one that gave no rows", async () => {
    const table = "func_before,func_after,vul\na,b,1\nc,c,0\nd,e,1\n";
    expect(String(await copy("a.csv", table, (position) => position >= 2, { paired: true }))).toBe(
      "func_before,func_after,vul\nc,c,0\nd,e,1\n",
    );
  });

  it("writes Parquet as JSONL with the same rows", async () => {
    const source = await readDataFile(fixture("parquet", "zstd.parquet"));
    const path = await copyRows(source, () => true, scratch());
    expect(basename(path)).toBe("zstd.jsonl");
    expect((await readDataFile(path)).rows).toEqual(source.rows);
  });

  it("copies each shard", async () => {
    const names = ["test-00000-of-00002.jsonl", "test-00001-of-00002.jsonl"];
    const out = scratch();
    await copyRows((await loadDataset(folderOf(named(...names)))).splits.test.full, (position) => position === 3, out);
    expect(readdirSync(out)).toEqual(names);
    expect((await loadDataset(out)).splits.test.full.rows.map((row) => row.func)).toEqual(["f0"]);
  });

  it("never replaces its source, and notices a source that changed", async () => {
    const file = await readDataFile(fileOf("a.jsonl", PAIR));
    const link = join(scratch(), "link");
    symlinkSync(dirname(file.path), link);
    await expectRefusal(
      copyRows(file, () => false, link),
      /would replace it/,
    );
    expect(readFileSync(file.path, "utf8")).toBe(PAIR);
    writeFileSync(file.path, PAIR + PAIR);
    await expectRefusal(
      copyRows(file, () => true, scratch()),
      /has changed/,
    );
  });
});
