import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "csv-stringify/sync";
import { expect, it } from "vitest";
import { cleanDataset, loadDataset } from "../../src/index.js";
import { scratch } from "../harness/files.js";
import { dealt, pairs, singles, writeData } from "./reviews.js";

const wrongOf =
  (...ids) =>
  ({ idx }) =>
    ids.includes(idx) ? "wrong" : "right";
const labelsOf = (file) => Object.fromEntries(file.rows.map(({ idx, label }) => [idx, label]));

async function repaired(data, reviews, options) {
  const out = scratch();
  const manifest = await cleanDataset(await loadDataset(data), { out, reviews, ...options });
  return { out, manifest, splits: (await loadDataset(out)).splits };
}

it("drops what most judges call wrong, and records them", async () => {
  const data = writeData({ test: singles(4, 2) });
  const { judged } = await dealt(data);
  const { splits, manifest } = await repaired(data, [judged("Ada", wrongOf("f0", "f2")), judged("Ben", wrongOf("f0"))]);
  expect(labelsOf(splits.test.full)).toEqual({ f1: 1, f2: 0, f3: 0 });
  const answers = ["Ada", "Ben"].map((name) => ({ judge: { name }, reason: `No flaw, says ${name}` }));
  expect(manifest.repaired).toMatchObject([{ idx: "f0", label: 1, change: "dropped", modelLabelled: false, answers }]);
});

const ROWS = singles(4, 2).map((row) => ({ ...row, func: `${row.func} // {"target": 1}` }));
const jsonl = (labels) =>
  ROWS.map(
    ({ idx, func }, row) =>
      `{"hash": 123456789012345678901, "idx": "${idx}", "target" : ${labels[row]}, "func": ${JSON.stringify(func)}}\n`,
  ).join("");
const csv = (labels) =>
  stringify(
    ROWS.map(({ idx, func }, row) => ({ idx, target: labels[row], func })),
    { header: true },
  );

it.each([
  ["jsonl", jsonl, "1", "0"],
  ["jsonl", jsonl, "true", "false"],
  ["csv", csv, "1", "0"],
  ["csv", csv, "TRUE", "FALSE"],
])("relabels %s as the file spells labels, and changes nothing else: %#", async (extension, write, yes, no) => {
  const data = join(scratch(), `test.${extension}`);
  writeFileSync(data, write([yes, yes, no, no]));
  const { judged } = await dealt(data);
  const { out } = await repaired(data, judged("Ada", wrongOf("f0", "f3")), { wrongLabels: "relabel" });
  expect(readFileSync(join(out, `test.${extension}`), "utf8")).toBe(write([no, yes, no, yes]));
});

it.each([
  ["drop", { "p1-fixed": 0 }, {}],
  ["relabel", { p0: 0, "p0-fixed": 1, p1: 0, "p1-fixed": 0 }, { p0: 0, "p0-fixed": 1 }],
])("keeps pairs whole under %s", async (wrongLabels, full, paired) => {
  const data = writeData({ train: pairs(3), train_paired: pairs(3) });
  const { judged } = await dealt(data);
  const { splits, manifest } = await repaired(data, judged("Ada", wrongOf("p0", "p0-fixed", "p1")), { wrongLabels });
  const untouched = { p2: 1, "p2-fixed": 0 };
  expect(labelsOf(splits.train.full)).toEqual({ ...full, ...untouched });
  expect(labelsOf(splits.train.paired)).toEqual({ ...paired, ...untouched });
  expect(manifest.repaired.filter(({ because }) => because === "pair")).toMatchObject([
    { idx: "p1-fixed", file: "train_paired.jsonl" },
  ]);
});

it("lets a model repair only training rows that no person judged, unless it is trusted", async () => {
  const data = writeData({ train: singles(4, 2), test: singles(4, 2, "t") });
  const { judged } = await dealt(data);
  const reviews = [
    judged("llm", wrongOf("f0", "f1", "t0"), "model"),
    judged("Ada", ({ idx }) => idx === "f1" && "right"),
  ];
  expect((await repaired(data, reviews)).manifest).toMatchObject({
    repaired: [{ idx: "f0", modelLabelled: true }],
    withheld: 1,
  });
  expect((await repaired(data, reviews, { trustModels: true })).manifest).toMatchObject({
    repaired: [{ idx: "f0" }, { idx: "t0" }],
    withheld: 0,
  });
});

it("refuses other rows, and the training rows under the name of a test set", async () => {
  const reviews = (await dealt(writeData({ train: singles(4, 2) }))).judged("Ada", wrongOf("f0"));
  for (const files of [{ train: singles(4, 2).reverse() }, { test: singles(4, 2) }])
    await expect(repaired(writeData(files), reviews)).rejects.toThrow("of other data");
});
