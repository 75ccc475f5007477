import type { Encoder } from "../model/encoder.js";
import { add, cast, clampMax, div, full, mul, reciprocal, stack, zerosLike } from "../torch/ops.js";
import { call, callAll, noGrad, requireGrad, scoped, type Tensor, takeGrad } from "../torch/tensor.js";

const ADAMW = { beta1: 0.9, beta2: 0.999, eps: 1e-8, weight_decay: 0, amsgrad: false, maximize: false };
const MAX_GRADIENT_NORM = 1;
/** The defaults of torch's `GradScaler`. */
const LOSS_SCALE = { start: 65536, growth: 2, backoff: 0.5, interval: 2000 };

/** AdamW with global clipping and, for fp16, dynamic loss scaling. A step never waits for the device. */
export class Optimizer {
  /** All that it remembers between steps. */
  readonly state = new Map<string, Tensor>();
  private readonly parameters: Tensor[];
  private readonly means: Tensor[];
  private readonly squares: Tensor[];
  private readonly stepCount: Tensor;
  private readonly scaling: { scale: Tensor; cleanSteps: Tensor } | null;

  constructor({ trainable, device, precision }: Encoder, firstScale = LOSS_SCALE.start) {
    const remember = (name: string, value: Tensor) => {
      this.state.set(name, value.keep());
      return value;
    };
    this.parameters = [...trainable.values()];
    this.means = [...trainable].map(([name, parameter]) => remember(`mean.${name}`, zerosLike(parameter)));
    this.squares = [...trainable].map(([name, parameter]) => remember(`square.${name}`, zerosLike(parameter)));
    this.stepCount = remember("steps", full([], 0, device));
    this.scaling =
      precision === "fp16"
        ? {
            scale: remember("loss-scale", full([], firstScale, device)),
            cleanSteps: remember(
              "clean-steps",
              scoped(() => cast(full([], 0, device), "int32")),
            ),
          }
        : null;
    for (const parameter of this.parameters) requireGrad(parameter);
  }

  /** The loss to differentiate. */
  scaled(loss: Tensor): Tensor {
    return this.scaling ? mul(loss, this.scaling.scale) : loss;
  }

  /** Applies and clears the gathered gradients. A scaled step whose gradients overflowed is skipped. */
  step(lr: number): void {
    noGrad(() =>
      scoped(() => {
        const grads = this.parameters.map(takeGrad);
        const norm = globalNorm(grads);
        const unscaled = (x: Tensor) => (this.scaling ? div(x, this.scaling.scale) : x);
        const clip = clampMax(mul(reciprocal(add(unscaled(norm), 1e-6)), MAX_GRADIENT_NORM), 1);
        callAll("_foreach_mul_.Tensor", [grads, unscaled(clip)]);

        const overflowed = this.scaling && cast(call("logical_not", [call("isfinite", [norm])]), "fp32");
        call("add_.Scalar", [this.stepCount, 1]);
        const stepCounts = this.parameters.map(() => this.stepCount);
        callAll("_fused_adamw_", [this.parameters, grads, this.means, this.squares, [], stepCounts], {
          ...ADAMW,
          lr,
          found_inf: overflowed,
        });
        if (!this.scaling || !overflowed) return;
        call("sub_.Tensor", [this.stepCount, overflowed]);
        const { growth, backoff, interval } = LOSS_SCALE;
        const { scale, cleanSteps } = this.scaling;
        call("_amp_update_scale_", [scale, cleanSteps, overflowed, growth, backoff, interval]);
      }),
    );
  }

  release(): void {
    for (const value of this.state.values()) value.release();
  }
}

function globalNorm(grads: Tensor[]): Tensor {
  return call("linalg_vector_norm", [stack(callAll("_foreach_norm.Scalar", [grads]))]);
}
