import { existsSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { withLock } from "../../support/claim.js";
import { RunError } from "../../support/errors.js";
import { atomicCreate, cacheFolder } from "../../support/files.js";
import { hashFile, hashOf } from "../../support/hash.js";
import type { OnProgress } from "../../support/progress.js";
import type { Torch } from "./libtorch.js";
import { firstOnPath, runProgram } from "./programs.js";

const NATIVE_FOLDER = fileURLToPath(new URL("../../../native", import.meta.url));
const MACOS = process.platform === "darwin";
const GET_COMPILER = MACOS ? "xcode-select --install" : "sudo apt install g++";
/** These let loops vectorise, and keep IEEE arithmetic. */
const VECTOR_FLAGS = ["-O3", "-fopenmp-simd", "-fno-math-errno", "-fno-trapping-math", "-ffp-contract=fast"];
const FLAGS = ["-std=c++20", ...VECTOR_FLAGS, "-shared", "-fPIC", "-w", "-DNAPI_VERSION=8", "-DNAPI_CPP_EXCEPTIONS"];

export function findCompiler(): string {
  const compiler = process.env.CXX || firstOnPath("g++", "clang++", "c++");
  if (compiler) return compiler;
  throw new RunError(`The engine needs a C++20 compiler, once, and none is on PATH. Get one with: ${GET_COMPILER}`);
}

/** The bridge for this libtorch, compiled unless the cache has it. */
export async function buildBridge(torch: Torch, onProgress?: OnProgress): Promise<string> {
  const files = (await readdir(NATIVE_FOLDER)).sort().map((name) => join(NATIVE_FOLDER, name));
  const sources = files.filter((file) => file.endsWith(".cpp"));
  const key = hashOf([torch, FLAGS, process.arch, await Promise.all(files.map(hashFile))]);
  const bridge = cacheFolder("engine", `bridge-${key.slice(0, 16)}.node`);
  if (existsSync(bridge)) return bridge;
  const compiler = findCompiler();
  onProgress?.({ type: "note", message: `Compiling the bridge to libtorch ${torch.version}, once (about a minute).` });
  const compile = (output: string) =>
    runProgram(
      compiler,
      [...FLAGS, ...includeFlags(torch), ...sources, ...linkFlags(torch), "-o", output],
      `The bridge needs a C++20 compiler, such as GCC 11 or later: ${GET_COMPILER}. Set CXX to choose one.`,
    );
  await withLock(bridge, async () => existsSync(bridge) || atomicCreate(bridge, compile));
  return bridge;
}

function includeFlags(torch: Torch): string[] {
  const packageFolder = (name: string) => dirname(createRequire(import.meta.url).resolve(name));
  return [
    packageFolder("node-addon-api"),
    join(packageFolder("node-api-headers"), "include"),
    join(torch.root, "include"),
  ].map((folder) => `-I${folder}`);
}

function linkFlags({ libraryFolder }: Torch): string[] {
  // No symbol of libtorch itself is used, but loading it is what brings in the GPU backends.
  const platform = MACOS ? ["-undefined", "dynamic_lookup"] : ["-Wl,--no-as-needed"];
  const runtimePath = ["-Xlinker", "-rpath", "-Xlinker", libraryFolder];
  return [...platform, `-L${libraryFolder}`, ...runtimePath, "-ltorch", "-ltorch_cpu", "-lc10"];
}
