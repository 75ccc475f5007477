import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { changedLines, trueLines } from "../../src/data/changed-lines.js";
import { answerReader } from "../../src/data/predictions/answer.js";
import { linesInAnswer } from "../../src/data/predictions/reply.js";
import { readDataFile } from "../../src/data/read-file.js";
import { readPredictions, readResults } from "../../src/data/read-predictions.js";
import { lineNumbersOf } from "../../src/data/rows/stated-lines.js";
import { expectRefusal, fileOf, jsonl } from "./write.js";

const code = (...lines) => lines.join("\n");
const FUNC = code("int f(int n) {", "  int a[4];", "", "  a[n] = 1;", "  return a[0];", "}");
const CHECKED = FUNC.replace("  a[n]", "  if (n > 3) return 0;\n  a[n]");
const WIDER = FUNC.replace("a[4]", "a[8]");

async function read(name, contents, options) {
  const warnings = [];
  const onProgress = ({ type, message }) => type === "warning" && warnings.push(message);
  const file = await readDataFile(fileOf(name, contents), { ...options, onProgress });
  return { file, warnings, lines: trueLines(file).map((truth) => truth?.lines ?? null) };
}

describe("the lines that a fix changes", () => {
  it.each([
    ["a replacement", WIDER, [2], false],
    ["a removal", FUNC.replace("  a[n] = 1;\n", ""), [4], false],
    ["an insertion", CHECKED, [4], true],
    ["an insertion before a blank line", FUNC.replace("[4];", "[4];\n  check(n);"), [4], true],
    ["an insertion in place of a blank line", FUNC.replace("\n\n", "\n  check(n);\n"), [4], true],
    ["both kinds", CHECKED.replace("a[0]", "a[1]"), [4, 5], false],
    ["an insertion after the end", `${FUNC}\nmore`, [], true],
    ["new layout", FUNC.replaceAll("\n", "\r\n\r\n\t"), [], true],
  ])("of %s", (_, fix, lines, onlyInserts) => {
    expect(changedLines(FUNC, fix)).toEqual({ lines, onlyInserts });
  });

  it("are exactly the lines that were edited, where no two lines are alike", () => {
    const edits = fc.array(fc.constantFrom("keep", "keep", "replace", "remove"), { minLength: 1, maxLength: 30 });
    const property = fc.property(edits, (plan) => {
      const fix = plan.flatMap((edit, i) => ({ keep: `s${i};`, replace: `t${i};`, remove: [] })[edit]);
      const edited = plan.flatMap((edit, i) => (edit === "keep" ? [] : i + 1));
      expect(changedLines(code(...plan.map((_, i) => `s${i};`)), code(...fix)).lines).toEqual(edited);
    });
    fc.assert(property, { seed: 1 });
  });

  it("go to the vulnerable half in either order, and from a paired view to the full file", async () => {
    const pairs = [
      { func: CHECKED, target: 0 },
      { func: FUNC, target: 1 },
      { func: "a;\nb;", target: 1 },
      { func: " a;\n b;", target: 0 },
    ];
    const paired = await read("test_paired.jsonl", jsonl(pairs));
    expect(paired.lines).toEqual([null, [4], null, null]);
    const full = await read("test.jsonl", jsonl([{ func: "c;", target: 1 }, pairs[1], { func: FUNC, target: 0 }]));
    expect(full.lines).toEqual([null, null, null]);
    expect(trueLines(full.file, paired.file)).toEqual([null, { lines: [4], onlyInserts: true, fix: CHECKED }, null]);
  });
});

describe("a dataset's own flaw lines", () => {
  const lineVul = (index, text) => ({ processed_func: FUNC, target: 1, flaw_line: text, flaw_line_index: index });

  it("are read from LineVul's columns, from 0 or from 1 as their text shows", async () => {
    const text = "  int a[4];/~//~/  a[n] = 1;";
    const rows = [lineVul("1,2,3", text), lineVul("2,3,4", text), lineVul(0, "int f(int n) {"), lineVul(null, null)];
    const { lines, warnings } = await read("test.jsonl", jsonl([...rows, lineVul("4", "  free(p);")]));
    expect(lines).toEqual([[2, 4], [2, 4], [1], null, null]);
    expect(warnings).toEqual([expect.stringMatching(/"flaw_line_index" does not fit .* in 1 of .* first in row 5/)]);
  });

  const alone = (column, cells, func = FUNC) =>
    read("test.jsonl", jsonl(cells.map((cell) => ({ func, target: 1, [column]: cell }))));

  it.each([
    ["0, which one of them is", ["3", "0,1"], [4]],
    ["1, since 6 would be past the end", ["4", "5,6"], [4]],
    ["0, since from 1 they name a blank line", Array(5).fill("3"), [4]],
    ["1, since from 0 they name a brace", Array(5).fill("5"), [5]],
  ])("are read from indexes alone, as counting from %s", async (_, cells, expected) => {
    const { lines, warnings } = await alone("flaw_line_index", cells);
    expect([lines[0], warnings]).toEqual([expected, []]);
  });

  it("count from 0 where nothing shows otherwise, with advice that gives the other reading", async () => {
    const { lines, warnings } = await alone("flaw_line_index", [4, 2]);
    expect([lines[0], warnings]).toEqual([[5], [expect.stringMatching(/count from 0.*call it "lines".*\[4\]/)]]);
    expect((await alone("lines", [[4], [2]])).lines).toEqual([[4], [2]]);
  });

  it("are dropped where indexes fit neither from 0 nor from 1", async () => {
    const { lines, warnings } = await alone("flaw_line_index", ["0", "6", "3"]);
    expect([lines, warnings]).toEqual([[null, null, null], [expect.stringMatching(/any row.*all from 0 or/)]]);
  });

  it("are read from a text alone, unless it could be either of two lines", async () => {
    const texts = ["  b ;", "b;/~//~/a;", "a;\r\nb;", "a;/~/a;", "a;", "a;/~/c;", "c;/~/b;", "d;"];
    const { lines, warnings } = await alone("flaw_line", texts, code("a;", "b;", "a;", "c;"));
    expect(lines).toEqual([[2], [2, 3], [1, 2], [1, 3], null, null, null, null]);
    expect(warnings).toEqual([expect.stringMatching(/in 4 of .* first in row 5.*occurs twice/)]);
  });

  it("are read from BigVul's marked text, and a fix that only inserts from its func_after", async () => {
    const replaced = FUNC.replace(
      "  int a[4];",
      "//flaw_line_below:\n  int a[4];\n//fix_flaw_line_below:\n//int a[8];",
    );
    const inserted = FUNC.replace("  a[n]", "//fix_flaw_line_below:\n//  if (n > 3) return 0;\n  a[n]");
    const rows = [
      { func_before: FUNC, func_after: WIDER.replace("a[0]", "a[1]"), vul: 1, vul_func_with_fix: replaced },
      { func_before: FUNC, func_after: CHECKED, vul: 1, vul_func_with_fix: inserted },
      { func_before: FUNC, func_after: FUNC, vul: 0, vul_func_with_fix: FUNC },
    ];
    const { file, lines, warnings } = await read("test.jsonl", jsonl(rows));
    expect([lines, warnings]).toEqual([[[2], [4], null], []]);
    expect(trueLines(file).map((truth) => truth?.onlyInserts)).toEqual([false, true, undefined]);
    expect((await read("test.jsonl", jsonl(rows), { paired: true })).lines).toEqual([[2], null, [4], null]);
  });

  it("are read from a list, which wins over the diff", async () => {
    const rows = [
      { func: FUNC, target: 1, lines: [5, 3, 2, 5] },
      { func: CHECKED, target: 0, lines: [4] },
    ];
    expect((await read("test_paired.jsonl", jsonl(rows))).lines).toEqual([[2, 5], null]);
    const csv = 'func,target,lines\n"a;\nb;",1,"[1, 2]"\n"a;\nb;",1,2\nc;,0,\n';
    expect((await read("test.csv", csv)).lines).toEqual([[1, 2], [2], null]);
  });

  it.each([[[0, 3]], [[120, 125]]])("are dropped for every row, with a warning, if one list is %j", async (misfit) => {
    const rows = [[2], misfit].map((lines) => ({ func: FUNC, target: 1, lines }));
    const { lines, warnings } = await read("test.jsonl", jsonl(rows));
    expect(lines).toEqual([null, null]);
    expect(warnings).toEqual([expect.stringMatching(/first in row 2.*any row.*count from 1/)]);
  });

  it("are not taken from a count of lines", async () => {
    const { lines, warnings } = await read("test.jsonl", jsonl([{ func: FUNC, target: 1, lines: 6 }]));
    expect([lines, warnings]).toEqual([[null], []]);
  });

  it.runIf(process.env.VULNASSAY_TEST_DATA)("are BigVul's own lines_before, on its real rows", async () => {
    const { rows } = await readDataFile(join(process.env.VULNASSAY_TEST_DATA, "other-layouts/bigvul.csv"));
    const [first] = rows.filter(({ label }) => label === 1);
    expect(first.lines.map((line) => first.func.split("\n")[line - 1])).toEqual(["  int strindex=0;"]);
    // The fourth fix deletes nothing, so its lines come from the diff.
    expect(rows.map(({ lines }) => Boolean(lines))).toEqual([true, true, true, false, true]);
    expect(trueLines({ rows, paired: false })[3]).toMatchObject({ lines: [14], onlyInserts: true });
  });
});

describe("lines in a predictions file", () => {
  const records = [1, 0, 1].map((target, i) => ({ idx: 10 + i, func: FUNC, target }));
  const predict = async (name, contents, rows = records) =>
    readPredictions(fileOf(name, contents), await readDataFile(fileOf("data.jsonl", jsonl(rows))));
  const withLines = (...lists) => jsonl(lists.map((lines, i) => ({ idx: 10 + i, score: 0.3, lines })));

  it("follow their rows, in the order given", async () => {
    const rows = [
      { idx: 12, flag: 0, score: 0.2, lines: [2] },
      { idx: 10, flag: 1, score: 0.9, lines: [4, 1] },
      { idx: 11, flag: 0, score: 0.1 },
    ];
    const { lines, columns } = await predict("p.jsonl", jsonl(rows));
    expect([lines, columns.lines]).toEqual([[[4, 1], [], [2]], "lines"]);
  });

  it.each(['"4,1"', '"[4, 1]"', "4 1", "4;1", "[4 1]", "\"['4', '1']\""])("may be %s in CSV", async (cell) => {
    const { lines } = await predict("p.csv", `idx,label,Lines\n10,1,${cell}\n11,1,\n12,0,2.0\n`);
    expect(lines).toEqual([[4, 1], [], [2]]);
  });

  it("are read back from any way to write a list", () => {
    const lists = fc.array(fc.integer({ min: 1, max: 9999 }));
    const property = fc.property(lists, fc.constantFrom(",", ", ", " ", ";"), (list, separator) => {
      for (const cell of [list, list.join(separator), `[${list.join(separator)}]`])
        expect(lineNumbersOf(cell)).toEqual(list);
    });
    fc.assert(property, { seed: 1 });
  });

  it("are refused where they count from 0 or within a file, or are no numbers", async () => {
    await expectRefusal(predict("p.jsonl", withLines([3], [0], [])), /names line 0 at line 2.*add 1/);
    await expectRefusal(predict("p.jsonl", withLines([3], [7], [])), /past the function's end in 1 of 2 rows: line 2/);
    await expectRefusal(predict("p.jsonl", withLines([3], [3.7], [])), /not a list of lines at line 2/);
  });

  const withScores = (...lists) => jsonl(lists.map((line_scores, i) => ({ idx: 10 + i, score: 0.3, line_scores })));

  it("are ranked by a score for each line, without those that have none", async () => {
    const scores = withScores([0.1, -2, null, 0.9, 0.3, 0], "[1e-3 5. nan 2. 4. 3.]", []);
    const { lines, columns } = await predict("p.jsonl", scores);
    expect([lines, columns.lines]).toEqual([[[4, 5, 1, 6, 2], [2, 5, 6, 4, 1], []], "line_scores"]);
  });

  it("gain nothing from their place in the function where their scores tie", async () => {
    const rows = Array.from({ length: 400 }, (_, i) => ({ idx: 10 + i, func: `a${i};\nb;\nc;\n`, target: i % 2 }));
    const { lines } = await predict("p.jsonl", withScores(...rows.map(() => [1, 1, 0])), rows);
    expect(lines.filter(([first]) => first === 1).length / 400).toBeCloseTo(0.5, 1);
    expect(lines.every((ranking) => ranking[2] === 3)).toBe(true);
  });

  it.each([[[1, 2, 3, 4, 5]], [[1, 2, 3, 4, 5, 6, 7]], [[1, 2, 3, 4, 5, "high"]]])("are refused as %j", (scores) =>
    expectRefusal(predict("p.jsonl", withScores([], scores, [])), /one number for each line .* at line 2.*null/),
  );

  it("get a note where a few lie past the end", async () => {
    const rows = Array.from({ length: 10 }, (_, i) => ({ idx: 10 + i, func: FUNC, target: i % 2 }));
    const { lines, notes } = await predict("p.jsonl", withLines([7], ...Array(9).fill([6])), rows);
    expect([lines[0], notes]).toEqual([[7], [expect.stringMatching(/past the function's end in 1 of 10 rows/)]]);
  });

  it("are never a count, nor the data's own flaw lines", async () => {
    const counts = await predict("p.jsonl", withLines(6, 6, 6));
    expect([counts.lines, counts.notes]).toEqual([undefined, [expect.stringMatching(/no list.*pred_lines/)]]);
    const own = records.map((row) => ({ ...row, lines: row.target ? [4] : [] }));
    const copy = own.map((row) => ({ ...row, prob: 0.3 }));
    expect((await predict("p.jsonl", jsonl(copy), own)).lines).toBeUndefined();
    expect((await predict("p.jsonl", withLines([4], [], [4]), own)).lines).toEqual([[4], [], [4]]);
    expect((await readResults(fileOf("r.jsonl", jsonl(copy)))).predictions.lines).toBeUndefined();
    const both = await readResults(fileOf("r.jsonl", jsonl(copy.map((row) => ({ ...row, pred_lines: [2] })))));
    expect([both.data.rows[0].lines, both.predictions.lines[0]]).toEqual([[4], [2]]);
  });

  it("are taken from answers, unless few of those name any", async () => {
    const answers = (...texts) => jsonl(texts.map((response, i) => ({ idx: 10 + i, response })));
    const asked = await predict("p.jsonl", answers("YES\nLINES: 4, 2", "NO\nLINES: none", "YES"));
    expect([asked.lines, [...asked.scores]]).toEqual([
      [[4, 2], [], []],
      [1, 0, 1],
    ]);
    expect((await predict("p.jsonl", answers("Yes, line 4 overflows", "YES", "YES"))).lines).toBeUndefined();
  });
});

it.each([
  ["YES\nLINES: 3, 7", 1, [3, 7]],
  ["LINES: 7, 3\nYES", 1, [7, 3]],
  ["YES. LINES: 1", 1, [1]],
  ["YES LINES: 1,7", 1, [1, 7]],
  ["The index on line 2 is unchecked.\n\nYES\n\n**Lines:** 7, 3 and 7.", 1, [7, 3]],
  ["I looked at line 4.\nNO\nLINES: none", 0, []],
  ["NO\nLINES:", 0, []],
  ["LINES:\n7, 3\nVERDICT: NO", 0, [7, 3]],
  ["YES\nLINES:\n1. Line 8 overflows\n2. Line 4 too", 1, [8, 4]],
  ["NO\nLINES: 0", 0, []],
  ["VERDICT: YES\r\nLINES: [12, 3-5]\r\n", 1, [12, 3, 4, 5]],
  ["Yes\nLINES: 3 (copies 64 bytes), L9", 1, [3, 9]],
  ["Yes\nVulnerable lines:\n- Line 8: reads 16 bytes\n- 2", 1, [8, 2]],
  ['{"vulnerable": true, "lines": [\n 3,\n 7\n], "cwe": 787}', 1, [3, 7]],
  ["<think>LINES: 1</think>YES\nLINES: 2\nOr rather:\nLINES: 5", 1, [5]],
  ["<think>line 9 is odd</think>NO", 0, []],
  ["Yes, line 3, 16 bytes long, overflows, as do lines 7 and 9 to 10.", 1, [3, 7, 9, 10]],
  ["Yes. See these lines:\n```c\nx = 4; // line 4\n```\nThe deadline 5 passed.", 1, []],
  ["YES\nLINES: 1-999999999", 1, []],
])("reads the verdict and the lines of %j", (answer, verdict, lines) => {
  expect([answerReader()(answer), linesInAnswer(answer)]).toEqual([verdict, lines]);
});
