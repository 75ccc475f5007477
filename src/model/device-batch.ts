import { remembered } from "../support/group-by.js";
import * as ops from "../torch/ops.js";
import { call, release, scoped, type Tensor } from "../torch/tensor.js";
import type { Upload, Uploaded } from "../torch/upload.js";
import type { PackedBatch } from "./packed-batch.js";

/** A packed batch as the device holds it. Its tensors can be asked for once the upload has been sent. */
export class DeviceBatch {
  readonly ids: Uploaded; // [tokens]
  readonly positions: Uploaded; // [tokens]
  readonly segmentOfToken: Uploaded; // [tokens]
  readonly starts: Uploaded; // [segments + 1]
  private readonly pooledTokens: Uploaded; // [segments]
  private readonly lengths: Uploaded; // [segments, 1]
  private readonly shared = new Map<unknown, Tensor[]>();

  constructor(
    readonly packed: PackedBatch,
    readonly device: string,
    upload: Upload,
  ) {
    this.ids = upload.add(packed.ids);
    this.positions = upload.add(packed.positions);
    this.segmentOfToken = upload.add(packed.segmentOfToken);
    this.starts = upload.add(packed.starts);
    this.pooledTokens = upload.add(Int32Array.from(packed.pooled, (offset, index) => packed.starts[index] + offset));
    this.lengths = upload.add(Float32Array.from(packed.lengths), [packed.lengths.length, 1]);
  }

  /** [tokens, n] → [segments, n]: the token that the classifier reads. */
  takePooled(x: Tensor): Tensor {
    return ops.takeRows(x, this.pooledTokens());
  }

  /** [tokens, n] → [segments, n], in fp32. It uses a matrix product, since a GPU's scatter-add is not deterministic. */
  mean(x: Tensor): Tensor {
    const segments = ops.reshape(ops.range(0, this.packed.lengths.length, this.device), [-1, 1]);
    const belongs = ops.cast(call("eq.Tensor", [segments, this.segmentOfToken()]), "fp32"); // [segments, tokens]
    return ops.div(call("mm", [belongs, x]), this.lengths());
  }

  /** New tensors that all the layers share, made when the first asks for them. No gradient may pass through them. */
  once(key: unknown, make: () => Tensor[]): Tensor[] {
    return remembered(this.shared, key, () => scoped(() => make().map((value) => value.keep())));
  }

  release(): void {
    release([...this.shared.values()].flat());
    this.shared.clear();
  }
}
