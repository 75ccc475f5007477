import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { ARCHITECTURES } from "../../src/model/architectures/architectures.js";
import { packBatch, splitToFit } from "../../src/model/packed-batch.js";
import { learningRate } from "../../src/train/fine-tune.js";
import { epochBatches } from "../../src/train/inputs.js";
import { resample, resolveStrategy } from "../../src/train/strategies.js";

const seeded = { seed: 1, numRuns: 100 };
const plain = { classWeights: [1, 1], gamma: 0, q: 0 };

describe("strategies", () => {
  it("treat 100 benign and 10 vulnerable rows as the paper does", () => {
    const counts = { benign: 100, vulnerable: 10 };
    expect(resolveStrategy("baseline", counts)).toEqual({ ...counts, ...plain });
    expect(resolveStrategy("class-weights", counts)).toEqual({ ...counts, ...plain, classWeights: [0.55, 5.5] });
    expect(resolveStrategy("undersample", counts)).toEqual({ ...plain, benign: 30, vulnerable: 10 });
    expect(resolveStrategy("oversample", counts)).toEqual({ ...plain, benign: 100, vulnerable: 34 });
    expect(resolveStrategy("focal", counts)).toEqual({ ...counts, ...plain, gamma: 2 });
  });

  it("do nothing to balanced data, but for focal loss", () => {
    const counts = { benign: 50, vulnerable: 50 };
    for (const name of ["class-weights", "undersample", "oversample"]) {
      expect(resolveStrategy(name, counts)).toEqual(resolveStrategy("baseline", counts));
    }
  });

  it("keep every vulnerable row and repeat no benign one", () => {
    const labelLists = fc.array(fc.constantFrom(0, 0, 0, 0, 0, 0, 1), { size: "large" }).map((rest) => [0, 1, ...rest]);
    fc.assert(
      fc.property(labelLists, fc.constantFrom("undersample", "oversample"), fc.nat(), (labels, strategy, seed) => {
        const ofClass = (rows, label) => [...rows].filter((row) => labels[row] === label);
        const [benign, vulnerable] = [0, 1].map((label) => ofClass(labels.keys(), label));
        const counts = resolveStrategy(strategy, { benign: benign.length, vulnerable: vulnerable.length });
        const rows = resample(Uint8Array.from(labels), counts, seed);
        expect(new Set(ofClass(rows, 1))).toEqual(new Set(vulnerable));
        expect(new Set(ofClass(rows, 0)).size).toBe(ofClass(rows, 0).length);
        expect(ofClass(rows, 1).length / rows.length).toBeGreaterThanOrEqual(0.25);
        expect(strategy === "oversample" ? ofClass(rows, 0) : ofClass(rows, 1)).toEqual(
          strategy === "oversample" ? benign : vulnerable,
        );
      }),
      seeded,
    );
  });

  it("draw other rows for another seed", () => {
    const labels = Uint8Array.from({ length: 200 }, (_, row) => Number(row < 10));
    const draw = (seed) => resample(labels, { benign: 30, vulnerable: 10 }, seed);
    expect(draw(1)).toEqual(draw(1));
    expect(draw(1)).not.toEqual(draw(2));
  });
});

describe("the schedule", () => {
  it("falls linearly from the peak, after any warm-up", () => {
    const rates = (warmupSteps) => [0, 1, 2, 3].map((step) => learningRate(step, 4, { lr: 8, warmupSteps }));
    expect(rates(0)).toEqual([8, 6, 4, 2]);
    expect(rates(2)).toEqual([0, 4, 8, 4]);
    expect(rates(8)).toEqual([0, 1, 2, 3]);
  });

  it("visits each row once an epoch, in a new order, and keeps the short batch", () => {
    const rows = Int32Array.from({ length: 50 }, (_, row) => row);
    const order = (seed, epoch) => epochBatches(rows, 16, seed, epoch).flatMap((batch) => [...batch]);
    expect(epochBatches(rows, 16, 1, 1).map((batch) => batch.length)).toEqual([16, 16, 16, 2]);
    expect(order(1, 1).sort((a, b) => a - b)).toEqual([...rows]);
    expect(new Set([order(1, 1), order(1, 1), order(1, 2), order(2, 1)].map(String)).size).toBe(3);
  });
});

describe("packed batches", () => {
  const segments = [
    [0, 7, 1, 8, 2],
    [0, 2],
  ].map((ids, row) => ({ row, ids: Int32Array.from(ids) }));

  it("number RoBERTa's positions from its pad id, and pass over a pad in the text", () => {
    const positions = (ids) => ARCHITECTURES.roberta.positions({ padTokenId: 1 }, ids);
    expect([...packBatch(segments, { positions, pooledToken: () => 0 }).positions]).toEqual([2, 3, 1, 4, 5, 2, 3]);
  });

  it("split within the budget and lose nothing", () => {
    fc.assert(
      fc.property(fc.array(fc.integer({ min: 2, max: 40 })), fc.integer({ min: 1, max: 100 }), (lengths, budget) => {
        const batch = lengths.map((length, row) => ({ row, ids: new Int32Array(length) }));
        const groups = splitToFit(
          batch,
          ({ ids }) => ids.length,
          () => budget,
        );
        expect(groups.flat()).toEqual(batch);
        for (const group of groups.filter(({ length }) => length > 1)) {
          expect(group.flatMap(({ ids }) => [...ids]).length).toBeLessThanOrEqual(budget);
        }
      }),
      seeded,
    );
  });
});
