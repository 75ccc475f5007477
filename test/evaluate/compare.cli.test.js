import { expect, it } from "vitest";
import { cli } from "../harness/cli.js";
import { everyNth } from "../harness/saved-study.js";
import { dataFile, noisyFile } from "./detector-files.js";

const LABELS = everyNth(600, 2);
const data = dataFile(LABELS);
const group = (signals, seed) => signals.map((signal, run) => noisyFile(LABELS, signal, seed + run));

it("takes groups as comma lists on the command line", async () => {
  const { code, stdout } = await cli([
    "compare",
    group([2, 2, 2], 1).join(),
    group([0.5, 0.5, 0.5], 5).join(),
    "--data",
    data,
    "--verbose",
  ]);
  expect([code, stdout]).toEqual([0, expect.stringMatching(/^A is better than B\./m)]);
  expect(stdout).toMatch(/^ROC-AUC +0\.9\d+ ± 0\.\d+ +0\.[56]\d+ ± /m);
});
