import { InputError } from "../../support/errors.js";
import type { OnProgress } from "../../support/progress.js";
import { findCompiler } from "./build-bridge.js";
import { buildsOf, type CudaBuild, gpusToServe, isWidest, misfit, widestBuild } from "./cuda-builds.js";
import type { GpuSurvey } from "./find-gpus.js";
import { findInstaller, installedTorches, installTorch } from "./install-torch.js";
import { cudaBuildOf, isSupported, type Torch, torchIn, torchOfPython } from "./libtorch.js";

export interface ChosenTorch {
  torch: Torch;
  source: "VULNASSAY_TORCH" | "python3" | "cache";
}

/** Why a libtorch has to support CUDA, and for which GPUs. */
export interface CudaNeed {
  /** What asks for it, such as `--device cuda`. */
  reason: string;
  /** This machine's GPUs; null when the work will run on other machines. */
  survey: GpuSurvey | null;
}

export const WITHOUT_GPU = "To run without the GPU, pass --device cpu.";

/** Takes the first suitable libtorch: the one in VULNASSAY_TORCH, Python's, one in the cache, or a new installation. */
export async function chooseTorch(need: CudaNeed | null, onProgress?: OnProgress): Promise<ChosenTorch> {
  const named = process.env.VULNASSAY_TORCH;
  if (named) {
    // It is not checked against the table of builds. The user may know better, as with NVIDIA's forward compatibility.
    const torch = torchIn(named);
    const fault = torch ? plainFault(torch, need) : "is missing: name the folder that holds its include/ and lib/";
    if (torch && !fault) return { torch, source: "VULNASSAY_TORCH" };
    const remedy = torch && isSupported(torch) ? ` Unset it, or name a CUDA build. ${WITHOUT_GPU}` : "";
    throw new InputError(`The libtorch in VULNASSAY_TORCH (${named}) ${fault}.${remedy}`);
  }

  const ofPython = await torchOfPython("python3");
  if (ofPython) {
    const fault = faultOf(ofPython, need);
    if (!fault) return { torch: ofPython, source: "python3" };
    onProgress?.({ type: "note", message: `Not using the torch of python3: it ${fault}.` });
  }

  const installed = installedTorches().find((torch) => !faultOf(torch, need) && !isTooNarrow(torch, need));
  if (installed) return { torch: installed, source: "cache" };
  const build = need && chooseBuild(need);
  // A missing compiler should show before a long download, not after it.
  findCompiler();
  return { torch: await installTorch(build, onProgress), source: "cache" };
}

function plainFault(torch: Torch, need: CudaNeed | null): string | null {
  if (!isSupported(torch)) return `is version ${torch.version}, and 2.10 or later is needed`;
  return need && !torch.cuda ? `has no CUDA support, which ${need.reason} needs` : null;
}

function faultOf(torch: Torch, need: CudaNeed | null): string | null {
  const fault = plainFault(torch, need);
  if (fault || !need) return fault;
  const [build, asked] = [cudaBuildOf(torch), process.env.VULNASSAY_CUDA];
  if (asked) return build?.cuda === asked ? null : `is not built for CUDA ${asked}, which VULNASSAY_CUDA asks for`;
  if (!build) return null;
  const faults = gpusToServe(build.installer, need.survey?.gpus ?? []).map((gpu) => misfit(build, gpu));
  return faults.find(Boolean) ?? null;
}

/** A build that was installed for one machine's GPU may not run on a cluster's. */
function isTooNarrow(torch: Torch, need: CudaNeed | null): boolean {
  if (!need || need.survey || process.env.VULNASSAY_CUDA) return false;
  const build = cudaBuildOf(torch);
  return !build || !isWidest(build);
}

/** The build to download. It throws where none would work, since the download is large. */
function chooseBuild({ reason, survey }: CudaNeed): CudaBuild {
  if (process.platform !== "linux") throw new InputError(`${reason} needs Linux or WSL2. Leave out --device.`);
  if (survey?.fault) {
    throw new InputError(
      `NVIDIA's driver does not work. nvidia-smi says: ${survey.fault}\nRestart the machine, or install the driver again. ${WITHOUT_GPU}`,
    );
  }
  if (survey && !survey.present) {
    throw new InputError(
      `${reason} is not available: no NVIDIA GPU is visible here. Check nvidia-smi and CUDA_VISIBLE_DEVICES. ` +
        "To prepare for another machine, run: vulnassay setup --device cuda",
    );
  }
  const installer = findInstaller();
  const builds = buildsOf(installer);
  const asked = process.env.VULNASSAY_CUDA;
  if (asked) {
    const build = builds.find(({ cuda }) => cuda === asked);
    if (build) return build;
    const offered = builds.map(({ cuda }) => cuda).sort();
    throw new InputError(`VULNASSAY_CUDA is ${asked}. With ${installer}, set it to one of ${offered.join(", ")}.`);
  }
  const widest = widestBuild(installer);
  if (!survey?.gpus.length) return widest;
  const gpus = gpusToServe(installer, survey.gpus);
  const fitting = [...(gpus.some(({ capability }) => !capability) ? [widest] : []), ...builds].find((build) =>
    gpus.every((gpu) => !misfit(build, gpu)),
  );
  if (fitting) return fitting;
  const [gpu] = gpus;
  const withNewDriver = [widest, ...builds].find((build) => !misfit(build, { ...gpu, driver: "9999" }));
  const remedy = withNewDriver
    ? "Update the driver; under WSL2, do that in Windows."
    : "Build PyTorch for it, and set VULNASSAY_TORCH.";
  throw new InputError(
    `The ${gpu.name} cannot be used: libtorch ${misfit(withNewDriver ?? widest, gpu)}. ${remedy} ${WITHOUT_GPU}`,
  );
}
