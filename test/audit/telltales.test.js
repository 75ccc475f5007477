import { describe, expect, it } from "vitest";
import { auditDataset } from "../../src/audit/audit-dataset.js";
import { auditSchema } from "../../src/records/audit.js";
import { renderText } from "../../src/report/render/text.js";
import { auditDocument } from "../../src/report/views/audit/audit-document.js";
import { Random } from "../../src/support/random.js";
import { dataset } from "./datasets.js";

/** Rows of alternating labels whose bodies are drawn alike. `change` gives a row's name, extra line, length or fields. */
function rows(count, change = () => ({}), seed = "train") {
  const random = new Random("telltales", seed);
  return Array.from({ length: count }, (_, i) => {
    const { name = "run", line = "", calls = 12, indent = "\t", ...fields } = change(i % 2, i);
    const body = Array.from({ length: calls }, () => `${indent}step${random.int(60)}(${random.int(1e3)});\n`);
    return { func: `void f${i}_${name}(void)\n{\n${body.join("")}${line}}`, target: i % 2, ...fields };
  });
}

const audit = async (files) => auditDataset(await dataset(files));
const named = async (train) => (await audit({ train })).telltales.map(({ feature }) => feature);
const textOf = (result) => renderText(auditDocument(result), { verbose: true }).replace(/\s+/g, " ");
const juliet = (label) => ({ name: label ? "badSink" : "goodSink" });

describe("a tell-tale", () => {
  it("is found in names, for each class, with its shares and examples", async () => {
    const result = await audit({ train: rows(60, juliet), test: rows(40, juliet, "test") });
    const [bad, good] = [1, 0].map((vulnerable) => ({ vulnerable, benign: 1 - vulnerable }));
    expect(auditSchema.parse(result).telltales).toMatchObject([
      { feature: "`bad` in a name", splits: { train: bad, test: bad }, inTest: "holds", removedByCompact: false },
      { feature: "`good` in a name", splits: { train: good, test: good }, marks: "benign" },
    ]);
    expect(result.telltales[0].examples[0]).toMatchObject({ row: { row: 1 }, line: 1, text: "void f1_badSink(void)" });
    expect(textOf(result)).toMatch(
      /^On the dataset data, .* could come from .*telling names.* `bad` in a name and `good` in a name each go with one label in the training data and in the test data. A model can score/,
    );
  });

  it("is found in layout, fades in a test split without it, and goes with compact text", async () => {
    const patched = (label, i) => ({ indent: label && i % 8 < 4 ? " \t" : "\t" });
    const result = await audit({ train: rows(240, patched), test: rows(240, undefined, "test") });
    expect(result.telltales).toMatchObject([
      {
        feature: "indentation by a space and then a tab",
        splits: { train: { vulnerable: 0.5, benign: 0 }, test: { vulnerable: 0, benign: 0 } },
        inTest: "fades",
        alike: ["the lack of indentation by tabs"],
        examples: [{ line: 3, text: expect.stringMatching(/^ \tstep/) }, {}, {}],
      },
    ]);
    expect(textOf(result)).toContain("That does not hold in the test data (0.0% and 0.0%).");
    expect(textOf(result)).toContain("--text compact removes it.");
  });

  it("is unclear in a test split that is too small, and unjudged without one", async () => {
    const small = await audit({ train: rows(60, juliet), test: rows(2, juliet, "test") });
    expect(small.telltales[0].inTest).toBe("unclear");
    expect((await audit({ data: rows(60, juliet) })).telltales[0]).toMatchObject({ inTest: null, splits: { all: {} } });
  });

  it("is named once where several features mark the same rows", async () => {
    const line = (label) => ({ line: label ? "/* POTENTIAL FLAW */\n" : "/*                */\n" });
    const { telltales } = await audit({ train: rows(60, line) });
    expect(telltales).toMatchObject([
      { feature: "`potential` in a comment", alike: ["`flaw` in a comment"], removedByCompact: true },
    ]);
  });

  it("is read by the rules of its language", async () => {
    const python = ({ target }, i) => ({
      func: `def f${i}(a):\n    return a // ${target ? "top" : "low"}${i} # ${target ? "flaw" : "    "}\n`,
      target,
      language: "python",
    });
    const { telltales } = await audit({ train: rows(60).map(python) });
    expect(telltales.flatMap(({ feature, alike }) => [feature, ...alike])).toEqual(
      expect.arrayContaining(["`top` in a name", "`low` in a name", "`flaw` in a comment"]),
    );
  });

  it("is only of layout in an unknown language, which compact text leaves as it is", async () => {
    const train = rows(60, (label) => ({ ...juliet(label), line: label ? "\r" : " ", language: "cobol" }));
    expect((await audit({ train })).telltales).toMatchObject([
      { feature: "a carriage return", removedByCompact: false },
    ]);
  });

  it("is missing from an audit that was stored without any", async () => {
    const { telltales, ...stored } = await audit({ train: rows(60, juliet) });
    expect(textOf(auditSchema.parse(stored))).not.toContain("Tell-tale");
  });
});

describe("nothing is named", () => {
  const marked = (has) => (has ? "\tmark();\n" : "");
  /** Half of the vulnerable rows have the mark. */
  const has = (label, i) => label === 1 && i < 120;

  it("for what long functions hold, though they are the vulnerable ones", async () => {
    const isLong = (label, i) => (i % 20 < 2 ? !label : label);
    const train = rows(240, (label, i) => ({ calls: isLong(label, i) ? 40 : 3, line: marked(isLong(label, i)) }));
    expect(await named(train)).toEqual([]);
  });

  it("for what a few commits hold, though as many independent rows would tell", async () => {
    const train = (commitOf) =>
      rows(240, (label, i) => ({ line: marked(has(label, i)), commit_id: commitOf(label, i) }));
    expect(await named(train((_, i) => `c${i}`))).toEqual(["the token `mark`"]);
    expect(await named(train((label, i) => `c${has(label, i) ? i % 6 : i + 6}`))).toEqual([]);
  });

  it("for what one project holds, though most of its rows are vulnerable", async () => {
    const inProject = (label, i) => has(label, i) || i < 10;
    const change = (label, i) => ({ line: marked(inProject(label, i)), project: inProject(label, i) ? "a" : "b" });
    expect(await named(rows(240, change))).toEqual([]);
  });

  it("for what copies of a few functions hold", async () => {
    const train = rows(240, (label, i) => ({ line: marked(has(label, i)) }));
    expect(await named(train.map((row, i) => (has(row.target, i) ? train[i % 8] : row)))).toEqual([]);
  });

  it("in at least 95% of trials with shuffled labels", async () => {
    const data = await dataset({ train: rows(60, juliet) });
    const own = data.splits.train.full.rows;
    let trialsWithAny = 0;
    for (let trial = 0; trial < 40; trial++) {
      const labels = new Random("shuffle", trial).shuffle(own.map(({ label }) => label));
      for (const row of own) row.label = labels[row.position];
      if ((await auditDataset(data)).telltales.length > 0) trialsWithAny++;
    }
    expect(trialsWithAny).toBeLessThanOrEqual(2);
  });
});
