import { PAPER_STRATEGIES } from "../records/run-settings.js";
import type { GivenSettings, Settings } from "./settings.js";

export const PRESETS: Record<NonNullable<Settings["preset"]>, GivenSettings> = {
  paper: {
    model: ["codebert", "graphcodebert", "unixcoder"],
    strategy: PAPER_STRATEGIES,
    lr: [1e-5, 2e-5, 3e-5],
    maxLength: [128, 256, 512],
    batchSize: [8, 16],
    epochs: 5,
    seed: [1, 2, 3],
    paired: true,
    thresholdRule: "f1",
  },
  primevul: {
    model: "codebert",
    strategy: "baseline",
    lr: 2e-5,
    maxLength: 512,
    batchSize: 64,
    epochs: 10,
    warmupSteps: 1000,
    keepEpoch: "best-f1",
  },
};
