import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.js"],
    globalSetup: "test/harness/prepare-engine.js",
    // Test files run side by side, so each engine keeps to one core.
    env: { OMP_NUM_THREADS: "1" },
    maxWorkers: Math.min(4, availableParallelism()),
    testTimeout: 300_000,
    hookTimeout: 300_000,
  },
});
