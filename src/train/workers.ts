import { availableParallelism } from "node:os";
import type { Precision } from "../records/run-settings.js";
import type { Settings } from "../settings/settings.js";
import { InputError } from "../support/errors.js";
import type { OnProgress } from "../support/progress.js";
import { type Engine, prepareEngine } from "../torch/engine/prepare-engine.js";
import type { DeviceInfo } from "../torch/open-device.js";
import { Worker } from "./worker.js";

export type WorkerSettings = Pick<Settings, "device"> &
  Partial<Pick<Settings, "jobs" | "threads" | "microBatchTokens">>;

/** A started worker, and the most tokens that it takes at once. */
export interface ReadyWorker {
  worker: Worker;
  device: DeviceInfo;
  batchTokens: number;
}

/** One worker for each job that runs at once. Nothing is set up or started until one is asked for. */
export class Workers {
  readonly count: number;
  private engine: Promise<Engine> | undefined;
  private readonly ready = new Map<number, Promise<ReadyWorker>>();
  private readonly started: Worker[] = [];

  constructor(
    private readonly settings: WorkerSettings,
    private readonly onProgress?: OnProgress,
  ) {
    this.count = settings.jobs ?? settings.device.length;
  }

  get(index: number): Promise<ReadyWorker> {
    const ready = this.ready.get(index) ?? this.open(index);
    this.ready.set(index, ready);
    return ready;
  }

  /** Starts every worker, so that a missing device shows before any training. */
  all(): Promise<ReadyWorker[]> {
    return Promise.all(Array.from({ length: this.count }, (_, index) => this.get(index)));
  }

  prepareEngine(): Promise<Engine> {
    const { device } = this.settings;
    this.engine ??= prepareEngine(device.find((name) => name.startsWith("cuda")) ?? device[0], this.onProgress);
    return this.engine;
  }

  async close(): Promise<void> {
    await Promise.all(this.started.map((worker) => worker.close()));
  }

  private async open(index: number): Promise<ReadyWorker> {
    const { device: devices, threads, microBatchTokens } = this.settings;
    const share = this.count > 1 || slurmCores() ? Math.max(1, Math.floor(usableCores() / this.count)) : undefined;
    const worker = new Worker(await this.prepareEngine(), devices[index % devices.length], threads ?? share);
    this.started.push(worker);
    const device = await worker.run("describe", null);
    return { worker, device, batchTokens: microBatchTokens ?? (device.name === "cpu" ? 4096 : 8192) };
  }
}

/** Without cgroups, a Slurm job sees all of its node's cores. */
const slurmCores = () => Number(process.env.SLURM_CPUS_PER_TASK || process.env.SLURM_CPUS_ON_NODE);
export const usableCores = () => Math.min(slurmCores() || Number.POSITIVE_INFINITY, availableParallelism());

export function checkPrecision(precision: Precision, { device }: ReadyWorker): void {
  if (device.name === "mps" && precision === "fp16") {
    throw new InputError("fp16 training needs loss scaling, which is not supported on MPS. Use --precision fp32.");
  }
}
