import type { Encoder } from "../model/encoder.js";
import type { Stack } from "../model/parameter-store.js";
import * as ops from "../torch/ops.js";
import { call, callAll, release, scoped, type Tensor, takeGrads } from "../torch/tensor.js";

const ADAM = { beta1: 0.9, beta2: 0.999, eps: 1e-8 };
const MAX_GRADIENT_NORM = 1;
/** The defaults of torch's `GradScaler`. */
const LOSS_SCALE = { start: 65536, growth: 2, backoff: 0.5, interval: 2000 };

interface Trained extends Stack {
  mean: Tensor;
  square: Tensor;
}

/** AdamW with no weight decay, global clipping and, for fp16, dynamic loss scaling. A step never waits for the device. */
export class Optimizer {
  /** The tensors that must be saved to resume training. */
  readonly state = new Map<string, Tensor>();
  private readonly owned: Tensor[] = [];
  /** Parameters that a pass reads in a lower precision, each with an fp32 buffer that accumulates its gradient. */
  private readonly copied: (Trained & { gradient: Tensor })[];
  /** Parameters that are read in fp32, and accumulate their own gradients. */
  private readonly direct: Trained[];
  /** Embedding tables with sparse gradients. `live` marks the rows that have Adam moments. */
  private readonly sparse: (Trained & { live: Tensor })[];
  private readonly stepCount: Tensor;
  private readonly scaling: { scale: Tensor; cleanSteps: Tensor } | null;
  private hasGathered = false;

  constructor(
    private readonly encoder: Encoder,
    firstScale = LOSS_SCALE.start,
  ) {
    const { device, precision, parameters } = encoder;
    const own = (make: () => Tensor) => this.owned[this.owned.push(scoped(make).keep()) - 1];
    const remember = (name: string, make: () => Tensor) => this.state.set(name, own(make)).get(name) as Tensor;
    const moment = (kind: string, { names, sizes, values }: Stack) => {
      const whole = own(() => ops.zerosLike(values));
      for (const [index, part] of ops.split(whole, sizes).entries()) remember(`${kind}.${names[index]}`, () => part);
      return whole;
    };
    const trained = [...parameters.stacks.values()]
      .filter(({ trains }) => trains)
      .map((stack) => ({ ...stack, mean: moment("mean", stack), square: moment("square", stack) }));
    this.copied = trained
      .filter(({ isCopied }) => isCopied)
      .map((stack) => ({ ...stack, gradient: own(() => ops.zerosLike(stack.values)) }));
    this.direct = trained.filter(({ isCopied, sparse }) => !isCopied && !sparse);
    this.sparse = trained
      .filter(({ sparse }) => sparse)
      .map((stack) => ({ ...stack, live: own(() => ops.cast(ops.full(stack.sizes, 1, device), "bool")) }));
    this.stepCount = remember("steps", () => ops.full([], 0, device));
    this.scaling =
      precision === "fp16"
        ? {
            scale: remember("loss-scale", () => ops.full([], firstScale, device)),
            cleanSteps: remember("clean-steps", () => ops.cast(ops.full([], 0, device), "int32")),
          }
        : null;
  }

  /** The loss to differentiate. */
  scaled(loss: Tensor): Tensor {
    return this.scaling ? ops.mul(loss, this.scaling.scale) : loss;
  }

  /** Call it after each backward pass, so that no gradient is summed in a lower precision. */
  gather(): void {
    if (this.copied.length === 0) return;
    scoped(() => {
      const operands = [column(this.copied, "gradient"), takeGrads(column(this.copied, "working"))];
      callAll(this.hasGathered ? "_foreach_add_.List" : "_foreach_copy_", operands);
    });
    this.hasGathered = true;
  }

  /** Applies and clears the gathered gradients. A scaled step whose gradients overflowed is skipped. */
  step(lr: number): void {
    const { scaling, stepCount } = this;
    scoped(() => {
      const dense = [...this.copied, ...this.direct];
      const grads = [...column(this.copied, "gradient"), ...takeGrads(column(this.direct, "working"))];
      const rows = takeGrads(column(this.sparse, "working")).map((grad) => call("coalesce", [grad]));
      const rowGrads = rows.map((grad) => call("values", [grad]));
      const norm = call("linalg_vector_norm", [ops.stack(callAll("_foreach_norm.Scalar", [[...grads, ...rowGrads]]))]);
      // AdamW divides each gradient by this, which both clips it and undoes the loss's scale.
      const excess = ops.div(ops.add(scaling ? ops.div(norm, scaling.scale) : norm, 1e-6), MAX_GRADIENT_NORM);
      const gradScale = this.scaled(call("clamp_min", [excess, 1]));
      const overflowed = scaling && ops.cast(call("logical_not", [call("isfinite", [norm])]), "fp32");

      call("add_.Scalar", [stepCount, 1]);
      const moments = [column(dense, "mean"), column(dense, "square"), []];
      callAll("_fused_adamw_", [column(dense, "values"), grads, ...moments, dense.map(() => stepCount)], {
        ...ADAM,
        lr,
        weight_decay: 0,
        amsgrad: false,
        maximize: false,
        grad_scale: gradScale,
        found_inf: overflowed,
      });
      for (const [index, { values, mean, square, live }] of this.sparse.entries()) {
        const table = [values, call("indices", [rows[index]]), rowGrads[index], mean, square, live];
        callAll("vulnassay::adam_rows_", [...table, stepCount, lr, ADAM.beta1, ADAM.beta2, ADAM.eps, gradScale]);
      }
      if (!scaling || !overflowed) return;
      call("sub_.Tensor", [stepCount, overflowed]);
      const { growth, backoff, interval } = LOSS_SCALE;
      call("_amp_update_scale_", [scaling.scale, scaling.cleanSteps, overflowed, growth, backoff, interval]);
    });
    this.hasGathered = false;
    this.encoder.parameters.refresh();
  }

  release(): void {
    release(this.owned);
  }
}

function column<Key extends string>(stacks: readonly Record<Key, Tensor>[], key: Key): Tensor[] {
  return stacks.map((stack) => stack[key]);
}
