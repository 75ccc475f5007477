import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { loadDataset, writeExample } from "../../src/index.js";
import { scratch } from "../harness/files.js";

it("writes a dataset whose test shares eight commits with train, and never writes over it", async () => {
  const out = scratch();
  const { data, predictions } = await writeExample({ out });
  const { train, test } = (await loadDataset(out)).splits;
  const seen = new Set(train.full.rows.map(({ func }) => func));
  expect(test.full.rows.filter(({ func }) => seen.has(func))).toHaveLength(8 * 7);
  expect(test.paired.rows.filter(({ func }) => seen.has(func))).toHaveLength(8 * 2);
  expect(data).toContainEqual({ file: "test.jsonl", rows: test.full.rows.length });

  const linesOf = (file) => readFileSync(join(out, file), "utf8").split("\n");
  const paired = predictions.filter((file) => file.includes("_paired"));
  expect(paired).toHaveLength(4);
  for (const file of paired)
    expect(linesOf(file.replace("_paired", ""))).toEqual(expect.arrayContaining(linesOf(file)));

  await expect(writeExample({ out })).rejects.toThrow("is not empty");
});
