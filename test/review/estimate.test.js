import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { estimateNoise, evaluate, judgeReview } from "../../src/index.js";
import { estimateDocument } from "../../src/report/views/review-estimate.js";
import { chatServer, codeIn, completion, onCode } from "../harness/chat-server.js";
import { scratch } from "../harness/files.js";
import { dealt, func, singles, writeData } from "./reviews.js";

/** Answers by a row's idx, and "right" for the rest. */
const answering = (answers) => (item) => (item.idx in answers ? answers[item.idx] : "right");

describe("the estimate", () => {
  let review;
  const estimate = (...reviews) => estimateNoise({ folder: review.folder, reviews });
  // All 10 vulnerable and 30 benign rows are drawn, so each share is known exactly.
  beforeAll(async () => {
    review = await dealt(writeData({ test: singles(40, 10) }));
  });

  it("counts wrong, undecided and disputed labels in each class", async () => {
    const both = { f0: "wrong", f1: "wrong", f2: "cannot-tell", f20: "wrong" };
    const { noise, agreements, differing } = await estimate(
      review.judged("Ada", answering({ ...both, f3: "wrong" })),
      review.judged("Ben", answering(both)),
    );
    expect(noise).toMatchObject([
      {
        modelLabelled: false,
        vulnerable: { judged: 10, wrong: 2, cannotTell: 1, disputed: 1, estimate: 0.2, upperBound: 0.4 },
        benign: { judged: 30, estimate: 1 / 30 },
        perfect: {
          f1: { estimate: 16 / 19, lowerBound: 12 / 17 },
          rocAuc: { estimate: expect.closeTo((0.8 + 29 / 30) / 2, 12) },
        },
      },
    ]);
    const chance = (35 * 36 + 4 * 3 + 1) / 1600;
    expect(agreements).toMatchObject([
      { items: 40, same: 39, kappa: expect.closeTo((39 / 40 - chance) / (1 - chance), 12) },
    ]);
    expect(differing.map(({ idx }) => idx)).toEqual(["f3"]);
  });

  it("does not present labels that nobody could judge as right", async () => {
    const { summary } = estimateDocument(await estimate(review.judged("Unsure", () => "cannot-tell")));
    expect(summary[0].headline).toContain("40 undecided labels of the random sample, up to 100.0% of the vulnerable");
    expect(summary[0].headline).toContain("at least 0.0% of the vulnerable labels");
    expect(JSON.stringify(summary)).toContain("would score at most an F1 of 1.000");
    const decided = estimateDocument(await estimate(review.judged("Sure", () => "right")));
    expect(JSON.stringify(decided.summary)).not.toMatch(/at least|at most/);
  });

  it("counts a skipped item towards the upper bound, and not one that was never reached", async () => {
    const vulnerable = review.deal.dealtItems.filter(({ label }) => label);
    const { noise } = await estimate(
      review.judged("Hasty", (item) => vulnerable.slice(1, 6).includes(item) && "right"),
    );
    expect(noise[0]).toMatchObject({ vulnerable: { judged: 5, skipped: 1, estimate: 0 }, benign: null, perfect: null });
    expect(noise[0].vulnerable.upperBound).toBeGreaterThan(noise[0].vulnerable.interval[1]);
  });

  it("never pools models with people", async () => {
    const models = ["m1", "m2", "m3"].map((name) => review.judged(name, () => "wrong", "model"));
    const result = await estimate(
      ...models,
      review.judged("Cy", () => "right"),
    );
    expect(result.noise).toMatchObject([
      { judges: ["Cy"], modelLabelled: false, vulnerable: { estimate: 0 } },
      { judges: ["m1", "m2", "m3"], modelLabelled: true, vulnerable: { estimate: 1 } },
    ]);
    expect(result.agreements.filter(({ method }) => method === "fleiss")).toMatchObject([
      { judges: ["m1", "m2", "m3"], modelLabelled: true },
    ]);
    expect(estimateDocument(await estimate(...models)).summary[0].headline).toContain("(model-labelled)");
  });

  it("leaves suspects out of the shares, and says how many were wrong", async () => {
    const conflicts = [0, 1, 2, 3, 4, 5].map((row) => ({
      idx: `c${row}`,
      func: func(`c${row >> 1}`),
      target: row % 2,
    }));
    const { folder, judged } = await dealt(writeData({ test: [...singles(100, 50), ...conflicts] }), {
      random: 5,
      suspects: 3,
    });
    const reviews = judged("Ada", ({ dealt }) => (dealt === "suspect" ? "wrong" : "right"));
    expect((await estimateNoise({ folder, reviews })).noise).toMatchObject([
      { vulnerable: { judged: 5, wrong: 0 }, benign: { judged: 5, wrong: 0 }, suspects: { judged: 3, wrong: 3 } },
    ]);
  });

  const resaved = (change) => {
    const path = join(scratch(), "saved.csv");
    writeFileSync(
      path,
      change(readFileSync(review.judged("Zoë", answering({ f0: "wrong", f1: "cannot-tell" })), "utf8")),
    );
    return path;
  };
  const separated = (text, by) => text.replace(/("[^"]*")|,/g, (_, quoted) => quoted ?? by);

  it.each(
    Object.entries({
      "a byte order mark and CRLF": (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`,
      semicolons: (text) => separated(text, ";"),
      tabs: (text) => separated(text, "\t"),
      "sorted rows and empty ones": (text) =>
        text.replace(/\n(.*)/s, (_, rows) => `\n${rows.trim().split("\n").sort().join("\n")}\n,,,,,\n`),
      "a column of notes": (text) => text.replaceAll("\n", ",note\n"),
      "answers typed again": (text) => text.replaceAll(",right,", ",Right ,").replace("cannot-tell", "Cannot tell"),
    }),
  )("reads a file the same with %s", async (_, change) => {
    expect(await estimate(resaved(change))).toEqual(await estimate(resaved(String)));
  });

  it("counts a file that is given twice once", async () => {
    expect(await estimate(resaved(String), resaved(String))).toEqual(await estimate(resaved(String)));
  });

  it.each([
    [/,right,/, ",maybe,", 'the answer is "maybe"'],
    [/item-1,/, "item-99,", "no such item"],
    [/judge_kind/, "who", 'needs the column "judge_kind"'],
    [/Zoë/, "", "name is missing"],
    [/person/, "model", "is a model here, and a person before"],
    [/cannot-tell/, "right", "only a judge's latest file"],
  ])("refuses a second file in which %s is %j", async (from, to, message) => {
    await expect(
      estimate(
        resaved(String),
        resaved((text) => text.replace(from, to)),
      ),
    ).rejects.toThrow(message);
  });

  it("refuses a file for other data", async () => {
    const other = await dealt(writeData({ test: singles(40, 11) }));
    await expect(estimate(other.judged("Ada", () => "right"))).rejects.toThrow("for other data");
  });
});

describe("an LLM as judge", () => {
  async function judging(reply, rows = singles(6, 3)) {
    const server = await chatServer(onCode((body) => completion(body.model, reply(codeIn(body)))));
    onTestFinished(server.close);
    const { folder } = await dealt(writeData({ test: rows }));
    const judge = (options) => judgeReview({ folder, judge: "llm:m", endpoint: server.endpoint, ...options });
    return { server, folder, judge };
  }

  it("has its last answer read, marked and stored, and an unreadable one left out", async () => {
    const replies = {
      f0: "ANSWER: RIGHT at first sight.\n**Reason:** =only tidied\n**Answer:** Wrong.",
      f1: "<think>ANSWER: WRONG</think>\nREASON: needs the caller\nANSWER: CANNOT TELL",
      f2: "ANSWER: RIGHT or WRONG",
    };
    const { server, folder, judge } = await judging((code) => replies[code.match(/f\d/)] ?? "ANSWER: RIGHT");
    const { file, ...counts } = await judge();
    expect(counts).toEqual({ itemCount: 6, answered: 5, cut: 0 });
    expect(readFileSync(file, "utf8")).toContain("llm:m,model,wrong,'=only tidied\n");
    expect((await estimateNoise({ folder, reviews: file })).noise).toMatchObject([
      { modelLabelled: true, vulnerable: { judged: 2, wrong: 1, cannotTell: 1 }, benign: { judged: 3, wrong: 0 } },
    ]);
    const prompt = (name) =>
      server.answered.map(({ messages }) => messages[0].content).find((text) => text.includes(name));
    expect(prompt("f0_p")).toContain("has a security");
    expect(prompt("f5_p")).toContain("has no security");
    const asked = server.requests.length;
    await judge();
    expect(server.requests.length).toBe(asked);
  });

  it("stops at the token budget", async () => {
    const { server, judge } = await judging(() => "ANSWER: RIGHT", singles(40, 20, "b"));
    await expect(judge({ tokenBudget: 2500, maxAnswerTokens: 20, concurrency: 1 })).rejects.toThrow(/budget/);
    expect(server.answered.length).toBeLessThanOrEqual(25);
  });

  it("fails if no reply has an answer", async () => {
    const { judge } = await judging(() => "I would rather not say.", singles(4, 2, "n"));
    await expect(judge()).rejects.toThrow("ends in an answer");
  });
});

describe("evaluate with an estimate", () => {
  const rows = singles(200, 100);
  // The ROC-AUCs are 0.95, 0.85 and 0.6.
  const scores = (missed) => rows.map(({ target }, row) => (target && row >= missed ? 0.9 : 0.1) + (row % 2) / 100);
  const detectors = Object.entries({ best: 10, good: 30, weak: 80 }).map(([name, missed]) => {
    const predictions = join(scratch(), `${name}.txt`);
    writeFileSync(predictions, scores(missed).join("\n"));
    return { name, predictions };
  });
  let review;
  let data;
  beforeAll(async () => {
    data = join(writeData({ test: rows }), "test.jsonl");
    review = await dealt(data);
  });

  async function effectOf(wrong, options, kind) {
    const reviews = review.judged("Ada", ({ places }) => (places[0].row % 100 < wrong ? "wrong" : "right"), kind);
    await estimateNoise({ folder: review.folder, reviews });
    return (await evaluate({ data, detectors, labelNoise: review.folder, resamples: 300, ...options })).labelNoise;
  }
  const changing = (list) => list.filter(({ couldChange }) => couldChange).map(({ name, a, b }) => name ?? `${a} ${b}`);

  it("finds nothing that could change where no label is wrong", async () => {
    const effect = await effectOf(0);
    expect(effect).toMatchObject({
      assumed: false,
      modelLabelled: false,
      largestFalseLead: 0,
      perfect: { f1: { estimate: 1 } },
    });
    expect(effect.rankings).toHaveLength(3);
    expect(changing([...effect.verdicts, ...effect.rankings])).toEqual([]);
  });

  it("names the verdicts and rankings that are within reach of the wrong labels", async () => {
    const effect = await effectOf(4, {}, "model");
    expect(effect).toMatchObject({ modelLabelled: true, largestFalseLead: expect.closeTo(2 * (1 - 0.96 ** 2), 12) });
    expect(changing(effect.verdicts)).toEqual(["weak"]);
    expect(changing(effect.rankings)).toEqual(["best good"]);
    expect(effect.verdicts[1].corrected.estimate).toBeCloseTo(0.5 + 0.35 / 0.92, 12);
  });

  it("corrects no figure where the labels say nothing of the truth", async () => {
    expect((await effectOf(50)).verdicts).toMatchObject(Array(3).fill({ corrected: null, couldChange: true }));
  });

  it("says that it assumes other rows to be as noisy", async () => {
    const other = join(writeData({ test: singles(200, 100, "g") }), "test.jsonl");
    expect(await effectOf(4, { data: other })).toMatchObject({ assumed: true, vulnerable: { estimate: 0.04 } });
  });

  it("refuses a review with no estimate yet", async () => {
    await expect(effectOf(0, { labelNoise: (await dealt(data)).folder })).rejects.toThrow("--reviews");
  });
});
