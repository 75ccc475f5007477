import { readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { planStudy, reportStudy, runStudy } from "../../src/index.js";
import { codeIn, completion, failure, knowsGets } from "../harness/chat-server.js";
import { cli } from "../harness/cli.js";
import { scratch } from "../harness/files.js";
import { serveEachTest } from "../harness/serve-each-test.js";
import { toyData, toyRows } from "../harness/toy-data.js";

const KEY = "sk-a-secret-0123456789";

let server;
serveEachTest(KEY, (started) => {
  server = started;
});

const llm = () => ({ model: "llm:m", endpoint: server.endpoint });

const textsUnder = (folder) =>
  readdirSync(folder, { recursive: true })
    .map((name) => join(folder, name))
    .filter((path) => statSync(path).isFile())
    .map((path) => readFileSync(path, "utf8"));

describe("a study", () => {
  const pairs = (split, count) =>
    toyRows(split, count, 2).map((row, place) => ({ ...row, idx: `${split}-${place}`, commit_message: "the fix" }));
  const folder = toyData((_, split) => pairs(split, 24));

  it("sets LLMs beside the baselines, shows their wrong answers, and stores no key", async () => {
    server.respond = (body) => {
      const code = codeIn(body);
      if (code.includes("test_0(")) return completion("m-2027", "NO <b>fine</b>\nVERDICT: NO");
      if (code.includes("test_1(")) return completion("m-2027", "YES");
      if (code.includes("test_2(")) return completion("m-2027", "Let me", { finish: "length" });
      return knowsGets({ ...body, model: "m-2027", logprobs: false });
    };
    const template = join(scratch(), "mine.txt");
    writeFileSync(template, "\ufeffIs it unsafe?\r\n{code}\r\n");
    const out = join(scratch(), "study");
    const options = { ...llm(), data: folder, paired: true, prompt: [template, "few-shot"], seed: [1, 2], out };
    const { quotes } = await planStudy(options);
    expect(quotes.map(({ requests }) => requests)).toEqual([48, 48, 48]);
    const result = await runStudy(options);
    expect(server.requests).toHaveLength(144);

    expect(result.best.map(({ name, runs }) => [name, runs.length])).toEqual([
      ["llm:m .../mine.txt", 1],
      ["llm:m few-shot", 2],
    ]);
    expect(result.baselines.map(({ name }) => name)).not.toContainEqual(expect.stringContaining("llm"));
    expect(result.best[0].sets.test).toMatchObject({
      unanswered: 1,
      pairs: { correct: 10, reversed: 1, bothBenign: 1 },
    });
    expect(result.notes.join()).toMatch(/left 1 of 48 functions unanswered: 1 cut off/);
    expect(readFileSync(join(out, "report.html"), "utf8")).toMatch(/NO &(lt|#60);b&(gt|#62);fine/);
    const answers = readFileSync(join(out, "runs", result.best[0].runs[0], "answers.test.jsonl"), "utf8").split("\n");
    expect(JSON.parse(answers[2])).toEqual({ idx: "test-2", flag: null, response: "Let me [cut off]" });

    const prompts = server.answered.map(({ messages }) => messages[0].content);
    expect(prompts.join()).not.toMatch(/test-\d|the fix/);
    const examples = prompts.flatMap((prompt) => [
      ...prompt.matchAll(/int (\w+)_\d+.*(gets|puts).*\n```\nVulnerable: (\w+)/g),
    ]);
    expect(new Set(examples.map((match) => match.slice(1).join()))).toEqual(
      new Set(["train,gets,YES", "train,puts,NO"]),
    );
    expect([...textsUnder(out), ...textsUnder(process.env.VULNASSAY_CACHE)].join()).not.toContain(KEY);

    server.close();
    expect((await reportStudy(out)).best).toEqual(result.best);
    const strict = await runStudy({ ...options, invalid: "vulnerable" });
    expect(strict.best[0].sets.test.pairs).toMatchObject({ correct: 11, bothBenign: 0 });
  });

  it("has one token budget for all its runs", async () => {
    const flags = [
      "--model",
      "llm:m",
      "--endpoint",
      server.endpoint,
      "--prompt",
      "answer,steps",
      "--max-answer-tokens",
      10,
    ];
    const { code, stderr } = await cli([
      "study",
      "--data",
      folder,
      ...flags,
      "--token-budget",
      6000,
      "--out",
      join(scratch(), "s"),
    ]);
    expect([code, stderr]).toEqual([
      1,
      expect.stringMatching(/1 of the runs failed.*Stopped within --token-budget 6,000/s),
    ]);
    expect(server.requests.length).toBeGreaterThan(48);
    expect(server.requests.length).toBeLessThanOrEqual(60);
  });
});

it("a study gives an LLM's own verdicts beside those of its threshold", async () => {
  server.respond = (body) =>
    completion("m", "YES", { chances: { YES: codeIn(body).includes("gets(") ? 0.9 : 0.6, NO: 0.1 } });
  const [{ sets }] = (await runStudy({ ...llm(), data: toyData(), out: join(scratch(), "study") })).best;
  expect(sets.test).toMatchObject({
    metrics: { precision: { mean: 1 } },
    ownFlags: { metrics: { precision: 0.2, recall: 1 } },
  });
});

describe("a finished study that is run again", () => {
  const data = toyData();
  const answers = () => join(process.env.VULNASSAY_CACHE, "answers");
  const study = (out, options) => runStudy({ ...llm(), data, out, ...options });
  const ownRecall = async (out) => (await study(out)).best[0].sets.test.metrics.recall.mean;
  const says = (word) => (body) => completion("m", codeIn(body).includes(word) ? "YES" : "NO");

  it("asks again once the stored answers are deleted, as does any other study that rested on them", async () => {
    const [one, other] = [join(scratch(), "one"), join(scratch(), "other")];
    server.respond = says("gets(");
    expect([await ownRecall(one), await ownRecall(other), await ownRecall(one)]).toEqual([1, 1, 1]);
    expect(server.requests).toHaveLength(80);
    // Of the 8 vulnerable test functions, this finds test_0 alone.
    server.respond = says("_0(");
    rmSync(answers(), { recursive: true });
    expect([await ownRecall(one), await ownRecall(other)]).toEqual([1 / 8, 1 / 8]);
    expect(server.requests).toHaveLength(160);
  });

  it("keeps what was paid for if its server is gone too", async () => {
    const out = join(scratch(), "study");
    const [run] = (await study(out)).best[0].runs;
    rmSync(answers(), { recursive: true });
    server.close();
    expect((await study(out)).failed).toMatchObject([{ run }]);
    expect(readdirSync(join(out, "runs", run, "damaged-1"))).toContain("answers.test.jsonl");
  });

  it("asks only about a function that got an empty reply", async () => {
    const out = join(scratch(), "study");
    server.respond = (body) => (codeIn(body).includes("test_5(") ? completion("m", null) : says("gets(")(body));
    expect(await ownRecall(out)).toBe(7 / 8);
    server.respond = says("gets(");
    expect([await ownRecall(out), server.requests.length]).toEqual([1, 81]);
  });

  it.each([{}, { votes: 3 }, { prompt: "few-shot" }])(
    "needs no server for refused or cut functions: %o",
    async (options) => {
      const long = toyData((rows) =>
        rows.map((row) => ({ ...row, func: row.func + "\n;".repeat(row.idx === 2 ? 900 : 0) })),
      );
      server.respond = (body) => {
        if (codeIn(body).includes("test_1(")) return failure(400, { code: "content_filter" });
        return codeIn(body).length > 999 ? failure(413, {}) : knowsGets(body);
      };
      const again = { ...options, data: long, seed: [1] };
      const out = join(scratch(), "study");
      const { best } = await study(out, again);
      server.close();
      expect(await study(out, again)).toMatchObject({ best, failed: [] });
    },
  );
});
