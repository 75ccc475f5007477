import { spawnSync } from "node:child_process";
import { describe, expect, it } from "vitest";
import { sampleDataset } from "../../src/data/sample/sample-dataset.js";
import { SHAPES } from "../../src/data/sample/shapes.js";
import { mean } from "../../src/metrics/statistics.js";
import { groupBy } from "../../src/support/group-by.js";
import { fixture } from "../harness/files.js";

const sample = sampleDataset();
const splits = Object.entries(sample.splits).map(([name, split]) => ({ name, ...split }));
const allRows = splits.flatMap((split) => split.full.rows);
const pairsOf = ({ rows }) => rows.filter((row) => row.label === 1).map((row) => [row, rows[row.position ^ 1]]);

/** Each bug as a reader would spot it, written apart from the generator's templates. */
const SIGNS = {
  "CWE-120": /\bstr(cpy|cat)\(/,
  "CWE-787": /\bsprintf\(/,
  "CWE-242": /\bgets\(/,
  "CWE-193": /\[(\d+)\][\s\S]*<= \1\b/,
  "CWE-190": /alloc\(.* \* sizeof/,
  "CWE-78": /\bsystem\(/,
  "CWE-377": /\bmktemp\(/,
  "CWE-732": /\b0[0-7][0-7][2367]\b/,
  "CWE-134": /(fprintf|syslog)\(\w+, \w+\)/,
  "CWE-416": /free\((\w+)\);[\s\S]*\b\1\b/,
  "CWE-476": /\*(\w+) = (strchr|lookup|strdup|\w+alloc)\(.*\n(?!\s*if \(!?\1\))/,
};

/** The largest |MCC| of any cut on length, even one chosen on these very rows. */
function bestLengthMcc(rows) {
  const positives = rows.filter((row) => row.label === 1).length;
  const mccs = [...new Set(rows.map((row) => row.func.length))].map((cut) => {
    const flagged = rows.filter((row) => row.func.length > cut);
    const hits = flagged.filter((row) => row.label === 1).length;
    const spread = flagged.length * (rows.length - flagged.length) * positives * (rows.length - positives);
    return spread === 0 ? 0 : Math.abs(hits * rows.length - flagged.length * positives) / Math.sqrt(spread);
  });
  return Math.max(...mccs);
}

describe("the sample", () => {
  it("is marked synthetic, and follows from its seed", () => {
    expect(sample).toMatchObject({ name: "sample", synthetic: true });
    expect(sampleDataset()).toEqual(sample);
    const other = sampleDataset({ seed: 2 }).splits.train.full;
    expect(other.rows[0].func).not.toBe(allRows[0].func);
    expect(other.sha256).not.toBe(sample.splits.train.full.sha256);
  });

  it("repeats no function and no idx", () => {
    expect(new Set(allRows.map((row) => row.func.replace(/\s/g, ""))).size).toBe(allRows.length);
    expect(new Set(allRows.map((row) => row.idx)).size).toBe(allRows.length);
  });

  it("keeps each function shape and each commit in one split", () => {
    const shapes = Object.values(SHAPES).flatMap((ofSplit) => ofSplit.map((shape) => shape.code));
    expect(new Set(shapes).size).toBe(shapes.length);
    const commits = splits.flatMap(({ full }) => [...new Set(full.rows.map((row) => row.commit))]);
    expect(new Set(commits).size).toBe(commits.length);
  });

  it("has its CWE's bug in each vulnerable function, and no bug in any other", () => {
    const found = allRows.map(({ func }) => Object.keys(SIGNS).filter((cwe) => SIGNS[cwe].test(func)));
    expect(found).toEqual(allRows.map((row) => (row.label === 1 ? row.cwe : [])));
  });

  it("is valid C", () => {
    const functions = allRows.map(({ func, idx }) => func.replace(/\w+(?=\()/, `$&_${idx}`));
    const strict = ["implicit-function-declaration", "return-type", "int-conversion", "shadow"];
    const flags = ["-fsyntax-only", "-std=gnu11", "-Wno-format-security", ...strict.map((name) => `-Werror=${name}`)];
    const { status, stderr } = spawnSync("cc", [...flags, "-include", fixture("sample", "prelude.h"), "-xc", "-"], {
      input: functions.join("\n"),
      encoding: "utf8",
    });
    expect(status, stderr).toBe(0);
  });
});

describe.each(splits)("the sample's $name split", ({ full, paired }) => {
  it("has every kind of bug", () => {
    expect(new Set(pairsOf(paired).map(([row]) => row.cwe[0]))).toEqual(new Set(Object.keys(SIGNS)));
  });

  it.each(["commit", "project", "message", "date", "cwe", "fields"])("has one vulnerable row in 7 of any %s", (key) => {
    for (const rows of groupBy(full.rows, (row) => String(row[key])).values()) {
      expect(7 * rows.filter((row) => row.label === 1).length).toBe(rows.length);
    }
  });

  it("has a paired view of all its vulnerable functions and their fixes", () => {
    expect([full.paired, paired.paired]).toEqual([false, true]);
    expect(paired.rows).toHaveLength((2 * full.rows.length) / 7);
    const byIdx = new Map(full.rows.map((row) => [row.idx, row]));
    for (const [position, row] of paired.rows.entries()) {
      expect(row).toEqual({ ...byIdx.get(row.idx), position, pair: Math.floor(position / 2) });
    }
    for (const [vulnerable, fixed] of pairsOf(paired)) {
      expect(fixed).toMatchObject({ label: 0, commit: vulnerable.commit });
      expect(fixed.func.split("\n")[0]).toBe(vulnerable.func.split("\n")[0]);
    }
  });

  it("cannot be told apart by length", () => {
    expect(bestLengthMcc(full.rows)).toBeLessThan(0.2);
    expect(bestLengthMcc(paired.rows)).toBeLessThan(0.2);
    const growth = pairsOf(paired).map(([vulnerable, fixed]) => fixed.func.length - vulnerable.func.length);
    expect(Math.abs(mean(growth.map(Math.sign)))).toBeLessThan(0.2);
    expect(Math.abs(mean(growth))).toBeLessThan(2);
  });
});
