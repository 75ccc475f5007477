import { hashOf } from "../support/hash.js";
import type { Detector } from "./detector.js";
import { ask, fileOfCode, predictionsAt } from "./detector.js";
import type { Kind } from "./kind.js";

/**
 * A detector from outside. It is asked about each distinct function once, by its code alone and in an order that follows
 * from the code. An id, a message, the order of rows and a repeat can each give a label away: a paired file repeats most
 * vulnerable functions of the full one. It is fitted on the training and validation rows as they are.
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
      const keys = rows.map(({ func, language }) => hashOf([func, language]));
      const distinct = [...new Map(keys.map((key, row) => [key, rows[row]]))].sort(([a], [b]) => (a < b ? -1 : 1));
      const file = fileOfCode(
        "functions",
        distinct.map(([, { func }]) => func),
      );
      for (const row of file.rows) row.language = distinct[row.position][1].language;
      const places = new Map(distinct.map(([key], place) => [key, place]));
      return predictionsAt(
        await ask(detector, file),
        keys.map((key) => places.get(key) as number),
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
