import { writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { inputsOf } from "../../src/data/input.js";
import { evaluate, loadModel, planStudy, predict, probe } from "../../src/index.js";
import { completion, failure, onCode } from "../harness/chat-server.js";
import { scratch, writeJsonl } from "../harness/files.js";
import { serveEachTest } from "../harness/serve-each-test.js";

const item = (name, text) => ({ relation: "callee", name, file: "secret.c", line: 4242, text });

/** Pairs whose halves are one function, and differ in their callee. */
const records = [0, 1, 2, 3, 4, 5].flatMap((pair) =>
  [1, 0].map((target) => ({
    func: `void f${pair}(char *s) { int n = 0; g${pair}(s, n); }`,
    target,
    context: [item(`g${pair}`, `void g${pair}(char *s) { ${target ? "gets" : "puts"}(s); }`)],
  })),
);
const labels = records.map(({ target }) => target);
const data = writeJsonl(join(scratch(), "paired.jsonl"), records);
const bare = writeJsonl(
  join(scratch(), "paired.jsonl"),
  records.map(({ context, ...record }) => record),
);

async function run(options) {
  const said = [];
  const result = await predict({ data, ...options, onProgress: ({ message }) => said.push(message) });
  return { scores: [...result.probabilities], said: said.join("\n") };
}

function spy() {
  const seen = [];
  const predict = ({ rows }) => rows.map((row) => seen.push(row) > 0 && JSON.stringify(row).includes("gets"));
  return { name: "spy", seen, predict };
}

describe("a detector", () => {
  it("gets no context by default, and the user is told so", async () => {
    const model = spy();
    expect((await run({ model })).said).toContain("has context, which is not read");
    expect(model.seen.map(Object.keys)).toEqual(Array(6).fill(["func", "language"]));
  });

  it("gets each row's own context without files or lines, also where the functions are equal", async () => {
    const model = spy();
    expect((await run({ model, context: "real" })).scores).toEqual(labels);
    expect(JSON.stringify(model.seen)).not.toMatch(/secret|4242/);
  });

  it("that was loaded to read context gets it from evaluate, or refuses", async () => {
    const model = await loadModel(spy(), { context: "real" });
    expect((await evaluate({ predictions: model, data, resamples: 0 })).metrics.mcc).toBe(1);
    await expect(evaluate({ predictions: model, data: bare })).rejects.toThrow(/has no context/);
    await expect(run({ model, context: "shuffled" })).rejects.toThrow(/reads real context/);
  });

  it("keeps one shuffled context through all of a probe's rewrites", async () => {
    const model = spy();
    await probe({ model, data, context: "shuffled", rewrites: ["reformat", "rename-locals"], resamples: 100 });
    const donors = new Set(model.seen.map(({ func, context }) => `${/g\d/.exec(func)} ${JSON.stringify(context)}`));
    expect([model.seen.length, donors.size]).toEqual([18, 6]);
  });

  it("that cannot read context refuses it", async () => {
    await expect(run({ model: "known-fixes", fixedPairs: data, context: "real" })).rejects.toThrow(/function alone/);
    await expect(planStudy({ data: "sample-context", model: "lines", context: "real" })).rejects.toThrow(/alone/);
  });
});

describe("shuffled context", () => {
  const sizes = fc.array(fc.tuple(fc.nat(60), fc.integer({ min: 1, max: 60 })), { minLength: 2, maxLength: 20 });
  const pairsOf = (all) =>
    all.flatMap((halves, pair) =>
      halves.map((size, half) => ({
        func: `f${pair}(${half});`,
        label: half,
        pair,
        context: size ? [item(`g${pair}`, "x".repeat(size))] : [],
      })),
    );
  const shuffled = (rows) => inputsOf({ rows }, { context: "shuffled" }).map(({ context }) => context);

  it("is another pair's, the same for both halves, whatever the rows' order and labels", () => {
    const holds = (all) => {
      const rows = pairsOf(all);
      const contexts = shuffled(rows);
      for (const [place, { pair }] of rows.entries()) {
        expect(contexts[place]).toEqual(contexts[place ^ 1]);
        expect(contexts[place][0].name).not.toBe(`g${pair}`);
      }
      const turned = rows.map((row) => ({ ...row, label: 1 - row.label })).reverse();
      expect(shuffled(turned).reverse()).toEqual(contexts);
    };
    fc.assert(fc.property(sizes, holds), { seed: 1, numRuns: 30 });
  });

  it("is of about the same size, and never a copy's or an unpaired fix's", () => {
    const rows = pairsOf(Array.from({ length: 50 }, (_, at) => [100 + at, 100 + at])).map(({ pair, ...row }) => row);
    rows.push({ func: "f7( 0 );", context: [item("other", "x".repeat(107))] }, { func: "alone();", context: [] });
    const contexts = shuffled(rows);
    expect(contexts.pop()).toEqual([]);
    for (const [place, [{ name, text }]] of contexts.entries()) {
      expect(Math.abs(text.length - rows[place].context[0].text.length)).toBeLessThanOrEqual(4);
      expect(name).not.toBe(rows[place].context[0].name);
    }
    expect([contexts[14][0].name, contexts[100][0].name]).toSatisfy(([a, b]) => a !== "other" && b !== "g7");
  });

  it("is refused where no other is to be had", () => {
    expect(() => shuffled(pairsOf([[3, 4]]))).toThrow(/needs functions with unlike contexts/);
  });
});

describe("an LLM", () => {
  let server;
  const promptOf = (body) => body.messages[0].content;
  const reply = (body) => completion(body.model, promptOf(body).includes("gets(") ? "YES" : "NO");
  serveEachTest("", (started) => {
    server = Object.assign(started, { respond: onCode(reply) });
  });
  const ask = (options) => run({ model: "llm:m", endpoint: server.endpoint, ...options });

  it("is asked once for each function and context, and without context as if the file had none", async () => {
    await ask({ data: bare });
    await ask({ context: "none" });
    expect(server.answered).toHaveLength(6);
    expect((await ask({ context: "real" })).scores).toEqual(labels);
    expect(server.answered).toHaveLength(18);
  });

  it("loses the context before any of the function when the server has no room", async () => {
    const func = `void f(void) {\n${"  step();\n".repeat(40)}}`;
    const long = writeJsonl(join(scratch(), "a.jsonl"), [{ func, context: [item("g", "int g;\n".repeat(300))] }]);
    const tooLong = failure(400, { code: "context_length_exceeded", message: "maximum context length" });
    server.respond = (body) => (promptOf(body).includes("int g") ? tooLong : reply(body));
    const { said } = await ask({ data: long, context: "real" });
    expect(promptOf(server.answered.at(-1))).toContain(func);
    expect(said).toContain("The context of 1 of 1 functions was cut");
  });

  it("has its cost estimated for each kind of context, by name", async () => {
    const grid = { model: "llm:m", endpoint: server.endpoint, context: ["none", "real"] };
    const { quotes } = await planStudy({ data: "sample-context", ...grid });
    expect(quotes.map(({ name }) => name)).toEqual(["llm:m answer", "llm:m answer +real-context"]);
    expect(quotes[1].inputTokens).toBeGreaterThan(quotes[0].inputTokens);
  });

  it("needs {context} in a prompt of the user's", async () => {
    const prompt = join(scratch(), "prompt.txt");
    writeFileSync(prompt, "{code}");
    await expect(ask({ prompt, context: "real" })).rejects.toThrow(/needs \{context\} in the prompt/);
    writeFileSync(prompt, "{code}\n{context}\nWell?");
    expect((await ask({ prompt, context: "real" })).scores).toEqual(labels);
  });
});
