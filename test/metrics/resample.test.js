import fc from "fast-check";
import { expect, it } from "vitest";
import { resampledCounts } from "../../src/metrics/resample.js";

it("counts each of four resamples apart, however far a stretch of rows passes a byte", () => {
  const counts = fc.array(fc.integer({ min: 0, max: 127 }), { minLength: 4, maxLength: 4 });
  const property = fc.property(fc.array(counts, { minLength: 1, maxLength: 40, size: "max" }), (units) => {
    const words = Int32Array.from(units, (own) => own.reduce((word, count, byte) => word + count * 256 ** byte, 0));
    const cuts = [0, units.length >> 1, units.length >> 1, units.length];
    const countsIn = resampledCounts(Int32Array.from(units.keys()), Int32Array.from(cuts));
    for (const byte of [2, 0, 3, 1]) {
      const expected = cuts.map((cut) => units.slice(0, cut).reduce((sum, own) => sum + own[byte], 0));
      expect([...countsIn({ words, byte })]).toEqual(expected);
    }
  });
  fc.assert(property, { seed: 1 });
});
