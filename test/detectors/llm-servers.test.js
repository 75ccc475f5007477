import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { hideKey } from "../../src/detectors/llm/key.js";
import { isFullNameOf } from "../../src/detectors/llm/model-name.js";
import { predict, quotePredict } from "../../src/index.js";
import { chatServer, codeIn, completion, failure, knowsGets, onCode } from "../harness/chat-server.js";
import { scratch, writeJsonl } from "../harness/files.js";
import { serveEachTest } from "../harness/serve-each-test.js";
import { toyRows } from "../harness/toy-data.js";

const KEY = "sk-proj-Zq81xVb7Tn40LmWc92Hd5k3P";
const rows = toyRows("test", 6, 2);
const data = writeJsonl(join(scratch(), "rows.jsonl"), rows);
const labels = rows.map(({ target }) => target);

let server;
serveEachTest(KEY, (started) => {
  server = started;
});

const optionsOf = (options) => ({ model: "llm:m", endpoint: server.endpoint, data, concurrency: 1, ...options });

/** What `predict` gives, and all that it said on the way. */
async function ask(options) {
  const said = [];
  const result = await predict({ ...optionsOf(options), onProgress: ({ message }) => said.push(message) });
  return { ...result, scores: [...result.probabilities], said: said.join("\n") };
}

const wordFor = (body) => (codeIn(body).includes("gets(") ? "YES" : "NO");
const plainly = (body) => completion(body.model, wordFor(body));
const onFirstRow = (reply) => onCode((body) => (codeIn(body) === rows[0].func ? reply : plainly(body)));

function storedFiles() {
  const folder = join(process.env.VULNASSAY_CACHE, "answers");
  const names = readdirSync(folder, { recursive: true }).filter((name) => name.endsWith(".json"));
  return names.map((name) => join(folder, name));
}

function withTokens(body, tokens) {
  const reply = plainly(body);
  reply.choices[0].logprobs = {
    content: tokens.map(([chosen, ...rest]) => ({ ...chosen, top_logprobs: [chosen, ...rest] })),
  };
  return reply;
}

describe("scores", () => {
  const rival = { YES: "NO", NO: "YES" };
  const choice = (word, own, other) => [
    { token: word, logprob: own },
    { token: rival[word], logprob: other },
  ];

  it("are flags where every chosen token is certain, as at DeepSeek", async () => {
    server.respond = (body) => withTokens(body, [choice(wordFor(body), 0, -9999)]);
    expect(await ask()).toMatchObject({
      predictions: { kind: "hard" },
      scores: labels,
      said: expect.stringMatching(/that rank its answers/),
    });
  });

  it("come from the answer where thinking has log-probabilities too, as at Ollama", async () => {
    server.respond = (body) =>
      withTokens(body, [
        [{ token: "So the answer is ", logprob: 0 }],
        choice(wordFor(body), Math.log(0.99), Math.log(0.01)),
        [{ token: ", I think.\n", logprob: 0 }],
        choice(wordFor(body), Math.log(0.6), Math.log(0.2)),
      ]);
    expect((await ask()).scores).toEqual(labels.map((label) => expect.closeTo(label ? 0.75 : 0.25, 10)));
  });

  it("are the same from a stored answer, whether its thinking is joined or in single tokens", async () => {
    const thinking = [..."Hm. It copies."].map((token) => ({ token, logprob: -0.5 }));
    server.respond = (body) =>
      withTokens(body, [...thinking.map((one) => [one]), choice(wordFor(body), Math.log(0.6), Math.log(0.2))]);
    const { scores } = await ask();
    expect(scores).toEqual(labels.map((label) => expect.closeTo(label ? 0.75 : 0.25, 10)));
    server.respond = () => ({ status: 401, body: {} });
    expect((await ask()).scores).toEqual(scores);
    for (const path of storedFiles()) {
      const reply = JSON.parse(readFileSync(path, "utf8"));
      const [joined, verdict] = reply.tokens;
      expect(joined).toEqual({ token: "Hm. It copies.", logprob: -7 });
      writeFileSync(path, JSON.stringify({ ...reply, tokens: [...thinking, verdict] }));
    }
    expect((await ask()).scores).toEqual(scores);
  });

  it("are not made up from the letters of a word that no token begins as YES or NO", async () => {
    server.respond = (body) =>
      withTokens(
        body,
        [...wordFor(body).toLowerCase()].map((token) => [{ token, logprob: -0.1 }]),
      );
    expect(await ask()).toMatchObject({ predictions: { kind: "hard" }, scores: labels });
  });

  it("come from the text where a reply is a list of parts, as at Mistral", async () => {
    const thinking = { type: "thinking", thinking: [{ type: "text", text: "Verdict: YES" }] };
    server.respond = (body) => completion("m", [thinking, { type: "text", text: wordFor(body) }]);
    expect((await ask()).scores).toEqual(labels);
  });
});

describe("a prompt that is cut without an error", () => {
  const long = (lines) =>
    writeJsonl(join(scratch(), "long.jsonl"), [{ func: `gets(s);\n${"x += 1;\n".repeat(lines)}` }]);
  const tokensIn = (body) => Math.ceil(body.messages[0].content.length / 3);
  /** It keeps the end of a prompt, and so misses the call at the start. */
  const serverWith = (context, kept) => (body) => {
    const isCut = tokensIn(body) > context;
    const usage = { prompt_tokens: isCut ? kept : tokensIn(body), completion_tokens: 1 };
    return { ...completion("m", isCut ? "NO" : "YES"), usage };
  };

  it.each([
    ["to Ollama's context", 4096, 4096, 4000],
    ["by a few tokens", 4096, 4096, 1530],
    ["to half of the context", 4096, 2050, 1530],
    ["to a context of any length", 3333, 3333, 1250],
    ["to a short context", 512, 512, 400],
  ])("%s is shortened and counted, until the context grows", async (_, context, kept, lines) => {
    const options = { data: long(lines) };
    server.respond = serverWith(context, kept);
    const { scores, said } = await ask(options);
    expect([scores, said]).toEqual([[1], expect.stringMatching(/read only the start of 1 of 1/)]);
    expect(storedFiles()).toHaveLength(1);
    server.respond = serverWith(Infinity);
    expect((await ask(options)).said).not.toMatch(/only the start/);
  });

  it.each([
    ["counts a round number", (body) => 2048 + (body.messages[0].content.startsWith("Review") ? 0 : 15)],
    ["leaves out what it has cached", (body) => (body.messages[0].content.startsWith("Review") ? 300 : 2000)],
    ["counts nothing", () => 0],
  ])("is not suspected of a server that %s", async (_, count) => {
    server.respond = (body) => ({ ...plainly(body), usage: { prompt_tokens: count(body) } });
    expect((await ask({ data: long(700) })).said).not.toMatch(/only the start/);
  });
});

describe("the cost", () => {
  it("includes thinking that only the total counts, as at Gemini", async () => {
    const usage = { prompt_tokens: 100, completion_tokens: 1, total_tokens: 3000 };
    server.respond = (body) => ({ ...plainly(body), usage });
    const limits = { tokenBudget: 10_000, maxAnswerTokens: 50, concurrency: 8 };
    await expect(ask(limits)).rejects.toThrow(/9,000 tokens are used/);
    const { said } = await ask({ ...limits, tokenBudget: undefined, inputPrice: 1000, outputPrice: 10_000 });
    expect(said).toMatch(/300 tokens in and 8700 out, at a cost of 87.30/);
  });

  it("of requests that time out counts against the budget", async () => {
    server.respond = () => new Promise(() => {});
    await expect(ask({ timeout: 0.3, tokenBudget: 9000 })).rejects.toThrow(/Stopped within --token-budget/);
    // Each could cost 4,096 tokens and its prompt's 300 or so.
    expect(server.requests).toHaveLength(2);
  });
});

describe("one function is left unanswered, and is asked about again, after", () => {
  it.each([
    ["Gemini's block", { model: "m", choices: [{ finish_reason: "content_filter: OTHER" }] }, /1 refused/],
    ["OpenRouter's moderation", failure(403, { code: 403, message: "Your input was flagged." }), /1 refused/],
    ["a refusal in unknown words", failure(400, { code: "E17", message: "Risk exists" }), /1 refused/],
    ["a filter's error inside a 200", { error: { code: "content_filter" } }, /1 refused/],
    ["an empty reply", completion("m", null), /For 1 of 6 functions its server sent an empty reply/],
    ["no choice", { choices: [] }, /empty reply/],
    ["an error sent as text", completion("m", "Error: upstream is busy"), /empty reply or an error/],
  ])("%s", async (_, reply, words) => {
    server.respond = onFirstRow(reply);
    const { scores, said } = await ask();
    expect([scores, said]).toEqual([[Number.NaN, ...labels.slice(1)], expect.stringMatching(words)]);
    expect(storedFiles()).toHaveLength(5);
    server.respond = plainly;
    expect((await ask()).scores).toEqual(labels);
  });
});

it("an answer whose reasoning uses up its tokens is cut off and paid for, though OpenAI sends an error", async () => {
  const message = "Could not finish the message because max_tokens or model output limit was reached.";
  server.respond = onFirstRow(failure(400, { type: "invalid_request_error", message }));
  const { scores, said } = await ask({ maxAnswerTokens: 700 });
  expect([scores, said]).toEqual([[Number.NaN, ...labels.slice(1)], expect.stringMatching(/750 out.*1 cut off/s)]);
});

describe("a refusal of the account stops at once", () => {
  it.each([
    [failure(400, { code: "cyber_policy", message: "Flagged for risk." }), /suspended the account: cyber_policy/, 3],
    [failure(403, { message: "Your account was flagged by moderation." }), /suspended the account/, 3],
    [failure(429, { type: "exceeded_current_quota_error" }), /quota .* is spent/, 3],
    [failure(403, { message: "Not in your region" }), /refused the account.*Not in your region/, 4],
  ])("%#", async (refusal, words, requests) => {
    server.respond = (body, count) => (count > 2 ? refusal : plainly(body));
    await expect(ask()).rejects.toThrow(words);
    expect([server.requests.length, storedFiles().length]).toEqual([requests, 2]);
  });
});

it("a filter that refuses every prompt stops the command", async () => {
  server.respond = () => failure(403, { message: "Blocked by our content policy" });
  await expect(ask()).rejects.toThrow(/refused the account/);
  expect(server.requests.filter(({ body }) => body.messages[0].content.includes("```"))).toHaveLength(5);
});

it("an answer with no verdict is the model's own, and stays stored", async () => {
  server.respond = onFirstRow(completion("m", "That depends on table[key]."));
  expect([(await ask()).unanswered, storedFiles().length]).toEqual([1, 6]);
});

describe("a model's name", () => {
  const answersAs = (model) => (body) => ({ ...onCode(plainly)(body), model });

  it.each([
    ["gpt-4o", "gpt-4o-2024-08-06", true],
    ["claude-3-5-sonnet-latest", "claude-3-5-sonnet-20241022", true],
    ["gemini-flash-latest", "models/gemini-2.5-flash", true],
    ["deepseek-chat", "deepseek-v4-flash", true],
    ["qwen/qwen3-8b:free", "Qwen3-8B-Q4_K_M.gguf", true],
    ["gemma-3-1b", "gemma-3-1b-it:2", true],
    ["gpt-4o", "gpt-4o-mini-2024-07-18", false],
    ["gpt-4", "gpt-4.1", false],
    ["claude-sonnet-4", "claude-sonnet-4-5-20250929", false],
    ["qwen3-32b", "qwen3-4b", false],
    ["qwen3-8b", "deepseek-r1-0528-qwen3-8b", false],
    ["m", "gemma", false],
  ])("%s is spelt out by %s: %s", (named, served, expected) => {
    expect(isFullNameOf(named, served)).toBe(expected);
  });

  it.each([
    ["llama.cpp", ["gemma-3-1b"]],
    ["LM Studio", ["qwen3-32b", "gemma-3-1b", "an-embedder"]],
    ["a server that lists nothing", []],
  ])("is refused where the loaded model answers to any, as at %s", async (_, listed) => {
    server.close();
    server = await chatServer(answersAs("gemma-3-1b"), listed);
    await expect(ask({ model: "llm:qwen3-32b" }).finally(server.close)).rejects.toThrow(/--model llm:gemma-3-1b/);
    expect(storedFiles()).toEqual([]);
  });

  it("may be an alias that the server lists, or that it tells from other names", async () => {
    const model = "llm:reviewer";
    server.respond = (body) => (body.model === "reviewer" ? answersAs("gpt-4o")(body) : failure(404, {}));
    expect((await ask({ model })).predictions.versions).toEqual({ [model]: "gpt-4o" });
    server.close();
    server = await chatServer(answersAs("gpt-4o"), ["reviewer"]);
    expect((await ask({ model }).finally(server.close)).scores).toEqual(labels);
  });

  it("stands for one model, in one command and from one to the next", async () => {
    server.respond = (body, count) => answersAs(count > 5 ? "m-large" : `m-2026-0${count}`)(body);
    await expect(ask()).rejects.toThrow(/Both m-2026-01 and m-large have answered as m/);
    await expect(ask()).rejects.toThrow(/Both/);
    expect(storedFiles()).toHaveLength(5);
  });
});

describe("the key", () => {
  const echoes = [
    KEY,
    `${KEY.slice(0, 12)}****${KEY.slice(-4)}`,
    `…${KEY.slice(11, 24)}`,
    `Bearer%20${KEY.slice(0, -3)}`,
  ];

  it.each(echoes)("reaches no file and no message as %s", async (echo) => {
    const spelt = [...`YES ${echo}`].map((token) => ({ token, logprob: -1 }));
    const replies = [
      { model: `m ${echo}`, choices: [{ message: { content: `YES, ${echo}` }, logprobs: { content: spelt } }] },
      { choices: [{ message: { content: `No credit for ${echo}` } }] },
      failure(400, { code: "content_filter", message: echo }),
      failure(404, { message: echo }),
    ];
    const out = join(scratch(), "out.jsonl");
    server.respond = (_, count) => replies[count <= 6 ? count % 3 : 3];
    const { said } = await ask({ out });
    const { message } = await ask().catch((error) => error);
    const written = [out, ...storedFiles()].map((path) => readFileSync(path, "utf8"));
    expect(message).toMatch(/404 .*\[key\]/);
    expect([said, message, ...written].join()).not.toMatch(/Zq81|xVb7|Tn40|LmWc|5k3P|"token":"Z"|"token":"W"/);
  });

  it.each(["none", "sk-no-key-required", "token-abc123"])("%s takes no ordinary word from an answer", (key) => {
    const answer = "LINES: none. No token is required.";
    expect(hideKey(answer, key)).toBe(answer);
  });
});

it.each([
  ["an empty reply", { text: "" }],
  ["a filter's error", { text: "400 Filtered.", ending: "refused", servedBy: "" }],
  ["an error with the key", { text: `Quota exceeded for ${KEY}` }],
  ["the answer to a shortened prompt", { isCut: true }],
  ["the answer to a prompt that the server cut", { usage: { input: 512, output: 1 } }],
])("%s that an earlier release stored is asked for again", async (_, change) => {
  const options = { data: writeJsonl(join(scratch(), "one.jsonl"), [{ func: "f(x);\n".repeat(999) }]) };
  server.respond = knowsGets;
  await ask(options);
  const [path] = storedFiles();
  expect((await quotePredict(optionsOf(options))).requests).toBe(0);
  writeFileSync(path, JSON.stringify({ ...JSON.parse(readFileSync(path, "utf8")), ...change }));
  expect((await quotePredict(optionsOf(options))).requests).toBe(1);
});
