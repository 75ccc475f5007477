import type { Precision } from "../records/run-settings.js";
import { remembered } from "../support/group-by.js";
import type { DeviceInfo } from "../torch/open-device.js";
import * as ops from "../torch/ops.js";
import { call, noGrad, release, scoped, type Tensor, tensor } from "../torch/tensor.js";
import { Upload } from "../torch/upload.js";
import { type Adapters, adapterName, isAdapter, layerOf, withAdapters } from "./adapters.js";
import type { Architecture, EncoderConfig, Pass } from "./architectures/architecture.js";
import { architectureOf } from "./architectures/architectures.js";
import type { Parameters } from "./architectures/parameters.js";
import { ATTENTION, type AttentionName, chooseAttention } from "./attention.js";
import { type Block, backwardThrough, forwardThrough } from "./blocks.js";
import { writeSafetensors } from "./checkpoint/safetensors.js";
import type { StoredTensor } from "./checkpoint/stored-tensor.js";
import { DeviceBatch } from "./device-batch.js";
import { FUSED, type Kernels, PORTABLE } from "./kernels.js";
import { packBatch, type Segment, splitByPadding, splitToFit, tokensIn } from "./packed-batch.js";
import { ParameterStore, type Stack } from "./parameter-store.js";
import { PEFT_PREFIX } from "./peft-folder.js";
import { startingValues, type Weights } from "./weights.js";

export interface EncoderOptions {
  device: DeviceInfo;
  precision: Precision;
  /** Any but `per-segment` runs on a CPU as it would on a GPU, with none of our own operators. */
  attention?: AttentionName;
  /** The seed for initialising the parameters that the weights lack. */
  seed?: number;
  /** With adapters, only they and the classifier train. */
  adapters?: Adapters;
  /** Nothing will train, so no fp32 copy of a lower-precision weight is kept. */
  scoringOnly?: boolean;
}

/** A model of any architecture, open on a device. */
export class Encoder {
  readonly parameters: ParameterStore;
  /** The parameters that training changes. */
  readonly trainable: Map<string, Tensor>;
  readonly device: string;
  readonly precision: Precision;
  readonly attention: AttentionName;
  private readonly architecture: Architecture;
  private readonly declared: Parameters;
  private readonly adapters?: Adapters;
  private readonly kernels: Kernels;
  private readonly constants = new Map<string, Tensor>();

  constructor(
    readonly config: EncoderConfig,
    weights: Weights,
    { device, precision, attention, seed = 0, adapters, scoringOnly }: EncoderOptions,
  ) {
    this.device = device.name;
    this.precision = precision;
    this.adapters = adapters;
    this.attention = attention ?? chooseAttention(device, precision, config);
    this.kernels = this.attention === "per-segment" ? FUSED : PORTABLE;
    this.architecture = architectureOf(config);
    const own = this.architecture.parameters(config);
    this.declared = adapters ? withAdapters(own, adapters) : own;
    this.parameters = new ParameterStore(this.declared, {
      device: this.device,
      valuesOf: (name, parameter) => weights.get(name) ?? startingValues(name, parameter, seed),
      trains: (name, { inClassifier }) => !scoringOnly && (!adapters || inClassifier || isAdapter(name)),
      precisionOf: ({ role, inClassifier }) =>
        (role === "product" && !inClassifier) || (role === "vocabulary" && adapters) ? precision : "fp32",
      sparseVocabulary: this.kernels === FUSED,
    });
    const trains = ([name]: [string, unknown]) => this.stack(this.declared.get(name)?.stack ?? name).trains;
    this.trainable = new Map([...this.parameters.byName].filter(trains));
  }

  /** Splits items into groups of about `maxTokens` tokens, one group for each pass. */
  passesFor<Item>(items: readonly Item[], segmentsOf: (item: Item) => Segment[], maxTokens: number): Item[][] {
    const tokensOf = (item: Item) => tokensIn(segmentsOf(item));
    const groups = splitToFit(items, tokensOf, () => maxTokens);
    return this.attention === "padded"
      ? groups.flatMap((group) => splitByPadding(group, segmentsOf, 2 * maxTokens))
      : groups;
  }

  /** A pass over some segments, which can run once `upload` has been sent. */
  prepare(segments: readonly Segment[], upload: Upload, training: boolean): Pass {
    const { architecture, config, precision, kernels } = this;
    const packed = packBatch(segments, {
      positions: (ids) => architecture.positions?.(config, ids) ?? ids.map((_, offset) => offset),
      pooledToken: (ids) => architecture.pooledToken?.(config, ids) ?? 0,
    });
    const batch = new DeviceBatch(packed, this.device, upload);
    const normOf = (layer: string, dropout: number) => ({ ...this.weightAndBias(layer), dropout, precision });
    return {
      batch,
      attend: ATTENTION[this.attention](batch, upload, precision),
      gate: kernels.gate,
      rate: (p) => (training ? p : 0),
      lookUp: (table, ids, paddingIndex = -1) => {
        const { working, sparse } = this.stack(`${table}.weight`);
        const rows = call("embedding", [working, ids, paddingIndex, false, sparse]);
        return this.adapters ? ops.cast(rows, "fp32") : rows;
      },
      linear: (layer, x) => this.linear(layer, x),
      addNorm: (layer, norm, x, update, p = 0) => kernels.addNorm(x, update, { ...norm, ...normOf(layer, p) }),
      finalNorm: (layer, norm, x, update, p = 0) =>
        kernels.addNorm(x, update, { ...norm, ...normOf(layer, p), normsStream: true })[0],
      constant: (name, values) => remembered(this.constants, name, () => tensor(values(), this.device).keep()),
      lowered: (x) => ops.cast(x, precision),
    };
  }

  /**
   * Adds the gradient of `lossOf(logits)` to the parameters. Activations are kept for as many blocks as `maxTokens`
   * tokens would need in all of them; the other blocks are computed again, with the same result.
   */
  learn(pass: Pass, lossOf: (logits: Tensor) => Tensor, maxTokens: number): void {
    const blocks = this.blocks(pass);
    const kept = Math.min(blocks.length, Math.ceil((blocks.length * maxTokens) / pass.batch.packed.ids.length));
    backwardThrough(blocks, {
      recomputed: blocks.length - kept,
      device: this.device,
      lossOf: (stream) => lossOf(this.architecture.classify(this.config, pass, stream)),
    });
    pass.batch.release();
  }

  /**
   * The logits of each segment with no dropout and no graph, [segments, 2], or a line scorer's of each token, [tokens, 1].
   * It does not wait for the device.
   */
  logits(segments: readonly Segment[]): Tensor {
    return noGrad(() =>
      scoped(() => {
        const upload = new Upload();
        const pass = this.prepare(segments, upload, false);
        upload.send(this.device);
        const logits = this.architecture.classify(this.config, pass, forwardThrough(this.blocks(pass), []));
        pass.batch.release();
        return logits;
      }),
    );
  }

  score(segments: readonly Segment[]): Float32Array {
    return scoped(() => this.logits(segments).toFloats());
  }

  /** Writes all the weights under the keys that transformers reads, with any adapters added in. */
  save(path: string): Promise<void> {
    const { byName } = this.parameters;
    const stored = [...this.architecture.parameters(this.config)].map(([name, { key, shape }]) => {
      const [a, b] = (["A", "B"] as const).map((matrix) => byName.get(adapterName(layerOf(name), matrix)));
      const merged = (weight: Tensor) =>
        a && b ? call("addmm", [weight, b, a], { alpha: this.adapters?.scale }) : weight;
      const read = () => scoped(() => merged(ops.cast(byName.get(name) as Tensor, "fp32")).toFloats());
      return [key, { shape, read }] as const;
    });
    return writeSafetensors(path, new Map(stored));
  }

  /** Writes the adapters and the classifier under the keys that peft reads. */
  saveAdapters(path: string): Promise<void> {
    const stored = [...this.trainable].map(
      ([name, value]) => [PEFT_PREFIX + this.declared.get(name)?.key, toStored(value)] as const,
    );
    return writeSafetensors(path, new Map(stored));
  }

  release(): void {
    this.parameters.release();
    release(this.constants.values());
  }

  /** The first block includes the embedding, so that every block has a parameter that trains. */
  private blocks(pass: Pass): Block[] {
    const { architecture, config } = this;
    return [...Array(config.layers).keys()].map(
      (layer) => (stream) =>
        architecture.block(config, pass, layer, layer === 0 ? architecture.embed(config, pass) : stream),
    );
  }

  private linear(layer: string, x: Tensor): Tensor {
    const { weight, bias } = this.weightAndBias(layer);
    const y = ops.linear(x, weight, bias);
    const a = this.adapters && this.parameters.stacks.get(adapterName(layer, "A"));
    if (!a || !this.adapters) return y;
    const { working: b, sizes } = this.stack(adapterName(layer, "B"));
    // Where a product serves several layers, each B meets only its own A's outputs.
    const spread = sizes.length > 1 ? call("block_diag", [ops.split(b, sizes)]) : b; // [outputs, layers · rank]
    return call("addmm_", [y, ops.linear(x, a.working), ops.transpose(spread, 0, 1)], { alpha: this.adapters.scale });
  }

  private weightAndBias(layer: string): { weight: Tensor; bias?: Tensor } {
    return {
      weight: this.stack(`${layer}.weight`).working,
      bias: this.parameters.stacks.get(`${layer}.bias`)?.working,
    };
  }

  private stack(name: string): Stack {
    const stack = this.parameters.stacks.get(name);
    if (!stack) throw new Error(`The encoder has no parameter ${name}.`);
    return stack;
  }
}

export function toStored(value: Tensor): StoredTensor {
  return { shape: value.shape, read: () => value.toFloats() };
}
