import { prepareEngine } from "../../src/torch/engine/prepare-engine.js";

/** Sets the engine up before any test's clock runs. */
export async function setup() {
  await prepareEngine("cpu", (event) => console.error(event.message));
}
