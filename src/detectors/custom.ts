import { hashOf } from "../support/hash.js";
import { Random } from "../support/random.js";
import type { Detector, Kind } from "./detector.js";
import { ask, fileOfCode } from "./detector.js";

/**
 * A program's own detector. It is asked about the code alone, in an order that follows from the code, since an id, a
 * message or the order of rows can give a label away. It is fitted on the training and validation rows as they are.
 */
export function blinded(detector: Detector): Detector {
  return {
    name: detector.name,
    identity: detector.identity,
    open: () => detector.open?.(),
    fit: detector.fit?.bind(detector),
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
      const { kind, scores, flags, lines } = await ask(detector, file);
      const places = [...order.keys()].sort((a, b) => order[a] - order[b]);
      return {
        kind,
        scores: Float64Array.from(places, (place) => scores[place]),
        flags: flags && Uint8Array.from(places, (place) => flags[place]),
        lines: lines && places.map((place) => lines[place]),
      };
    },
  };
}

export const custom: Kind = {
  role: "detector",
  version: 1,
  plan: (model) => (typeof model === "string" ? null : [{ kind: "custom", model: model.name }]),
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
