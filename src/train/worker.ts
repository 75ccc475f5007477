import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";
import { InputError, RunError } from "../support/errors.js";
import type { OnProgress, ProgressEvent } from "../support/progress.js";
import type { Engine } from "../torch/engine/prepare-engine.js";
import type { JobInput, JobName, JobOutput } from "./jobs.js";

export interface WorkerRequest {
  name: JobName;
  input: unknown;
}

export type WorkerReply =
  ProgressEvent | { type: "result"; output: unknown } | { type: "failure"; message: string; badInput: boolean };

export const ALLOCATOR_ENV = {
  // Without these two, glibc hands large blocks back to the kernel after each step, and faults them in again in the next.
  MALLOC_MMAP_MAX_: "0",
  MALLOC_TRIM_THRESHOLD_: String(2 ** 36),
  // Transparent huge pages for that heap.
  GLIBC_TUNABLES: "glibc.malloc.hugetlb=1",
};

/** Defaults for a worker's environment; the user's own values win. */
export const WORKER_ENV = {
  ...ALLOCATOR_ENV,
  // Packed batches keep bringing new shapes, and oneDNN keeps a compiled kernel for each.
  ONEDNN_PRIMITIVE_CACHE_CAPACITY: "128",
  LRU_CACHE_CAPACITY: "128",
};

const LESS_MEMORY =
  "Lower --micro-batch-tokens, which splits a batch and keeps its size, or run fewer --jobs. " +
  "A row's windows are not split: --train-windows bounds them.";

/** The child process that owns a device. It starts on first use, runs one job at a time and ends after a failure. */
export class Worker {
  private child: ChildProcess | null = null;
  /** The end of what it wrote to stderr since it opened its encoder. */
  log = "";

  constructor(
    readonly engine: Engine,
    private readonly device: string,
    private readonly threads?: number,
  ) {}

  async run<Name extends JobName>(
    name: Name,
    input: JobInput<Name>,
    onProgress?: OnProgress,
  ): Promise<JobOutput<Name>> {
    if (name === "open") this.log = "";
    try {
      return (await this.request({ name, input }, onProgress)) as JobOutput<Name>;
    } catch (error) {
      await this.close();
      throw error;
    }
  }

  get isRunning(): boolean {
    return this.child !== null;
  }

  async close(): Promise<void> {
    const { child } = this;
    if (child?.kill("SIGKILL")) await once(child, "close");
    this.child = null;
  }

  private request(request: WorkerRequest, onProgress?: OnProgress): Promise<unknown> {
    this.child ??= this.start();
    const { child } = this;
    return new Promise((resolve, reject) => {
      const onReply = (reply: WorkerReply) => {
        if (reply.type !== "result" && reply.type !== "failure") return onProgress?.(reply);
        child.off("message", onReply).off("close", onEnd).off("error", reject);
        if (reply.type === "result") resolve(reply.output);
        else reject(reply.badInput ? new InputError(reply.message) : new RunError(explain(reply.message)));
      };
      const onEnd = (code: number | null, signal: string | null) => {
        const hint = signal === "SIGKILL" ? `It may have run out of memory. ${LESS_MEMORY}` : this.log.slice(-1500);
        reject(new RunError(`The engine's process ended with ${signal ?? `exit code ${code}`}. ${hint}`.trim()));
      };
      child.on("message", onReply).on("close", onEnd).on("error", reject);
      // A send fails only when the child is gone, and `onEnd` says why.
      child.send(request, () => {});
    });
  }

  private start(): ChildProcess {
    const child = fork(new URL("./worker-main.js", import.meta.url), [this.device, String(this.threads ?? 0)], {
      env: { ...WORKER_ENV, ...process.env, ...this.engine.env },
      execArgv: [],
      serialization: "advanced",
      stdio: ["ignore", "ignore", "pipe", "ipc"],
    });
    child.stderr?.on("data", (chunk) => {
      this.log = (this.log + chunk).slice(-20_000);
    });
    child.on("close", () => {
      if (this.child === child) this.child = null;
    });
    return child;
  }
}

function explain(message: string): string {
  const outOfMemory = /out of memory|not enough memory|can't allocate memory|bad_alloc/i.test(message);
  return outOfMemory ? `The device ran out of memory. ${LESS_MEMORY}\n${message}` : message;
}
