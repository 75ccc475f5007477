import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";
import type { EncoderConfig } from "../model/architectures/architecture.js";
import { activationsPerToken } from "../model/architectures/architectures.js";
import type { Precision } from "../records/run-settings.js";
import type { Settings } from "../settings/settings.js";
import { slurmCores, usableCores } from "../support/cores.js";
import { InputError, RunError } from "../support/errors.js";
import { remembered } from "../support/group-by.js";
import type { OnProgress, ProgressEvent } from "../support/progress.js";
import { WITHOUT_GPU } from "../torch/engine/choose-torch.js";
import { modelOf } from "../torch/engine/find-gpus.js";
import { type Engine, prepareEngine } from "../torch/engine/prepare-engine.js";
import type { DeviceInfo } from "../torch/open-device.js";
import type { JobInput, JobName, JobOutput } from "./jobs.js";
import { type DeviceVerdict, disagreement, vetDevice } from "./vet-device.js";

export type WorkerSettings = Pick<Settings, "device"> &
  Partial<Pick<Settings, "jobs" | "threads" | "microBatchTokens">>;

/** A started worker. */
export interface ReadyWorker {
  worker: Worker;
  device: DeviceInfo;
  /** The most tokens that it puts through a model in one pass. */
  batchTokens(config: EncoderConfig): number;
  /** The result of the device check. It is null for the CPU, which is the reference. */
  verdict: DeviceVerdict | null;
}

/** One worker for each job that runs at once. Nothing is set up or started until one is asked for. */
export class Workers {
  readonly count: number;
  private engine: Promise<Engine> | undefined;
  private readonly ready = new Map<number, Promise<ReadyWorker>>();
  private readonly started: Worker[] = [];
  private readonly verdicts = new Map<string, Promise<DeviceVerdict>>();
  private announced = false;

  constructor(
    private readonly settings: WorkerSettings,
    private readonly onProgress?: OnProgress,
  ) {
    this.count = settings.jobs ?? settings.device.length;
  }

  get(index: number): Promise<ReadyWorker> {
    return remembered(this.ready, index, () => this.open(index));
  }

  /** Starts every worker, so that a missing device shows before any training. */
  all(): Promise<ReadyWorker[]> {
    return Promise.all(Array.from({ length: this.count }, (_, index) => this.get(index)));
  }

  /** Starts every worker, refuses one that cannot train in this precision, and says once where the training runs. */
  async beginTraining(precision: Precision): Promise<void> {
    const ready = await this.all();
    for (const worker of ready) checkPrecision(precision, worker);
    if (this.announced) return;
    this.announced = true;
    const devices = [...new Set(ready.map(deviceLabel))].join(" and ");
    const atOnce = this.count > 1 ? `, up to ${this.count} runs at once` : "";
    this.onProgress?.({ type: "note", message: `Training on ${devices} in ${precision}${atOnce}.` });
  }

  async close(): Promise<void> {
    await Promise.all(this.started.map((worker) => worker.close()));
  }

  private async open(index: number): Promise<ReadyWorker> {
    const { device: devices, threads, microBatchTokens } = this.settings;
    const share = this.count > 1 || slurmCores() ? Math.max(1, Math.floor(usableCores() / this.count)) : undefined;
    this.engine ??= prepareEngine(mostDemanding(devices), this.onProgress);
    const worker = new Worker(await this.engine, devices[index % devices.length], threads ?? share);
    this.started.push(worker);
    const found = await worker.run("describe", null);
    // Of the workers that share a device, the first checks it.
    const verdict =
      found.name === "cpu" ? null : await remembered(this.verdicts, found.name, () => this.vet(worker, found));
    worker.avoidFlash = verdict?.flashFails ?? false;
    const device = { ...found, flashAttention: found.flashAttention && !worker.avoidFlash };
    const batchTokens = (config: EncoderConfig) => microBatchTokens ?? defaultBatchTokens(device, config);
    return { worker, device, batchTokens, verdict };
  }

  private vet(worker: Worker, device: DeviceInfo): Promise<DeviceVerdict> {
    const { onProgress } = this;
    if (device.flashFault) {
      const message = `Flash attention does not run on ${device.name}, so padded attention is used, which is slower. libtorch says: ${device.flashFault}`;
      onProgress?.({ type: "warning", message });
    }
    return vetDevice({ engine: worker.engine, device, onProgress }, (flashAttention) => {
      worker.avoidFlash = !flashAttention;
      return worker.run("checkDevice", null);
    });
  }
}

/** The activations of one token in roberta-large. A larger model gets proportionally fewer tokens in a batch. */
const LARGE_MODEL = 400_000;

function defaultBatchTokens({ name }: DeviceInfo, config: EncoderConfig): number {
  return Math.ceil((name === "cpu" ? 4096 : 8192) * Math.min(1, LARGE_MODEL / activationsPerToken(config)));
}

/** The device whose libtorch also serves the others. */
export function mostDemanding(devices: readonly string[]): string {
  return devices.find((name) => name.startsWith("cuda")) ?? devices.find((name) => name === "auto") ?? devices[0];
}

function deviceLabel({ device: { name }, worker }: ReadyWorker): string {
  const model = name.startsWith("cuda") && modelOf(worker.engine.nvidia);
  return name === "cpu" ? "the CPU" : model ? `${name} (${model})` : name;
}

export function checkPrecision(precision: Precision, { device, verdict }: ReadyWorker): void {
  if (verdict?.unsound.includes(precision)) {
    const other = verdict.sound.at(-1);
    const remedy = other ? `It agrees under --precision ${other}.` : "Try another driver or libtorch.";
    throw new RunError(`Nothing was trained: ${disagreement(device, [precision])}\n${remedy} ${WITHOUT_GPU}`);
  }
  if (device.name === "mps" && precision === "fp16") {
    throw new InputError("fp16 training needs loss scaling, which is not supported on MPS. Use --precision fp32.");
  }
}

export interface WorkerRequest {
  name: JobName;
  input: unknown;
  avoidFlash: boolean;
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
  "Lower --micro-batch-tokens, which splits a batch, keeps its size and computes a long row's activations twice. " +
  "Or train adapters with --lora, or run fewer --jobs.";

/** The child process that owns a device. It starts on first use, runs one job at a time and ends after a failure. */
export class Worker {
  private child: ChildProcess | null = null;
  /** The end of what it wrote to stderr since it opened its encoder. */
  log = "";
  /** Makes its jobs treat the device as having no flash attention. */
  avoidFlash = false;

  constructor(
    readonly engine: Engine,
    private readonly device: string,
    private readonly threads?: number,
  ) {}

  async run<Name extends JobName>(name: Name, input: JobInput<Name>, onProgress?: OnProgress) {
    if (name === "open") this.log = "";
    try {
      return (await this.request({ name, input, avoidFlash: this.avoidFlash }, onProgress)) as JobOutput<Name>;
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
    // Under `auto`, libtorch would silently fall back to the CPU if it could not open the GPU.
    const device = this.device === "auto" && this.engine.nvidia.present ? "cuda" : this.device;
    const child = fork(new URL("./worker-main.js", import.meta.url), [device, String(this.threads ?? 0)], {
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
