import { newAdapters } from "../model/adapters.js";
import type { EncoderConfig } from "../model/architectures/architecture.js";
import { ARCHITECTURES, miniatureConfig } from "../model/architectures/architectures.js";
import { type AttentionName, chooseAttention } from "../model/attention.js";
import { Encoder, type EncoderOptions } from "../model/encoder.js";
import { PRECISIONS, type Precision } from "../records/run-settings.js";
import { Random } from "../support/random.js";
import type { DeviceInfo } from "../torch/open-device.js";
import { scoped } from "../torch/tensor.js";
import { Optimizer } from "./optimizer.js";
import { CROSS_ENTROPY, type LossOptions } from "./strategies.js";
import { trainStep } from "./train-step.js";

export interface DeviceCheck {
  /** The `model_type` of the checked model. */
  architecture: string;
  precision: Precision;
  attention: AttentionName;
  /** The largest difference from the CPU in fp32, over the losses of a few steps and the logits before and after. */
  difference: number;
  tolerance: number;
  passed: boolean;
}

const TOLERANCE: Record<Precision, number> = { fp32: 1e-4, fp16: 0.02, bf16: 0.1 };
const VOCABULARY_SIZE = 100;
/** The architecture that is checked with LoRA adapters. Little is lost: it differs from Llama only in its biases. */
const WITH_ADAPTERS = "qwen2";

/**
 * Trains a small model of each architecture, in each precision and kind of attention that the device would use, and
 * compares it with the CPU.
 */
export function checkDevice(device: DeviceInfo): DeviceCheck[] {
  const used = ["fp32", device.precision, device.name.startsWith("cuda") && "fp16"];
  const precisions = PRECISIONS.filter((precision) => used.includes(precision));
  return Object.keys(ARCHITECTURES).flatMap((architecture) => {
    const config = miniatureConfig(architecture, VOCABULARY_SIZE);
    const expected = trace(config, { device: { ...device, name: "cpu" }, precision: "fp32" });
    // Per-segment attention in fp32 is the reference, so it needs no check.
    const kindsIn = (precision: Precision) =>
      [...new Set([chooseAttention(device, precision, config), "padded" as const])].filter(
        (attention) => attention !== "per-segment" || precision !== "fp32",
      );
    return precisions.flatMap((precision) =>
      kindsIn(precision).map((attention): DeviceCheck => {
        const values = trace(config, { device, precision, attention });
        const difference = Math.max(...values.map((value, index) => Math.abs(value - expected[index])));
        const tolerance = TOLERANCE[precision];
        return { architecture, precision, attention, difference, tolerance, passed: difference <= tolerance };
      }),
    );
  });
}

function trace(config: EncoderConfig, options: EncoderOptions): number[] {
  const random = new Random("device-check");
  const batch = [5, 130, 64, 17, 2, 99].map((length, row) => ({
    row,
    ids: Int32Array.from({ length }, () => random.int(VOCABULARY_SIZE)),
  }));
  const { parameters } = ARCHITECTURES[config.family];
  const adapters = config.family === WITH_ADAPTERS ? newAdapters(parameters(config), 8) : undefined;
  const encoder = new Encoder(config, new Map(), { ...options, adapters });
  const optimizer = new Optimizer(encoder, 1024);
  const labels = Uint8Array.of(0, 1, 1, 0, 1, 0);
  const loss: LossOptions = { ...CROSS_ENTROPY, classWeights: [1, 2] };
  const learner = { encoder, optimizer, labels, loss, microBatchTokens: 200 };
  const values = [...encoder.score(batch)];
  const rows = batch.map((segment) => [[segment]]);
  // This example is larger than `microBatchTokens`, so it checks activation recomputation.
  const pairOfWindows = [[batch.slice(0, 2), batch.slice(2)]];
  for (const examples of [rows, rows, rows, pairOfWindows]) {
    values.push(...scoped(() => trainStep(learner, examples, 2e-4).toFloats()));
  }
  values.push(...encoder.score(batch));
  optimizer.release();
  encoder.release();
  return values;
}
