import { hashOf } from "../support/hash.js";
import type { Kind } from "./kind.js";

/** The detectors that a program passes as objects. */
export const custom: Kind = {
  role: "detector",
  version: 1,
  readsContext: true,
  takes: () => false,
  plan: (model) => [{ kind: "custom", model }],
  async prepare([{ model }], { own }) {
    const [detector] = own.filter(({ name }) => name === model);
    const { identity } = detector;
    return {
      revision: hashOf([model, identity]),
      unversioned: identity === undefined,
      detectorOf: () => detector,
    };
  },
};
