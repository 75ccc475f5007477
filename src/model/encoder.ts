import type { Precision } from "../records/run-settings.js";
import type { DeviceInfo } from "../torch/open-device.js";
import { cast, cat } from "../torch/ops.js";
import { noGrad, scoped, type Tensor, tensor } from "../torch/tensor.js";
import type { Architecture, EncoderConfig, Network } from "./architectures/architecture.js";
import { ARCHITECTURES } from "./architectures/architectures.js";
import { ATTENTION, type AttentionName, chooseAttention } from "./attention.js";
import { writeSafetensors } from "./checkpoint/safetensors.js";
import type { StoredTensor } from "./checkpoint/stored-tensor.js";
import { packBatch, type Segment } from "./packed-batch.js";
import { startingValues, type Weights } from "./weights.js";

export interface EncoderOptions {
  device: DeviceInfo;
  precision: Precision;
  attention?: AttentionName;
  /** Starts the parameters that the weights lack. */
  seed?: number;
}

/** A model of any architecture, open on a device. */
export class Encoder implements Network {
  /** The parameters that training changes. */
  readonly trainable = new Map<string, Tensor>();
  readonly device: string;
  readonly precision: Precision;
  readonly attention: AttentionName;
  private readonly architecture: Architecture;
  private readonly parameters = new Map<string, Tensor>();
  private readonly workingCopies = new Map<string, Tensor>();

  constructor(
    private readonly config: EncoderConfig,
    weights: Weights,
    { device, precision, attention, seed = 0 }: EncoderOptions,
  ) {
    this.device = device.name;
    this.precision = precision;
    this.attention = attention ?? chooseAttention(device, precision, config.hiddenSize / config.heads);
    this.architecture = ARCHITECTURES[config.family];
    for (const [name, declared] of this.architecture.parameters(config)) {
      const values = weights.get(name)?.read() ?? startingValues(name, declared, seed);
      this.parameters.set(name, tensor(values, this.device, declared.shape).keep());
      if (declared.trains) this.trainable.set(name, this.parameter(name));
    }
  }

  /** The logits of each segment, [segments, 2]. */
  forward(segments: readonly Segment[], training: boolean): Tensor {
    const { architecture, config, device } = this;
    const packed = packBatch(segments, (ids) => architecture.positions(config, ids));
    return scoped(() => {
      const batch = {
        ids: tensor(packed.ids, device),
        positions: tensor(packed.positions, device),
        starts: tensor(packed.starts.subarray(0, -1), device),
        attend: ATTENTION[this.attention](packed, device),
      };
      return architecture.forward(config, this, batch, training);
    });
  }

  /** The logits with no dropout and no graph. */
  score(segments: readonly Segment[]): Float32Array {
    return noGrad(() => scoped(() => this.forward(segments, false).toFloats()));
  }

  parameter(name: string): Tensor {
    const parameter = this.parameters.get(name);
    if (!parameter) throw new Error(`The encoder has no parameter ${name}.`);
    return parameter;
  }

  workingCopy(names: string[]): Tensor {
    let copy = this.workingCopies.get(names[0]);
    if (!copy) {
      const parts = names.map((name) => cast(this.parameter(name), this.precision));
      copy = (parts.length === 1 ? parts[0] : cat(parts)).keep();
      this.workingCopies.set(names[0], copy);
    }
    return copy;
  }

  /** Drops the copies made for `precision`. Call it when the parameters change, and between grad modes. */
  forgetWorkingCopies(): void {
    for (const copy of this.workingCopies.values()) copy.release();
    this.workingCopies.clear();
  }

  /** Writes the weights under the keys that transformers reads. */
  save(path: string): Promise<void> {
    const declared = [...this.architecture.parameters(this.config)];
    return writeSafetensors(path, new Map(declared.map(([name, { key }]) => [key, toStored(this.parameter(name))])));
  }

  release(): void {
    this.forgetWorkingCopies();
    for (const parameter of this.parameters.values()) parameter.release();
  }
}

export function toStored(value: Tensor): StoredTensor {
  return { shape: value.shape, read: () => value.toFloats() };
}
