import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { describe, expect, it } from "vitest";
import { Random } from "../../src/support/random.js";
import { cli } from "../harness/cli.js";
import { scratch, writeJsonl } from "../harness/files.js";

const random = new Random("threads");
const statement = () => `  v${random.int(300)} = f${random.int(300)}(p, ${random.int(50)});\n`;
const made = [];

/** One in twenty is a near-copy of an earlier function. Long comments make the data large enough for the pool. */
function record(idx) {
  const target = Number(idx % 4 === 0);
  const body = idx % 20 === 19 ? random.pick(made) : Array.from({ length: 8 + 3 * target + random.int(8) }, statement);
  made.push(body);
  const func = `int run(char *p) {\n${body.join("")}  /* ${"-".repeat(20_000)} */ return ${idx};\n}\n`;
  return { idx, func, target, commit_id: `c${idx >> 1}`, commit_date: "last spring" };
}

const data = scratch();
const fileOf = (split, rows) =>
  writeJsonl(
    join(data, `${split}.jsonl`),
    Array.from({ length: rows }, () => record(made.length)),
  );
const [train, valid, test] = [fileOf("train", 900), fileOf("valid", 100), fileOf("test", 100)];
const predictions = join(scratch(), "predictions.txt");
writeFileSync(predictions, Array.from({ length: 100 }, () => `${random.float()}\n`).join(""));

const ANNOUNCE = fileURLToPath(new URL("../harness/announce-threads.cjs", import.meta.url));

async function run(args, cache = scratch()) {
  const env = { VULNASSAY_CACHE: cache, NODE_OPTIONS: `--require ${ANNOUNCE}` };
  const { code, stdout, stderr } = await cli([...args, "--json"], { env });
  expect(code, stderr).toBe(0);
  return { stdout, stderr, startedThreads: stderr.includes("<thread>") };
}

const contentsOf = (folder) => readdirSync(folder).map((name) => [name, readFileSync(join(folder, name), "latin1")]);
const evaluate = ["evaluate", predictions, "--data", test, "--resamples", 200, "--train-data"];

it.each([
  ["audit", () => ["audit", data, "--no-tokenizer"], '"near-duplicate",\n      "scope": "leak"'],
  ["clean", (out) => ["clean", data, "--out", out], "near-duplicate"],
  ["split", (out) => ["split", data, "--by", "commit", "--out", out], '"rows": 1100'],
  ["evaluate", () => [...evaluate, train, "--valid-data", valid], '"tokens"'],
])("%s gives the same bytes on 1, 2 and 4 threads", async (_, argsFor, sign) => {
  const results = [];
  for (const threads of [1, 2, 4]) {
    const out = scratch();
    const { stdout, startedThreads } = await run([...argsFor(out), "--threads", threads]);
    expect(startedThreads).toBe(threads > 1);
    results.push(JSON.stringify([stdout, contentsOf(out)]));
    expect(stdout).toContain(sign);
  }
  expect(new Set(results).size).toBe(1);
});

describe("evaluate with a cache", () => {
  const command = [...evaluate, train, "--threads", 2];

  it("gives the same bytes and warnings when it is warm, and when it is damaged", async () => {
    const cache = scratch();
    const [cold, rival] = await Promise.all([run(command, cache), run(command, cache)]);
    const warm = await run(command, cache);
    const entries = contentsOf(join(cache, "fitted"));
    for (const [name, text] of entries) {
      expect(text).not.toContain("f123");
      writeFileSync(join(cache, "fitted", name), text.slice(0, -1), "latin1");
    }
    const damaged = await run(command, cache);

    expect([warm, damaged].map(({ startedThreads }) => startedThreads)).toEqual([false, true]);
    for (const { stdout, stderr } of [rival, warm, damaged]) {
      expect(stdout).toBe(cold.stdout);
      expect(stderr.split(train).length).toBe(cold.stderr.split(train).length);
      expect(stderr).toContain(`${train}: dates such as`);
    }
  });

  it("uses no entry of other contents, options or sets", async () => {
    const [cache, path] = [scratch(), join(scratch(), "train.jsonl")];
    const text = readFileSync(train, "utf8").split("\n").slice(0, 250).join("\n");
    const steps = [
      [text, []],
      [text.replace('"target":0', '"target":1'), []],
      [text, ["--seed", 2]],
      [text, ["--where", "commit_id!=c3"]],
      [text, ["--sample", 60]],
      [text, ["--valid-data", valid]],
    ];
    const seen = new Set();
    for (const [contents, flags] of steps) {
      writeFileSync(path, contents);
      const args = [...evaluate, path, ...flags];
      const [shared, own] = await Promise.all([run(args, cache), run(args)]);
      expect(shared.stdout).toBe(own.stdout);
      seen.add(own.stdout);
    }
    expect(seen.size).toBe(steps.length);
    expect(existsSync(join(cache, "fitted"))).toBe(true);
  });
});
