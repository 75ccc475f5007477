import { join } from "node:path";
import { expect, it } from "vitest";
import { evaluate, loadModel, readDataFile, trainDetector } from "../../src/index.js";
import { scratch } from "../harness/files.js";
import { QUICK, toyData } from "../harness/toy-data.js";

const folder = toyData();
const data = join(folder, "test.jsonl");

it("keeps a saved encoder open between questions, and judges it at its own threshold", async () => {
  const [, model, , epochs, , batchSize, , maxLength] = QUICK;
  const run = await trainDetector({ data: folder, model, epochs, batchSize, maxLength, threads: 1, out: scratch() });
  const saved = await loadModel(run.model, { threads: 1 });
  const children = () => process.getActiveResourcesInfo().filter((kind) => kind === "ProcessWrap").length;
  const file = await readDataFile(data);
  const [first, second] = [await saved.predict(file), await saved.predict(file)];
  expect([children(), second.scores]).toEqual([1, first.scores]);
  const { confusion } = await evaluate({ predictions: saved, data });
  expect(confusion).toEqual(run.scores.sets.test.views.calibratedTuned.confusion);
});
