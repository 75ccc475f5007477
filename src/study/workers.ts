import { availableParallelism } from "node:os";
import { TINY } from "../model/prepare-encoder.js";
import type { Precision } from "../records/run-settings.js";
import { InputError } from "../support/errors.js";
import type { OnProgress } from "../support/progress.js";
import { type Engine, prepareEngine } from "../torch/engine/prepare-engine.js";
import type { DeviceInfo } from "../torch/open-device.js";
import { Worker } from "../train/worker.js";
import { modelsOf } from "./grid.js";
import type { Reader } from "./readers.js";
import type { Settings } from "./settings.js";

type WorkerSettings = Pick<Settings, "device"> & Partial<Pick<Settings, "jobs" | "threads" | "microBatchTokens">>;

/** A started worker, and the most tokens that it takes at once. */
export interface Lane {
  worker: Worker;
  device: DeviceInfo;
  batchTokens: number;
}

/** One lane for each job that runs at once. Nothing is set up or started until a lane is asked for. */
export class Workers {
  readonly count: number;
  private engine: Promise<Engine> | undefined;
  private readonly lanes = new Map<number, Promise<Lane>>();
  private readonly started: Worker[] = [];

  constructor(
    private readonly settings: WorkerSettings,
    private readonly onProgress?: OnProgress,
  ) {
    this.count = settings.jobs ?? settings.device.length;
  }

  lane(index: number): Promise<Lane> {
    const lane = this.lanes.get(index) ?? this.open(index);
    this.lanes.set(index, lane);
    return lane;
  }

  /** Opens every lane, so that a missing device shows before any training. */
  all(): Promise<Lane[]> {
    return Promise.all(Array.from({ length: this.count }, (_, index) => this.lane(index)));
  }

  prepareEngine(): Promise<Engine> {
    const { device } = this.settings;
    this.engine ??= prepareEngine(device.find((name) => name.startsWith("cuda")) ?? device[0], this.onProgress);
    return this.engine;
  }

  async close(): Promise<void> {
    await Promise.all(this.started.map((worker) => worker.close()));
  }

  private async open(index: number): Promise<Lane> {
    const { device: devices, threads, microBatchTokens } = this.settings;
    const share = this.count > 1 || slurmCores() ? Math.max(1, Math.floor(usableCores() / this.count)) : undefined;
    const worker = new Worker(await this.prepareEngine(), devices[index % devices.length], threads ?? share);
    this.started.push(worker);
    const device = await worker.run("describe", null);
    return { worker, device, batchTokens: microBatchTokens ?? (device.name === "cpu" ? 4096 : 8192) };
  }
}

const MAX_TINY_JOBS = 4;

/** A study's workers. The operations of `tiny` are too small to share among threads, so its runs take a core each. */
export function studyWorkers(settings: Settings, onProgress?: OnProgress): Workers {
  const spread =
    !settings.threads && settings.device.length === 1 && modelsOf(settings).every((model) => model === TINY);
  const jobs = settings.jobs ?? (spread ? Math.min(MAX_TINY_JOBS, usableCores()) : undefined);
  return new Workers({ ...settings, jobs }, onProgress);
}

/** Without cgroups, a Slurm job sees all of its node's cores. */
const slurmCores = () => Number(process.env.SLURM_CPUS_PER_TASK || process.env.SLURM_CPUS_ON_NODE);
const usableCores = () => Math.min(slurmCores() || Number.POSITIVE_INFINITY, availableParallelism());

/** In a narrower model on a CPU, preparing a bf16 product for each new shape takes longer than the product. */
const MIN_WIDTH_FOR_BF16 = 256;

/** The fastest precision that suits all the devices. The paper trained in fp16, so its preset does on CUDA. */
export function automaticPrecision(
  lanes: readonly Lane[],
  readers: ReadonlyMap<string, Reader>,
  preset?: Settings["preset"],
): Precision {
  const narrow = [...readers.values()].every(({ encoder }) => encoder.config.hiddenSize < MIN_WIDTH_FOR_BF16);
  if (narrow && lanes.some(({ device }) => device.name === "cpu")) return "fp32";
  const onCuda = lanes.every(({ device }) => device.name.startsWith("cuda"));
  if (lanes.every(({ device }) => device.precision === "bf16") && !(onCuda && preset === "paper")) return "bf16";
  return onCuda ? "fp16" : "fp32";
}

export function checkPrecision(precision: Precision, { device }: Lane): void {
  if (device.name === "mps" && precision === "fp16") {
    throw new InputError("fp16 training needs loss scaling, which is not supported on MPS. Use --precision fp32.");
  }
}
