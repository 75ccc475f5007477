import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

/** Tests run `src/`. These modules of it name a file that only the build makes: `[module, its path, the one to use]`. */
const BUILT_FILES = [
  ["src/languages/grammar.ts", "../../dist/grammar/", "../../node_modules/"],
  ["src/train/workers.ts", "./worker-main.js", "../../dist/train/worker-main.js"],
];

const findBuiltFiles = {
  name: "find-built-files",
  enforce: "pre",
  transform(code, id) {
    const [module, from, to] = BUILT_FILES.find(([module]) => id.endsWith(`/${module}`)) ?? [];
    if (!module) return null;
    if (!code.includes(from)) throw new Error(`${module} no longer names ${from}. Update vitest.config.js.`);
    return { code: code.replace(from, to), map: null };
  },
};

/** A thread cannot load TypeScript, so `src/` does all its work on one. Tests of threads start the build. */
const keepToOneThread = {
  name: "keep-to-one-thread",
  enforce: "pre",
  transform: (code, id) =>
    id.endsWith("/src/support/pool.ts") ? code.replace(/(?<=const LEAST_SHARED_SIZE = )\w+/, "Infinity") : null,
};

/** Without this, a unit test that starts the command would pass on whatever build was left in `dist/`. */
const refuseCommandLine = {
  name: "refuse-command-line",
  load(id) {
    if (id.endsWith("/test/harness/cli.js")) throw new Error("Name a test that runs the command line *.cli.test.js.");
  },
};

const NO_ENGINE = {
  env: { VULNASSAY_TORCH: "/only/an/engine.test.js/has/an/engine" },
  setupFiles: "test/harness/own-cache.js",
};

export default defineConfig({
  plugins: [findBuiltFiles, keepToOneThread],
  test: {
    // Test files run side by side, so each engine keeps to one core.
    env: { OMP_NUM_THREADS: "1" },
    maxWorkers: Math.min(4, availableParallelism()),
    testTimeout: 300_000,
    hookTimeout: 300_000,
    projects: [
      {
        extends: true,
        plugins: [refuseCommandLine],
        test: {
          name: "unit",
          include: ["test/**/*.test.js"],
          exclude: ["test/**/*.{cli,engine}.test.js"],
          ...NO_ENGINE,
        },
      },
      { extends: true, test: { name: "cli", include: ["test/**/*.cli.test.js"], ...NO_ENGINE } },
      {
        extends: true,
        test: { name: "engine", include: ["test/**/*.engine.test.js"], globalSetup: "test/harness/prepare-engine.js" },
      },
    ],
  },
});
