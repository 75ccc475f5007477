export interface Parameter {
  shape: number[];
  /** Its key in a saved model. */
  key: string;
  /** Its value where no checkpoint gives one: a constant, or draws from N(0, std). */
  start: number | { std: number };
  /** Only the classifier's parameters may be missing from a checkpoint. They are fp32, and train beside adapters. */
  inClassifier: boolean;
  /** `product` is part of a linear layer, and `vocabulary` is the table of which a batch reads few rows. */
  role: "product" | "vocabulary" | "other";
  /** The parameters of one stack are concatenated in one tensor, so that one matrix product serves them all. */
  stack: string;
}

/** The keys are transformers' names, without the prefix of the model's body. */
export type Parameters = Map<string, Parameter>;

/** Collects an architecture's parameters. The names that match `classifier` are the classifier's. */
export class ParameterList {
  readonly all: Parameters = new Map();

  constructor(
    private readonly keyOf: (name: string) => string,
    private readonly classifier: RegExp,
    private readonly std: number,
  ) {}

  table(layer: string, shape: number[], role: Parameter["role"] = "other", std = this.std): void {
    this.add(`${layer}.weight`, { shape, start: { std }, role });
  }

  norm(layer: string, size: number, { bias }: { bias: boolean }): void {
    this.add(`${layer}.weight`, { shape: [size], start: 1, role: "other" });
    if (bias) this.add(`${layer}.bias`, { shape: [size], start: 0, role: "other" });
  }

  /** `outputs` is a size, or the sizes of several layers that are fused into this one. */
  linear(
    layer: string,
    inputs: number,
    outputs: number | Record<string, number>,
    { bias, std = this.std }: { bias: boolean; std?: number },
  ): void {
    for (const [part, size] of Object.entries(typeof outputs === "number" ? { [layer]: outputs } : outputs)) {
      this.add(`${part}.weight`, { shape: [size, inputs], start: { std }, role: "product" }, `${layer}.weight`);
      if (bias) this.add(`${part}.bias`, { shape: [size], start: 0, role: "product" }, `${layer}.bias`);
    }
  }

  private add(name: string, parameter: Pick<Parameter, "shape" | "start" | "role">, stack = name): void {
    this.all.set(name, { ...parameter, key: this.keyOf(name), inClassifier: this.classifier.test(name), stack });
  }
}
