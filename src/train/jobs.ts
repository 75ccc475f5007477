import { newAdapters } from "../model/adapters.js";
import type { EncoderConfig } from "../model/architectures/architecture.js";
import { architectureOf } from "../model/architectures/architectures.js";
import { Encoder } from "../model/encoder.js";
import { addAdapters, type SavedAdapters } from "../model/peft-folder.js";
import { readWeights } from "../model/weights.js";
import type { Precision } from "../records/run-settings.js";
import { RunError } from "../support/errors.js";
import type { OnProgress } from "../support/progress.js";
import { bridge } from "../torch/bridge.js";
import type { DeviceInfo } from "../torch/open-device.js";
import { checkDevice } from "./check-device.js";
import { fineTune, type Recipe } from "./fine-tune.js";
import { type Inputs, rowCount } from "./inputs.js";
import { measurePace, type PaceProbe } from "./measure-pace.js";
import { scoreRows } from "./score-inputs.js";

export interface JobContext {
  device: DeviceInfo;
  onProgress: OnProgress;
}

export interface EncoderSource {
  config: EncoderConfig;
  /** The checkpoint's path, or null to train from scratch. */
  weights: string | null;
  /** The seed for initialising the weights that the checkpoint lacks. */
  seed: number;
  precision: Precision;
  /** The rank of new adapters to train in place of the weights; 0 trains the weights. */
  lora?: number;
  /** Trained adapters to score with. */
  adapters?: SavedAdapters | null;
  scoringOnly?: boolean;
}

/** The encoder that the worker has open. A job that fails ends its worker, so it needs releasing only on success. */
let opened: Encoder | null = null;
let openedAt = 0;

function encoder(): Encoder {
  if (!opened) throw new RunError("The engine's process ended while it held the model. Run the same command again.");
  return opened;
}

/** What a worker can be asked to do. Those between `open` and `close` act on the open encoder. */
export const JOBS = {
  describe: async (_: null, { device }: JobContext) => device,

  checkDevice: async (_: null, { device }: JobContext) => checkDevice(device),

  async open(source: EncoderSource, { device }: JobContext) {
    const { config, weights, seed, precision, lora, adapters: saved, scoringOnly } = source;
    opened?.release();
    openedAt = performance.now();
    const stored = weights ? await readWeights(weights, config) : new Map();
    const fresh = lora ? newAdapters(architectureOf(config).parameters(config), lora) : undefined;
    const adapters = saved ? await addAdapters(stored, saved, config) : fresh;
    opened = new Encoder(config, stored, { device, precision, seed, adapters, scoringOnly });
  },

  fineTune: (recipe: Recipe, { onProgress }: JobContext) => fineTune(encoder(), recipe, onProgress),

  score: ({ inputs, batchTokens }: { inputs: Inputs; batchTokens: number }, { onProgress }: JobContext) =>
    scoreRows(encoder(), inputs, batchTokens, (done) =>
      onProgress({ type: "progress", task: "scoring", done, total: rowCount(inputs), unit: "rows" }),
    ),

  save: (path: string) => encoder().save(path),

  saveAdapters: (path: string) => encoder().saveAdapters(path),

  measurePace: async (probe: PaceProbe) => measurePace(encoder(), probe, openedAt),

  async close(_: null) {
    opened?.release();
    opened = null;
    // The allocator keeps freed memory from step to step. Kept from run to run, its holes would add up.
    bridge().returnFreeMemory();
  },
};

export type JobName = keyof typeof JOBS;
export type JobInput<Name extends JobName> = Parameters<(typeof JOBS)[Name]>[0];
export type JobOutput<Name extends JobName> = Awaited<ReturnType<(typeof JOBS)[Name]>>;
