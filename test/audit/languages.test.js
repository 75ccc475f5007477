import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { auditDataset } from "../../src/audit/audit-dataset.js";
import { loadDataset } from "../../src/data/load-dataset.js";
import { cleanDataset } from "../../src/datasets/clean-dataset.js";
import { textsAs } from "../../src/languages/row-texts.js";
import { auditSchema } from "../../src/records/audit.js";
import { failingFindings } from "../../src/records/finding-kinds.js";
import { cli } from "../harness/cli.js";
import { scratch, TEST_DATA } from "../harness/files.js";
import { benign, dataset, edited, found, func, pair, vulnerable, writeDataset } from "./datasets.js";

const PYTHON = { language: "Python" };
const INDENTED = ["def save(u):\n  if u.ok:\n    log()\n  write()", "def save(u):\n  if u.ok:\n    log()\n    write()"];
const DIVIDED = ["def page(n):\n  return n // size", "def page(n):\n  return n // max(size, 1)"];
const RUBY = "def quote(s)\n  s.tr('(', ')') # }\nend";
const pythonPairs = (fields) => [INDENTED, DIVIDED].flatMap((halves) => pair(...halves, fields));
const READING_C = ["near-duplicate", "cosmetic-fix", "mismatched-pair", "broken-function"];

describe("code that is not C or C++", () => {
  it("is never removed by a rule for C, and clean says which it skipped", async () => {
    const data = await dataset({ train_paired: [...pythonPairs(PYTHON), ...pair("x = (", "y = {", { lang: "ruby" })] });
    const { removed, skipped } = await cleanDataset(data, { out: scratch(), drop: ["all"] });
    expect(removed).toEqual([]);
    expect(skipped.filter(({ reason }) => /not C or C\+\+/.test(reason)).map(({ check }) => check)).toEqual(READING_C);
  });

  it("is named by --language, which a warning asks for", async () => {
    const folder = writeDataset({ train_paired: pythonPairs() });
    const clean = (...flags) => cli(["clean", folder, "--out", scratch(), ...flags]);
    expect((await clean()).stderr).toMatch(/look like Python.*--language python/);
    const { stdout, stderr } = await clean("--language", "python");
    expect([stdout, stderr]).toEqual([expect.stringMatching(/Nothing had to be removed.*not C or C\+\+/s), ""]);
  });

  it("has its exact copies found, also where only one states its language", async () => {
    const data = await dataset({
      train: [benign(RUBY, { language: "Ruby" }), benign(INDENTED[0], PYTHON), benign(INDENTED[0], PYTHON)],
      test: [benign(RUBY), benign(INDENTED[1], PYTHON)],
    });
    const audit = await auditDataset(data);
    expect(found(audit, "duplicate")).toEqual(["train:0 test:0", "train:1 train:2"]);
    expect(audit.findings).toHaveLength(2);
  });

  it("makes those checks skipped, not passed, and cannot be gated on them", async () => {
    const audit = auditSchema.parse(await auditDataset(await dataset({ test_paired: pythonPairs(PYTHON) })));
    expect(audit.checks.filter(({ check }) => READING_C.includes(check)).map(({ status }) => status)).toEqual(
      Array(4).fill("skipped"),
    );
    expect([audit.fixes.tokens, audit.shortcuts.filter(({ shortcut }) => shortcut === "token")]).toEqual([null, []]);
    expect(audit.files[0].columns).toEqual({ func: "func", label: "target", language: "language" });
    expect(() => failingFindings(audit, ["broken-function"])).toThrow(/skipped/);
  });

  it("leaves the checks to run on the C beside it", async () => {
    const [a, b] = [func("a"), func("b")];
    const java = { language: "Java" };
    const rows = [
      benign(a, { language: "cpp" }),
      benign(edited(a), { language: "" }),
      benign("int f() {", { language: "h" }),
    ];
    const audit = await auditDataset(await dataset({ train: [...rows, benign(b, java), benign(edited(b), java)] }));
    expect(found(audit, "near-duplicate")).toEqual(["train:0 train:1"]);
    expect(failingFindings(audit, ["broken-function"])).toHaveLength(1);
    expect(audit.skipped).toContainEqual({
      check: "broken-function",
      reason: expect.stringMatching(/2 of 5/),
      partly: true,
    });
  });

  it("is left as it is in compact text", async () => {
    const { splits } = await dataset({
      test: [vulnerable(DIVIDED[0], PYTHON), benign("f( ) ; // c", { language: "C/C++" })],
    });
    expect(textsAs(splits.test.full, { text: "compact", commitContext: false })).toEqual([DIVIDED[0], "f( ) ;"]);
  });

  it("is not called broken for Rust's lifetimes, even with no language stated", async () => {
    const rust = "#[inline]\npub(crate) fn name<'a>(x: &'a Row) -> &'a str {\n  x.name\n}";
    expect(found(await auditDataset(await dataset({ test: [benign(rust)] })), "broken-function")).toEqual([]);
  });

  it.skipIf(!TEST_DATA)("in CleanVul has the conflicts of its exact texts, and no finding for C", async () => {
    const data = await loadDataset(join(TEST_DATA, "other-languages"));
    const { rows } = data.splits.all.paired;
    const fixes = new Set(rows.filter((row) => row.label === 0).map((row) => row.func));
    const conflicts = new Set(rows.filter((row) => row.label === 1 && fixes.has(row.func)).map((row) => row.func));
    const audit = await auditDataset(data);
    expect(found(audit, "label-conflict")).toHaveLength(conflicts.size);
    expect(READING_C.flatMap((check) => found(audit, check))).toEqual([]);
  });
});
