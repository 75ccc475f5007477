import { existsSync, readdirSync, readFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join, relative } from "node:path";
import { withLock } from "../../support/claim.js";
import { RunError } from "../../support/errors.js";
import { atomicWrite, cacheFolder } from "../../support/files.js";
import type { OnProgress } from "../../support/progress.js";
import type { CudaBuild, Installer } from "./cuda-builds.js";
import { type Torch, torchIn, torchOfPython } from "./libtorch.js";
import { firstOnPath, outputOf, runProgram } from "./programs.js";

/** `cuda-builds.ts` lists this version's builds, and the next two constants are facts about its wheels. */
const PINNED_VERSION = "2.13.0";
const PYPI_CUDA = "13.0";
const PYTHON_MINORS = [15, 14, 13, 12, 11, 10];

const OWN_TORCH = "Or install PyTorch 2.10 or later yourself, for the python3 on PATH or in VULNASSAY_TORCH.";
const AFTER_FAILURE = `If its output names no other cause, check the network and try again. ${OWN_TORCH}`;

const findConda = () => firstOnPath("micromamba", "mamba", "conda");
export const findInstaller = (): Installer => (findConda() ? "conda" : "pip");

/**
 * This file marks a finished installation, and holds the path to libtorch. It is needed because a prefix cannot be
 * built elsewhere and renamed.
 */
const markerIn = (prefix: string) => join(prefix, "installed.txt");

function installedIn(prefix: string): Torch | null {
  return existsSync(markerIn(prefix)) ? torchIn(join(prefix, readFileSync(markerIn(prefix), "utf8"))) : null;
}

/** The builds of the pinned version that the cache holds, the CPU's first. */
export function installedTorches(): Torch[] {
  const folder = cacheFolder("engine");
  const names = existsSync(folder) ? readdirSync(folder).sort() : [];
  return names
    .filter((name) => name.startsWith(`torch-${PINNED_VERSION}-`))
    .flatMap((name) => installedIn(join(folder, name)) ?? []);
}

/** Installs the pinned libtorch in the cache folder: a CUDA build, or for null the CPU's. */
export function installTorch(build: CudaBuild | null, onProgress?: OnProgress): Promise<Torch> {
  const variant = build ? `cuda${build.cuda}-${build.installer}` : "cpu";
  const prefix = cacheFolder("engine", `torch-${PINNED_VERSION}-${variant}`);
  const note = (message: string) => onProgress?.({ type: "note", message });
  const install = async () => {
    const conda = findConda();
    const program = conda ?? (await findPython());
    note(
      `Installing libtorch ${PINNED_VERSION} (${build ? `CUDA ${build.cuda}` : "CPU"}) with ${conda ?? "pip"}, once: ` +
        `${build ? "3 to 4 GB" : "about 200 MB"} to download, into ${prefix}`,
    );
    await rm(prefix, { recursive: true, force: true });
    const torch = await (conda ? installWithConda : installWithPip)(program, prefix, build?.cuda);
    if (!torch) throw new RunError(`The installer left no libtorch in ${prefix}. ${OWN_TORCH}`);
    await atomicWrite(markerIn(prefix), relative(prefix, torch.root));
    return torch;
  };
  return withLock(
    prefix,
    async () => installedIn(prefix) ?? install(),
    () => note("Waiting for another command that is installing libtorch."),
  );
}

async function installWithConda(conda: string, prefix: string, cuda?: string): Promise<Torch | null> {
  const kind = cuda ? `cuda${cuda.replace(".", "")}` : "cpu";
  const variant = process.platform === "linux" && process.arch === "x64" ? `${kind}_mkl*` : `${kind}_*`;
  await runProgram(
    conda,
    ["create", "-y", "-p", prefix, "--override-channels", "-c", "conda-forge", `libtorch=${PINNED_VERSION}=${variant}`],
    AFTER_FAILURE,
    // The solver rules out every CUDA build where it sees no driver, as on a login node.
    cuda ? { CONDA_OVERRIDE_CUDA: cuda } : {},
  );
  return torchIn(prefix);
}

/** A Python that the pinned version has wheels for. An old system's `python3` often has a newer one beside it. */
async function findPython(): Promise<string> {
  const seen: string[] = [];
  for (const name of ["python3", ...PYTHON_MINORS.map((minor) => `python3.${minor}`)]) {
    const answer = await outputOf(name, ["--version"]).catch(() => null);
    const minor = /^Python 3\.(\d+)/.exec(answer?.stdout ?? "")?.[1];
    if (PYTHON_MINORS.includes(Number(minor))) return name;
    if (minor) seen.push(`${name} is 3.${minor}`);
  }
  const needed = `Python 3.${PYTHON_MINORS.at(-1)} to 3.${PYTHON_MINORS[0]}`;
  const remedy = seen.length
    ? `${seen[0]}. Put such a Python, or micromamba, on PATH.`
    : "none is on PATH. Get one with: sudo apt install python3-venv.";
  throw new RunError(`Installing libtorch needs micromamba, conda or ${needed}, and ${remedy} ${OWN_TORCH}`);
}

async function installWithPip(systemPython: string, prefix: string, cuda?: string): Promise<Torch | null> {
  await runProgram(
    systemPython,
    ["-m", "venv", prefix],
    `Installing libtorch needs micromamba, or Python with venv: sudo apt install ${systemPython}-venv. ${OWN_TORCH}`,
  );
  const python = join(prefix, "bin", "python");
  await runProgram(python, ["-m", "pip", "install", "--no-compile", ...wheelOf(cuda)], AFTER_FAILURE);
  return torchOfPython(python);
}

function wheelOf(cuda?: string): string[] {
  if (process.platform !== "linux" || cuda === PYPI_CUDA) return [`torch==${PINNED_VERSION}`];
  const tag = cuda ? `cu${cuda.replace(".", "")}` : "cpu";
  const wheel = ["--extra-index-url", `https://download.pytorch.org/whl/${tag}`, `torch==${PINNED_VERSION}+${tag}`];
  // Of a wheel's dependencies, only NVIDIA's libraries are of use without Python.
  return cuda ? wheel : ["--no-deps", ...wheel];
}
