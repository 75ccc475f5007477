import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, beforeAll, describe, expect, it, vi } from "vitest";
import { createProgram } from "../../src/cli/program.js";
import { evaluate, summarizeStudy, writeExample } from "../../src/index.js";
import { PAPER_STRATEGIES } from "../../src/records/run-settings.js";
import { evaluatedFrom } from "../../src/report/json.js";
import { MOST_CAUTIONS, renderText, textTable } from "../../src/report/render/text.js";
import { evaluationDocument } from "../../src/report/views/evaluation.js";
import { studyDocument } from "../../src/report/views/study/study-document.js";
import { resolveSettings } from "../../src/settings/resolve-settings.js";
import { scratch } from "../harness/files.js";
import { encoder, everyNth, noisyLogits, rowsOf, saveStudy } from "../harness/saved-study.js";
import { oneLine } from "../harness/text.js";

/** The lines of a summary, which must all fit the width. */
function linesAt(document, width) {
  const lines = renderText(document, { width, mostCautions: MOST_CAUTIONS }).split("\n");
  expect(lines.filter((line) => line.length > width)).toEqual([]);
  return lines;
}
const tablesIn = (lines) => lines.filter((line) => line.startsWith("──")).length;
const summaryOf = (result) => oneLine(renderText(evaluationDocument(evaluatedFrom(result))));
/** A blank line, where the page is, and the advice to add --verbose. */
const CLOSING_LINES = 3;

describe("evaluate", () => {
  const example = join(scratch(), "example");
  const at = (name) => join(example, name);
  const options = { data: at("test_paired.jsonl"), resamples: 100 };
  let labels;
  let worst;
  beforeAll(async () => {
    await writeExample({ out: example });
    const rows = readFileSync(options.data, "utf8").trim().split("\n").map(JSON.parse);
    labels = rows.map(({ target }) => target);
    const answers = rows.map(({ idx, target }, row) => {
      const score = row % 9 === 0 ? null : 0.3 * target + 0.07 * ((7 * row) % 10);
      return JSON.stringify({ idx, score, lines: [4, 5] });
    });
    writeFileSync(at("mine.jsonl"), answers.join("\n"));
    const [predictions, trainData] = [at("mine.jsonl"), at("train.jsonl")];
    worst = await evaluate({ ...options, predictions, trainData, format: { invalid: "benign" } });
  });

  it.each([80, 100])(
    "fits 30 lines of %i columns, with pairs, baselines, a leak, unanswered rows and lines",
    (width) => {
      const lines = linesAt(evaluationDocument(evaluatedFrom(worst)), width);
      expect(lines.length + CLOSING_LINES).toBeLessThanOrEqual(30);
      expect([lines[0], tablesIn(lines)]).toEqual(["mine.jsonl beats chance, but a simple baseline does better.", 1]);
    },
  );

  it("keeps in the summary all that changes how to read its figures", () => {
    const text = summaryOf(worst);
    const [unseen, whole] = [worst.unseen, worst].map(({ metrics }) => metrics.rocAuc.toFixed(3));
    expect(text).toMatch(new RegExp(`mine.jsonl ${unseen} \\(.*?\\) not above baseline ${whole}`));
    for (const words of [
      "16 of the 242 test functions are also in the data used for training",
      "27 rows went unanswered, and counted as benign",
      "It puts a true line first in",
      "Of 113 pairs it gets",
      'Columns read: "score" as the score',
      '"func" as the code and "target" as the label',
    ]) {
      expect(text).toContain(words);
    }
  });

  it("shows the three gravest cautions, counts the others, and names the columns apart from them", async () => {
    const predictions = at("mine.jsonl");
    const result = await evaluate({
      ...options,
      predictions,
      sample: 60,
      format: { invalid: "benign" },
      validData: options.data,
      validPredictions: predictions,
    });
    const document = evaluationDocument(evaluatedFrom(result));
    const cautionsIn = (text) =>
      oneLine(text.split("Keep in mind:\n")[1].split("\n\n")[0])
        .split(/(?:^| )- /)
        .slice(1);
    const [short, all] = [renderText(document, { mostCautions: 3 }), cautionsIn(renderText(document))];
    expect(cautionsIn(short)).toEqual([
      expect.stringContaining("The validation data is the test data"),
      expect.stringContaining("went unanswered, and counted as benign"),
      expect.stringMatching(`sample of the 242 rows.* Add --verbose to see ${all.length - 3} more.$`),
    ]);
    expect(all.at(-1)).toMatch(/^Add --train-data/);
    expect(oneLine(short.split("\n- ").at(-1))).toMatch(
      /^Columns read: "score" as the score.*"target" as the label\.$/,
    );
    const verbose = oneLine(renderText(document, { verbose: true }));
    expect(all.filter((caution) => !verbose.includes(caution))).toEqual([]);
  });

  it("says which of several is better, and which one is inverted", async () => {
    const scores = (sign) => labels.map((label, row) => 0.5 + sign * (0.2 * label - 0.1) + 0.02 * ((row >> 1) % 10));
    const detectors = Object.entries({ up: 1, down: -1, flat: 0 }).map(([name, sign]) => ({
      name,
      predictions: scores(sign),
    }));
    const text = summaryOf(await evaluate({ ...options, detectors }));
    expect(text).toMatch(
      /^1 of 3 detectors beats chance\. up is better than down and flat\. flat is better than down, but neither beats chance\./,
    );
    expect(text).toContain("down: The answers are inverted");
  });

  it("warns of a sample, and of a threshold that was tuned on the test set", async () => {
    const predictions = at("a.test_paired.txt");
    expect(summaryOf(await evaluate({ ...options, predictions, sample: 30 }))).toContain("sample of the 242 rows");
    const tuned = await evaluate({ ...options, predictions, validData: options.data, validPredictions: predictions });
    expect(summaryOf(tuned)).toContain("The validation data is the test data");
  });

  it("rules nothing out on a handful of rows", async () => {
    const data = [1, 0, 1, 0, 1, 0].map((label) => ({ label }));
    const { verdict } = await evaluate({ data, predictions: [0.9, 0.1, 0.8, 0.7, 0.4, 0.5], resamples: 200 });
    expect(verdict.chance.interval[1]).toBe(1);
    expect(verdict.reason).toMatch(/The rows are too few to tell more\.$/);
  });
});

describe("a study of the sample's shape", () => {
  const full = rowsOf(everyNth(210, 7), { copies: [] });
  const paired = rowsOf(everyNth(60, 2), { paired: true, copies: [] });
  const rows = { valid: full, test: full, "valid-paired": paired, "test-paired": paired };
  const planned = (run, settings) => ({ run, settings, logits: (set) => noisyLogits(rows[set].label, 3, run, set) });
  const plan = [
    ...PAPER_STRATEGIES.map((strategy) => planned(strategy, encoder({ strategy }))),
    ...["length", "metrics", "tokens"].map((model) => planned(model, { kind: "baseline", model })),
  ];
  const documentOf = async (plan) =>
    studyDocument(await summarizeStudy(await saveStudy(scratch(), { rows, plan, synthetic: true })));

  it("opens with its answer, and leaves 9 of 40 lines to npm's banner, progress and the audit", async () => {
    const document = await documentOf(plan);
    for (const width of [80, 100]) {
      const lines = linesAt(document, width);
      expect(lines.length + CLOSING_LINES).toBeLessThanOrEqual(31);
      expect([lines[0], tablesIn(lines)]).toEqual([
        expect.stringMatching(/^All 5 fine-tuned detectors beat chance/),
        1,
      ]);
    }
    expect(renderText(document)).toMatch(
      /tiny \(no rebalancing\).*baseline \(length\).*On the test pairs.*The data is synthetic/s,
    );
    expect(renderText(document, { verbose: true })).not.toMatch(/tiny baseline|baselines length|on test-paired/i);
  });

  it("names a run that failed", async () => {
    const text = renderText(
      await documentOf([{ ...plan[0], logits: null, cause: "Out of memory." }, plan[1], plan[5]]),
    );
    expect(oneLine(text)).toMatch(/^So far, .* baseline failed: Out of memory\./);
  });
});

describe("progress", () => {
  afterEach(() => {
    vi.restoreAllMocks();
    process.stderr.isTTY = undefined;
  });

  /** What is written for a step and a finished run in each of so many seconds. */
  async function written(seconds, isTTY) {
    vi.resetModules();
    const { showProgress } = await import("../../src/cli/print.js");
    const writes = [];
    let now = 0;
    process.stderr.isTTY = isTTY;
    vi.spyOn(performance, "now").mockImplementation(() => now);
    vi.spyOn(process.stderr, "write").mockImplementation((text) => writes.push({ text, second: now / 1000 }));
    for (let done = 0; done < seconds; done++, now += 1000) {
      showProgress({ type: "progress", task: "run\n\x1b[2J", done, total: seconds, unit: "steps" });
      showProgress({ type: "note", message: "a run has finished", passing: true });
    }
    return writes;
  }

  it("gives a log few lines at first, and one every five minutes later", async () => {
    const seconds = (await written(1200, false)).map(({ second }) => second);
    expect(seconds).toEqual([30, 90, 210, 450, 750, 1050]);
  });

  it("keeps to one line of a terminal", async () => {
    const texts = (await written(10, true)).map(({ text }) => text);
    expect(texts).toHaveLength(9);
    for (const text of texts) expect([text.slice(0, 4), /\p{Cc}/u.test(text.slice(4))]).toEqual(["\r\x1b[K", false]);
  });
});

it("gives each command a group and examples that parse", async () => {
  const program = await createProgram();
  for (const command of program.createHelp().visibleCommands(program).slice(0, -1)) {
    let help = "";
    command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
    const examples = help.match(/^ {2}vulnassay .*/gm);
    expect([command.helpGroup(), examples.length > 0]).toEqual([expect.stringMatching(/:$/), true]);
    for (const example of examples) {
      const unused = (await createProgram()).commands[program.commands.indexOf(command)];
      expect(unused.parseOptions(example.trim().split(" ").slice(2)).unknown).toEqual([]);
    }
  }
});

it("fits each command's -h on a screen, with the flags that it requires and that its examples use", async () => {
  const program = await createProgram();
  for (const whole of program.createHelp().visibleCommands(program).slice(0, -1)) {
    const command = (await createProgram([whole.name(), "-h"])).commands.find((own) => own.name() === whole.name());
    let help = "";
    command.configureOutput({ writeOut: (text) => (help += text), getOutHelpWidth: () => 80 }).outputHelp();
    const height = help.split("\n").reduce((sum, line) => sum + Math.max(1, Math.ceil(line.length / 80)), -1);
    expect(height, whole.name()).toBeLessThanOrEqual(40);
    const used = help.split(/^Examples?:$/m)[1].match(/--[a-z-]+/g) ?? [];
    const required = whole.options.filter(({ mandatory }) => mandatory).map(({ long }) => long);
    expect(help.match(/(?<=^ {2}(--[a-z-]+, )?)--[a-z-]+/gm)).toEqual(expect.arrayContaining([...used, ...required]));
  }
});

it("aligns a table by what its text takes up on screen", () => {
  // An ideograph and an emoji take two cells each, and a combining accent none.
  const rows = [
    ["模型甲", "1"],
    ["e\u0301", "2"],
    ["🐛", "3"],
  ];
  expect(textTable(["Name", "N"], rows).split("\n")).toEqual([
    "Name    N",
    "──────  ─",
    "模型甲  1",
    "e\u0301       2",
    "🐛      3",
  ]);
});

it("says what a number should look like", async () => {
  await expect(resolveSettings({ tokenBudget: "10k" })).rejects.toThrow(
    '--token-budget cannot be "10k": expected a number in digits, with no unit.',
  );
});
