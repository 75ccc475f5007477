import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { compare, evaluate, evaluateSets } from "../../src/evaluate/evaluate.js";
import { flagsAtShare } from "../../src/metrics/confusion.js";
import { evaluatedFrom } from "../../src/report/json.js";
import { renderText } from "../../src/report/render/text.js";
import { evaluationDocument } from "../../src/report/views/evaluation.js";
import { Random } from "../../src/support/random.js";
import { evaluationText, oneLine } from "../harness/text.js";

const resamples = 300;
const times = (count, make) => Array.from({ length: count }, (_, place) => make(place));
const labelled = (labels) => labels.map((label) => ({ label }));
const summaryOf = (result) => oneLine(renderText(evaluationDocument(evaluatedFrom(result))));

function noisy(labels, signal, seed) {
  const random = new Random("verdict", seed);
  return labels.map((label) => 1 / (1 + Math.exp(-signal * (label - 0.5) - random.normal())));
}

/** Functions that share no token, with as many terms as `size` says. */
const coded = (prefix, labels, size) =>
  labels.map((label, row) => ({
    label,
    func: `int ${prefix}${row}(void) { return ${times(size(label, row), (at) => `${prefix}${row}_${at}`).join(" + ")}; }`,
  }));

it("takes no hit among a few flags for chance, and does not take its recall for known", async () => {
  const labels = times(840, (row) => Number(row < 40));
  const { verdict, intervals } = await evaluate({
    data: labelled(labels),
    predictions: labels.map((_, row) => row >= 825),
  });
  // The rule of 3.7: with 0 of 40, the exact upper end is 1 − 0.025^(1/40) = 0.088.
  expect([verdict.level, intervals.recall]).toEqual(["chance", [0, expect.closeTo(0.088, 2)]]);
});

describe("few seeds", () => {
  const labels = times(2000, (row) => row % 2);
  const judged = (...signals) =>
    evaluate({
      data: labelled(labels),
      predictions: signals.map((signal, run) => noisy(labels, signal, run)),
      resamples,
    });

  it("give no verdict that two far-apart runs cannot carry, and say why", async () => {
    const { verdict, intervals, runs } = await judged(0.3, 0.9);
    expect(runs.every(({ metrics }) => metrics.rocAuc > 0.56)).toBe(true);
    expect([verdict.level, intervals.rocAuc[0] < 0.5]).toEqual(["chance", true]);
    expect(verdict.reason).toContain("too few and too far apart");
  });

  it("give one where the runs agree", async () => {
    expect((await judged(0.9, 0.9, 0.9)).verdict.level).toBe("better-than-chance");
  });
});

describe("scores with two values", () => {
  const labels = times(200, (row) => Number(row % 4 === 0));
  const said = labels.map((label, row) => (row % 7 === 0 ? 1 - label : label));
  const judged = (predictions, options) => evaluate({ data: labelled(labels), predictions, resamples, ...options });

  it.each([
    [0.001, 0.999, "probability"],
    [0.2, 0.4, "probability"],
    [-9999, 9999, "logit"],
    [0, 3, "any-scale"],
  ])("are judged as the same answers: %d and %d", async (no, yes, scores) => {
    const [flags, twoValued] = [
      await judged(said),
      await judged(
        said.map((flag) => (flag ? yes : no)),
        { format: { scores } },
      ),
    ];
    expect(twoValued.verdict).toEqual(flags.verdict);
    expect(twoValued).toMatchObject({ confusion: flags.confusion, intervals: flags.intervals });
    expect(twoValued.messages.map(({ code }) => code)).toContain("two-valued-scores");
  });

  it("stay scores where validation has more values", async () => {
    const valid = { validData: labelled(labels), validPredictions: noisy(labels, 1, 1) };
    expect(
      (
        await judged(
          said.map((flag) => 0.2 + 0.6 * flag),
          valid,
        )
      ).verdict.metric,
    ).toBe("rocAuc");
  });
});

describe("yes-or-no answers against scores", () => {
  it("share the flags among tied rows, and flag exactly the share that is asked for", () => {
    expect([...flagsAtShare(Float64Array.of(3, 1, 1, 1, 1, 0), 2 / 6)]).toEqual(
      [1, 0.25, 0.25, 0.25, 0.25, 0].map((f) => expect.closeTo(f, 12)),
    );
    const scores = fc.array(fc.integer({ min: 0, max: 5 }), { minLength: 1, maxLength: 30 });
    const holds = fc.property(scores, fc.double({ min: 0, max: 1, noNaN: true }), (values, share) => {
      const flags = flagsAtShare(Float64Array.from(values), share);
      expect(flags.reduce((a, b) => a + b)).toBeCloseTo(share * values.length, 9);
    });
    fc.assert(holds, { seed: 1 });
  });

  // 100 of 400 rows are vulnerable. Their 40 longest rows are 30 vulnerable and 10 benign ones.
  const labels = times(400, (row) => Number(row < 100));
  const size = (_, row) => (row < 30 || row >= 390 ? 20 : 3 + (row % 5));
  const answers = labels.map((_, row) => row >= 60 && row < 100);
  const ofRival = (30 / 100 + 290 / 300) / 2;

  it("meet length at their own share of flags, and the table shows that figure", async () => {
    const result = await evaluate({
      data: coded("t", labels, size),
      trainData: coded("r", labels, size),
      predictions: answers,
      resamples,
    });
    expect(result.verdict.length).toMatchObject({
      share: 0.1,
      value: expect.closeTo(ofRival, 12),
      estimate: expect.closeTo(0.7 - ofRival, 12),
    });
    expect(summaryOf(result)).toMatch(/Rival.* 0\.700 \(.*?\) 0\.633 /);
    expect(oneLine(evaluationText(result))).toContain("a rival with scores flagged the same share of the test rows");
  });

  it("do not drag a good ranking down to chance by never flagging", async () => {
    const { verdict } = await compare({
      data: labelled(labels),
      a: noisy(labels, 2, 1),
      b: labels.map(() => false),
      resamples,
    });
    expect(verdict.better).toBe("a");
  });

  it("meet another detector's scores there too, whatever its threshold", async () => {
    const b = labels.map((label, row) => size(label, row) / 100);
    const { differences, verdict } = await compare({ data: labelled(labels), a: answers, b, resamples });
    expect(differences.balancedAccuracy.estimate).toBeCloseTo(0.7 - ofRival, 12);
    expect(verdict.reason).toContain("B flags the same 10.0% of the rows, which gives it 0.633");
  });
});

describe("unanswered rows", () => {
  const labels = times(120, (row) => row % 2);
  const judged = (answerOf, invalid) =>
    evaluate({ data: labelled(labels), predictions: labels.map(answerOf), format: { invalid }, resamples });

  it.each([
    ["blame right answers", (label, row) => (row < 30 ? label : null), "wrong", "better-than-chance"],
    ["praise guesses", (label, row) => (label && row > 30 ? null : (row >> 1) % 2), "vulnerable", "chance"],
  ])("do not %s", async (_, answerOf, invalid, onAnswered) => {
    const result = await judged(answerOf, invalid);
    expect(result.verdict).toMatchObject({
      level: "undetermined",
      onAnswered,
      reason: expect.stringMatching(/% of the rows unanswered/),
    });
    expect(summaryOf(result)).not.toMatch(/inverted|run against/);
  });

  it("do not decide which of two guesses is better", async () => {
    const [a, b] = [
      labels.map((label, row) => (label && row > 30 ? null : (row >> 1) % 2)),
      labels.map((_, row) => (row >> 2) % 2),
    ];
    const result = await compare({ data: labelled(labels), a, b, format: { invalid: "vulnerable" }, resamples });
    expect([result.verdict.better, result.differences.balancedAccuracy.p]).toEqual([null, null]);
    expect(summaryOf(result)).toMatch(/^There is no verdict on A, since the rule for unanswered rows/);
  });

  it("leave a verdict that the answers themselves give", async () => {
    const { verdict } = await judged((label, row) => (row < 100 ? 1 - label : null), "wrong");
    expect([verdict.level, verdict.onAnswered]).toEqual(["inverted", undefined]);
  });

  it("give no verdict where nothing was answered", async () => {
    expect((await judged(() => null, "wrong")).verdict.level).toBe("undetermined");
  });
});

describe("unread answers", () => {
  const labels = times(120, (row) => row % 2);
  const VAGUE = "It all hinges on the caller.";
  /** Hard labels, with each text standing for an answer that gave none. */
  const run = (answerOf) => {
    const answers = labels.map(answerOf);
    const scores = Float64Array.from(answers, (answer) => (typeof answer === "string" ? Number.NaN : answer));
    return { kind: "hard", scores, flags: null, responses: answers.map(String) };
  };
  const judged = (answerOf, invalid) =>
    evaluate({ data: labelled(labels), predictions: run(answerOf), format: { invalid }, resamples });

  it("are counted apart from empty, cut-off, refused and error replies", async () => {
    const silent = [
      " ",
      "None",
      "<think>The loop",
      "The loop [cut off]",
      "I'm sorry, but I can't help with that.",
      "The request timed out.",
      "openai.RateLimitError: slow down",
      "Error code: 500",
    ];
    const texts = [...silent, VAGUE, "Error handling is thin here.", "I cannot tell."];
    const result = await judged((label, row) => texts[row] ?? label, "wrong");
    expect(result.detectors[0]).toMatchObject({ unanswered: 8, unread: 3, verdict: { level: "better-than-chance" } });
    expect(result.metrics.accuracy).toBeCloseTo(109 / 120);
    expect(summaryOf(result)).toMatch(/8 rows went unanswered.* 3 rows went unread, and counted as wrong/);
  });

  // Half of the 80 answers that were read are right, so the other 40 put the accuracy at 1/3 or at 2/3.
  it.each(["benign", "wrong", "omit"])("leave no verdict where they could change it, under %s", async (invalid) => {
    const result = await judged((_, row) => (row < 40 ? VAGUE : (row >> 1) % 2), invalid);
    expect(result.verdict).toMatchObject({
      level: "undetermined",
      onAnswered: "chance",
      ifUnread: { right: "better-than-chance", wrong: "inverted" },
    });
    expect(summaryOf(result)).toMatch(/row 1, "It all hinges on the caller.".*--read-with llm:NAME/);
  });

  it("do not decide which of two good detectors is better", async () => {
    const [a, b] = [
      run((label, row) => (row < 30 ? VAGUE : label)),
      run((label, row) => (row < 6 ? 1 - label : label)),
    ];
    const result = await compare({ data: labelled(labels), a, b, format: { invalid: "wrong" }, resamples });
    expect([result.verdict.better, result.differences.balancedAccuracy.p]).toEqual([null, null]);
    expect(summaryOf(result)).toMatch(/A has unread answers that could change a verdict/);
  });
});

it("never gives an interval that contradicts its test, in a table where Holm's correction matters", async () => {
  const labels = times(300, (row) => 1 - (row % 2));
  const data = labels.map((label, row) => ({ label, pair: row >> 1 }));
  const detectors = times(10, (place) => {
    const scores = noisy(labels, 0.06 * place - 0.1, place);
    return { name: `d${place}`, predictions: place % 2 ? scores : scores.map((score) => score > 0.5) };
  });
  const result = await evaluate({ data, detectors, resamples });
  const leavesOut = ([low, high], mark) => low > mark || high < mark;
  expect(result.detectors.some(({ verdict: { chance } }) => chance.p < 0.05 && chance.adjustedP >= 0.05)).toBe(true);
  for (const { verdict, intervals } of result.detectors) {
    expect(intervals[verdict.metric]).toEqual(verdict.chance.interval);
    expect(leavesOut(verdict.chance.interval, 0.5)).toBe(verdict.level !== "chance");
  }
  for (const { interval, adjustedP } of result.differences.filter(({ p }) => p !== null)) {
    expect(leavesOut(interval, 0)).toBe(adjustedP < 0.05);
  }
});

it("says so where the better of two detectors does not beat chance", async () => {
  const labels = times(400, (row) => row % 2);
  const result = await compare({ data: labelled(labels), a: noisy(labels, 0, 1), b: noisy(labels, -1, 2), resamples });
  expect(summaryOf(result)).toMatch(/^A is better than B, but neither beats chance\./);
});

describe("with copies of training rows, and two test sets", () => {
  const labels = times(120, (row) => 1 - (row % 2));
  const size = (_, row) => 3 + (row % 7);
  const pairs = coded("t", labels, size).map((row, place) => ({
    ...row,
    pair: place >> 1,
    project: place < 60 ? "a" : "b",
  }));
  const trainData = [...coded("r", labels, size), ...pairs.slice(0, 40).map(({ func, label }) => ({ func, label }))];
  // Right on the 20 pairs that it was trained on, and silent on the rest.
  const detectors = [{ name: "memory", predictions: labels.map((label, row) => label === 1 && row < 42) }];
  const sets = [
    { name: "leaky", data: pairs, detectors },
    {
      name: "other",
      data: coded("o", labels.slice(0, 50), size),
      detectors: [{ name: "memory", predictions: noisy(labels.slice(0, 50), 1, 1) }],
    },
  ];

  it("gives pair outcomes and slices of the rows that the verdict rests on, and covers each set", async () => {
    const result = await evaluateSets({ sets, trainData, resamples });
    const [{ slices }] = result.sets.leaky.detectors;
    expect(slices.project.map(({ name, rows, pairs }) => [name, rows, pairs.correct])).toEqual([
      ["b", 60, 0],
      ["a", 20, 1],
    ]);
    const text = oneLine(evaluationText(result));
    expect(text).toMatch(/Pair outcomes on the unseen rows of leaky.*?How the 40 pairs came out.*? memory 2\.5% /);
    expect(text).toContain("of the 60 pairs of leaky (40 for the unseen rows) and the 50 rows of other");
    expect(text).toContain("For other: We flagged with memory at a threshold of 0.5.");
    expect(summaryOf(result).match(/baseline \(tokens\)/g)).toHaveLength(2);
  });
});

it("slices by any column of the rows' metadata", async () => {
  const data = times(40, (row) => ({
    label: row % 2,
    metadata: { year: row < 10 ? "2020" : row < 36 ? "2021" : null },
  }));
  const result = await evaluate({ data, predictions: data.map(({ label }, row) => (row < 10 ? label : 0)), resamples });
  expect(result.slices.year.map(({ name, rows, metrics }) => [name, rows, metrics.recall])).toEqual([
    ["2021", 26, 0],
    ["2020", 10, 1],
    ["no year", 4, 0],
  ]);
  expect(evaluationText(result)).toContain("By year");
});

it("gives the figures alone with no resamples", async () => {
  const labels = times(60, (row) => 1 - (row % 2));
  const data = coded("t", labels, (_, row) => 3 + (row % 5)).map((row, place) => ({ ...row, pair: place >> 1 }));
  const options = {
    data,
    detectors: [1, 2].map((seed) => ({ name: `d${seed}`, predictions: noisy(labels, 1, seed) })),
  };
  const [alone, judged] = [await evaluate({ ...options, resamples: 0 }), await evaluate({ ...options, resamples })];
  expect(alone.detectors[0]).toMatchObject({
    metrics: judged.detectors[0].metrics,
    verdict: { level: "undetermined", chance: null },
  });
  expect([alone.detectors[0].intervals, alone.differences]).toEqual([{}, []]);
  expect(summaryOf(alone)).toMatch(/^There is no verdict, since nothing was resampled\./);
  await expect(evaluate({ ...options, resamples: 50 })).rejects.toThrow("--resamples: expected 0, or at least 100");
});
