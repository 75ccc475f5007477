import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { auditDataset } from "../../src/audit/audit-dataset.js";
import { sampleDataset } from "../../src/data/sample/sample-dataset.js";
import { plainText } from "../../src/report/inline.js";
import { renderPage } from "../../src/report/render/html.js";
import { renderText } from "../../src/report/render/text.js";
import { auditCautions } from "../../src/report/views/audit/answer.js";
import { auditDocument } from "../../src/report/views/audit/audit-document.js";
import { trainTokenizer } from "../../src/tokenizer/train-tokenizer.js";
import { cli } from "../harness/cli.js";
import { scratch, TEST_DATA } from "../harness/files.js";
import { oneLine } from "../harness/text.js";
import { benign, dataset, edited, func, pair, vulnerable } from "./datasets.js";

const tokenizers = [{ name: "bytes", tokenizer: await trainTokenizer([], 0) }];
const audit = async (files, options) => auditDataset(await dataset(files), options);
const summary = (result, width) => renderText(auditDocument(result), { width });
const answer = (result) => auditDocument(result).summary[0].headline;
const many = (count, make) => Array.from({ length: count }, (_, i) => make(i)).flat();
/** Rows that nothing but their labels tells apart. */
const fair = (name, count) => many(count, (i) => ({ func: `int ${name}${1000 + i}(void);{}`, target: i % 2 }));

const long = `int big(int n)\n{\n${"  n = next(n);\n".repeat(600)}  the_last_call(n,`;
const messy = await audit(
  {
    train_paired: [
      ...many(14, (i) => pair(func(`a${i}`), undefined, { commit_id: "abc1234", commit_date: "2021-01-01" })),
      ...pair(func("b"), func("c")),
      ...pair(func("d"), `${func("d")}// why`),
      ...pair(func("a0")),
      ...pair(long, `${long} 1);\n}`),
      ...many(14, (i) => pair(`int cut${i}(void) { if (${i}) {`, `int cut${i}(void) { if (${i}) {} }`)),
    ],
    valid_paired: pair(func("a1"), undefined, { commit_id: "abc1234", commit_date: "2020-01-01" }),
    test_paired: many(12, (i) => [
      vulnerable(edited(func(`a${i}`), 7), { commit_id: "abc1234" }),
      benign(edited(edited(func(`a${i}`), 7), 8), { origin: "web" }),
    ]),
  },
  { tokenizers, against: await dataset({ train: [vulnerable(func("b")), benign(func("z"))] }) },
);

describe("an audit's answer", () => {
  it("is yes where nothing sizeable is found", async () => {
    const result = await audit({ train: fair("f", 80), test: fair("g", 80) });
    expect(answer(result)).toMatch(
      /^The dataset data can tell whether a detector learned.*no sizeable leak or shortcut/,
    );
  });

  it("claims no search for leaks in one split", async () => {
    const result = await audit({ train: fair("f", 80) });
    expect(answer(result)).toMatch(/no sizeable shortcut\.$/);
    expect(summary(result)).toContain("Not checked: leaks");
  });

  it("names what else a score could come from", () => {
    expect(answer(messy)).toMatch(/does not by itself show.*leaked test functions/);
    for (const cause of ["a metadata column", "function length"]) expect(answer(messy)).toContain(cause);
  });

  it("is not swayed by one leaked function in hundreds, which the table still counts", async () => {
    const train = fair("f", 80);
    const result = await audit({ train, test: [...fair("g", 300), train[0]] });
    expect(answer(result)).toContain("can tell whether");
    expect(summary(result)).toMatch(/\ntest +301 +150 +1\n/);
    expect(oneLine(summary(result))).toContain("1 of the 301 test functions is also in the training data");
  });

  it("is limited by a tiny test split, and is no with one class", async () => {
    const train = fair("f", 80);
    expect(answer(await audit({ train, test: fair("g", 6) }))).toMatch(
      /only in part.*only 3 vulnerable test functions/,
    );
    expect(answer(await audit({ train, test: [benign(func("x"))] }))).toMatch(
      /cannot tell.*no vulnerable test function/,
    );
  });

  it("says so where nothing overlaps the other dataset", async () => {
    const result = await audit({ train: fair("f", 80) }, { against: await dataset({ test: fair("g", 8) }) });
    expect(oneLine(summary(result))).toContain("None of its functions is also in data");
    expect(oneLine(summary(messy))).not.toContain("None of its functions");
  });

  it("does not hold a token against a dataset when it may be the flaw", async () => {
    const result = await auditDataset(sampleDataset());
    expect(result.telltales.map(({ text }) => text)).toContain("strcpy");
    expect(answer(result)).toContain("can tell whether");
    expect(oneLine(summary(result))).toContain("That is as it should be if they are the flaw or its fix.");
  });
});

describe("an audit in a terminal", () => {
  it.each([80, 100])("leaves room for the closing lines in 30, at %i columns", (width) => {
    const lines = summary(messy, width).split("\n");
    expect(lines.length).toBeLessThanOrEqual(27);
    expect(Math.max(...lines.map(({ length }) => length))).toBeLessThanOrEqual(width);
    expect(oneLine(lines.join(" "))).toMatch(/Also found: .* other kinds of finding/);
  });

  it.skipIf(!TEST_DATA)("takes at most 30 lines for PrimeVul's pairs", async () => {
    const env = { COLUMNS: "80", HF_HUB_OFFLINE: "1", HF_HOME: scratch(), HF_HUB_CACHE: "" };
    const { stdout, stderr } = await cli(["audit", join(TEST_DATA, "primevul-pairs")], { env });
    expect((stdout + stderr).trimEnd().split("\n").length).toBeLessThanOrEqual(30);
    expect(stdout).toMatch(/^On primevul-pairs, a good score does not by itself show/);
  });
});

describe("an audit's page", async () => {
  const { page } = await renderPage(auditDocument(messy));
  const body = page.slice(page.indexOf("<main>"), page.indexOf("</main>")).replace(/"data:[^"]*"/g, "");
  const listAt = (id) => body.split(`<h3 id="${id}">`)[1].split("<h3")[0];

  it("links each headline to a place that is there", () => {
    const targets = [...body.split("</section>")[0].matchAll(/href="#([^"]+)"/g)].map(([, id]) => id);
    const expected = ["code-test-train", "commit-test-train", "code-train-other", "broken-function", "unread-fixes"];
    expect(targets).toEqual(expect.arrayContaining(expected.map((kind) => `findings-${kind}`)));
    expect(targets.filter((id) => body.split(` id="${id}"`).length !== 2)).toEqual([]);
  });

  it("shows near-copies as a diff", () => {
    const list = listAt("findings-code-test-train");
    expect(list).toMatch(/<code class="added"[^>]*><span> {2}if \(n &(lt|#60); 7\)/);
    expect(list).toContain("only in the second");
  });

  it("says how many a sample is of, and where all are", () => {
    expect(listAt("findings-broken-function")).toMatch(
      /found 15 functions.*a sample of 12.*JSON names the rows of all/,
    );
  });

  it("shows the end of a function that is cut off, however long", () => {
    expect(listAt("findings-broken-function")).toMatch(
      /Its end, from line 592:<\/p><pre>[^<]*the_last_call\(n,<\/pre>/,
    );
  });

  it("prints no backtick of its own", () => {
    expect(body).toContain("<code>origin</code>");
    expect(body).not.toContain("`");
  });
});

it("cautions a study only about the files that it used", async () => {
  const cosmetic = many(10, (i) => pair(func(`p${i}`), `${func(`p${i}`)}// why`));
  const files = { train: fair("f", 80), train_paired: cosmetic, valid: fair("v", 20), test: fair("g", 300) };
  const result = await audit(files);
  const cautions = (train) => {
    const names = { train, valid: "valid", test: "test" };
    const inputs = Object.entries(names).map(([set, name]) => [
      set,
      result.files.find(({ file }) => file === `${name}.jsonl`),
    ]);
    return auditCautions(result, Object.fromEntries(inputs)).map(plainText);
  };
  expect(cautions("train")).toEqual([]);
  expect(cautions("train_paired")).toContain("10 pairs have a fix that looks cosmetic, so the label is doubtful.");
});

it("cautions a study about commit messages only if it reads them", async () => {
  const told = (name) => fair(name, 300).map((row) => (row.target ? row : { ...row, commit_message: "Fix it" }));
  const result = await audit({ train: told("f"), test: told("g") });
  const inputs = Object.fromEntries(result.files.map((file) => [file.split, file]));
  expect(auditCautions(result, inputs)).toEqual([]);
  expect(auditCautions(result, inputs, true).map(plainText).join()).toContain("no value in `commit_message`");
});
