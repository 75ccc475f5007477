import type { Precision } from "../records/run-settings.js";
import { noGrad } from "../torch/autograd.js";
import type { DeviceInfo } from "../torch/open-device.js";
import * as ops from "../torch/ops.js";
import { scoped, type Tensor, tensor } from "../torch/tensor.js";
import { ATTENTION, type Attend, type AttentionName, chooseAttention } from "./attention.js";
import type { EncoderConfig } from "./encoder-config.js";
import { HEAD_LAYERS, type Weights } from "./encoder-weights.js";
import { type PackedBatch, packBatch, type Segment } from "./packed-batch.js";

export interface EncoderOptions {
  device: DeviceInfo;
  precision: Precision;
  attention?: AttentionName;
}

/**
 * A RoBERTa or BERT classifier on packed tokens.
 * Parameters, the residual stream, its norms and the head are fp32; the blocks' matrix products are in `precision`.
 */
export class Encoder {
  readonly parameters = new Map<string, Tensor>();
  readonly device: string;
  readonly precision: Precision;
  readonly attention: AttentionName;
  private readonly workingCopies = new Map<string, Tensor>();

  constructor(
    readonly config: EncoderConfig,
    weights: Weights,
    { device, precision, attention }: EncoderOptions,
  ) {
    this.device = device.name;
    this.precision = precision;
    this.attention = attention ?? chooseAttention(device, precision, config.hiddenSize / config.heads);
    for (const [name, stored] of weights) {
      this.parameters.set(name, tensor(stored.read(), this.device, stored.shape).keep());
    }
  }

  /** The logits of each segment, [segments, 2]. */
  forward(segments: readonly Segment[], training: boolean): Tensor {
    const { layers } = this.config;
    const batch = packBatch(segments, this.config);
    const rate = (p: number) => (training ? p : 0);
    return scoped(() => {
      const attend = ATTENTION[this.attention](batch, this.device);
      const firstTokens = tensor(batch.starts.subarray(0, -1), this.device);
      let x = scoped(() => this.embed(batch, rate(this.config.hiddenDropout))); // [tokens, hidden]
      for (let layer = 0; layer < layers; layer++) {
        const input = x;
        // The head reads first tokens alone, so the last block computes no others.
        const only = layer === layers - 1 ? firstTokens : null;
        x = scoped(() => this.block(`encoder.layer.${layer}`, input, only, attend, rate));
        input.release();
      }
      return this.head(x, rate(this.config.classifierDropout));
    });
  }

  /** The logits with no dropout and no graph. */
  score(segments: readonly Segment[]): Float32Array {
    return noGrad(() => scoped(() => this.forward(segments, false).toFloats()));
  }

  /** Drops the copies made for `precision`. Call it when the parameters change, and between grad modes. */
  forgetWorkingCopies(): void {
    for (const copy of this.workingCopies.values()) copy.release();
    this.workingCopies.clear();
  }

  weights(): Weights {
    return new Map([...this.parameters].map(([name, p]) => [name, { shape: p.shape, read: () => p.toFloats() }]));
  }

  release(): void {
    this.forgetWorkingCopies();
    for (const parameter of this.parameters.values()) parameter.release();
  }

  private embed({ ids, positions }: PackedBatch, p: number): Tensor {
    const { family, padTokenId } = this.config;
    const table = (name: string) => this.parameter(`embeddings.${name}_embeddings.weight`);
    const words = ops.embedding(table("word"), tensor(ids, this.device), padTokenId);
    const places = ops.embedding(
      table("position"),
      tensor(positions, this.device),
      family === "bert" ? -1 : padTokenId,
    );
    const x = ops.add(ops.add(words, ops.select(table("token_type"), 0, 0)), places);
    return ops.dropout(this.norm("embeddings.LayerNorm", x), p);
  }

  private block(name: string, x: Tensor, only: Tensor | null, attend: Attend, rate: (p: number) => number): Tensor {
    const { heads, hiddenSize, hiddenDropout, attentionDropout } = this.config;
    const project = (input: Tensor, ...parts: string[]) => {
      const joined = this.dense(input, ...parts.map((part) => `${name}.attention.self.${part}`));
      return ops.unbind(ops.reshape(joined, [-1, parts.length, heads, hiddenSize / heads]), 1); // each [n, heads, d]
    };
    const addAndNorm = (part: string, update: Tensor, residual: Tensor) => {
      const dropped = ops.dropout(this.dense(update, `${name}.${part}.dense`), rate(hiddenDropout));
      return this.norm(`${name}.${part}.LayerNorm`, ops.add(residual, dropped));
    };

    const asking = only ? ops.takeRows(x, only) : x; // [n, hidden]
    const [q, k, v] = only
      ? [...project(asking, "query"), ...project(x, "key", "value")]
      : project(x, "query", "key", "value");
    const context = ops.reshape(attend(q, k, v, rate(attentionDropout)), [-1, hiddenSize]);
    const attended = addAndNorm("attention.output", context, asking); // [n, hidden]
    const inner = ops.gelu(this.dense(attended, `${name}.intermediate.dense`)); // [n, intermediate]
    return addAndNorm("output", inner, attended);
  }

  private head(first: Tensor, p: number): Tensor {
    const { dense, output } = HEAD_LAYERS[this.config.family];
    const layer = (name: string, x: Tensor) =>
      ops.linear(x, this.parameter(`${name}.weight`), this.parameter(`${name}.bias`));
    const pooled = ops.tanh(layer(dense, this.config.family === "bert" ? first : ops.dropout(first, p)));
    return layer(output, ops.dropout(pooled, p)); // [segments, 2]
  }

  /** One product for all the named layers, their outputs side by side. */
  private dense(x: Tensor, ...layers: string[]): Tensor {
    const [weight, bias] = ["weight", "bias"].map((kind) => this.workingCopy(layers.map((name) => `${name}.${kind}`)));
    return ops.linear(ops.cast(x, this.precision), weight, bias);
  }

  private workingCopy(names: string[]): Tensor {
    let copy = this.workingCopies.get(names[0]);
    if (!copy) {
      const parts = names.map((name) => ops.cast(this.parameter(name), this.precision));
      copy = (parts.length === 1 ? parts[0] : ops.cat(parts)).keep();
      this.workingCopies.set(names[0], copy);
    }
    return copy;
  }

  private norm(name: string, x: Tensor): Tensor {
    return ops.layerNorm(x, this.parameter(`${name}.weight`), this.parameter(`${name}.bias`), this.config.layerNormEps);
  }

  private parameter(name: string): Tensor {
    const parameter = this.parameters.get(name);
    if (!parameter) throw new Error(`The encoder has no parameter ${name}.`);
    return parameter;
  }
}
