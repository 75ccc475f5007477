import { readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { beforeAll, expect, it } from "vitest";
import { predict, runStudy, scan, trainDetector } from "../../src/index.js";
import { cli, cliJson } from "../harness/cli.js";
import { fixture, scratch, writeJsonl } from "../harness/files.js";
import { toyData } from "../harness/toy-data.js";
import { fn, tree } from "./trees.js";

/** 200 benign functions of 200 lengths, and 50 vulnerable ones that are mostly longer. */
const rowsOf = (split, shift) =>
  Array.from({ length: 250 }, (_, idx) => {
    const target = Number(idx >= 200);
    const size = shift + (target ? 110 + 2 * (idx - 200) : idx);
    return {
      idx,
      target,
      size,
      func: `int ${split[0]}${split[1]}${1000 + idx}(void) { return 1${"0".repeat(size)}; }`,
    };
  });
const rows = { train: rowsOf("train", 0), valid: rowsOf("valid", 0), test: rowsOf("test", 3) };
const treeOf = (split) => tree(Object.fromEntries(rows[split].map(({ idx, func }) => [`${idx}.c`, func])));
const summaryOf = ({ model }) => model.summary.join(" ");

let model;
const data = scratch();
beforeAll(async () => {
  for (const [split, own] of Object.entries(rows)) writeJsonl(join(data, `${split}.jsonl`), own);
  ({ model } = await trainDetector({ model: "length", data, fprBudget: 0.03, out: scratch() }));
});

// The benign sizes are 0 to 199, so flagging k of them means flagging from size 200 − k.
it.each([
  [undefined, 0.005, 1],
  [0.03, 0.03, 6],
  [0.07, 0.05, 10],
  [0, 0, 0],
])("a budget of %s flags within %s on validation, with the figures of that threshold", async (fprBudget, used, k) => {
  const flaggedIn = async (split) => {
    const result = await scan({ path: treeOf(split), model, fprBudget, threshold: 0 });
    const flagged = result.functions.filter((found) => found.flagged);
    return { result, flagged: flagged.map(({ file }) => rows[split][Number.parseInt(file, 10)]) };
  };
  expect((await flaggedIn("valid")).flagged.filter(({ target }) => !target)).toHaveLength(k);
  const { result, flagged } = await flaggedIn("test");
  const expected = rows.test.filter(({ size }) => size >= 200 - k);
  const hits = expected.filter(({ target }) => target).length;
  expect(flagged).toHaveLength(expected.length);
  expect(result.model.budget).toMatchObject({ fprBudget: used, validation: { benign: 200, flagged: k } });
  expect(result.model.measured).toMatchObject({ precision: hits / expected.length, recall: hits / 50 });
  expect(summaryOf(result)).toContain(`recall ${(hits / 50).toFixed(3)}`);
  expect(summaryOf(result).includes("too few")).toBe(k === 0);
});

it("a study's kept model gains the budget that the study is run again with", async () => {
  const out = scratch();
  for (const fprBudget of [0.005, 0.03]) await runStudy({ model: "length", data, keepModels: "all", fprBudget, out });
  const kept = readdirSync(out, { recursive: true }).find((file) => /length.*vulnassay\.json$/.test(file));
  const result = await scan({ path: treeOf("valid"), model: join(out, dirname(kept)), fprBudget: 0.03 });
  expect(result.model.budget).toMatchObject({ fprBudget: 0.03, validation: { flagged: 6 } });
});

it("predict still flags at the best MCC", async () => {
  const { predictions } = await predict({ model, data: join(data, "valid.jsonl") });
  expect(predictions.flags.slice(0, 200).filter(Boolean).length).toBeGreaterThan(50);
});

const path = tree({ "a.c": fn("risky", "gets") });

it("says so where validation has few benign rows, or only fixes", async () => {
  const trained = await trainDetector({ model: "tokens", data: toyData(undefined, 2), out: scratch() });
  expect(summaryOf(await scan({ path, model: trained.model }))).toMatch(/0 of its 20 benign.*too few.*1 in 21/);
  const paired = await trainDetector({ model: "tokens", data: "sample", paired: true, out: scratch() });
  expect(summaryOf(await scan({ path, model: paired.model }))).toContain("all fixes of vulnerable functions");
});

it.each([
  ["f611dc4", "trained", "tokens"],
  ["dbeb9d1", "trained"],
])("a model that %s saved flags at its own threshold, says so, and refuses the flag", async (...folder) => {
  const command = ["scan", path, "--model", fixture(...folder)];
  const result = await cliJson(command);
  expect([result.model.budget, result.counts.scored]).toEqual([null, 1]);
  expect(summaryOf(result)).toMatch(/Measured precision.*saved without thresholds for --fpr-budget/);
  const { code, stderr } = await cli([...command, "--fpr-budget", 0.01]);
  expect([code, stderr]).toEqual([2, expect.stringContaining("Run the command that trained it again")]);
});

it("refuses a budget that is no rate, or that the model cannot keep", async () => {
  await expect(scan({ path, model, fprBudget: 5 })).rejects.toThrow(/--fpr-budget cannot be 5/);
  const own = { name: "own", predict: () => [0.9] };
  await expect(scan({ path, model: own, fprBudget: 0.01 })).rejects.toThrow(/own has none. Leave the flag out/);
});
