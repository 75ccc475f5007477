import { existsSync, readFileSync } from "node:fs";
import type { Tinypool } from "tinypool";
import { usableCores } from "./cores.js";
import { InputError } from "./errors.js";

export interface ThreadOptions {
  /** The most threads that share the work. By default the usable cores, up to 8. Results never depend on it. */
  threads?: number;
}

/** Work on a batch of items that any thread can do. */
export interface Job<Item, Result, Shared = undefined> {
  /** The `import.meta.url` of the module that exports `run` under its own name. */
  module: string;
  /** A pure function. A typed array crosses threads with all of its buffer, so it should return no small view of one. */
  run(items: Item[], shared: Shared): Result | Promise<Result>;
  /** An item's work, as the number of characters that could be lexed in that time. */
  sizeOf(item: Item): number;
}

const BATCH_SIZE = 500_000;
/** Less work than this is finished before a thread could start and warm up. */
const LEAST_SHARED_SIZE = 16_000_000;
/** More threads would take memory, and wait for the main one to collect their results. */
const MOST_DEFAULT_THREADS = 8;
/** Batches that a thread is given at once, so that it has work while the main thread is busy. */
const BATCHES_AHEAD = 4;
const IDLE_MILLISECONDS = 2000;

export const THREADS_HELP = `the most threads that share the work (default: the usable cores, up to ${MOST_DEFAULT_THREADS})`;

let pool: Tinypool | undefined;

export function checkThreads(threads: number): number {
  if (Number.isInteger(threads) && threads >= 1) return threads;
  throw new InputError("--threads takes a whole number of 1 or more.");
}

/** How many threads share work of this size. With 1, it stays on the calling thread. */
function threadsFor(size: number, threads?: number): number {
  if (threads !== undefined) checkThreads(threads);
  if (size < LEAST_SHARED_SIZE) return 1;
  // Each thread reserves most of a gigabyte of address space. If `ulimit -v` forbids that, the process aborts.
  const limits = existsSync("/proc/self/limits") ? readFileSync("/proc/self/limits", "utf8") : "";
  return threads ?? (/^Max address space +\d/m.test(limits) ? 1 : Math.min(usableCores(), MOST_DEFAULT_THREADS));
}

/** An idle thread keeps no process alive, and soon ends. So a pool needs no closing, nor does one that is replaced. */
async function poolOf(threads: number): Promise<Tinypool> {
  const { Tinypool } = await import("tinypool");
  if (pool?.options.maxThreads === threads) return pool;
  pool = new Tinypool({
    filename: import.meta.url,
    name: runInThread.name,
    minThreads: 0,
    maxThreads: threads,
    concurrentTasksPerWorker: BATCHES_AHEAD,
    idleTimeout: IDLE_MILLISECONDS,
    // Some of a host program's flags, such as --input-type, stop a thread from starting.
    execArgv: [],
    env: { ...process.env, NODE_OPTIONS: "" },
    // A batch leaves little garbage, and the default would cost each thread 36 MB more.
    resourceLimits: { maxYoungGenerationSizeMb: 12 },
  });
  return pool;
}

/**
 * A thread's entry point. Results are copied back and not transferred, since after one transfer V8 runs all loops on
 * typed arrays 40% slower.
 */
export async function runInThread(task: { module: string; name: string; inputs: unknown[] }) {
  return (await import(task.module))[task.name](...task.inputs);
}

/**
 * Runs a job on items, and yields each batch with its result, in the items' order. The batches follow from the items
 * alone. Little work, or one thread, stays on the calling thread.
 */
export async function* runJob<Item, Result, Shared = undefined>(
  job: Job<Item, Result, Shared>,
  items: readonly Item[],
  { threads: allowed, shared }: ThreadOptions & { shared?: Shared } = {},
): AsyncGenerator<{ batch: Item[]; result: Result }> {
  const batches: Item[][] = [];
  let [total, room] = [0, 0];
  for (const item of items) {
    if (room <= 0) {
      batches.push([]);
      room = BATCH_SIZE;
    }
    batches[batches.length - 1].push(item);
    const size = job.sizeOf(item);
    room -= size;
    total += size;
  }
  const threads = threadsFor(total, allowed);
  if (threads === 1) {
    for (const batch of batches) yield { batch, result: await job.run(batch, shared as Shared) };
    return;
  }
  const workers = await poolOf(threads);
  const underWay: Promise<Result>[] = [];
  for (const [place, batch] of batches.entries()) {
    for (const next of batches.slice(place + underWay.length, place + BATCHES_AHEAD * threads)) {
      const result = workers.run({ module: job.module, name: job.run.name, inputs: [next, shared] });
      // A failure is thrown when its batch's turn comes.
      result.catch(() => {});
      underWay.push(result);
    }
    yield { batch, result: await (underWay.shift() as Promise<Result>) };
  }
}

/** Runs work that cannot be divided on one thread of the pool, so that other work can go on beside it. */
export async function runTask<Input, Result>(
  task: { module: string; run(input: Input): Result },
  input: Input,
  { threads: allowed, size }: ThreadOptions & { size: number },
): Promise<Result> {
  const threads = threadsFor(size, allowed);
  if (threads === 1) return task.run(input);
  return (await poolOf(threads)).run({ module: task.module, name: task.run.name, inputs: [input] });
}
