import { writeSafetensors } from "../model/checkpoint/safetensors.js";
import { Encoder } from "../model/encoder.js";
import type { EncoderConfig } from "../model/encoder-config.js";
import { completeWeights, readWeights, storedName } from "../model/encoder-weights.js";
import type { Logits } from "../records/logits.js";
import type { Precision } from "../records/run-settings.js";
import type { OnProgress } from "../support/progress.js";
import { bridge } from "../torch/bridge.js";
import type { DeviceInfo } from "../torch/device-info.js";
import { checkDevice } from "./check-device.js";
import { fineTune, type Recipe } from "./fine-tune.js";
import { type Inputs, rowCount } from "./inputs.js";
import { measurePace, type PaceProbe } from "./measure-pace.js";
import { scoreInputs } from "./score-inputs.js";

export interface JobContext {
  device: DeviceInfo;
  onProgress: OnProgress;
}

export interface EncoderSource {
  config: EncoderConfig;
  /** The checkpoint; null starts from nothing. */
  weights: string | null;
}

/** A job that fails ends its worker, so tensors need releasing only on success. */
async function withEncoder<T>(
  { config, weights }: EncoderSource,
  { seed, precision }: { seed: number; precision: Precision },
  device: DeviceInfo,
  work: (encoder: Encoder) => Promise<T> | T,
): Promise<T> {
  const stored = weights ? await readWeights(weights, config) : new Map();
  const encoder = new Encoder(config, completeWeights(stored, config, seed), { device, precision });
  const result = await work(encoder);
  encoder.release();
  // The allocator keeps freed memory from step to step. Kept from run to run, its holes would add up.
  bridge.returnFreeMemory();
  return result;
}

function scoreSet(encoder: Encoder, inputs: Inputs, batchTokens: number, task: string, onProgress: OnProgress) {
  const total = rowCount(inputs);
  return scoreInputs(encoder, inputs, batchTokens, (done) =>
    onProgress({ type: "progress", task, done, total, unit: "rows" }),
  );
}

/** What a worker can be asked to do. */
export const JOBS = {
  describe: async (_: null, { device }: JobContext) => device,

  fineTune: (
    job: { source: EncoderSource; recipe: Recipe; sets: Record<string, Inputs>; saveTo: string | null },
    { device, onProgress }: JobContext,
  ) =>
    withEncoder(job.source, job.recipe.settings, device, async (encoder) => {
      const training = await fineTune(encoder, job.recipe, onProgress);
      const logits: Record<string, Logits> = {};
      for (const [set, inputs] of Object.entries(job.sets)) {
        logits[set] = await scoreSet(encoder, inputs, job.recipe.microBatchTokens, `scoring ${set}`, onProgress);
      }
      if (job.saveTo) {
        const named = [...encoder.weights()].map(([name, value]) => [storedName(name, encoder.config), value] as const);
        await writeSafetensors(job.saveTo, new Map(named));
      }
      return { training, logits };
    }),

  score: (
    job: { source: EncoderSource; precision: Precision; inputs: Inputs; batchTokens: number },
    { device, onProgress }: JobContext,
  ) =>
    withEncoder(job.source, { seed: 0, precision: job.precision }, device, (encoder) =>
      scoreSet(encoder, job.inputs, job.batchTokens, "scoring", onProgress),
    ),

  measurePace: (job: { source: EncoderSource; precision: Precision; probe: PaceProbe }, { device }: JobContext) => {
    const startedAt = performance.now();
    return withEncoder(job.source, { seed: 0, precision: job.precision }, device, (encoder) =>
      measurePace(encoder, job.probe, startedAt),
    );
  },

  checkDevice: async (_: null, { device }: JobContext) => checkDevice(device),
};

export type JobName = keyof typeof JOBS;
export type JobInput<Name extends JobName> = Parameters<(typeof JOBS)[Name]>[0];
export type JobOutput<Name extends JobName> = Awaited<ReturnType<(typeof JOBS)[Name]>>;
