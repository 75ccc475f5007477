import { describe, expect, it } from "vitest";
import { probe, sampleDataset } from "../../src/index.js";
import { compact } from "../../src/languages/c/compact.js";
import { estimateProbeCost } from "../../src/probe/probe.js";
import { renderText } from "../../src/report/render/text.js";
import { probeDocument } from "../../src/report/views/probe.js";
import { fingerprints } from "../../src/train/inputs.js";

const data = sampleDataset().splits.test.paired;
const detectorOf = (answer, scores) => ({
  name: "it",
  scores,
  predict: ({ rows }) => rows.map(({ func }) => answer(func)),
});
const probed = (answer, options) =>
  probe({ data, model: detectorOf(answer, options?.scores), resamples: 100, ...options });
const sensitive = ({ rewrites }) => rewrites.filter((rewrite) => rewrite.sensitive).map(({ name }) => name);
const textOf = (result) => renderText(probeDocument(result));
const prose = (result) => textOf(result).replace(/\s+/g, " ");
const count = (func, pattern) => func.match(pattern)?.length ?? 0;

const BUGS = [
  /\b(strcpy|sprintf|gets|malloc|realloc|system|mktemp)\(|<= \(?\d+\)?[;)]|0777/,
  /(fprintf\(stderr|syslog\(LOG_INFO), \(?\w+\)?\)/,
  /free\(\(?(\w+)\)?\);.*\b\1\b/,
  /\*(\w+) = (strchr|lookup)\((?!.*if \(!?\1\))/,
];
const findsBugs = (func) => BUGS.some((bug) => bug.test(compact(func)));

describe("the controls", () => {
  it("catches a detector that reads only names", async () => {
    const result = await probed((func) => /\b(ctx|conn|self)\b/.test(compact(func)));
    expect(sensitive(result)).toEqual(["rename-locals"]);
    // A variable that is declared and never used keeps its name.
    const named = data.rows.filter(({ func }) => count(func, /\b(ctx|conn|self)\b/g) > 1);
    expect(result.rewrites[3]).toMatchObject({ name: "rename-locals", rows: 242, flipped: named.length, raised: 0 });
    expect(prose(result)).toMatch(
      /^The detector it changes its answers under 1 of 8 rewrites .*: rename-locals alone flips its flag on/,
    );
  });

  it("catches one that reads only layout", async () => {
    expect(sensitive(await probed((func) => /^.*\n\{/.test(func)))).toEqual(["reformat"]);
  });

  it("catches one that counts ifs, by the false positives that it gains", async () => {
    const result = await probed((func) => count(func, /\bif\b/g) >= 2);
    expect(sensitive(result)).toEqual(["dead-code-start", "dead-code-middle", "dead-code-end"]);
    const gained = data.rows.filter(({ func, label }) => label === 0 && count(func, /\bif\b/g) === 1).length / 121;
    const { estimate, interval } = result.rewrites[5].falsePositiveRateChange;
    expect(estimate).toBeCloseTo(gained, 12);
    // A binomial share of 121 rows, one in each commit.
    expect(interval[1] - interval[0]).toBeCloseTo(2 * 1.96 * Math.sqrt((gained * (1 - gained)) / 121), 1);
  });

  it("passes one that finds the sample's bugs", async () => {
    expect(data.rows.map(({ func }) => Number(findsBugs(func)))).toEqual(data.rows.map(({ label }) => label));
    const result = await probed(findsBugs);
    expect(result.verdict).toBe("stable");
    expect(result.rewrites.map(({ flipped }) => flipped)).toEqual(Array(8).fill(0));
    expect(result.placebo).toMatchObject({ verdict: "substance", fixDrop: { estimate: 1 }, share: { estimate: 0 } });
    expect(textOf(result).split("\n").length).toBeLessThanOrEqual(30);
  });

  it("shows that one which relaxes for any added guard has learnt what fixes look like", async () => {
    const rows = data.rows.map((row) => {
      const { func } = data.rows[row.position & ~1];
      return { ...row, func: row.label ? func : func.replace(/\n\}$/, "\n  if (!ready || busy)\n    abort();\n}") };
    });
    const result = await probed((func) => -count(func, /\bif\b/g), {
      data: { ...data, rows },
      scores: "any-scale",
      threshold: -1,
    });
    expect(result.placebo).toMatchObject({
      verdict: "look",
      measure: "score",
      share: { estimate: 1, interval: [1, 1] },
    });
    expect(prose(result)).toContain(
      "has 100% (95% interval 100% to 100%) of the real fix's effect on its mean score, so it has learnt what fixes look like.",
    );
  });

  it("does not pass one that gives every function the same answer", async () => {
    expect(await probed(() => 0.3)).toMatchObject({
      verdict: "untested",
      placebo: { verdict: "unmoved", share: null },
    });
  });
});

describe("probe", () => {
  it("measures ROC-AUC before and after on the same rows", async () => {
    // A comment turns the ranking over, so the area goes from 1 to 0.
    const answer = (func) => (findsBugs(func) === /\.\s\*\//.test(func) ? 0.1 : 0.2);
    const result = await probed(answer, { rewrites: ["add-comment"] });
    expect(result.rewrites[0]).toMatchObject({ flipped: 0, sensitive: true, rocAucChange: { estimate: -1 } });
    expect(prose(result)).toContain("add-comment alone moves its ROC-AUC by -1.000");
  });

  it("leaves out and counts unanswered rows, other languages and unsafe functions", async () => {
    const changes = [{ language: "cobol" }, { func: "int f(void) {" }, { func: "int mute(void) { g(); }" }];
    const rows = data.rows.map((row, at) => ({ ...row, ...changes[at] }));
    const answer = (func) => (func.includes("mute") ? null : findsBugs(func));
    const result = await probed(answer, { data: { ...data, rows }, rewrites: ["dead-code-end"] });
    expect(result).toMatchObject({ unanswered: 1, placebo: null });
    expect(result.rewrites).toMatchObject([
      { rows: 242, changed: 240, unsupported: 1, unsafe: 1, unanswered: 1, flipped: 0 },
    ]);
  });

  it("asks only about the rows whose input changed, and shows no label", async () => {
    const asked = [];
    const model = {
      ...{ name: "compact", record: null, input: null, asTrained: true },
      fingerprints: async ({ rows }) => rows.map(({ func }) => compact(func)),
      predict: ({ rows }) => rows.map((row) => asked.push(row) > 0 && findsBugs(row.func)),
    };
    const { rewrites } = await probe({ data, model, resamples: 100, rewrites: ["add-comment", "dead-code-end"] });
    expect(rewrites).toMatchObject([{ rewritten: 242, changed: 0, flippedShare: null }, { changed: 242 }]);
    expect(asked).toHaveLength(484);
    expect(new Set(asked.flatMap(Object.keys))).toEqual(new Set(["func", "language"]));
  });

  it("knows that a network's head misses a late change, and that its windows do not", () => {
    const tokens = { ids: Int32Array.of(1, 2, 3, 4, 5, 1, 2, 3, 4, 6), offsets: Uint32Array.of(0, 5, 10) };
    const distinct = (reading) =>
      new Set(fingerprints({ tokens, reading, maxLength: 6, opening: [8], closing: [9] })).size;
    expect([distinct("head"), distinct("windows")]).toEqual([1, 2]);
  });

  it("quotes for a sample's rows and their rewrites, and asks nothing", async () => {
    const model = {
      ...detectorOf(() => expect.unreachable()),
      estimateCost: async ({ rows }) => ({ requests: rows.length }),
    };
    const quote = await estimateProbeCost({ data, model, sample: 5, rewrites: ["add-comment", "dead-code-end"] });
    expect(quote).toEqual({ requests: 3 * 10 });
  });

  it("counts flips alone where there are no labels", async () => {
    const rows = data.rows.map((row) => ({ ...row, label: null }));
    const result = await probed((func) => func.includes("if (0)"), {
      data: { ...data, rows },
      rewrites: ["dead-code-end"],
    });
    expect(result.rewrites).toMatchObject([{ flipped: 242, rocAucChange: null, falsePositiveRateChange: null }]);
  });

  it.each([
    [{ rewrites: ["rename"] }, /--rewrites: .*rename-locals/],
    [{ seed: 1.5 }, /--seed/],
    [{ model: undefined }, /one of --model, --write and --predictions/],
    [{ scores: "any-scale" }, /need --threshold/],
    [{ data: { ...data, paired: false }, rewrites: ["placebo"] }, /add --paired/],
  ])("refuses %#", (options, message) =>
    expect(probed(() => 0.5, { rewrites: ["reformat"], ...options })).rejects.toThrow(message),
  );
});
