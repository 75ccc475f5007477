import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { describe, expect, it } from "vitest";
import { readDataFile } from "../../src/data/read-file.js";
import { readPredictions, readResults } from "../../src/data/read-predictions.js";
import { writeLogits } from "../../src/records/logits.js";
import { fixture, scratch } from "../harness/files.js";
import { dataOf, FLAGS, IDS, LABELS, MARGINS, objects, P, read, table, withArrays } from "./prediction-files.js";
import { expectRefusal, fileOf, jsonl } from "./write.js";

const NONE = Number.NaN;
const PERCENT = [75, 50, 25, 0];
const CODE = ["f();", "g();", "h();", "i();"];
const SEVERITY = [9.8, 2.1, 7.5, 4.3];
const NO_IDS = dataOf([null, null, null, null]);
const words = (flags) => flags.map((flag) => (flag ? "YES" : "NO"));
const having = (...fields) => dataOf(IDS, LABELS, fields);

describe("the columns that were read", () => {
  it.each([
    ["numbers, without a header", table("\t", IDS, FLAGS, P), { idx: "1", flag: "2", score: "3" }],
    [
      "names as the file spells them",
      `ID,Pred,Prob\n${table(",", IDS, FLAGS, P)}`,
      { idx: "ID", flag: "Pred", score: "Prob" },
    ],
    ["one of two that agree", objects({ pred: FLAGS, verdict: words(FLAGS) }), { flag: "pred" }],
    ["no flag in a text without verdicts", objects({ prob: P, response: CODE }), { score: "prob" }],
    [
      "not the truth under the name answer",
      objects({ answer: words(LABELS), output: words(FLAGS) }),
      { flag: "output" },
    ],
    [
      "under a header that reads as an answer",
      `prediction,vulnerable\n${table(",", FLAGS, LABELS)}`,
      { flag: "prediction" },
    ],
    ["LineVul's", objects({ raw_preds: ["True", "True", "False", "False"] }), { flag: "raw_preds" }],
  ])("are %s", async (_, contents, columns) => expect((await read(contents)).columns).toEqual(columns));

  it("are never the data's own", async () => {
    const result = await read(objects({ score: [0.9, 0.1, 0.8, 0.2], pred: FLAGS }), {}, having("Score"));
    expect(result).toMatchObject({
      kind: "hard",
      scores: FLAGS,
      notes: [expect.stringMatching(/"score".*data's own/)],
    });
  });

  it("are never the named label", async () => {
    const contents = objects({ verdict: words(LABELS), output: words(FLAGS) });
    expect((await read(contents, { labelColumn: "verdict" })).scores).toEqual(FLAGS);
    await expectRefusal(read(contents, { labelColumn: "verdict", columns: { flag: "verdict" } }), /is the label/);
  });

  it("may be in the data's own file, but are not its label or a CVE's severity", async () => {
    const readOwn = async (columns, options) => {
      const path = fileOf("all.jsonl", objects({ func: CODE, ...columns }));
      return withArrays(await readPredictions(path, await readDataFile(path, options)));
    };
    expect((await readOwn({ target: LABELS, prob: P })).scores).toEqual(P);
    expect((await readOwn({ target: LABELS, "CVE ID": IDS, Score: SEVERITY, pred: FLAGS })).scores).toEqual(FLAGS);
    await expectRefusal(readOwn({ output: LABELS }, { columns: { label: "output" } }), /looks like the truth/);
  });

  it("may lie deep in an OpenAI batch file, whose failed requests are unanswered", async () => {
    const line = (id, content) => ({
      id: `batch_req_${id}`,
      custom_id: `request-${id}`,
      response: content && {
        status_code: 200,
        body: { choices: [{ index: 0, message: { role: "assistant", content } }] },
      },
      error: content ? null : { code: "batch_expired" },
    });
    const contents = jsonl([line(12, "NO"), line(10, "Final answer: YES"), line(13, null), line(11, "Secure: no")]);
    for (const flag of [
      undefined,
      "response.body.choices[0].message.content",
      "response.body.choices.-1.message.content",
    ]) {
      expect(await read(contents, { invalid: "omit", columns: { flag } })).toMatchObject({
        scores: [1, 1, 0, NONE],
        columns: { idx: "custom_id" },
      });
    }
  });
});

describe("unanswered rows", () => {
  it.each([
    ["an id that is absent", table("\t", [13, 10, 12], [0, 0.75, 0.25])],
    ["an empty score", table("\t", IDS, FLAGS, [0.75, "", 0.25, 0])],
    ["nan", table("", [0.75, "nan", 0.25, 0])],
    ["a word", objects({ prob: [0.75, "timeout", 0.25, 0] })],
    ["a null among lists", objects({ probs: [[0.25, 0.75], null, [0.75, 0.25], [1, 0]] })],
    ["an unreadable flag", objects({ pred: [1, "?", 0, 0], prob: P })],
  ])("%s is an error, or NaN with any rule", async (_, contents) => {
    await expectRefusal(read(contents), /1 of 4 rows unanswered: .*(line|row) 2\b.*--invalid/);
    for (const invalid of ["benign", "vulnerable", "wrong", "omit"]) {
      expect(await read(contents, { invalid })).toMatchObject({
        kind: "probability",
        scores: [0.75, NONE, 0.25, 0],
        invalid: 1,
      });
    }
  });

  const SHARED = dataOf(["7", "7", "8", "8"]);
  it.each([
    ["too few rows without ids", table("", P.slice(1)), /3 predictions/],
    ["another split's ids", table("\t", [20, 21, 22], P), /another split/],
    ["another split's ids, where the data has none", table("\t", [20, 21, 22, 23], P), /another split/, NO_IDS],
    [
      "another split's prefix",
      table(
        "\t",
        IDS.map((id) => `valid-${id}`),
        P,
      ),
      /another split/,
    ],
    ["row numbers that may count from 1", table("\t", [1, 2, 3], P), /3 predictions/, NO_IDS],
    ["one prediction for two halves with one id", table("\t", [7, 8, 8], P), /share an id.*lacks one/, SHARED],
    ["shuffled halves with one id", table("\t", [8, 7, 8, 7], P), /share an id.*not in the data's order/, SHARED],
    ["no scores at all", objects({ pred: FLAGS, prob: [null, null, null, null] }), /"prob" holds no plain value/],
    ["no answers at all", objects({ idx: IDS, pred: ["", "", "", ""] }), /"pred" holds no plain value/],
  ])("--invalid does not excuse %s", (_, contents, message, data) =>
    expectRefusal(read(contents, { invalid: "omit" }, data), message),
  );

  it("halves with one id may be in another order when the user vouches for it, or their scores agree", async () => {
    expect((await read(table("\t", [8, 7, 8, 7], P), { match: "idx" }, SHARED)).scores).toEqual([0.5, 0, 0.75, 0.25]);
    expect((await read(table("\t", [8, 7, 8, 7], [0, 1, 0, 1]), {}, SHARED)).scores).toEqual(FLAGS);
  });

  it("may be a whole pair with one id", async () => {
    expect((await read(table("\t", [8, 8], P), { invalid: "wrong" }, SHARED)).scores).toEqual([NONE, NONE, 0.75, 0.5]);
  });
});

describe("an error's advice leads to the right values", () => {
  const hard = { kind: "hard", scores: FLAGS };
  const probabilities = { kind: "probability", scores: P };
  const flagColumn = (flag) => ({ columns: { flag } });
  const DESCENDING = dataOf(["3", "2", "1", "0"]);

  it.each([
    [
      "percentages",
      table("\t", IDS, PERCENT),
      "--scores percent",
      { scores: "percent" },
      { kind: "percent", scores: PERCENT },
    ],
    [
      "ratings",
      objects({ pred: [9, 7, 3, 1] }),
      "--scores any-scale",
      { scores: "any-scale" },
      { kind: "any-scale", scores: [9, 7, 3, 1] },
    ],
    [
      "counts that pass for labels",
      table("\t", IDS, [2, 1, 0, 0]),
      "--scores",
      { scores: "any-scale" },
      { kind: "any-scale", scores: [2, 1, 0, 0] },
    ],
    [
      "negative scores",
      table("", [-1, -2.5, -3, -9]),
      "--scores any-scale",
      { scores: "any-scale" },
      { scores: [-1, -2.5, -3, -9] },
    ],
    [
      "both classes in percent",
      table(" ", [24.5, 50, 75, 100], [75.5, 50, 25, 0]),
      "--scores percent",
      { scores: "percent" },
      { scores: [75.5, 50, 25, 0] },
    ],
    ["flags with empty scores", table("\t", IDS, FLAGS, ["", "", "", ""]), "--scores hard", { scores: "hard" }, hard],
    ["scores of benign", table("\t", IDS, FLAGS, P.toReversed()), "--scores hard", { scores: "hard" }, hard],
    [
      "a severity beside flags",
      objects({ score: SEVERITY, pred: FLAGS }),
      '--flag-column "pred"',
      flagColumn("pred"),
      hard,
    ],
    ["two detectors", objects({ pred: FLAGS, verdict: [0, 0, 0, 1] }), "--flag-column", flagColumn("pred"), hard],
    [
      "a name that the data has too",
      objects({ label: FLAGS }),
      "--flag-column",
      flagColumn("label"),
      hard,
      having("label"),
    ],
    [
      "the same beside a score",
      objects({ label: FLAGS, prob: P }),
      "--score-column",
      { columns: { flag: "label", score: "prob" } },
      { ...probabilities, flags: FLAGS },
      having("label"),
    ],
    [
      "nested answers",
      objects({ output: FLAGS.map((bad) => ({ bad })) }),
      "--flag-column output.bad",
      flagColumn("output.bad"),
      hard,
    ],
    [
      "answers in a form of their own",
      objects({ response: words(FLAGS).map((word) => `flagged as ${word} by me`) }),
      "--answer-pattern",
      { answerPattern: "as (\\w+)" },
      hard,
    ],
    [
      "a logit beside its probability",
      table("\t", MARGINS, [0.92, 0.62, 0.27, 0.05]),
      "--score-column",
      { columns: { score: "1" } },
      { kind: "logit", scores: MARGINS },
    ],
    ["options 1 and 2", table("", [1, 1, 2, 2]), "--yes and --no", { no: ["2"] }, hard],
    [
      "ids under an unknown name",
      objects({ key: IDS.toReversed(), prob: P.toReversed() }),
      '--prediction-idx-column "key"',
      { columns: { idx: "key" } },
      probabilities,
    ],
    [
      "ids that could be row numbers",
      table("\t", [0, 1, 2, 3], P.toReversed()),
      "--match idx",
      { match: "idx" },
      probabilities,
      DESCENDING,
    ],
    [
      "row numbers that could be ids",
      table("\t", [0, 1, 2, 3], P),
      "--match row-number",
      { match: "row-number" },
      probabilities,
      DESCENDING,
    ],
    ["ids that the data lacks", table("\t", IDS, P), "--match position", { match: "position" }, probabilities, NO_IDS],
  ])("%s", async (_, contents, advice, options, expected, data) => {
    await expectRefusal(read(contents, {}, data), advice);
    expect(await read(contents, options, data)).toMatchObject(expected);
  });

  it.each([
    ["a literal \\n", `${P.join("\\n")}\\n`, "literal \\n", (text) => text.replaceAll("\\n", "\n"), {}, P],
    [
      "-1 among percentages",
      table("", [75, -1, 25, 0]),
      "write nan",
      (text) => text.replace("-1", "nan"),
      { scores: "percent", invalid: "omit" },
      [75, NONE, 25, 0],
    ],
    [
      "confidence in percent",
      objects({ pred: FLAGS, confidence: [75, 50, 75, 100] }),
      "--scores confidence",
      (text) => text,
      { scores: "confidence" },
      P,
    ],
  ])("%s", async (_, contents, advice, mend, options, scores) => {
    await expectRefusal(read(contents), advice);
    expect((await read(mend(contents), options)).scores).toEqual(scores);
  });

  it("does not take labels or probabilities for percentages, when one flag serves several files", async () => {
    expect(await read(table("", FLAGS), { scores: "percent" })).toMatchObject(hard);
    await expectRefusal(read(table("", P), { scores: "percent" }), /leave out --scores percent/);
  });

  it("never calls percentages logits, and holds them to 0 to 100", async () => {
    await expect(read(table("", PERCENT))).rejects.toThrow(/^(?!.*logit).*any-scale.*percent/);
    await expectRefusal(read(table("", [101, 50, 2, 0]), { scores: "percent" }), /not a percentage at line 1/);
    expect(
      (
        await read(
          table(
            "",
            PERCENT.map((p) => `${p}%`),
          ),
          { scores: "percent" },
        )
      ).scores,
    ).toEqual(PERCENT);
  });
});

it("stops reading predictions that far outnumber the rows", async () => {
  // The cut end would be an error of its own, if reading got there.
  const endless = gzipSync("0.5\n".repeat(5e6)).subarray(0, -100);
  await expectRefusal(read(endless), /far more predictions than the data's 4 rows/);
});

describe("arrays that numpy.save wrote", () => {
  const npy = (name) => readFileSync(fixture("npy", `${name}.npy`));

  it.each([
    ["float64", "probability", P],
    ["version2", "probability", P],
    ["big_endian", "probability", P],
    ["float32_column", "probability", P],
    ["both_classes", "probability", P],
    ["ids", "probability", P],
    ["nan", "probability", [0.75, NONE, 0.25, 0]],
    ["one_hot", "probability", FLAGS],
    ["float16", "logit", MARGINS],
    ["fortran", "logit", MARGINS],
    ["zero_first", "logit", P],
    ["int64", "hard", FLAGS],
    ["int16_signed", "hard", FLAGS],
    ["bool", "hard", FLAGS],
  ])("%s", async (name, kind, scores) => {
    const flags = kind === "hard" ? FLAGS : null;
    expect(await read(npy(name), { invalid: "omit" })).toMatchObject({ kind, scores, flags });
  });

  it.each([
    [npy("objects"), /pickled Python objects/],
    [npy("words"), /not plain numbers/],
    [npy("wide"), /shape \(4, 3\)/],
    [npy("float64").subarray(0, -8), /cut off/],
    [npy("float64").subarray(0, 9), /cut off/],
  ])("refusal %#", (bytes, message) => expectRefusal(read(bytes), message));

  it.each([
    ["a baseline's", [0, 2.5, 0, 0.5, 0, -1, 0, -3], MARGINS],
    ["a network's, all positive", [0.25, 0.5, 0.5, 0.25, 0.125, 0.25, 0.5, 0.75], [0.25, -0.25, 0.125, 0.25]],
  ])("a study's logits are read as such: %s", async (_, logits, scores) => {
    const path = join(scratch(), "logits.test.npy");
    await writeLogits(path, Float64Array.from(logits));
    expect(withArrays(await readPredictions(path, dataOf()))).toMatchObject({ kind: "logit", scores, flags: null });
  });
});

describe("a file of truth and prediction", () => {
  const results = (contents, options) => readResults(fileOf("results.txt", contents), options);
  const named = (label, columns) => ({ read: { columns: { label } }, format: { columns } });
  const signed = (labels) => labels.map((label) => 2 * label - 1);

  it.each([
    ["scikit-learn's names", `y_true,y_pred\n${table(",", LABELS, FLAGS)}`, FLAGS],
    ["a label and a probability", objects({ label: LABELS, prob: P }), P],
    ["a label that is the prediction", objects({ target: LABELS, label: FLAGS }), FLAGS],
    ["words", objects({ gold: ["vul", "nonvul", "vul", "nonvul"], response: words(FLAGS) }), FLAGS],
    ["-1 and 1", objects({ y_true: signed(LABELS), y_pred: signed(FLAGS) }), FLAGS],
    ["a perfect detector", objects({ y_true: LABELS, y_pred: LABELS }), LABELS],
    ["a truth named answer", objects({ answer: words(LABELS), output: words(FLAGS) }), FLAGS, named("answer")],
    ["unknown names", `real;mine\n${table(";", LABELS, P)}`, P, named("real", { score: "mine" })],
    ["nested values", objects({ a: LABELS.map((b, i) => ({ b, c: P[i] })) }), P, named("a.b", { score: "a.c" })],
    ["no header", table("\t", IDS, FLAGS, LABELS), FLAGS, named("3")],
  ])("%s", async (_, contents, scores, options) => {
    const { data, predictions } = await results(contents, options);
    expect(data.rows.map(({ label, func }) => [label, func])).toEqual(LABELS.map((label) => [label, ""]));
    expect([...predictions.scores]).toEqual(scores);
  });

  it.each([
    ["a missing score, under unknown names", "case,real,mine\na,true,n/a\nb,false,0.2\nc,true,0.7\n"],
    ["a missing score, with no header", "a,vulnerable,n/a\nb,safe,0.2\nc,vulnerable,0.7\n"],
    ["a cell that is a column's name", "path,1,0.6\nsrc,0,0.2\nc,1,0.7\n"],
    ["spaces, and names first", "a.c 1 0.6\nb.c 0 0.2\nc.c 1 0.7\n"],
    ["a later cell that is a column's name", "a,1,0.6\nsource,0,0.2\nc,1,0.7\n"],
  ])("keeps a first row despite %s", async (_, contents) => {
    const { data } = await results(contents, {
      format: { labelColumn: "2", columns: { score: "3" }, invalid: "omit" },
    });
    expect(data.rows.map(({ label }) => label)).toEqual([1, 0, 1]);
  });

  it("keeps code, ids, metadata and pairs", async () => {
    const metadata = { sample_id: [5, 5, 4, 4], cwe: [79, 79, 20, 20], project: [..."aabb"], commit_id: [..."ccdd"] };
    const contents = objects({ ...metadata, func: CODE, target: LABELS, prob: P });
    const { data, predictions } = await results(contents, { read: { paired: true } });
    expect(data.paired).toBe(true);
    expect(data.rows[2]).toMatchObject({ idx: "4", cwe: ["CWE-20"], project: "b", commit: "d", func: "h();", pair: 1 });
    expect(withArrays(predictions)).toMatchObject({ scores: P, columns: { label: "target", score: "prob" } });
  });

  it.each([
    ["no truth", objects({ idx: IDS, pred: FLAGS }), /known to hold the true labels.*--data/],
    ["no prediction", objects({ func: CODE, target: LABELS }), /no column is known to hold predictions/],
    ["a dataset with a CVE's severity", objects({ "CVE ID": IDS, Score: SEVERITY, vul: LABELS }), /no column is known/],
    ["two truths", objects({ target: LABELS, label: FLAGS, pred: FLAGS }), /"target" and "label".*--label-column/],
    ["a label that the scores give", objects({ label: FLAGS, prob: P }), /may be the predicted label/],
    [
      "a pipeline's output",
      objects({ label: LABELS.map((l) => `LABEL_${l}`), score: [0.6, 0.9, 0.8, 0.7] }),
      /may be the predicted/,
    ],
    [
      "a row without its truth",
      objects({ y_true: [1, null, 1, 0], y_pred: FLAGS }),
      /line 2: the label "y_true" is missing/,
    ],
    [
      "rows that are not pairs",
      objects({ y_true: FLAGS, y_pred: FLAGS }),
      /line 2: .*partner above are both vulnerable/,
      { read: { paired: true } },
    ],
    ["the label as the prediction", objects({ t: LABELS }), /is the label/, named("t", { flag: "t" })],
  ])("refuses %s", (_, contents, message, options) => expectRefusal(results(contents, options), message));
});
