import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { checkCommitContext, rowTexts } from "../../src/data/commit-context.js";
import { readDataFile, readRows } from "../../src/data/read-file.js";
import { TEST_DATA } from "../harness/files.js";
import { expectRefusal, fileOf, jsonl } from "./write.js";

const read = (records, options, name = "a.jsonl") => readDataFile(fileOf(name, jsonl(records)), options);
const summary = ({ rows }) => rows.map(({ func, label, pair }) => `${func}:${label}${pair === null ? "" : `:${pair}`}`);
const labelled = (...targets) => targets.map((target, i) => ({ func: `f${i}`, target }));
const SHA = "0123456789abcdef0123456789abcdef01234567";

const BIGVUL = [
  { func_before: "ok", func_after: "ok", vul: 0, "CWE ID": "CWE-89", "Publish Date": "2012-04-13" },
  { func_before: "bug", func_after: "fix", vul: 1, "CWE ID": "", "Publish Date": "" },
];
const MEGAVUL = [
  { func_before: null, func: "ok", is_vul: false, cwe_ids: ["CWE-Other"], repo_name: "o/r", commit_date: 1577934245 },
  { func_before: "bug", func: "fix", is_vul: true, cwe_ids: ["CWE-79"], repo_name: "o/r", commit_hash: SHA },
];

describe("layouts", () => {
  it.each([
    [
      "primevul",
      {
        idx: 1,
        func: "f",
        target: 1,
        project: "p",
        commit_id: SHA,
        commit_message: "m\n",
        cwe: ["CWE-20"],
        func_hash: 1,
      },
      { idx: "1", project: "p", commit: SHA, message: "m\n", cwe: ["CWE-20"] },
    ],
    [
      "primevul",
      {
        id: 9,
        idx: 1,
        func: "f",
        target: 1,
        hash: 1,
        commit_message: "None",
        message: "m",
        cwe: "['CWE-20', 'CWE-78']",
      },
      { idx: "1", message: "m", cwe: ["CWE-20", "CWE-78"] },
    ],
    ["codexglue", { project: "qemu", commit_id: SHA, target: 1, func: "f", idx: 0 }, { idx: "0", project: "qemu" }],
    ["devign", { project: "qemu", commit_id: SHA, target: 1, func: "f" }, { idx: null, commit: SHA }],
    [
      "diversevul",
      { func: "f", target: 1, cwe: [], project: "p", commit_id: SHA, hash: 1, size: 3, message: "m" },
      { message: "m", cwe: [] },
    ],
    ["reveal", { functionSource: "f", label: 1, project: "debian" }, { project: "debian" }],
    [
      "sven",
      { func_src_before: "f", func_src_after: "g", commit_link: `github.com/o/r/commit/${SHA}`, vul_type: "cwe-078" },
      { commit: SHA, project: "r", cwe: ["CWE-78"], pair: 0 },
    ],
    [
      "cleanvul",
      { func_before: "f", func_after: "g", commit_msg: "m", cwe_id: "CWE-22", date: "2020-01-02 03:04:05+01:00" },
      { message: "m", date: "2020-01-02T02:04:05.000Z", pair: 0 },
    ],
  ])("%s", async (layout, record, expected) => {
    const file = await read([record]);
    expect(file.layout).toBe(layout);
    expect(file.rows[0]).toMatchObject({ func: "f", label: 1, ...expected });
  });

  it("keeps BigVul's benign rows benign, and pairs only its vulnerable rows", async () => {
    const file = await read(BIGVUL);
    expect([file.layout, file.paired, ...summary(file)]).toEqual(["bigvul", false, "ok:0", "bug:1"]);
    expect(file.rows[0]).toMatchObject({ cwe: ["CWE-89"], date: "2012-04-13T00:00:00.000Z" });
    const events = [];
    expect(summary(await read(BIGVUL, { paired: true, onProgress: (event) => events.push(event.message) }))).toEqual([
      "bug:1:0",
      "fix:0:0",
    ]);
    expect(events.join()).toMatch(/1 benign rows/);
  });

  it("takes MegaVul's vulnerable code from func_before, since func is the fix", async () => {
    const file = await read(MEGAVUL);
    expect([file.layout, ...summary(file)]).toEqual(["megavul", "ok:0", "bug:1"]);
    expect(file.rows[0]).toMatchObject({ cwe: [], project: "o/r", date: "2020-01-02T03:04:05.000Z" });
    expect(summary(await read(MEGAVUL, { paired: true }))).toEqual(["bug:1:0", "fix:0:0"]);
  });

  it("does not take MegaVul's fix for the vulnerable code when its empty fields were left out", async () => {
    const benign = { ...MEGAVUL[0], func_before: undefined };
    expect(summary(await read([benign, MEGAVUL[1]]))).toEqual(["ok:0", "bug:1"]);
    await expectRefusal(read([...Array(500).fill(benign), MEGAVUL[1]]), /line 501: this row has "func_before"/);
  });

  it("does not guess when MegaVul's label was renamed", async () => {
    const renamed = MEGAVUL.map(({ is_vul, ...rest }) => ({ ...rest, target: is_vul }));
    await expectRefusal(read(renamed), /--after-column func/);
    expect(summary(await read(renamed, { columns: { after: "func" } }))).toEqual(["ok:0", "bug:1"]);
  });

  it("takes ReVeal's labels from its file names", async () => {
    const records = [{ code: "f", hash: 1, project: "chrome", size: 1 }];
    expect(summary(await read(records, {}, "vulnerables.json"))).toEqual(["f:1"]);
    expect(summary(await read(records, {}, "non-vulnerables.json"))).toEqual(["f:0"]);
  });

  it("reads other columns by name, and says which there are", async () => {
    const records = [{ Body: "f", "Is Bad": "yes", key: "k", old: "a", new: "b" }];
    await expectRefusal(read(records), /\n {2}"Body": "f"\n {2}"Is Bad": "yes".*--func-column/s);
    await expectRefusal(read(records, { columns: { func: "body" } }), /--label-column/);
    await expectRefusal(read(records, { columns: { func: "text" } }), /no column "text"/);
    const columns = { func: "body", label: "is_bad", idx: "key" };
    await expectRefusal(
      read(records, { columns: { ...columns, commit: "sha" } }),
      /no column "sha" for --commit-column/,
    );
    expect((await read(records, { columns })).rows[0]).toMatchObject({ func: "f", label: 1, idx: "k" });
    expect(summary(await read(records, { columns: { before: "old", after: "new" } }))).toEqual(["a:1:0", "b:0:0"]);
  });

  it("refuses two label columns that disagree", async () => {
    const records = [
      { func: "f", target: 1, label: 1 },
      { func: "g", target: 1, label: 0 },
    ];
    await expectRefusal(read(records), /line 2: the labels "target" and "label" disagree/);
    expect(summary(await read(records, { columns: { label: "label" } }))).toEqual(["f:1", "g:0"]);
  });

  it("does not turn a row that lacks its label into a pair", () =>
    expectRefusal(read([BIGVUL[0], { func_before: "a", func_after: "b" }]), /line 2: the label "vul" is missing/));

  it("reads unlabelled rows where labels are optional", async () => {
    const path = fileOf("a.jsonl", jsonl([...labelled(1, -1, null), { func: "f3" }]));
    expect(summary(await readRows(path))).toEqual(["f0:1", "f1:null", "f2:null", "f3:null"]);
  });

  it("lists the fields that hold a value, once for rows that have the same", async () => {
    const { rows } = await read(["", "CWE-1", "nan"].map((cwe) => ({ func: "f", target: 0, cwe })));
    expect(rows.map((row) => row.fields)).toEqual([
      ["func", "target"],
      ["func", "target", "cwe"],
      ["func", "target"],
    ]);
    expect(rows[0].fields).toBe(rows[2].fields);
  });

  it("leaves an ambiguous date unknown, and says so", async () => {
    const events = [];
    const { rows } = await read([{ func: "f", target: 0, date: "01/02/2024" }], {
      onProgress: (event) => events.push(event),
    });
    expect(rows[0].date).toBeNull();
    expect(events.find(({ type }) => type === "warning").message).toMatch(/01\/02\/2024/);
  });
});

describe("pairs", () => {
  it("are adjacent rows in either order, by name or by option", async () => {
    const expected = ["f0:1:0", "f1:0:0", "f2:0:1", "f3:1:1"];
    expect(summary(await read(labelled(1, 0, 0, 1), {}, "x_test_paired.jsonl"))).toEqual(expected);
    expect(summary(await read(labelled(1, 0, 0, 1), { paired: true }))).toEqual(expected);
  });

  it.each(["unpaired.jsonl", "test_non_paired.jsonl", "repaired.jsonl"])("%s is not paired", async (name) => {
    expect((await read(labelled(1, 0), {}, name)).paired).toBe(false);
  });

  it("need one row of each label", () =>
    expectRefusal(read(labelled(1, 0, 1, 1), { paired: true }), /line 4: .* partner above are both vulnerable/));

  it.each([
    ["test.jsonl", true, /are none, leave out --paired\.$/],
    ["test_pairs.jsonl", false, /are none, take "pairs" out of its name\.$/],
    ["test_paired.jsonl", true, /are none, leave out --paired and take "paired" out of its name\.$/],
  ])("advise undoing only what made %s a paired file", async (name, paired, advice) => {
    for (const rows of [labelled(0, 0), labelled(1, 0, 1)]) {
      await expectRefusal(read(rows, { paired }, name), advice);
    }
  });

  it("need an even count", () => expectRefusal(read(labelled(1, 0, 1), { paired: true }), /line 3: .* no partner/));
});

describe("commit context", () => {
  const withMessages = (...messages) => messages.map((message, i) => ({ func: `f${i}`, target: i % 2, message }));

  it("is the message, two newlines and the function", async () => {
    const file = await read(withMessages("m", ""));
    expect(rowTexts(file, true)).toEqual(["m\n\nf0", "f1"]);
    expect(rowTexts(file, false)).toEqual(["f0", "f1"]);
  });

  it("gives a pair's halves the same message", async () => {
    const file = await read(withMessages("", "a", "b", "c", "", ""), { paired: true });
    expect(rowTexts(file, true)).toEqual(["a\n\nf0", "a\n\nf1", "b\n\nf2", "b\n\nf3", "f4", "f5"]);
  });

  it("is refused for a file without any message", async () => {
    const file = await read(labelled(1, 0));
    expect(() => checkCommitContext(file)).toThrow(/no commit messages/);
  });
});

describe.skipIf(!TEST_DATA)("real files read with no flags", () => {
  // Counted with Python's csv and json modules.
  it.each([
    ["bigvul.csv", "bigvul", 5, 5],
    ["codexglue.jsonl", "codexglue", 966, 70],
    ["primevul-original.jsonl", "primevul", 42, 42],
    ["reveal.jsonl", "reveal", 228, 20],
    ["sven.jsonl", "sven", 16, 8],
  ])("%s", async (name, ...expected) => {
    const { layout, rows } = await readDataFile(join(TEST_DATA, "other-layouts", name));
    expect([layout, rows.length, rows.filter((row) => row.label).length]).toEqual(expected);
  });
});
