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
  /** A pure function. The typed arrays that are members of its result are moved, so it must not keep them. */
  run(items: Item[], shared: Shared): Result | Promise<Result>;
  /** An item's work, as the number of characters that could be lexed in that time. */
  sizeOf(item: Item): number;
}

const BATCH_SIZE = 500_000;
/** Less work than this is done before a thread has started and warmed up. */
const LEAST_SHARED_SIZE = 16_000_000;
/** More threads would take memory, and wait for the main one to collect their results. */
const MOST_DEFAULT_THREADS = 8;
/** Batches that a thread is given at once, so that it has work while the main thread is busy. */
const BATCHES_AHEAD = 4;
const IDLE_MILLISECONDS = 2000;

let pool: Tinypool | undefined;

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
  });
  return pool;
}

/** What a thread of the pool does with a batch. */
export async function runInThread(task: { module: string; name: string; items: unknown[]; shared: unknown }) {
  const tinypool = await import("tinypool");
  const result = await (await import(task.module))[task.name](task.items, task.shared);
  const arrays = Object.values(Array.isArray(result) ? {} : (result ?? {})).filter(ArrayBuffer.isView);
  const buffers = [...new Set(arrays.map(({ buffer }) => buffer))];
  return tinypool.Tinypool.move({ [tinypool.kTransferable]: buffers, [tinypool.kValue]: result });
}

/**
 * Runs a job on items, and yields each batch with its result, in the items' order. The batches follow from the items
 * alone. Little work, or one thread, stays on the calling thread.
 */
export async function* runJob<Item, Result, Shared = undefined>(
  job: Job<Item, Result, Shared>,
  items: readonly Item[],
  { threads = Math.min(usableCores(), MOST_DEFAULT_THREADS), shared }: ThreadOptions & { shared?: Shared } = {},
): AsyncGenerator<{ batch: Item[]; result: Result }> {
  if (!Number.isInteger(threads) || threads < 1) throw new InputError("--threads takes a whole number of 1 or more.");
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
  if (threads === 1 || total < LEAST_SHARED_SIZE) {
    for (const batch of batches) yield { batch, result: await job.run(batch, shared as Shared) };
    return;
  }
  const workers = await poolOf(threads);
  const underWay: Promise<Result>[] = [];
  for (const [place, batch] of batches.entries()) {
    for (const next of batches.slice(place + underWay.length, place + BATCHES_AHEAD * threads)) {
      const result = workers.run({ module: job.module, name: job.run.name, items: next, shared });
      // A failure is thrown when its batch's turn comes.
      result.catch(() => {});
      underWay.push(result);
    }
    yield { batch, result: await (underWay.shift() as Promise<Result>) };
  }
}
