import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { readDataFile } from "../../src/data/read-file.js";
import { readPredictions } from "../../src/data/read-predictions.js";
import { looksLikePredictions, writePredictions } from "../../src/data/write-predictions.js";
import { fixture, scratch, TEST_DATA } from "../harness/files.js";
import { dataOf, FLAGS, IDS, LABELS, MARGINS, objects, P, read, table } from "./prediction-files.js";
import { expectRefusal, fileOf } from "./write.js";

const commas = (numbers) => numbers.map((number) => String(number).replace(".", ","));

describe("probabilities", () => {
  it.each([
    ["PrimeVul's three columns", table("\t", IDS, FLAGS, P), "idx", FLAGS],
    ["an id and a value", table("\t", IDS, P), "idx", null],
    ["spaces", table("   ", IDS, FLAGS, P), "idx", FLAGS],
    [
      "commas, with ids as floats",
      table(
        ", ",
        IDS.map((id) => `${id}.0`),
        P,
      ),
      "idx",
      null,
    ],
    ["NumPy's savetxt", table(" ", ["1.000e+01", "1.100e+01", "1.200e+01", "1.300e+01"], P), "idx", null],
    ["one a line", table("", P), "position", null],
    ["one a line under a title", `My model, run 2\n\n${table("", P)}\n`, "position", null],
    ["one a line with decimal commas", table("", commas(P)), "position", null],
    ["the same under a header", `prob\n${table("", commas(P))}`, "position", null],
    ["semicolons and decimal commas", `\ufeffID;Probability\r\n${table(";", IDS, commas(P))}`, "idx", null],
    ["percentages", table("", ["75%", "50 %", "25%", "0%"]), "position", null],
    [
      "pandas' CSV, with the truth",
      `,idx,label,pred,prob\n${table(",", [0, 1, 2, 3], IDS, LABELS, FLAGS, P)}`,
      "idx",
      FLAGS,
    ],
    ["a header over spaces", `idx  prob\n${table(" ", IDS, P)}`, "idx", null],
    ["the truth where flags would be", table("\t", IDS, LABELS, P), "idx", null],
    ["flags named label", objects({ label: FLAGS, score: P }), "position", FLAGS],
    [
      "one for each class",
      table(
        " ",
        P.map((p) => 1 - p),
        P,
      ),
      "position",
      null,
    ],
    ["JSONL", objects({ idx: IDS.map(Number), target: LABELS, prediction: P }), "idx", null],
    ["a list of both classes", objects({ probs: P.map((p) => [1 - p, p]) }), "position", null],
    ["a JSON array", JSON.stringify(P), "position", null],
  ])("%s", async (_, contents, matchedBy, flags) => {
    expect(await read(contents)).toMatchObject({ kind: "probability", scores: P, flags, matchedBy });
  });

  it("are told from confidence in the predicted class", async () => {
    const contents = objects({ label: FLAGS.map((flag) => `LABEL_${flag}`), score: [0.75, 0.5, 0.75, 1] });
    await expectRefusal(read(contents), /--scores confidence/);
    expect(await read(contents, { scores: "confidence" })).toMatchObject({
      kind: "probability",
      scores: P,
      flags: FLAGS,
    });
  });

  it("are taken from named or numbered columns", async () => {
    const options = { columns: { idx: "key", score: "mine", flag: "3" } };
    expect(await read(`mine,key,f\n${table(",", P, IDS, FLAGS)}`, options)).toMatchObject({
      scores: P,
      flags: FLAGS,
      matchedBy: "idx",
    });
    expect(await read(table("\t", IDS, MARGINS, MARGINS, P), { columns: { score: "4" } })).toMatchObject({
      scores: P,
      matchedBy: "idx",
    });
  });
});

describe("logits", () => {
  const BENIGN = [-1.25, 0.25, 0.5, 2];
  const VULNERABLE = [1.25, 0.75, -0.5, -1];

  it.each([
    ["one a line", table("", MARGINS)],
    ["decimal commas", table("", commas(MARGINS))],
    ["two a line", table(",", BENIGN, VULNERABLE)],
    ["an id and two", table("\t", IDS, BENIGN, VULNERABLE)],
    ["two named, in any order", `logit_1,logit_0\n${table(",", VULNERABLE, BENIGN)}`],
    [
      "a list in a cell",
      `logits\n${table(
        "",
        BENIGN.map((z, i) => `"[${z}, ${VULNERABLE[i]}]"`),
      )}`,
    ],
    ["JSON pairs", JSON.stringify(BENIGN.map((z, i) => [z, VULNERABLE[i]]))],
  ])("%s", async (_, contents) => {
    expect(await read(contents)).toMatchObject({ kind: "logit", scores: MARGINS });
  });

  it("within [0, 1] need their name or the option", async () => {
    expect((await read(table("", P), { scores: "logit" })).kind).toBe("logit");
    expect((await read(`logit\n${table("", P)}`)).kind).toBe("logit");
  });

  it("come from Parquet", async () => {
    const data = await readDataFile(fixture("parquet", "zstd.parquet"));
    const { scores } = await readPredictions(fixture("parquet", "predictions.parquet"), data);
    expect([...scores]).toEqual([1.5, -2, 0.25, -2, -0.5]);
  });
});

describe("hard labels", () => {
  it.each([
    ["CodeXGLUE's two columns", table("\t", IDS, FLAGS)],
    ["the same with commas", table(",", IDS, FLAGS)],
    ["floats", table("", ["1.0", "1.0", "0.0", "0.0"])],
    ["probabilities that are all 0 or 1", table("\t", IDS, FLAGS, FLAGS)],
    ["the truth before them", table(",", LABELS, FLAGS)],
    ["the truth after them", table("\t", IDS, FLAGS, LABELS)],
    ["a header that reads as one name", `y,pred\n${table(",", LABELS, FLAGS)}`],
    ["a lone label column", `idx,label\n${table(",", IDS, FLAGS)}`],
    ["booleans", objects({ pred: FLAGS.map(Boolean) })],
    ["words", table("", ["Yes.", "**VULNERABLE**", "not vulnerable", "Non-vulnerable"])],
    [
      "sentences",
      table("", ["Yes, line 3 has no check", "Answer: yes", "No, it is fine", "(2) NO: No security vulnerability."]),
    ],
    ["answers beside raw responses", objects({ response: ["Yes", "?", "?", "?"], pred: FLAGS })],
    [
      "reasoning first",
      objects({ response: FLAGS.map((flag) => `<think>NO? YES?</think>\n\n${flag ? "YES" : "NO"}\nBecause…`) }),
    ],
  ])("%s", async (_, contents) => {
    expect(await read(contents)).toMatchObject({ kind: "hard", scores: FLAGS, flags: FLAGS, invalid: 0 });
  });

  it.each([
    "No doubt it is vulnerable",
    "Yes or no",
    "YES/NO",
    "No. Wait, YES",
    "Is it vulnerable?",
    "I cannot tell",
    "",
    "42",
  ])("%j is unanswered", async (answer) => {
    const contents = table("", [answer, "YES", "NO", "NO"]);
    await expectRefusal(read(contents), /1 of 4 rows unanswered: line 1 /);
    expect(await read(contents, { invalid: "vulnerable" })).toMatchObject({
      scores: [Number.NaN, 1, 0, 0],
      invalid: 1,
    });
  });

  it("of -1 and 1 are read, but -1 beside 0 is unanswered", async () => {
    expect(await read(table("\t", IDS.toReversed(), [-1, -1, 1, 1]))).toMatchObject({ kind: "hard", scores: FLAGS });
    expect((await read(table("", [1, -1, 0, 0]), { invalid: "wrong" })).scores).toEqual([1, Number.NaN, 0, 0]);
  });

  it("take the user's words first", async () => {
    expect((await read(table("", ["Buggy", "buggy.", "fine", "NO"]), { yes: ["buggy"], no: ["fine"] })).scores).toEqual(
      FLAGS,
    );
    expect((await read(table("", [2, 2, 1, 1]), { yes: ["2"], no: ["1"] })).scores).toEqual(FLAGS);
    expect((await read(table("\t", IDS, [1, 1, -1, -1]), { no: ["-1"] })).scores).toEqual(FLAGS);
  });
});

describe("matching", () => {
  it("follows ids in any order, and repeated ids in theirs", async () => {
    const contents = table("\t", [8, 7, 9, 7], [0.5, 0.75, 0, 0.25]);
    expect((await read(contents, {}, dataOf(["7", "8", "7", "9"]))).scores).toEqual(P);
  });

  it("tells apart ids that differ past 2^53", async () => {
    const ids = [0, 1, 2, 3].map((i) => `17685156533966641205140958468716762334${i}`);
    const lines = ids.map((id, i) => `{"idx": ${id}, "prob": ${P[i]}}\n`);
    expect((await read(lines.toReversed().join(""), {}, dataOf(ids))).scores).toEqual(P);
  });

  it("goes by position when told, or when the data has no ids and the file's are in order", async () => {
    const contents = table("\t", [1, 2, 3, 4], P);
    await expectRefusal(read(contents), /--match position/);
    expect(await read(contents, { match: "position" })).toMatchObject({ scores: P, matchedBy: "position" });
    const idless = dataOf([null, null, null, null]);
    expect(await read(contents, {}, idless)).toMatchObject({ scores: P, matchedBy: "position" });
    await expectRefusal(read(table("\t", [2, 1, 3, 4], P), {}, idless), /does not match/);
  });

  it("does not take ids with thousands separators for logits", () =>
    expectRefusal(
      read(table("\t", ["1,200", "1,201", "1,202", "1,203"], MARGINS), {}, dataOf(["1200", "1201", "1202", "1203"])),
      /unknown idx "1,200"/,
    ));

  it("sees rows in another order by the file's copy of the labels", async () => {
    const contents = `y_true,prob\n${table(",", [0, 1, 1, 0], P)}`;
    await expectRefusal(read(contents), /"y_true" differs from the data's label at line 2, line 3/);
    expect((await read(contents, { match: "position" })).notes.join()).toMatch(/differs/);
  });
});

describe("refusals name the rows or the choice", () => {
  it.each([
    ["a missing id", table("\t", IDS.slice(1), P), /unanswered: the data's row 1 \(idx "10"\)/],
    ["an extra id", table("\t", [...IDS, 99], [...P, 0.5]), /Extra: line 5 \(unknown idx "99"\)/],
    ["a repeated id", table("\t", [10, 11, 11, 13], P), /row 3 \(idx "12"\)\.\nExtra: line 3 \(repeats idx "11"\)/],
    ["too few", table("", P.slice(0, 2)), /2 predictions.*4 rows.*row 3 \(idx "12"\), row 4/],
    ["too many", table("", [...P, 0.5]), /5 predictions.*extra: line 5/],
    ["nan and inf", table("\t", IDS, FLAGS, [0.5, "nan", "inf", 0.1]), /no finite number at line 3 \("inf"\)/],
    [
      "JSON's NaN and Infinity",
      '{"prob": 0.5}\n{"prob": NaN}\n{"prob": Infinity}\n{}\n',
      /no finite number at line 3 \(Infinity\)/,
    ],
    ["an empty cell", table("\t", IDS, [0.5, "", 0.2, 0.1]), /unanswered: line 2/],
    ["a sentinel among probabilities", table("", [0.5, -1, 0.2, -1]), /not a probability at line 2 \("-1"\), line 4/],
    ["percentages without a sign", table("\t", IDS, [75, 50.5, 25, 0]), /not a probability/],
    ["log-probabilities", table("", [-0.1, -2, -3.5, -0.7]), /--scores logit/],
    ["a flag and a percentage", table(",", FLAGS, [85, 60, 20, 5]), /not a probability/],
    [
      "two scores that are not of two classes",
      table(" ", [0.9, 0.1, 0.4, 0.3], P),
      /line 1: the two scores do not sum to 1/,
    ],
    ["scores of the benign class", table("\t", IDS, FLAGS, [0.1, 0.2, 0.8, 0.9]), /those of "benign"/],
    [
      "labels that are neither truth nor flags",
      table("\t", [0, 1, 1, 0], P),
      /neither the data's labels nor the scores/,
    ],
    ["two columns of labels, neither true", table(",", FLAGS, [0, 0, 0, 1]), /"1" and "2" could each be the flag/],
    ["the data itself", objects({ idx: IDS, func: IDS, target: LABELS }), /no column is known to hold predictions/],
    ["the truth alone", objects({ idx: IDS, label: LABELS }), /looks like the truth/],
    ["an unknown column beside a label", objects({ label: FLAGS, mine: P }), /--score-column/],
    [
      "unknown names over two classes",
      `bad,good\n${table(
        ",",
        P,
        P.map((p) => 1 - p),
      )}`,
      /no column is known.*"bad".*"good"/s,
    ],
    ["two detectors", objects({ prob: P, y_prob: P.toReversed() }), /"prob" and "y_prob" could each be/],
    ["a row with more columns", "0.5\t10\t1\n11\t0.5\n12\t0.1\n13\t0.2\n", /line 1: .* has 3 values/],
    [
      "a collapsed model's confidence",
      objects({ pred: [0, 0, 0, 0], prob: [0.9, 0.8, 0.7, 0.6] }),
      /--scores confidence/,
    ],
    ["a stated confidence", objects({ verdict: FLAGS, confidence: [0.9, 0.3, 0.8, 0.4] }), /--scores confidence/],
    ["confidence beside an unknown class", objects({ bug: FLAGS, score: [0.9, 0.6, 0.8, 0.7] }), /--scores confidence/],
    ["nothing", "\n", /no predictions/],
  ])("%s", (_, contents, message) => expectRefusal(read(contents), message));
});

describe("writePredictions", () => {
  it("writes PrimeVul's format, with positions for missing ids and no live formula", async () => {
    const path = join(scratch(), "p.txt");
    await writePredictions(path, ["7", null, "=1+1", "-5"], Float64Array.of(0.1 + 0.2, 0.3, 1e-30, 0.29), 0.3);
    expect(readFileSync(path, "utf8")).toBe("7\t1\t0.30000000000000004\n1\t1\t0.3\n'=1+1\t0\t1e-30\n-5\t0\t0.29\n");
    await expect(writePredictions(path, ["7"], Float64Array.of(Number.NaN), 0.5)).rejects.toThrow(/row 1/);
  });

  it("reads back exactly, whatever the ids, labels and threshold", async () => {
    const odd = fc.constantFrom("idx", "score", "yes", "a b", 'a"b', "a\tb", "a,b", "1.5", "=x", "-3", "[1]", '{"a"');
    const row = fc.record({
      idx: fc.oneof(fc.nat(5).map(String), fc.constant(null), odd),
      label: fc.nat(1),
      p: fc
        .double({ min: 1e-300, max: 1, maxExcluded: true, noNaN: true })
        .chain((p) => fc.constantFrom(p, 1 - p / 2 - 1e-9)),
    });
    const property = fc.asyncProperty(
      fc.array(row, { minLength: 1, maxLength: 8 }),
      fc.integer({ min: 1, max: 99 }),
      async (rows, percent) => {
        const [ids, labels, scores] = ["idx", "label", "p"].map((key) => rows.map((row) => row[key]));
        const path = join(folder, "p.txt");
        await writePredictions(path, ids, Float64Array.from(scores), percent / 100);
        const back = await readPredictions(path, dataOf(ids, labels));
        expect([back.kind, [...back.scores], [...back.flags]]).toEqual([
          "probability",
          scores,
          scores.map((p) => +(p >= percent / 100)),
        ]);
      },
    );
    const folder = scratch();
    await fc.assert(property, { seed: 3, numRuns: 300 });
  });
});

describe("looksLikePredictions", () => {
  it("knows an empty file and what writePredictions wrote", async () => {
    const path = join(scratch(), "p.txt");
    await writePredictions(path, ['a"b', null, "=1", "a\tb"], Float64Array.of(1, 0.3, 1e-30, 0), 0.3);
    expect([await looksLikePredictions(path), await looksLikePredictions(fileOf("p.txt", ""))]).toEqual([true, true]);
  });

  it.each([
    ["a dataset", objects({ idx: IDS, func: IDS, target: LABELS })],
    ["a table of id, label and code", table("\t", IDS, LABELS, ["f();", "g();", "h();", "i();"])],
    ["true labels beside scores", table("\t", IDS, LABELS, P)],
    ["true labels alone", table("\t", IDS, LABELS)],
    ["a header", `idx\tflag\tprob\n${table("\t", IDS, FLAGS, P)}`],
    ["notes far below predictions", `${"1\t1\t0.5\n".repeat(20_000)}keep this\n`],
    ["Parquet", readFileSync(fixture("parquet", "zstd.parquet"))],
  ])("refuses %s", async (_, contents) => expect(await looksLikePredictions(fileOf("p.txt", contents))).toBe(false));
});

describe("files from pandas", () => {
  const shuffled = [2, 0, 3, 1];
  const moved = (cells) => shuffled.map((i) => cells[i]);
  const indexed = (header, index) => `${header}\n${table(",", index, moved(P))}`;
  const rest = P.map((p) => 1 - p);

  it.each([",prob", "Unnamed: 0,prob", ",0"])("follows the index under %s", async (header) => {
    for (const index of [shuffled, moved(IDS)]) {
      const { scores, notes } = await read(indexed(header, index));
      expect(scores).toEqual(P);
      expect(notes.join()).toContain("unnamed index");
    }
  });

  it("refuses an index that it cannot place, unless told how to match", async () => {
    const foreign = indexed(",prob", [7, 5, 9, 6]);
    await expect(read(foreign)).rejects.toThrow(/not in ascending order.*neither/);
    expect((await read(foreign, { match: "position" })).scores).toEqual(moved(P));
    const [file, data] = [indexed(",prob", shuffled), dataOf(["3", "2", "1", "0"])];
    await expect(read(file, {}, data)).rejects.toThrow("row numbers or the data's ids");
    expect((await read(file, { match: "idx" }, data)).scores).toEqual(P.toReversed());
  });

  it("refuses sorted scores without ids, and a header in a missing row's place", async () => {
    const sorted = Array.from({ length: 30 }, (_, i) => (i + 1) / 32);
    const data = dataOf(
      sorted.map((_, i) => `f${i}`),
      sorted.map((_, i) => i % 2),
    );
    await expect(read(table("", sorted), {}, data)).rejects.toThrow("scores are sorted");
    expect((await read(table("", sorted), { match: "position" }, data)).scores).toEqual(sorted);
    await expect(read(`0\n${table("", sorted.slice(1))}`, {}, data)).rejects.toThrow("looks like the header");
  });

  it.each([
    ["0", [P]],
    ["0,1", [rest, P]],
    [",0", [[0, 1, 2, 3], P]],
    [",0,1", [[0, 1, 2, 3], rest, P]],
  ])("reads the header %s", async (header, columns) => {
    expect((await read(`${header}\n${table(",", ...columns)}`)).scores).toEqual(P);
  });

  it("names a header that could be a hard label", async () => {
    await expect(read(`0\n${table("", FLAGS)}`)).rejects.toThrow(/line 1.*looks like the header/);
  });

  it("refuses printed tensors, even with --invalid", async () => {
    const file = `idx,prob\n${table(
      ",",
      IDS,
      P.map((p) => `tensor(${p})`),
    )}`;
    await expect(read(file, { invalid: "benign" })).rejects.toThrow("is not a number");
  });
});

describe.skipIf(!TEST_DATA)("published predictions", () => {
  it.each([
    ["qwen3-32b", 0.510345],
    ["qwen3-8b-finetuned", 0.527586],
  ])("%s has the accuracy that its authors report", async (name, accuracy) => {
    const folder = join(TEST_DATA, "primevul-v0.1-test");
    const data = await readDataFile(join(folder, "primevul_test_paired.jsonl"));
    const { kind, scores } = await readPredictions(join(folder, `${name}.predictions.txt`), data);
    expect(kind).toBe("hard");
    expect(data.rows.filter((row) => row.label === scores[row.position]).length / 870).toBeCloseTo(accuracy, 6);
  });

  it("CodeXGLUE's match by idx", async () => {
    const data = await readDataFile(join(TEST_DATA, "other-layouts", "codexglue.jsonl"));
    const predictions = await readPredictions(join(TEST_DATA, "other-layouts", "codexglue.predictions.txt"), data);
    expect(predictions).toMatchObject({ kind: "hard", matchedBy: "idx", notes: [] });
  });
});

describe("a findings column", () => {
  const withFindings = (finding) => {
    const lines = IDS.map((idx, row) => JSON.stringify({ idx, score: P[row], findings: row === 0 ? [finding] : [] }));
    return read(lines.join("\n"));
  };

  it("is read when its numbers became text", async () => {
    const { findings } = await withFindings({ rule: "gets", line: "1", severity: "4.5" });
    expect(findings[0]).toEqual([{ rule: "gets", line: 1, severity: 4.5 }]);
  });

  it("is not dropped without a word", async () => {
    const { findings, notes } = await withFindings({ rule: "gets", line: 1, severity: "high" });
    expect([findings, notes.join()]).toEqual([undefined, expect.stringContaining('"findings" was not read')]);
  });
});
