import { existsSync } from "node:fs";
import { join } from "node:path";
import type { OnProgress } from "../../support/progress.js";
import { buildBridge } from "./build-bridge.js";
import { type ChosenTorch, type CudaNeed, chooseTorch } from "./choose-torch.js";
import { needsOf } from "./cuda-builds.js";
import { findGpus, type GpuSurvey, modelOf, NO_GPUS } from "./find-gpus.js";
import { cudaBuildOf } from "./libtorch.js";

export interface Engine extends ChosenTorch {
  bridge: string;
  /** What a process needs in its environment, from its start, to load the bridge. */
  env: Record<string, string>;
  /** This machine's GPUs, if the engine was prepared for them. */
  nvidia: GpuSurvey;
}

/**
 * Where the engine will run. For a `cluster`, this machine's GPU is ignored, since it says nothing about the compute
 * nodes. `anywhere` means `here` if this machine has a GPU, and `cluster` otherwise.
 */
export type Destination = "here" | "anywhere" | "cluster";

/** Finds or installs a libtorch that serves `device`, and compiles the bridge to it. */
export async function prepareEngine(
  device: string,
  onProgress?: OnProgress,
  destination: Destination = "here",
): Promise<Engine> {
  const mayUseCuda = device === "auto" || device.startsWith("cuda");
  const nvidia = mayUseCuda && destination !== "cluster" ? await findGpus() : NO_GPUS;
  const need = cudaNeed(device, nvidia, destination);
  if (!need && nvidia.fault) {
    onProgress?.({ type: "warning", message: `No GPU can be used. nvidia-smi says: ${nvidia.fault}` });
  }
  const { torch, source } = await chooseTorch(need, onProgress);
  const build = need && !need.survey ? cudaBuildOf(torch) : null;
  if (build) {
    const message =
      `This libtorch is for CUDA ${build.cuda}: the machines that train need NVIDIA ${needsOf(build)}. ` +
      (source === "VULNASSAY_TORCH" ? "" : "VULNASSAY_CUDA chooses another build.");
    onProgress?.({ type: "note", message: message.trim() });
  }
  const bridge = await buildBridge(torch, onProgress);
  const env: Record<string, string> = { VULNASSAY_BRIDGE: bridge };
  // conda's libtorch needs its own libstdc++, and Node would have loaded the system's by then.
  const runtime = join(torch.libraryFolder, "libstdc++.so.6");
  if (existsSync(runtime)) {
    // LD_PRELOAD cannot hold a path with a space, so the loader is left to find the file by its name.
    env.LD_LIBRARY_PATH = [torch.libraryFolder, process.env.LD_LIBRARY_PATH].filter(Boolean).join(":");
    env.LD_PRELOAD = ["libstdc++.so.6", process.env.LD_PRELOAD].filter(Boolean).join(":");
  }
  return { torch, source, bridge, env, nvidia };
}

function cudaNeed(device: string, nvidia: GpuSurvey, destination: Destination): CudaNeed | null {
  const survey = destination === "here" || nvidia.present ? nvidia : null;
  if (device.startsWith("cuda")) return { reason: `--device ${device}`, survey };
  return nvidia.present ? { reason: `this machine's ${modelOf(nvidia) ?? "GPU"}`, survey } : null;
}
