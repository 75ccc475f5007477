import { spawn } from "node:child_process";
import { once } from "node:events";
import { afterAll, beforeAll, expect } from "vitest";
import { prepareEngine } from "../../src/torch/engine/prepare-engine.js";
import { DEVICE } from "./device.js";

const SERVE = `
const functions = await import(process.argv[1]);
process.on("message", async ([name, ...args]) => {
  try {
    process.send({ result: await functions[name](...args) });
  } catch (error) {
    process.send({ error: error.stack });
  }
});
process.send({});`;

/** Loads a module in a process that can load the bridge. The result calls its functions by name, one at a time. */
export function inEngine(module, ownEnv = {}) {
  let child;
  beforeAll(async () => {
    const env = { ...process.env, ...(await prepareEngine(DEVICE)).env, ...ownEnv };
    const stdio = ["ignore", "inherit", "inherit", "ipc"];
    child = spawn(process.execPath, ["--input-type=module", "-e", SERVE, String(module)], { env, stdio });
    await once(child, "message");
  });
  afterAll(() => void child?.kill());
  return async (...call) => {
    child.send(call);
    const [{ result, error }] = await once(child, "message");
    if (error) throw new Error(error);
    return result;
  };
}

/** The largest difference between two lists of numbers, or NaN if one is missing. */
export function distance(actual, expected) {
  expect(actual).toHaveLength(expected.length);
  return Math.max(...expected.map((value, index) => Math.abs(value - (actual[index] ?? Number.NaN))));
}
