import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { CudaBuild } from "./cuda-builds.js";
import { outputOf } from "./programs.js";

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
  const library = resolve(folder, "lib", `libtorch_cpu.${LIBRARY_SUFFIX}`);
  if (!existsSync(library)) return null;
  const libraryFolder = dirname(realpathSync(library));
  const headerIn = (root: string) => VERSION_HEADERS.map((name) => join(root, "include", name)).find(existsSync);
  // conda-forge's `torch` package links to its prefix's libraries, and not to the headers beside them.
  const root = headerIn(folder) ? resolve(folder) : dirname(libraryFolder);
  const header = headerIn(root);
  if (!header) return null;
  const numbers = readFileSync(header, "utf8").matchAll(/#define TORCH_VERSION_(?:MAJOR|MINOR|PATCH) (\d+)/g);
  return {
    root,
    version: [...numbers].map((match) => match[1]).join("."),
    cuda: existsSync(join(libraryFolder, `libtorch_cuda.${LIBRARY_SUFFIX}`)),
    libraryFolder,
    build: String(statSync(library).size),
  };
}

/** Which published CUDA build a libtorch is, by its package's own record. Null for any other. */
export function cudaBuildOf({ root, libraryFolder }: Torch): CudaBuild | null {
  const [records, versionFile] = [join(libraryFolder, "..", "conda-meta"), join(root, "version.py")];
  const conda = existsSync(records) && /^libtorch-[\d.]+-cuda(\d\d)(\d)_/m.exec(readdirSync(records).join("\n"));
  if (conda) return { installer: "conda", cuda: `${conda[1]}.${conda[2]}` };
  const wheel = existsSync(versionFile) && /^__version__ = .*\+cu(\d\d)(\d)/m.exec(readFileSync(versionFile, "utf8"));
  return wheel ? { installer: "pip", cuda: `${wheel[1]}.${wheel[2]}` } : null;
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
  const found = await outputOf(python, ["-c", LOCATE_PACKAGE]).catch(() => null);
  return found && torchIn(found.stdout.trim());
}
