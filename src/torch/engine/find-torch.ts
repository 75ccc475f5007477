import { execFile } from "node:child_process";
import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { promisify } from "node:util";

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
