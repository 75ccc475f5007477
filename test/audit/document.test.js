import { describe, expect, it } from "vitest";
import { auditDataset } from "../../src/audit/audit-dataset.js";
import { sampleDataset } from "../../src/data/sample/sample-dataset.js";
import { plainText } from "../../src/report/inline.js";
import { renderPage } from "../../src/report/render/html.js";
import { renderText } from "../../src/report/render/text.js";
import { auditCautions } from "../../src/report/views/audit/answer.js";
import { auditDocument } from "../../src/report/views/audit/audit-document.js";
import { trainTokenizer } from "../../src/tokenizer/train-tokenizer.js";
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
      ...many(22, (i) => pair(`int cut${i}(void) { if (${i}) {`, `int cut${i}(void) { if (${i}) {} }`)),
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
    expect(answer(result)).toMatch(
      /^This audit cannot say.*no sizeable shortcut, but leaks.*not be checked.*test data/,
    );
    expect(summary(result)).toContain("Not checked: leaks");
    expect(answer(await audit({ test: fair("f", 6) }))).toMatch(/at best in part.*leaks.*could not be checked/);
  });

  it("claims none without a training split, unless another dataset stands in for it", async () => {
    const files = { valid: fair("f", 80), test: fair("g", 80) };
    expect(answer(await audit(files))).toMatch(/cannot say.*Name the training data with --against/);
    const against = await dataset({ train: fair("h", 8) });
    expect(answer(await audit(files, { against }))).toMatch(/can tell.*no sizeable shortcut or overlap with data\.$/);
  });

  it("holds longer fixes against pair figures, and gives the ROC-AUC of length beside their share", async () => {
    // The k-th fix is longer than k + 1 of the 40 vulnerable halves: (1 + … + 40) / 40² = 0.5125.
    const padded = (i, more) => `int f${100 + i}(void) { return ${"1".repeat(2 * i + more)}; }`;
    const result = await audit({ test_paired: many(40, (i) => pair(padded(i, 1), padded(i, 2))) });
    expect(answer(result)).toMatch(/could come from the length of fixes \(in pair figures, not ROC-AUC\)\.$/);
    expect(oneLine(summary(result))).toMatch(
      /In 100.0% .* longer half\. .*side by side.*pair ranking, not ROC-AUC: there length gets 0\.51[23] on the test pairs/,
    );
    expect(oneLine(renderText(auditDocument(messy), { verbose: true }))).not.toContain("not ROC-AUC");
  });

  it.each([
    [0, 2, "have a near-copy in the training data (no exact copy)"],
    [2, 0, "have an exact copy in the training data"],
    [1, 1, "are also in the training data (1 exactly, 1 nearly)"],
  ])("tells %i exact leaks from %i near ones", async (exact, near, words) => {
    const train = many(2, (i) => benign(func(`t${i}`)));
    const copies = [...train.slice(0, exact), ...train.slice(2 - near).map((row) => benign(edited(row.func)))];
    const result = await audit({ train, test: [...copies, ...fair("g", 8)] });
    expect(oneLine(summary(result))).toContain(`2 of the 10 test functions ${words}`);
  });

  it("takes near-copies of one commit with opposite labels for pairs, and no others", async () => {
    const rows = [
      ...many(2, (i) => pair(func(`p${i}`), undefined, { commit_id: `abc123${i}` })),
      ...pair(func("unknown")),
      ...pair(func("apart")).map((row, i) => ({ ...row, commit_id: `def123${i}` })),
      ...pair(func("alike"), undefined, { commit_id: "fed1234", target: 0 }).map((row) => ({ ...row, target: 0 })),
    ];
    const result = await audit({ test: rows.toSorted((a, b) => a.target - b.target) });
    expect(result.findings.filter(({ likelyPair }) => likelyPair)).toHaveLength(2);
    expect(oneLine(summary(result))).toMatch(/10 functions have .* 4 of them are probably 2 pairs .* The other 6 make/);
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
    expect(oneLine(summary(result))).toContain("1 of the 301 test functions has an exact copy in the training data");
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

  it("adds up the counts of near-copies, and names their rows, under --verbose", async () => {
    const [a, b] = [func("a"), func("b")];
    const train = [a, edited(a), b, edited(b)].map((text) => benign(text));
    const result = await audit({ train, test: [vulnerable(edited(a, 7))] });
    const text = oneLine(renderText(auditDocument(result), { verbose: true }));
    expect(text).toContain("near-duplicate by definition 3 5 ");
    expect(text).toMatch(
      /The 3 near-duplicate findings are 2 within a split \(4 functions\) and 1 between .*\(3 functions\)/,
    );
    expect(text).toContain("7 rows but 5 different functions");
    expect(text).toContain("found 1 group, with 3 functions (2 training and 1 test). - train.jsonl row 1 (benign),");
    expect(text).toContain("- train.jsonl row 3 (benign), train.jsonl row 4 (benign)");
  });

  it.each([60, 80])("keeps each shortcut's rule beside its figures at %i columns", (width) => {
    const text = renderText(auditDocument(messy), { verbose: true, width });
    const headers = text.split("\n").filter((line) => /^Split +Shortcut/.test(line));
    expect(headers.map((line) => line.includes("Rule"))).toEqual(width === 80 ? [true] : [true, true]);
    expect(text).toMatch(/\ntest, paired +field +no value in `origin`.* 1\.000/);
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
      /found 23 functions.*all 23, beginning with a sample of 20.*JSON names the rows of all/,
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
  expect(
    auditCautions(result, inputs, [{ settings: { commitContext: true } }])
      .map(plainText)
      .join(),
  ).toContain("no value in `commit_message`");
});
