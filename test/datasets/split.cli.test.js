import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { auditDataset } from "../../src/audit/audit-dataset.js";
import { loadDataset } from "../../src/data/load-dataset.js";
import { failingFindings } from "../../src/records/finding-kinds.js";
import { func, pair, writeDataset } from "../audit/datasets.js";
import { cli } from "../harness/cli.js";
import { scratch } from "../harness/files.js";

const range = (count) => [...Array(count).keys()];
const day = (number) => new Date(Date.UTC(2020, 0, 1 + number)).toISOString().slice(0, 10);
const about = (i) => ({ commit_id: `c${i}`, project: `p${i}`, commit_date: day(i) });
/** Commit i fixes one function, on day i, in a project of its own. */
const fixes = (count) => range(count).flatMap((i) => pair(func(`f${i}`), undefined, about(i)));

describe("--fail-on leak,time-order", () => {
  it("passes on what the command line splits, and fails on what it was given", async () => {
    const source = writeDataset({ train: fixes(10).slice(4), test: fixes(2) });
    const out = join(scratch(), "out");
    const { stdout } = await cli(["split", source, "--by", "time", "--sizes", "60,20,20", "--out", out]);
    expect(stdout).toMatch(/train +12 +6 +6 +60.0%/);
    expect(failingFindings(await auditDataset(await loadDataset(out)), ["leak", "time-order"])).toEqual([]);
    expect(await cli(["audit", source, "--no-tokenizer", "--fail-on", "leak,time-order"])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("Test starts at 2020-01-01"),
    });
  });
});
