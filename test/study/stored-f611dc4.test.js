import { join } from "node:path";
import { describe, expect, it, vi } from "vitest";
import { evaluate, loadModel, runStudy } from "../../src/index.js";
import { detectorsOf } from "../fixtures/f611dc4/detectors.mjs";
import { recordsIn, resultsIn } from "../harness/studies.js";
import { copy, expectSameFigures, near, readJson, stored, summaryOf } from "./stored-f611dc4.js";

describe("a study that commit f611dc4 stored", () => {
  it("asks nothing again of a program's own detector, or of a loaded model", async () => {
    const cwd = copy();
    const [out, before] = [join(cwd, "studies", "library"), stored("studies", "library")];
    const asked = vi.fn();
    const detectors = await detectorsOf({ loadModel: (path) => loadModel(join(cwd, path)) }, asked);
    expectSameFigures(await runStudy({ data: join(cwd, "data", "pairs"), detectors, out }), "library");
    expect(asked).not.toHaveBeenCalled();
    expect(recordsIn(out)).toEqual(recordsIn(before));
    expect(resultsIn(out)).toEqual(resultsIn(before));
  });
});

it("an evaluation that commit f611dc4 stored has the point figures that its files give now", async () => {
  const { runs } = summaryOf("networks").best[0];
  const files = (set) => runs.map((run) => stored("studies", "networks", "runs", run, `predictions.${set}.txt`));
  const [trainData, validData, data] = ["train", "valid", "test"].map((set) => stored("data", "full", `${set}.jsonl`));
  const detectors = [{ name: "tiny", predictions: files("test"), validPredictions: files("valid") }];
  const figuresOf = ({ detectors, baselines }) =>
    [...detectors, ...baselines].map(({ name, metrics, sd, confusion, unseen, runs }) => ({
      ...{ name, metrics, sd, confusion },
      unseen: { rows: unseen.rows, metrics: unseen.metrics, sd: unseen.sd },
      runs: runs.map(({ calibration, threshold, metrics }) => ({ calibration, threshold, metrics })),
    }));
  expect(figuresOf(await evaluate({ detectors, trainData, validData, data }))).toMatchObject(
    near(figuresOf(readJson(stored("evaluated", "evaluation.json")))),
  );
});
