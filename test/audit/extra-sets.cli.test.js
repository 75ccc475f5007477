import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, it } from "vitest";
import { cli, cliJson } from "../harness/cli.js";
import { scratch, writeJsonl } from "../harness/files.js";
import { benign, edited, func, pair, vulnerable, writeDataset } from "./datasets.js";

const [a, b, c, d, e, f, g, h] = [..."abcdefgh"].map(func);
const data = writeDataset({
  train: [vulnerable(a, { commit_id: "c1" }), benign(b), benign(c), benign(g)],
  train_paired: pair(f),
  valid: [vulnerable(c), benign(d)],
  test: [vulnerable(e), benign(func("test"))],
});
const extras = writeDataset({
  shared: [
    benign(e),
    vulnerable(`// copy\n${a}`),
    benign(edited(b)),
    vulnerable(c),
    benign(edited(d)),
    benign(f),
    benign(h, { commit_id: "C1" }),
    vulnerable(h),
  ],
  apart: [vulnerable(h), benign(e)],
});
const [shared, apart] = ["shared", "apart"].map((name) => join(extras, `${name}.jsonl`));
const options = { env: { VULNASSAY_CACHE: scratch() } };
const study = (out, ...flags) => ["study", "--data", data, "--model", "length", "--out", out, ...flags];
const read = (folder, name) => readFileSync(join(folder, name), "utf8");

describe("a study with extra test files", () => {
  const out = join(scratch(), "study");
  const command = study(out, "--extra-test", `${shared},${apart}`);
  const COUNTS = "4 of the 8 test functions are also in the data used for training";
  let printed;
  beforeAll(async () => {
    printed = (await cli(command, options)).stdout.replace(/\s+/g, " ");
  });

  it("counts their rows that copy one that it trained or validated on", () => {
    expect(JSON.parse(read(out, "audit.json")).extraSets).toMatchObject([
      {
        set: "extra-data-shared",
        rows: [1, 2, 3, 4],
        train: { code: { rows: 3, vulnerable: 2 }, exactCode: { rows: 2 }, commit: { rows: 1 } },
        valid: { code: { rows: 2, vulnerable: 1 }, exactCode: { rows: 1 }, commit: null },
      },
      { set: "extra-data-apart", rows: [] },
    ]);
  });

  it("leaves the dataset's own findings as they are without them", async () => {
    const stored = JSON.parse(read(out, "audit.json"));
    expect({ ...stored, extraSets: [] }).toEqual(await cliJson(["audit", data, "--no-tokenizer"], options));
  });

  it("says so beside the results of the set that overlaps, and of no other", () => {
    const warned = (sections) => sections.slice(1).map((section) => section.includes(COUNTS));
    expect(printed.match(/On \S+ \d+ of the \d+ test functions/g)).toEqual([
      "On shared.jsonl: 4 of the 8 test functions",
    ]);
    expect(printed).not.toContain("extra-");
    const page = read(out, "report.html");
    expect(warned(page.slice(0, page.indexOf('id="details"')).split("The file is "))).toEqual([false, true, false]);
    expect(printed).toContain("1 row of this set shares a commit");
  });

  it("also judges that set without the copies, as if the file had never held them", async () => {
    const lines = readFileSync(shared, "utf8").trim().split("\n");
    const records = [0, 5, 6, 7].map((row) => JSON.parse(lines[row]));
    const rest = writeJsonl(join(scratch(), "rest.jsonl"), records);
    const expected = await cliJson(study(join(scratch(), "study"), "--extra-test", rest), options);
    const { sets, baselines } = JSON.parse(read(out, "summary.json"));
    expect(Object.keys(sets).slice(1)).toEqual(["extra-data-shared", "extra-data-shared.unseen", "extra-data-apart"]);
    expect(sets["extra-data-shared.unseen"]).toMatchObject({ rows: 4, vulnerable: 1, partOf: "extra-data-shared" });
    const figures = ({ slices, verdict: { reason, ...verdict }, ...rest }) => ({ verdict, ...rest });
    expect(baselines.map((row) => figures(row.sets["extra-data-shared.unseen"]))).toEqual(
      expected.baselines.map((row) => figures(Object.values(row.sets)[1])),
    );
    for (const { sets } of baselines) {
      expect(sets["extra-data-shared"].verdict).toEqual(sets["extra-data-shared.unseen"].verdict);
    }
  });

  it("says so in the files that go into a paper", () => {
    expect(read(out, "tables/results.extra-data-shared.tex")).toContain(
      "the 4 functions with no copy in the training data",
    );
    expect(read(out, "tables/results.extra-data-shared.unseen.md")).toContain("4 rows, 1 vulnerable");
    expect(read(out, "tables/methods.md")).toContain("the verdicts rest on the 4 unseen ones");
  });

  it("leaves a pair out whole when one half is a copy", async () => {
    const folder = writeDataset({ other_paired: [vulnerable(h), benign(b), ...pair(func("new"))] });
    const { sets } = await cliJson(
      study(join(scratch(), "study"), "--extra-test", join(folder, "other_paired.jsonl")),
      options,
    );
    expect(sets["extra-data-other_paired.unseen"]).toMatchObject({ rows: 2, pairs: 1 });
  });

  it("is warned of by train too", async () => {
    const { stdout } = await cli(
      ["train", ...study(scratch(), "--extra-test", `${shared},${apart}`).slice(1)],
      options,
    );
    expect(stdout.replace(/\s+/g, " ").match(/\S+ \d+ of the \d+ test functions/g)).toEqual([
      "shared.jsonl: 4 of the 8 test functions",
    ]);
  });

  it("says that they are unchecked where neither its rows nor an audit name the copies", async () => {
    rmSync(join(out, "audit.json"));
    const { copies, ...rows } = JSON.parse(read(out, "rows/extra-data-apart.json"));
    writeFileSync(join(out, "rows/extra-data-apart.json"), JSON.stringify(rows));
    const { sets } = await cliJson(["report", out], options);
    expect(sets["extra-data-apart"].warnings.join()).toMatch(/not checked for rows that were trained on/);
  });
});
