import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { fitBaseline, loadBaseline } from "../../src/detectors/linear/baselines.js";
import { CODE_COUNT_NAMES, countCode } from "../../src/detectors/linear/code-counts.js";
import { python } from "../../src/languages/python/python.js";
import { margins } from "../../src/records/logits.js";
import { scratch } from "../harness/files.js";

it("counts Python's words and blocks as their counterparts in C", () => {
  const func = "def f(a):\n  # why\n  if a and not b:\n    g(len(a) // 2)\n  elif c:\n    raise E";
  const counts = Object.fromEntries(countCode(func, python).counts.map((count, i) => [CODE_COUNT_NAMES[i], count]));
  const expected = { branches: 2, logical: 2, jumps: 1, statements: 2, blocks: 3, depth: 2, calls: 2, comments: 1 };
  expect(counts).toMatchObject({ ...expected, arithmetic: 1, sizeofs: 1, lines: 5 });
});

it("reads a row in its language, but as C in a baseline that was saved without languages", async () => {
  // Of one length, and to C the same up to a comment.
  const rows = Array.from({ length: 8 }, (_, i) => ({
    func: `x = a // ${i % 2 ? "eval" : "bool"}(text)`,
    label: i % 2,
    language: "python",
  }));
  const gapOf = (baseline) => margins(baseline.score(rows.slice(0, 2))).reduce((benign, other) => other - benign);
  const folder = scratch();
  await (await fitBaseline("tokens", rows, rows)).save(folder);
  expect(gapOf(await loadBaseline(folder))).toBeGreaterThan(1);

  const path = join(folder, "baseline.json");
  writeFileSync(path, JSON.stringify({ ...JSON.parse(readFileSync(path, "utf8")), formatVersion: 1 }));
  expect(gapOf(await loadBaseline(folder))).toBe(0);
});
