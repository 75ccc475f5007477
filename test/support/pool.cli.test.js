import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { pathToFileURL } from "node:url";
import { expect, it } from "vitest";
import { scratch } from "../harness/files.js";

const POOL = new URL("../../dist/support/pool.js", import.meta.url);
const JOBS = pathToFileURL(join(scratch(), "jobs.mjs"));
writeFileSync(
  JOBS,
  `import { writeSync } from "node:fs";
  import { threadId } from "node:worker_threads";
  export const multiply = (items, by) => ({ products: Int32Array.from(items, (item) => item * by), threadId });
  export function fail(items) { throw new Error("batch from " + items[0]); }
  export function spin() { writeSync(1, "started"); for (;;); }`,
);

/** A library user's program, which runs a job on the numbers below 100 and prints its results. */
function start(name, { size = 250_000, threads, before = "" }) {
  const program = `import { runJob } from "${POOL}";
    import { ${name} as run } from "${JOBS}";
    const job = { module: "${JOBS}", run, sizeOf: () => ${size} };
    const results = [];
    try {
      for await (const { batch, result } of runJob(job, [...Array(100).keys()], { threads: ${threads}, shared: 3 })) {
        results.push({ batch, products: [...result.products], threadId: result.threadId });
      }
      console.log(JSON.stringify({ results }));
    } catch (error) {
      console.log(JSON.stringify({ error: error.message }));
    }`;
  const command = [`${before} exec "$@"`, "sh", process.execPath, "--input-type=module", "-e", program];
  return spawn("sh", ["-c", ...command], { stdio: ["ignore", "pipe", "inherit"] });
}

async function outputOf(name, options) {
  const child = start(name, options);
  const [output, [code]] = await Promise.all([text(child.stdout), once(child, "close")]);
  expect(code).toBe(0);
  return JSON.parse(output);
}

it.each([1, 2, 4])("gives the same batches in order on %i threads, and lets the process end", async (threads) => {
  const { results } = await outputOf("multiply", { threads });
  const expected = Array.from({ length: 50 }, (_, i) => ({ batch: [2 * i, 2 * i + 1], products: [6 * i, 6 * i + 3] }));
  expect(results).toMatchObject(expected);
  const used = new Set(results.map(({ threadId }) => threadId));
  expect(used.has(0)).toBe(threads === 1);
  expect(used.size).toBeLessThanOrEqual(threads);
});

it.runIf(process.platform === "linux")("starts no thread by default under a limit on addresses", async () => {
  const { results } = await outputOf("multiply", { before: "ulimit -v 2000000;" });
  expect(new Set(results.map(({ threadId }) => threadId))).toEqual(new Set([0]));
});

it("keeps the host's NODE_OPTIONS from its threads", async () => {
  const { results } = await outputOf("multiply", { threads: 2, before: "NODE_OPTIONS=--input-type=module" });
  expect(results).toHaveLength(50);
});

it("starts no thread for little work", async () => {
  const { results } = await outputOf("multiply", { size: 10_000, threads: 4 });
  expect(results.map(({ threadId }) => threadId)).toEqual([0, 0]);
});

it.each([1, 4])("throws the first batch's failure on %i threads", async (threads) => {
  expect(await outputOf("fail", { threads })).toEqual({ error: "batch from 0" });
});

it.each([0, 1.5, Number.NaN])("refuses %d threads", async (threads) => {
  expect((await outputOf("multiply", { threads })).error).toContain("--threads takes a whole number");
});

it("ends busy threads on an interrupt", async () => {
  const child = start("spin", { threads: 2 });
  await once(child.stdout, "data");
  child.kill("SIGINT");
  expect(await once(child, "close")).toEqual([null, "SIGINT"]);
});
