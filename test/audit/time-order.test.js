import { describe, expect, it } from "vitest";
import { auditDataset } from "../../src/audit/audit-dataset.js";
import { failingFindings } from "../../src/records/finding-kinds.js";
import { dataset, func, pair } from "./datasets.js";

describe("--fail-on time-order", () => {
  const [early, middle, late] = [1, 2, 3].map((day) => pair(func(`f${day}`), undefined, { date: `2020-01-0${day}` }));
  const gate = async (files, kinds = ["time-order"]) =>
    failingFindings(await auditDataset(await dataset(files)), kinds);

  it("fails where a split starts before the last one ends, which `all` does not ask", async () => {
    const files = { train_paired: [...early, ...late], test_paired: middle };
    expect(await gate(files)).toMatchObject([
      { detail: expect.stringMatching(/test starts at 2020-01-02.*train ends at 2020-01-03/) },
    ]);
    expect(await gate(files, ["all"])).toEqual([]);
  });

  it("is an error, not a pass, where a split has no dates", async () => {
    await expect(gate({ train: pair(func("a")), test: late })).rejects.toThrow(/skipped/);
    await expect(gate({ train: pair(func("a")), valid: middle, test: late })).rejects.toThrow(
      /no row of train has a date/,
    );
  });
});
