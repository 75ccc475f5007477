import type { Gpu } from "./find-gpus.js";

export type Installer = "conda" | "pip";

/** A published CUDA build of libtorch: conda-forge's, or PyTorch's own wheel. */
export interface CudaBuild {
  installer: Installer;
  /** Such as `12.9`. */
  cuda: string;
}

interface Kernels extends CudaBuild {
  /** The compute capabilities, times ten, that it is compiled for on each processor. */
  x64: number[];
  arm64: number[];
}

const CONDA_12 = [50, 60, 70, 75, 80, 86, 90, 100, 120];
const CONDA_13 = [75, 80, 86, 90, 100, 110, 120];

/**
 * The builds of the pinned version, the preferred first. The wheels' rows are `PYTORCH_RELEASES_CODE_CC` in
 * `torch/cuda/__init__.py`, and conda-forge's are `TORCH_CUDA_ARCH_LIST` in pytorch-cpu-feedstock's `recipe/build.sh`.
 */
const BUILDS: Kernels[] = [
  { installer: "conda", cuda: "13.0", x64: CONDA_13, arm64: CONDA_13 },
  { installer: "conda", cuda: "12.9", x64: CONDA_12, arm64: CONDA_12 },
  { installer: "pip", cuda: "13.0", x64: [75, 80, 86, 90, 100, 120], arm64: [80, 90, 100, 110, 120] },
  { installer: "pip", cuda: "12.6", x64: [50, 60, 70, 75, 80, 86, 90], arm64: [80, 90] },
  { installer: "pip", cuda: "12.9", x64: [75, 80, 86, 90, 100, 120], arm64: [80, 90, 100, 120] },
];

/** The builds that accept the oldest driver and support the most GPUs. */
const WIDEST: Record<Installer, string> = { conda: "12.9", pip: "12.6" };
/** By CUDA's major version, from NVIDIA's table of minor version compatibility. */
const LEAST_DRIVER: Record<number, number> = { 12: 525, 13: 580 };
/** Jetsons, which run only kernels that are compiled for exactly them. */
const INTEGRATED = [53, 62, 72, 87, 101];
/** The kernels for this capability also come as PTX, which the driver can compile for any later GPU. */
const WITH_PTX = 120;

export const buildsOf = (installer: Installer): CudaBuild[] => BUILDS.filter((row) => row.installer === installer);
export const widestBuild = (installer: Installer): CudaBuild => ({ installer, cuda: WIDEST[installer] });
export const isWidest = ({ installer, cuda }: CudaBuild) => cuda === WIDEST[installer];

const leastDriver = ({ cuda }: CudaBuild): number | undefined => LEAST_DRIVER[Number.parseInt(cuda, 10)];
const dotted = (capability: number) => (capability / 10).toFixed(1);

function kernelsOf({ installer, cuda }: CudaBuild): number[] | undefined {
  const row = BUILDS.find((build) => build.installer === installer && build.cuda === cuda);
  return row?.[process.arch === "arm64" ? "arm64" : "x64"];
}

function runsOn(kernel: number, capability: number): boolean {
  if (INTEGRATED.includes(capability)) return kernel === capability;
  return kernel <= capability && (kernel === WITH_PTX || Math.floor(kernel / 10) === Math.floor(capability / 10));
}

/** Why a build cannot run on a GPU, as a phrase that follows "it". Null if it can run, or if that is unknown. */
export function misfit(build: CudaBuild, { name, driver, capability }: Gpu): string | null {
  const least = leastDriver(build);
  if (least && Number.parseInt(driver, 10) < least) {
    return `needs NVIDIA driver ${least} or later for CUDA ${build.cuda}, and this machine has ${driver}`;
  }
  const kernels = kernelsOf(build);
  if (!kernels || !capability || kernels.some((kernel) => runsOn(kernel, capability))) return null;
  return `has no CUDA ${build.cuda} kernels for the ${name}, of compute capability ${dotted(capability)}`;
}

/** What a build asks of a machine, such as "driver 525 or later and compute capability 5.0 to 9.0". */
export function needsOf(build: CudaBuild): string {
  const [least, kernels] = [leastDriver(build), kernelsOf(build)];
  const driver = least ? `driver ${least} or later` : `a driver for CUDA ${build.cuda}`;
  if (!kernels) return driver;
  const upper = kernels.includes(WITH_PTX) ? "or later" : `to ${dotted(Math.max(...kernels))}`;
  return `${driver} and compute capability ${dotted(kernels[0])} ${upper}`;
}

/** The GPUs that a build has to serve: all of them if one can, else the newest, which CUDA numbers 0. */
export function gpusToServe(installer: Installer, gpus: readonly Gpu[]): Gpu[] {
  if (buildsOf(installer).some((build) => gpus.every((gpu) => !misfit(build, gpu)))) return [...gpus];
  return gpus.toSorted((a, b) => (b.capability ?? 0) - (a.capability ?? 0)).slice(0, 1);
}
