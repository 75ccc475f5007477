import { expect, it } from "vitest";
import { auditDataset } from "../../src/audit/audit-dataset.js";
import { plainText } from "../../src/report/inline.js";
import { auditCautions } from "../../src/report/views/audit/answer.js";
import { auditStatements } from "../../src/report/views/audit/statements.js";
import { benign, dataset, found, func, vulnerable } from "./datasets.js";

const callee = (text, line = 1) => ({ context: [{ relation: "callee", name: "g", file: "a.c", line, text }] });
const audited = async (files) => auditDataset(await dataset(files));
const said = (audit) => auditStatements(audit).map(({ text }) => plainText(text));
const times = (count, make) => Array.from({ length: count }, (_, at) => make(at)).flat();
const short = (at, half) => `int f${at}(void) { return ${half}; }`;

it("says nothing of context where there is none", async () => {
  const audit = await audited({ test: [vulnerable(short(0, 0)), benign(short(1, 0))] });
  expect(JSON.stringify([Object.keys(audit), audit.shortcuts, said(audit)])).not.toContain("context");
});

it("names a context's presence where it gives the label away", async () => {
  const audit = await audited({
    test: times(20, (at) => [vulnerable(short(at, 0), callee("g")), benign(short(at, 1))]),
  });
  const rule = "having context means vulnerable";
  expect(audit.shortcuts).toContainEqual(expect.objectContaining({ shortcut: "context", rule, rocAuc: 1 }));
  expect(said(audit)).toContain("20 of the 40 functions have context, with a median of 1 character.");
});

it("names what shows only within pairs, and warns a study of it only if its detectors see it", async () => {
  const test_paired = times(30, (at) => [
    vulnerable(short(at, 0), callee("x".repeat(10 * at + 1), 100 * at + 1)),
    benign(short(at, 1), callee("x".repeat(10 * at + (at < 12 ? 2 : 1)), 100 * at + 3)),
  ]);
  const audit = await audited({ test_paired });
  expect(audit.shortcuts.find(({ shortcut }) => shortcut === "context").rocAuc).toBeLessThan(0.51);
  expect(audit.context).toMatchObject({ pairs: 30, differingPairs: 12 });
  expect(audit.context.leans.filter(({ beyondChance }) => beyondChance)).toMatchObject([
    { rule: "a shorter context means vulnerable", right: 12, wrong: 0 },
    { rule: "lower line numbers in the context means vulnerable", right: 30, wrong: 0 },
    { rule: "a lower sum of line numbers in the context means vulnerable", right: 30, wrong: 0 },
  ]);
  const cautions = (settings) => auditCautions(audit, { test: audit.files[0] }, [{ settings }]).map(plainText).join();
  expect(cautions({ context: "real" })).toContain("a shorter context");
  expect(cautions({ context: "real" })).not.toContain("line numbers");
  expect(cautions({})).not.toContain("context");
});

it.each([
  ["definitions out of name order", ["b", "a"], "a.c"],
  ["longer file names in the context", ["a", "b"], "old/a.c"],
  [null, ["a", "b"], "a.c"],
])("where the halves of pairs differ by %s, names that alone", async (trait, names, file) => {
  const beside = (names, file) => ({
    context: names.map((name) => ({ relation: "callee", name, file, line: 1, text: name })),
  });
  const test_paired = times(30, (at) => [
    vulnerable(short(at, 0), beside(names, file)),
    benign(short(at, 1), beside(["a", "b"], "a.c")),
  ]);
  const { leans } = (await audited({ test_paired })).context;
  const named = leans.filter(({ beyondChance }) => beyondChance).map(({ rule }) => rule);
  expect(named).toEqual(trait ? [`${trait} means vulnerable`] : []);
});

it("finds a conflict only where the contexts are equal too, and copies whatever they are", async () => {
  const [a, b, c] = ["a", "b", "c"].map(func);
  const audit = await audited({
    train: [benign(c, callee("one"))],
    test: [benign(c, callee("two"))],
    test_paired: [
      ...[vulnerable(a, callee("gets")), benign(a, callee("puts"))],
      ...[vulnerable(b, callee("x y", 1)), benign(b, callee("x  y", 9))],
    ],
  });
  expect(found(audit, "label-conflict")).toEqual(["test_paired:2 test_paired:3"]);
  expect(found(audit, "cosmetic-fix")).toEqual(["test_paired:2 test_paired:3"]);
  expect(found(audit, "duplicate")).toEqual(["train:0 test:0"]);
  expect(audit.context.toldApart).toBe(2);
});

it("lists the test functions that stand in a training row's context, also without their return type", async () => {
  const audit = await audited({
    train: [benign(short(0, 0)), vulnerable(short(1, 0), callee("static int\nhelp(int n)\n{ return n; }"))],
    test: [benign("help(int n) { return -n; }"), vulnerable("help(int n) { return n; }")],
  });
  expect(audit.context.inTraining).toMatchObject([{ row: { split: "test", row: 1 }, trainingRow: { row: 1 } }]);
  expect(said(audit).join()).toContain("1 test function stands in the context of a training row");
});
