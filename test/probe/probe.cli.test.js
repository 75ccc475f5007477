import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { probe, readDataFile, sampleDataset, writeRewrites } from "../../src/index.js";
import { cliJson } from "../harness/cli.js";
import { scratch, writeJsonl } from "../harness/files.js";

const data = sampleDataset().splits.test.paired;
const detector = (answer) => ({ name: "it", predict: ({ rows }) => rows.map(({ func }) => answer(func)) });

describe("a detector that runs elsewhere", () => {
  const folder = scratch();
  const records = data.rows
    .slice(0, 60)
    .map(({ idx, func, label, commit }) => ({ idx, func, target: label, commit_id: commit }));
  const file = writeJsonl(join(folder, "test_paired.jsonl"), records);
  const out = join(folder, "rewrites");
  const answer = (func) => 1 / (1 + func.length / 200);

  it("gets the same result through files as it would here", async () => {
    const written = await cliJson(["probe", "--data", file, "--write", out]);
    expect(written.rewrites[0]).toMatchObject({ name: "reformat", rows: 60 });
    await expect(probe({ data: file, predictions: out })).rejects.toThrow(/no predictions for original.jsonl/);
    const names = readdirSync(out);
    expect(names).toHaveLength(10);
    for (const name of names) {
      const { rows } = await readDataFile(join(out, name), { paired: true });
      expect(rows.map(({ idx, label }) => [idx, label])).toEqual(records.map(({ idx, target }) => [idx, target]));
      const lines = rows.toReversed().map(({ idx, func }) => `${idx},${answer(func)}\n`);
      writeFileSync(join(out, name.replace("jsonl", "predictions.csv")), `idx,probability\n${lines.join("")}`);
    }
    const page = join(folder, "probe.html");
    const elsewhere = await cliJson([
      "probe",
      "--data",
      file,
      "--predictions",
      out,
      "--resamples",
      100,
      "--html",
      page,
    ]);
    expect(elsewhere).toEqual(
      JSON.parse(
        JSON.stringify({
          ...(await probe({ data: file, model: detector(answer), resamples: 100 })),
          detector: "rewrites",
        }),
      ),
    );
    expect(readFileSync(page, "utf8")).toContain("Probe of rewrites");
    await expect(probe({ data: file, predictions: out, seed: 2 })).rejects.toThrow(/Give the --data, --seed/);
  });

  it("replaces no file", async () => {
    const taken = join(folder, "taken");
    mkdirSync(taken);
    writeFileSync(join(taken, "reformat.jsonl"), "mine");
    await expect(writeRewrites({ data: file, out: taken })).rejects.toThrow(/not empty/);
    expect(readFileSync(join(taken, "reformat.jsonl"), "utf8")).toBe("mine");
  });
});
