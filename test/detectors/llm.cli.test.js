import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, it, vi } from "vitest";
import { predict, quotePredict, runStudy, scan } from "../../src/index.js";
import { chatServer, codeIn, completion, failure, knowsGets } from "../harness/chat-server.js";
import { startCli } from "../harness/cli.js";
import { scratch, writeJsonl } from "../harness/files.js";
import { serveEachTest } from "../harness/serve-each-test.js";
import { toyData, toyRows } from "../harness/toy-data.js";
import { fn, tree } from "../scan/trees.js";

const KEY = "sk-a-secret-0123456789";
const rows = toyRows("test", 20);
const data = writeJsonl(join(scratch(), "rows.jsonl"), rows);

/** p(YES) / (p(YES) + p(NO)) of `knowsGets`, worked from its rule. */
const undisturbed = rows.map(({ func, target }) => {
  const sure = 0.5 + (func.length % 40) / 100;
  return expect.closeTo((target ? sure : 0.05) / (sure + 0.05), 12);
});

let server;
serveEachTest(KEY, (started) => {
  server = started;
});

const llm = () => ({ model: "llm:m", endpoint: server.endpoint });
const ask = (options) => predict({ ...llm(), data, ...options });
const scoresOf = async (options) => [...(await ask(options)).probabilities];
const distinct = (bodies) => new Set(bodies.map((body) => JSON.stringify(body))).size;

describe("requests", () => {
  it("hold the code alone, and are never repeated", async () => {
    expect(await scoresOf()).toEqual(undisturbed);
    const [{ url, body, headers }] = server.requests;
    expect(url).toBe("/v1/chat/completions");
    expect(headers.authorization).toBe(`Bearer ${KEY}`);
    expect(body).toEqual({
      model: "m",
      messages: [{ role: "user", content: expect.stringMatching(/^Review this C or C\+\+ function.*YES or NO.*\?$/s) }],
      max_tokens: 4096,
      temperature: 0,
      logprobs: true,
      top_logprobs: 20,
    });
    expect(server.answered.map(codeIn).sort()).toEqual(rows.map(({ func }) => func).sort());
    expect(await scoresOf({ endpoint: `${server.endpoint}/`, concurrency: 2 })).toEqual(undisturbed);
    expect(server.requests).toHaveLength(20);
  });

  it.each([{ model: "llm:other" }, { prompt: "steps" }, { maxAnswerTokens: 9 }])(
    "are sent anew for %o",
    async (change) => {
      await ask({ sample: 2 });
      await ask({ sample: 2, ...change });
      expect(server.requests).toHaveLength(4);
    },
  );

  it("are as many at once as --concurrency says", async () => {
    server.respond = (body) => sleep(40).then(() => knowsGets(body));
    await ask({ concurrency: 3 });
    expect(server.mostOpen).toBe(3);
  });

  it("are counted by a dry run, which sends none", async () => {
    await ask({ sample: 5 });
    const quote = await quotePredict({ ...llm(), data, maxAnswerTokens: 4096, inputPrice: 1e6, outputPrice: 2e6 });
    expect(server.requests).toHaveLength(5);
    await ask();
    const tokens = server.answered
      .slice(5)
      .reduce((sum, body) => sum + Math.ceil(body.messages[0].content.length / 3), 0);
    expect(quote).toMatchObject({
      requests: 15,
      stored: 5,
      inputTokens: tokens,
      leastCost: tokens + 30,
      mostCost: tokens + 2 * 15 * 4096,
    });
  });

  it("go to no other address, and carry no other program's key or headers", async () => {
    const other = await chatServer();
    vi.stubEnv("OPENAI_BASE_URL", other.endpoint);
    vi.stubEnv("HTTP_PROXY", other.endpoint);
    vi.stubEnv("OPENAI_CUSTOM_HEADERS", "x-secret: 1");
    server.respond = () => failure(307, {}, { location: `${other.endpoint}/chat/completions` });
    await expect(ask()).rejects.toThrow(/redirects elsewhere/);
    await expect(ask({ endpoint: undefined })).rejects.toThrow(/needs --endpoint/);
    other.close();
    expect(other.requests).toEqual([]);
    expect(server.requests[0].headers).not.toHaveProperty("x-secret");

    const { keyFor } = await import("../../src/detectors/llm/key.js");
    vi.stubEnv("VULNASSAY_API_KEY", "");
    vi.stubEnv("OPENAI_API_KEY", KEY);
    expect(["api.openai.com", "localhost:1", "api.example.org"].map((host) => keyFor(`https://${host}/v1`))).toEqual([
      KEY,
      KEY,
      undefined,
    ]);
  });

  it.each([`http://me:${KEY}@127.0.0.1:1/v1`, `http://127.0.0.1:1/v1?key=${KEY}`])(
    "refuse a key in the URL",
    async (endpoint) => {
      const { message } = await ask({ endpoint }).catch((error) => error);
      expect(message).toMatch(/Set the key in VULNASSAY_API_KEY/);
      expect(message).not.toContain(KEY);
    },
  );
});

describe("a fault that passes", () => {
  it.each([
    ["429", () => failure(429, { type: "rate_limit_error", message: "Slow down" }, { "retry-after": "0" })],
    ["500", () => failure(500, { type: "server_error", message: "Oops" })],
    ["429 inside a 200", () => ({ error: { code: 429, message: "Slow down" } })],
    ["a provider that fails midway", () => ({ status: 200, body: completion("m", "", { finish: "error" }) })],
    ["a timeout", () => new Promise(() => {})],
  ])("leaves the result as it would be: %s", async (_, fault) => {
    server.respond = (body, count) => ([2, 5, 6].includes(count) ? fault() : knowsGets(body));
    expect(await scoresOf({ timeout: 2 })).toEqual(undisturbed);
    expect([server.requests.length, distinct(server.answered)]).toEqual([23, 20]);
  });

  it("is waited for as long as Retry-After says", async () => {
    server.respond = (body, count) => (count === 1 ? failure(429, {}, { "retry-after": "1.2" }) : knowsGets(body));
    await ask();
    expect(server.requests[1].at - server.requests[0].at).toBeGreaterThanOrEqual(1200);
  });
});

describe("a command that stops", () => {
  async function expectToResume(stored = server.answered.length) {
    server.respond = knowsGets;
    const before = server.requests.length;
    expect(await scoresOf()).toEqual(undisturbed);
    expect([server.requests.length - before, distinct(server.answered)]).toEqual([20 - stored, 20]);
  }

  it.each([
    [
      failure(429, { type: "insufficient_quota", code: "insufficient_quota", message: "No credit" }),
      /quota .* is spent/,
    ],
    [failure(402, { message: "Insufficient Balance" }), /quota .* is spent/],
    [
      failure(401, { code: "invalid_api_key", message: `Incorrect API key provided: ${KEY.slice(0, 9)}***` }),
      /refused the key \(401\)\. Set/,
    ],
    [failure(429, {}, { "retry-after": "86400" }), /asks for a wait of 1440 minutes/],
  ])("at once on a lasting fault goes on from there: %#", async (fault, words) => {
    server.respond = (body, count) => (count > 7 ? fault : knowsGets(body));
    await expect(ask({ concurrency: 1 })).rejects.toThrow(words);
    expect(server.requests).toHaveLength(8);
    await expectToResume();
  });

  it("sends a bad key once, however many runs it has", async () => {
    server.respond = () => failure(401, {});
    const { failed } = await runStudy({
      ...llm(),
      prompt: ["answer", "steps"],
      data: toyData(),
      out: join(scratch(), "study"),
    });
    expect(failed.map(({ cause }) => cause.includes("refused the key"))).toEqual([true, true]);
    expect(server.requests).toHaveLength(1);
  });

  it("after its retries names the server's fault", async () => {
    server.respond = () => failure(503, { message: "Loading model" }, { "retry-after": "0" });
    await expect(ask({ retries: 2 })).rejects.toThrow(/after 3 attempts: 503 Loading model/);
  });

  it("at its token budget has not passed it", async () => {
    // Each answer costs 100 tokens, and is sent only while its most, about 330, still fits.
    await expect(ask({ tokenBudget: 1000, maxAnswerTokens: 4096 })).rejects.toThrow(
      /0 tokens are used.*Raise the budget/,
    );
    await expect(ask({ tokenBudget: 1000, maxAnswerTokens: 10 })).rejects.toThrow(
      /Stopped within --token-budget 1,000: 700 tokens/,
    );
    expect(server.requests).toHaveLength(7);
    expect(await scoresOf({ maxAnswerTokens: 10 })).toEqual(undisturbed);
    expect(server.requests).toHaveLength(20);
  });

  it("by a kill has stored every answer that came", async () => {
    const flags = ["--model", "llm:m", "--endpoint", server.endpoint, "--data", data, "--concurrency", 1];
    const { child, finished } = startCli(["predict", ...flags, "--out", join(scratch(), "p.txt")]);
    server.respond = (body, count) => (count <= 11 ? knowsGets(body) : new Promise(() => child.kill("SIGKILL")));
    expect((await finished).signal).toBe("SIGKILL");
    await expectToResume(11);
  });

  it("says when no server is there", async () => {
    server.close();
    await expect(ask()).rejects.toThrow(/Cannot reach .*ECONNREFUSED.*Check --endpoint/);
  });
});

describe("servers differ", () => {
  const hard = rows.map(({ target }) => target);

  it("without log-probabilities there are flags, or the share of several votes", async () => {
    server.respond = (body) => knowsGets({ ...body, logprobs: false });
    expect((await ask()).predictions).toMatchObject({ kind: "hard", scores: Float64Array.from(hard) });
    const seeds = [];
    server.respond = (body) => {
      if (!seeds.includes(body.seed)) seeds.push(body.seed);
      return [knowsGets, knowsGets, () => completion("m", "YES"), () => completion("m", "Hm.")][
        seeds.indexOf(body.seed)
      ](body);
    };
    expect(await scoresOf({ votes: 4 })).toEqual(hard.map((target) => expect.closeTo(target ? 1 : 1 / 3)));
    expect(server.requests.at(-1).body).toMatchObject({ temperature: 1 });
  });

  it("a parameter that is refused is replaced or left out", async () => {
    const refusals = {
      max_tokens: "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.",
      temperature: "Unsupported value: 'temperature' does not support 0.",
      logprobs: "You are not allowed to request logprobs from this model",
    };
    server.respond = (body) => {
      const name = Object.keys(refusals).find((parameter) => parameter in body);
      return name ? failure(name === "logprobs" ? 403 : 400, { message: refusals[name] }) : knowsGets(body);
    };
    const warnings = [];
    expect(await scoresOf({ onProgress: ({ message }) => warnings.push(message) })).toEqual(hard);
    expect(server.requests).toHaveLength(23);
    expect(server.answered[0].max_completion_tokens).toBe(4096);
    expect(warnings.join()).toMatch(/takes no temperature/);
  });

  it.each([
    ["OpenAI", failure(400, { code: "context_length_exceeded", message: "Please reduce the length." })],
    ["xAI", { status: 400, body: { error: "The maximum prompt length is 900 but the request contains 1900 tokens." } }],
    ["Gemini", failure(400, { message: "The input token count (1900) exceeds the maximum allowed (900)" })],
    ["llama.cpp", failure(400, { code: 400, type: "exceed_context_size_error", message: "Try increasing it" })],
    [
      "an older vLLM",
      { status: 400, body: { object: "error", message: "'max_tokens' is too large. The maximum context length is 9" } },
    ],
  ])("a function that is too long for %s is cut, and keeps its question", async (_, tooLong) => {
    const long = writeJsonl(join(scratch(), "long.jsonl"), [
      { func: `void f() {\n gets(s);\n${" x++;\n".repeat(900)}}` },
    ]);
    server.respond = (body) => (codeIn(body).length > 2000 ? tooLong : knowsGets(body));
    expect((await ask({ data: long })).flagged).toBe(1);
    expect(server.answered[0].messages[0].content).toMatch(
      /x\+\+;\n```\n\(The rest of the function is left out\.\)\n\nAnswer only YES or NO/,
    );
    await ask({ data: long });
    expect(server.answered).toHaveLength(1);
    server.respond = knowsGets;
    await ask({ data: long });
    expect(codeIn(server.answered[1])).toMatch(/}$/);
    server.respond = () => tooLong;
    await expect(ask()).rejects.toThrow(/Lower --max-answer-tokens/);
  });

  it("cut-off answers and refusals are unanswered, and the model's own stay stored", async () => {
    const odd = [
      completion("m", "YES, because", { finish: "length" }),
      completion("m", null, { refusal: "No." }),
      completion("m", "NO", { finish: "content_filter" }),
      failure(400, { code: "content_filter", message: "Filtered" }),
    ];
    server.respond = (body) => odd[rows.findIndex(({ func }) => func === codeIn(body))] ?? knowsGets(body);
    const expected = [...odd.map(() => Number.NaN), ...undisturbed.slice(4)];
    expect(await scoresOf()).toEqual(expected);
    for (const name of ["p.txt", "p.jsonl"]) {
      const out = join(scratch(), name);
      await ask({ out });
      await ask({ out, overwrite: true });
      const { readDataFile, readPredictions } = await import("../../src/index.js");
      expect([...(await readPredictions(out, await readDataFile(data), { invalid: "omit" })).scores]).toEqual(expected);
    }
    expect(server.requests.slice(20).map(({ body }) => codeIn(body))).toEqual(Array(4).fill(rows[3].func));
  });
});

it("examples are read by the data's flags, and are never the functions that are scored", async () => {
  const relabel = (some) =>
    writeJsonl(
      join(scratch(), "rows.jsonl"),
      some.map((row) => ({ ...row, mended: 1 - row.target })),
    );
  const options = { data: relabel(rows), prompt: "few-shot", columns: { label: "mended" } };
  await expect(ask({ ...options, trainData: options.data })).rejects.toThrow(/none may be a function that is scored/);
  await ask({ ...options, trainData: relabel([...rows, ...toyRows("train", 10)]) });
  const examples = server.answered[0].messages[0].content.matchAll(
    /int (\w+)_\d+.*(gets|puts).*\n```\nVulnerable: (\w+)/g,
  );
  expect(new Set([...examples].map((match) => match.slice(1).join()))).toEqual(
    new Set(["train,gets,NO", "train,puts,YES"]),
  );
});

it("scan ranks by an LLM, with its lines in the file's numbering", async () => {
  server.respond = (body) =>
    codeIn(body).includes("mute")
      ? completion("m", "")
      : completion("m", `LINES: 2, 1\nVERDICT: ${codeIn(body).includes("2:   gets(") ? "YES" : "NO"}`);
  const result = await scan({
    ...llm(),
    prompt: "lines",
    path: tree({ "a.c": fn("safe") + fn("risky", "gets") + fn("mute") }),
  });
  expect(result.functions).toMatchObject([{ name: "risky", line: 6, lines: [7, 6], topLine: 7 }]);
  expect(result.unanswered).toEqual([{ file: "a.c", name: "mute", line: 11 }]);
});
