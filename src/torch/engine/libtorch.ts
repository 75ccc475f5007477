import { execFile } from "node:child_process";
import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { rm } from "node:fs/promises";
import { dirname, join, relative, resolve } from "node:path";
import { promisify } from "node:util";
import { withLock } from "../../support/claim.js";
import { RunError } from "../../support/errors.js";
import { atomicWrite, cacheFolder } from "../../support/files.js";
import type { OnProgress } from "../../support/progress.js";
import { firstOnPath, runProgram } from "./programs.js";

export interface Torch {
  /** The folder that holds `include/` and `lib/`. */
  root: string;
  version: string;
  cuda: boolean;
  /** Where the libraries really are: conda links them into Python's folder. */
  libraryFolder: string;
  /** Tells two builds apart that were installed in one place. */
  build: string;
}

const LIBRARY_SUFFIX = process.platform === "darwin" ? "dylib" : "so";
const VERSION_HEADERS = ["torch/headeronly/version.h", "torch/csrc/api/include/torch/version.h"];

/** The libtorch in a `torch` package, an unpacked libtorch or a conda prefix; null if the folder has none. */
export function torchIn(folder: string): Torch | null {
  const root = resolve(folder);
  const library = join(root, "lib", `libtorch_cpu.${LIBRARY_SUFFIX}`);
  const header = VERSION_HEADERS.map((name) => join(root, "include", name)).find(existsSync);
  if (!header || !existsSync(library)) return null;
  const numbers = readFileSync(header, "utf8").matchAll(/#define TORCH_VERSION_(?:MAJOR|MINOR|PATCH) (\d+)/g);
  const libraryFolder = dirname(realpathSync(library));
  return {
    root,
    version: [...numbers].map((match) => match[1]).join("."),
    cuda: existsSync(join(libraryFolder, `libtorch_cuda.${LIBRARY_SUFFIX}`)),
    libraryFolder,
    build: String(statSync(library).size),
  };
}

export function isSupported({ version }: Torch): boolean {
  const [major, minor] = version.split(".").map(Number);
  return major > 2 || (major === 2 && minor >= 10);
}

// Finds the package without importing it, and never in the working folder.
const LOCATE_PACKAGE = `
import sys
sys.path = [entry for entry in sys.path if entry]
import importlib.util
print(importlib.util.find_spec("torch").submodule_search_locations[0])`;

/** The libtorch of a Python's `torch` package; null without that Python or that package. */
export async function torchOfPython(python: string): Promise<Torch | null> {
  const found = await promisify(execFile)(python, ["-c", LOCATE_PACKAGE]).catch(() => null);
  return found && torchIn(found.stdout.trim());
}

type Build = "cpu" | "cuda";

const PINNED_VERSION = "2.13.0";
const DOWNLOAD_SIZE: Record<Build, string> = { cpu: "about 200 MB", cuda: "about 3 GB" };
const OWN_TORCH = "Or install PyTorch 2.10 or later yourself, for the python3 on PATH or in VULNASSAY_TORCH.";

const prefixOf = (build: Build) => cacheFolder("engine", `torch-${PINNED_VERSION}-${build}`);
/** Written last, with the path to libtorch inside the prefix. A prefix cannot be built elsewhere and renamed. */
const markerOf = (build: Build) => join(prefixOf(build), "installed.txt");

export function installedTorch(build: Build): Torch | null {
  return existsSync(markerOf(build)) ? torchIn(join(prefixOf(build), readFileSync(markerOf(build), "utf8"))) : null;
}

/** Installs the pinned libtorch in the cache folder. */
export function installTorch(build: Build, onProgress?: OnProgress): Promise<Torch> {
  const prefix = prefixOf(build);
  const note = (message: string) => onProgress?.({ type: "note", message });
  const install = async () => {
    const conda = firstOnPath("micromamba", "mamba", "conda");
    note(
      `Installing libtorch ${PINNED_VERSION} (${build}) with ${conda ?? "pip"}, once: ` +
        `${DOWNLOAD_SIZE[build]} to download, into ${prefix}`,
    );
    await rm(prefix, { recursive: true, force: true });
    const torch = conda ? await installWithConda(conda, prefix, build) : await installWithPip(prefix, build);
    if (!torch) throw new RunError(`The installer left no libtorch in ${prefix}. ${OWN_TORCH}`);
    await atomicWrite(markerOf(build), relative(prefix, torch.root));
    return torch;
  };
  return withLock(
    prefix,
    async () => installedTorch(build) ?? install(),
    () => note("Waiting for another command that is installing libtorch."),
  );
}

async function installWithConda(conda: string, prefix: string, build: Build): Promise<Torch | null> {
  const variant = process.platform === "linux" && process.arch === "x64" ? `${build}*_mkl*` : `${build}*`;
  // A login node has no driver, and without one the solver rules out every CUDA build.
  const driverless = build === "cuda" && !firstOnPath("nvidia-smi") && !process.env.CONDA_OVERRIDE_CUDA;
  await runProgram(
    conda,
    ["create", "-y", "-p", prefix, "--override-channels", "-c", "conda-forge", `libtorch=${PINNED_VERSION}=${variant}`],
    `Check the network and try again. ${OWN_TORCH}`,
    driverless ? { CONDA_OVERRIDE_CUDA: "12.9" } : {},
  );
  return torchIn(prefix);
}

async function installWithPip(prefix: string, build: Build): Promise<Torch | null> {
  await runProgram(
    "python3",
    ["-m", "venv", prefix],
    `Installing libtorch needs micromamba, or Python with venv: sudo apt install python3-venv. ${OWN_TORCH}`,
  );
  // On Linux, PyPI's own wheel is the CUDA build, whose dependencies are NVIDIA's libraries.
  const wheel =
    build === "cpu" && process.platform === "linux"
      ? ["--no-deps", "--extra-index-url", "https://download.pytorch.org/whl/cpu", `torch==${PINNED_VERSION}+cpu`]
      : [`torch==${PINNED_VERSION}`];
  const python = join(prefix, "bin", "python");
  const advice = `Check the network and try again. ${OWN_TORCH}`;
  await runProgram(python, ["-m", "pip", "install", "--no-compile", ...wheel], advice);
  return torchOfPython(python);
}
