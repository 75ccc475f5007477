import type { Architecture } from "./architecture.js";
import { ParameterList } from "./parameters.js";

/** No class of transformers has a layer of this name, so none takes it for its classifier. */
const LAYER = "line_scorer";
export const LINE_SCORER_WEIGHT = `${LAYER}.weight`;

/**
 * An architecture's body, with one linear layer in place of its classifier. That layer scores every token, [tokens, 1].
 * It is saved as transformers saves the body alone.
 */
export function withLineScorer(architecture: Architecture): Architecture {
  return {
    ...architecture,
    className: architecture.bodyClassName,
    pooling: () => "lines",
    parameters(config) {
      const scorer = new ParameterList(String, /^/, 0.02);
      scorer.linear(LAYER, config.hiddenSize, 1, { bias: true });
      const body = [...architecture.parameters(config)].filter(([, { inClassifier }]) => !inClassifier);
      return new Map([...body, ...scorer.all].map(([name, parameter]) => [name, { ...parameter, key: name }]));
    },
    classify: (config, pass, stream) => pass.linear(LAYER, architecture.hiddenStates(config, pass, stream)),
  };
}
