import { hashOf } from "../support/hash.js";
import { Random } from "../support/random.js";
import type { Detector } from "./detector.js";
import { ask, fileOfCode, predictionsAt } from "./detector.js";
import type { Kind } from "./kind.js";

/**
 * A detector from outside. It is asked about the code alone, in an order that follows from the code, since an id, a
 * message or the order of rows can give a label away. It is fitted on the training and validation rows as they are.
 */
export function blinded(detector: Detector): Detector {
  const { name, identity, languages, asksOnce } = detector;
  return {
    name,
    identity,
    languages,
    asksOnce,
    open: () => detector.open?.(),
    fit: detector.fit?.bind(detector),
    quote: detector.quote?.bind(detector),
    fingerprints: detector.fingerprints?.bind(detector),
    save: detector.save?.bind(detector),
    close: () => detector.close?.(),
    async predict({ rows }) {
      const hashes = rows.map((row) => hashOf(row.func));
      // The shuffle breaks the ties between equal functions, which the file's own order must not do.
      const order = new Random("blind", hashOf(hashes)).shuffle([...rows.keys()]);
      order.sort((a, b) => Number(hashes[a] > hashes[b]) - Number(hashes[a] < hashes[b]));
      const file = fileOfCode(
        "functions",
        order.map((row) => rows[row].func),
      );
      for (const row of file.rows) row.language = rows[order[row.position]].language;
      return predictionsAt(
        await ask(detector, file),
        [...order.keys()].sort((a, b) => order[a] - order[b]),
      );
    },
  };
}

/** The detectors that a program passes as objects. */
export const custom: Kind = {
  role: "detector",
  version: 1,
  takes: () => false,
  plan: (model) => [{ kind: "custom", model }],
  async prepare([{ model }], { own }) {
    const [detector] = own.filter(({ name }) => name === model);
    const { identity } = detector;
    return {
      revision: hashOf([model, identity]),
      unversioned: identity === undefined,
      inputs: null,
      detectorOf: () => blinded(detector),
    };
  },
};
