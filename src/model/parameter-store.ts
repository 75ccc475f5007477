import type { Precision } from "../records/run-settings.js";
import { groupBy } from "../support/group-by.js";
import * as ops from "../torch/ops.js";
import { fromBytes, leafOf, noGrad, release, scoped, type Tensor } from "../torch/tensor.js";
import type { Parameter, Parameters } from "./architectures/parameters.js";
import { elementCount, type StoredTensor } from "./checkpoint/stored-tensor.js";

/** Parameters that are concatenated, by rows, in one tensor. */
export interface Stack {
  names: string[];
  /** The rows of each. */
  sizes: number[];
  trains: boolean;
  /** Its gradient comes as the few rows that a batch has read. */
  sparse: boolean;
  /** In fp32 if it trains. */
  values: Tensor;
  /** The tensor that a pass reads and that accumulates gradients: `values`, or their copy in a lower precision. */
  working: Tensor;
  isCopied: boolean;
}

export interface StoreOptions {
  device: string;
  valuesOf(name: string, parameter: Parameter): StoredTensor;
  trains(name: string, parameter: Parameter): boolean;
  /** The type that a pass reads it in. */
  precisionOf(parameter: Parameter): Precision;
  sparseVocabulary: boolean;
}

/** A model's parameters on a device. */
export class ParameterStore {
  readonly stacks = new Map<string, Stack>();
  /** Each parameter, as its part of a stack's `values`. Call `refresh` after changing one. */
  readonly byName = new Map<string, Tensor>();
  private readonly copied: Stack[];

  constructor(parameters: Parameters, options: StoreOptions) {
    for (const [key, members] of groupBy([...parameters], ([, { stack }]) => stack)) {
      const [[name, first]] = members;
      const [trains, precision] = [options.trains(name, first), options.precisionOf(first)];
      const [names, sizes] = [members.map(([name]) => name), members.map(([, { shape }]) => shape[0])];
      const shape = [sizes.reduce((a, b) => a + b), ...first.shape.slice(1)];
      scoped(() => {
        const values = ops.empty(shape, trains ? "fp32" : precision, options.device).keep();
        for (const [index, part] of ops.split(values, sizes).entries()) {
          this.byName.set(names[index], part.keep());
          fill(part, options.valuesOf(...members[index]));
        }
        const working = trains ? leafOf(ops.cast(values, precision)).keep() : values;
        const sparse = trains && options.sparseVocabulary && first.role === "vocabulary";
        const isCopied = trains && precision !== "fp32";
        this.stacks.set(key, { names, sizes, trains, sparse, values, working, isCopied });
      });
    }
    this.copied = [...this.stacks.values()].filter(({ isCopied }) => isCopied);
  }

  /** Brings the copies in a lower precision up to date. */
  refresh(): void {
    const [copies, sources] = [this.copied.map(({ working }) => working), this.copied.map(({ values }) => values)];
    noGrad(() => ops.copyAll(copies, sources));
  }

  release(): void {
    release(this.byName.values());
    release([...this.stacks.values()].flatMap(({ values, working }) => [values, working]));
  }
}

/** Copies a few megabytes at a time, in the stored type, so that loading takes little more memory than the model. */
function fill(target: Tensor, { shape, read, asStored }: StoredTensor): void {
  if (!asStored) return void scoped(() => void ops.copyInto(target, fromBytes(read(), "fp32", shape)));
  const flat = ops.reshape(target, [elementCount(shape)]);
  let done = 0;
  for (const bytes of asStored.pieces()) {
    const count = bytes.length / (asStored.type === "fp32" ? 4 : 2);
    scoped(() => void ops.copyInto(ops.narrow(flat, 0, done, count), fromBytes(bytes, asStored.type, [count])));
    done += count;
  }
}
