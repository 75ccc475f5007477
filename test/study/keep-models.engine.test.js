import { existsSync, readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, it } from "vitest";
import { cli, cliJson } from "../harness/cli.js";
import { scratch } from "../harness/files.js";
import { faultEnv, filesIn, leftoversIn, quickStudy, recordsIn, runFolder } from "../harness/studies.js";
import { toyData } from "../harness/toy-data.js";

const data = toyData();
/** Of these rates only 2e-3 learns. */
const study = (out, rates, ...flags) => quickStudy(data, out, 1, "--lr", rates, ...flags);
const RATES = "1e-9,2e-3,1e-8";
const weightsIn = (out) =>
  filesIn(out).flatMap((file) => (file.endsWith("model/model.safetensors") ? [/lr([^_]+)/.exec(file)[1]] : []));

it("keeps the weights of the run with the highest validation MCC, which give that run's scores", async () => {
  const out = scratch();
  const { code, stdout } = await cli(study(out, RATES, "--keep-models", "best"));
  expect(code).toBe(0);
  const mccs = Object.values(recordsIn(out))
    .map((text) => JSON.parse(text))
    .filter(({ settings }) => settings.model === "tiny")
    .map(({ settings, scores }) => [scores.sets.valid.views.calibratedTuned.metrics.mcc, settings.lr])
    .sort(([a], [b]) => b - a);
  expect(mccs[0][1]).toBe(2e-3);
  expect(mccs[0][0]).toBeGreaterThan(mccs[1][0]);
  expect(weightsIn(out)).toEqual(["2e-3"]);

  const model = join(runFolder(out, /lr2e-3/), "model");
  expect(stdout).toContain(`is in ${model}\n`);
  const predictions = join(scratch(), "predictions.txt");
  await cliJson(["predict", "--model", model, "--data", join(data, "test.jsonl"), "--out", predictions]);
  const ranking = (path) => {
    const scores = readFileSync(path, "utf8")
      .trim()
      .split("\n")
      .map((line) => Number(line.split("\t")[2]));
    return [...scores.keys()].sort((a, b) => scores[a] - scores[b]);
  };
  expect(ranking(predictions)).toEqual(ranking(join(dirname(model), "predictions.test.txt")));
});

it("removes overtaken weights as it goes, and after a kill, with shards", async () => {
  const out = scratch();
  const command = study(out, RATES, "--keep-models", "best");
  await cli(command, { env: faultEnv({ file: /lr1e-8.*run\.json$/, action: "kill" }) });
  expect(weightsIn(out)).toEqual(["1e-8", "2e-3"]);
  await Promise.all(["0/2", "1/2"].map((shard) => cliJson([...command, "--shard", shard])));
  expect(weightsIn(out)).toEqual(["2e-3"]);
  expect(leftoversIn(out)).toEqual([]);
});

it("never removes weights that were kept under all", async () => {
  const out = scratch();
  await cliJson(study(out, "1e-9,1e-8", "--keep-models", "all"));
  const { models } = await cliJson(study(out, RATES, "--keep-models", "best"));
  expect(weightsIn(out)).toEqual(["1e-8", "1e-9", "2e-3"]);
  expect(models.map(({ model, folder }) => [model, existsSync(folder)]).sort()).toEqual(
    ["length", "metrics", "tiny", "tokens"].map((model) => [model, true]),
  );
});

it("says so when the best run finished without weights, and its advice works", async () => {
  const out = scratch();
  expect((await cliJson(study(out, "2e-3"))).models).toEqual([]);
  expect(weightsIn(out)).toEqual([]);
  const command = study(out, "1e-9,2e-3", "--keep-models", "best");
  const { stdout } = await cli(command);
  rmSync(/best tiny model .* was not kept.* delete (.*) and repeat/.exec(stdout)[1], { recursive: true });
  await cliJson(command);
  expect(weightsIn(out)).toEqual(["2e-3"]);
});

it("gives a kept model the calibration, threshold and note that its study now reports", async () => {
  const [noisy, out] = [toyData((rows) => rows.map((row, at) => (at % 7 ? row : { ...row, target: 1 }))), scratch()];
  const command = ["study", "--data", noisy, "--model", "tokens", "--keep-models", "all", "--out", out];
  const tokensIn = ({ models }) => models.find(({ model }) => model === "tokens").folder;
  const saved = (summary) => JSON.parse(readFileSync(join(tokensIn(summary), "vulnassay.json"), "utf8"));
  const before = saved(await cliJson(command));
  const rescored = await cliJson([...command, "--calibration", "temperature", "--note", "Labels are noisy."]);
  const { threshold, temperature, metrics } = rescored.baselines.find(({ name }) => name === "tokens").sets.test;
  expect(before.calibration.method).toBe("platt");
  expect(saved(rescored)).toMatchObject({
    calibration: { method: "temperature", temperature: temperature.mean },
    threshold: threshold.mean,
    measured: { recall: metrics.recall.mean, note: "Labels are noisy." },
  });
  for (const table of ["results.md", "methods.md"]) {
    expect(readFileSync(join(out, "tables", table), "utf8")).toContain("Labels are noisy.");
  }
});
