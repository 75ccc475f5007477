import { hostname, release } from "node:os";
import { z } from "zod";
import { PRECISIONS, type Precision } from "../records/run-settings.js";
import { messageOf } from "../support/errors.js";
import { atomicWriteJson, cacheFolder, readJson } from "../support/files.js";
import { hashOf } from "../support/hash.js";
import type { OnProgress } from "../support/progress.js";
import { version } from "../support/version.js";
import type { Engine } from "../torch/engine/prepare-engine.js";
import type { DeviceInfo } from "../torch/open-device.js";
import type { DeviceCheck } from "./check-device.js";

const verdictSchema = z.object({
  /** Whether flash attention has to be avoided. */
  flashFails: z.boolean(),
  /** The precisions that disagree with the CPU even without it, and those that agree. */
  unsound: z.array(z.enum(PRECISIONS)),
  sound: z.array(z.enum(PRECISIONS)),
});

/** What the device check means for training on a device. */
export type DeviceVerdict = z.infer<typeof verdictSchema>;

export function verdictOf(checks: readonly DeviceCheck[]): DeviceVerdict {
  const failed = checks.filter(({ passed }) => !passed);
  const checked = PRECISIONS.filter((precision) => checks.some((check) => check.precision === precision));
  const unsound = checked.filter((name) => failed.some((row) => row.precision === name && row.attention !== "flash"));
  return {
    flashFails: failed.some(({ attention }) => attention === "flash"),
    unsound,
    sound: checked.filter((precision) => !unsound.includes(precision)),
  };
}

interface Subject {
  engine: Engine;
  device: DeviceInfo;
  onProgress?: OnProgress;
}

function verdictPath({ engine: { nvidia, torch, bridge }, device }: Subject): string {
  const { CUDA_VISIBLE_DEVICES, CUDA_DEVICE_ORDER } = process.env;
  // The two variables decide which GPU has the device's number. Where the driver is unknown, as on a Mac, the host and
  // its system's version are used instead.
  const hardware = nvidia.gpus.length
    ? [nvidia.gpus, CUDA_VISIBLE_DEVICES, CUDA_DEVICE_ORDER]
    : [hostname(), release(), CUDA_VISIBLE_DEVICES];
  const key = hashOf([hardware, device.name, torch, bridge, version]);
  return cacheFolder("engine", "checks", `${key.slice(0, 16)}.json`);
}

/** Keeps a verdict for later commands. A compute node may be unable to write the cache, and can still train. */
export async function rememberVerdict(subject: Subject, verdict: DeviceVerdict): Promise<void> {
  await atomicWriteJson(verdictPath(subject), verdict).catch((error: unknown) =>
    subject.onProgress?.({
      type: "warning",
      message: `The device check will run again next time. ${messageOf(error)}`,
    }),
  );
}

/** The verdict on a GPU: the remembered one, or else that of `check`, which runs once for each GPU, driver and libtorch. */
export async function vetDevice(
  subject: Subject,
  check: (flashAttention: boolean) => Promise<DeviceCheck[]>,
): Promise<DeviceVerdict> {
  const { device, onProgress } = subject;
  const warn = (message: string) => onProgress?.({ type: "warning", message });
  let verdict = await readJson(verdictPath(subject), verdictSchema).catch(() => null);
  if (!verdict) {
    onProgress?.({ type: "note", message: `Checking ${device.name} against the CPU, once.` });
    try {
      verdict = verdictOf(await check(device.flashAttention));
    } catch (error) {
      if (!device.flashAttention) throw error;
      const padded = verdictOf(await check(false));
      warn(
        `Flash attention fails on ${device.name}, so padded attention is used, which is slower. ${messageOf(error)}`,
      );
      // This verdict is not cached, since the cause may be temporary, such as a lack of memory.
      return { ...padded, flashFails: true };
    }
    await rememberVerdict(subject, verdict);
  }
  if (verdict.unsound.length > 0) warn(disagreement(device, verdict.unsound));
  if (verdict.flashFails) {
    warn(`Flash attention on ${device.name} disagrees with the CPU, so padded attention is used, which is slower.`);
  }
  return verdict;
}

export function disagreement({ name }: DeviceInfo, precisions: readonly Precision[]): string {
  return (
    `${name} disagrees with the CPU in ${precisions.join(" and ")}, even with padded attention. ` +
    `To see by how much, and to check it again, run: vulnassay setup --device ${name} --check`
  );
}
