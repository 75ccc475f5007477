import { type Reading, splitReading } from "../data/read-options.js";
import { planRuns } from "../detectors/kinds.js";
import { fineTunings } from "../detectors/network/grid.js";
import { InputBuilder } from "../detectors/network/input-builder.js";
import { prepareEncoder, TINY } from "../model/prepare-encoder.js";
import { resolveSettings } from "../settings/resolve-settings.js";
import { InputError } from "../support/errors.js";
import { cacheFolder } from "../support/files.js";
import type { CudaBuild } from "../torch/engine/cuda-builds.js";
import type { Gpu } from "../torch/engine/find-gpus.js";
import { cudaBuildOf } from "../torch/engine/libtorch.js";
import { type Engine, prepareEngine } from "../torch/engine/prepare-engine.js";
import type { DeviceInfo } from "../torch/open-device.js";
import type { DeviceCheck } from "../train/check-device.js";
import { rememberVerdict, verdictOf } from "../train/vet-device.js";
import { mostDemanding, Worker } from "../train/workers.js";
import type { StudyOptions } from "./plan.js";
import { loadStudyData, type StudyData } from "./study-data.js";

export const SETUP_SETTINGS = [
  "preset",
  "data",
  "paired",
  "model",
  "reading",
  "text",
  "maxLength",
  "commitContext",
  "context",
  "device",
] as const;

export interface SetupOptions extends Pick<StudyOptions, (typeof SETUP_SETTINGS)[number] | "onProgress">, Reading {
  /** Also trains a small model of each architecture on each device, and compares it with the CPU. */
  check?: boolean;
}

interface SetupDevice {
  asked: string;
  /** Null for a device that this machine lacks, such as a login node's GPU. */
  info: DeviceInfo | null;
  checks?: DeviceCheck[];
}

export interface SetupResult {
  cache: string;
  engine: Pick<Engine, "source" | "bridge"> &
    Pick<Engine["torch"], "version" | "root" | "cuda"> & {
      /** Null unless it is a published CUDA build. */
      build: CudaBuild | null;
    };
  /** As `nvidia-smi` lists them. */
  gpus: Gpu[];
  devices: SetupDevice[];
  models: { name: string; revision: string | null; folder: string | null }[];
  data: StudyData["inputs"] | null;
}

/** Prepares the engine, and any models, data and tokens that are named, so that later commands need no network. */
export async function setup(options: SetupOptions = {}): Promise<SetupResult> {
  const [reading, { check, onProgress, ...flags }] = splitReading(options);
  const { settings } = await resolveSettings(flags);
  const data = settings.data ? await loadStudyData(settings, { ...reading, onProgress }) : null;
  const models: SetupResult["models"] = [];
  for (const model of settings.model ?? []) {
    const cells = fineTunings(await planRuns(model, settings));
    if (model === TINY || cells.length === 0) continue;
    const encoder = await prepareEncoder(model, onProgress);
    models.push({ name: encoder.name, revision: encoder.revision, folder: encoder.folder });
    if (data)
      await new InputBuilder(encoder, cells, onProgress).tokenizeAhead([data.train, ...Object.values(data.sets)]);
  }

  const engine = await prepareEngine(mostDemanding(settings.device), onProgress, check ? "here" : "anywhere");
  const devices: SetupResult["devices"] = [];
  for (const asked of settings.device) devices.push(await tryDevice(engine, asked, { check, onProgress }));
  const { torch, source, bridge, nvidia } = engine;
  return {
    cache: cacheFolder(),
    engine: { source, bridge, version: torch.version, root: torch.root, cuda: torch.cuda, build: cudaBuildOf(torch) },
    gpus: nvidia.gpus,
    devices,
    models,
    data: data?.inputs ?? null,
  };
}

async function tryDevice(engine: Engine, asked: string, { check, onProgress }: SetupOptions): Promise<SetupDevice> {
  const worker = new Worker(engine, asked);
  try {
    const info = await worker.run("describe", null);
    if (!check) return { asked, info };
    const checks = await worker.run("checkDevice", null);
    if (info.name !== "cpu") await rememberVerdict({ engine, device: info, onProgress }, verdictOf(checks));
    return { asked, info, checks };
  } catch (error) {
    // A GPU that is here and does not open is a fault, and one that is absent may be another machine's.
    if (check || engine.nvidia.present || !(error instanceof InputError)) throw error;
    return { asked, info: null };
  } finally {
    await worker.close();
  }
}
