import { usableCores } from "../support/cores.js";
import { InputError, messageOf, RunError } from "../support/errors.js";
import { bridge } from "../torch/bridge.js";
import { type DeviceInfo, openDevice } from "../torch/open-device.js";
import { JOBS, type JobContext } from "./jobs.js";
import type { WorkerReply, WorkerRequest } from "./workers.js";

const [deviceName, threads] = process.argv.slice(2);

bridge().dieWithParent();
process.on("disconnect", () => process.exit());
// libtorch counts the machine's cores, which may be more than this process may use.
bridge().setThreads(Number(threads) || Math.min(bridge().threads(), usableCores()));

const reply = (message: WorkerReply) => process.send?.(message);
let device: DeviceInfo | undefined;

process.on("message", async ({ name, input, avoidFlash }: WorkerRequest) => {
  try {
    device ??= openDevice(deviceName);
    const job = JOBS[name] as (input: unknown, context: JobContext) => Promise<unknown>;
    const usable = avoidFlash ? { ...device, flashAttention: false } : device;
    reply({ type: "result", output: await job(input, { device: usable, onProgress: reply }) });
  } catch (error) {
    if (!(error instanceof InputError || error instanceof RunError))
      process.stderr.write(`${(error as Error).stack}\n`);
    reply({ type: "failure", message: messageOf(error), badInput: error instanceof InputError });
  }
});
