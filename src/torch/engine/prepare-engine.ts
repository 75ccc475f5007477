import { existsSync } from "node:fs";
import { join } from "node:path";
import { InputError } from "../../support/errors.js";
import type { OnProgress } from "../../support/progress.js";
import { buildBridge, findCompiler } from "./build-bridge.js";
import { installedTorch, installTorch, isSupported, type Torch, torchIn, torchOfPython } from "./libtorch.js";

export interface Engine {
  torch: Torch;
  source: "VULNASSAY_TORCH" | "python3" | "cache";
  bridge: string;
  /** What a process needs in its environment, from its start, to load the bridge. */
  env: Record<string, string>;
}

/** Finds or installs a libtorch that serves `device`, and compiles the bridge to it. */
export async function prepareEngine(device: string, onProgress?: OnProgress): Promise<Engine> {
  const { torch, source } = await chooseTorch(device, onProgress);
  const bridge = await buildBridge(torch, onProgress);
  const env: Record<string, string> = { VULNASSAY_BRIDGE: bridge };
  // conda's libtorch needs its own libstdc++, and Node would have loaded the system's by then.
  const runtime = join(torch.libraryFolder, "libstdc++.so.6");
  if (existsSync(runtime)) {
    // LD_PRELOAD cannot hold a path with a space, so the loader is left to find the file by its name.
    env.LD_LIBRARY_PATH = [torch.libraryFolder, process.env.LD_LIBRARY_PATH].filter(Boolean).join(":");
    env.LD_PRELOAD = ["libstdc++.so.6", process.env.LD_PRELOAD].filter(Boolean).join(":");
  }
  return { torch, source, bridge, env };
}

async function chooseTorch(device: string, onProgress?: OnProgress): Promise<Pick<Engine, "torch" | "source">> {
  const needsCuda = device.startsWith("cuda");
  const faultOf = (torch: Torch) => {
    if (!isSupported(torch)) return `is version ${torch.version}, and 2.10 or later is needed`;
    return needsCuda && !torch.cuda ? `has no CUDA support, which --device ${device} needs` : null;
  };

  const named = process.env.VULNASSAY_TORCH;
  if (named) {
    const torch = torchIn(named);
    const fault = torch ? faultOf(torch) : "is missing: name the folder that holds its include/ and lib/";
    if (!torch || fault) throw new InputError(`The libtorch in VULNASSAY_TORCH (${named}) ${fault}.`);
    return { torch, source: "VULNASSAY_TORCH" };
  }

  const ofPython = await torchOfPython("python3");
  if (ofPython) {
    const fault = faultOf(ofPython);
    if (!fault) return { torch: ofPython, source: "python3" };
    onProgress?.({ type: "note", message: `Not using the torch of python3: it ${fault}.` });
  }

  const build = needsCuda || (device === "auto" && existsSync("/dev/nvidiactl")) ? "cuda" : "cpu";
  const installed = installedTorch(build) ?? installedTorch("cuda");
  if (installed) return { torch: installed, source: "cache" };
  // A missing compiler should show before a long download, not after it.
  findCompiler();
  return { torch: await installTorch(build, onProgress), source: "cache" };
}
