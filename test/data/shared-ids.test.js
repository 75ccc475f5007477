import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { readDataFile } from "../../src/data/read-file.js";
import { readPredictions } from "../../src/data/read-predictions.js";
import { scratch, writeJsonl } from "../harness/files.js";

it("refuses predictions sorted by score when a pair's halves share their id", async () => {
  const folder = scratch();
  const pairs = Array.from({ length: 20 }, (_, idx) => ({ idx, func_before: `a${idx}`, func_after: `b${idx}` }));
  const data = await readDataFile(writeJsonl(join(folder, "pairs.jsonl"), pairs));
  const lines = data.rows.map(({ idx }, row) => [idx, (((17 * row) % 40) + 0.5) / 40]);
  const read = (rows) => {
    writeFileSync(join(folder, "p.csv"), ["idx,prob", ...rows].join("\n"));
    return readPredictions(join(folder, "p.csv"), data);
  };
  expect([...(await read(lines)).scores]).toEqual(lines.map(([, score]) => score));
  await expect(read(lines.toSorted((a, b) => b[1] - a[1]))).rejects.toThrow(/not in the data's order/);
});
