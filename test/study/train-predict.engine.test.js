import { cpSync, existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, it } from "vitest";
import { cli, cliJson } from "../harness/cli.js";
import { scratch, writeJsonl } from "../harness/files.js";
import { startHub } from "../harness/hub-server.js";
import { QUICK, toyData, toyRows } from "../harness/toy-data.js";

const data = toyData();
const test = join(data, "test.jsonl");
const readJson = (...path) => JSON.parse(readFileSync(join(...path), "utf8"));
const table = (path) =>
  readFileSync(path, "utf8")
    .trim()
    .split("\n")
    .map((line) => line.split("\t").map(Number));
const logitsOf = ({ folder }) => readFileSync(join(folder, "logits.test.npy"));
const train = (...flags) => cliJson(["train", "--data", data, ...QUICK, "--out", scratch(), ...flags]);

async function predictions(model, file = test, flags = [], options = {}) {
  const out = join(scratch(), "predictions.txt");
  await cliJson(["predict", "--model", model, "--data", file, "--out", out, ...flags], options);
  return table(out);
}

function expectClose(actual, expected) {
  expect(actual).toHaveLength(expected.length);
  for (const [row, value] of expected.entries()) expect(actual[row]).toBeCloseTo(value, 5);
}

let run;
let raw;
beforeAll(async () => {
  run = await train();
  raw = table(join(run.folder, "predictions.test.txt")).map(([, , p]) => p);
});

/** The saved model as another tool would leave it: with no calibration. */
function foreignCopy() {
  const folder = scratch();
  cpSync(run.model, folder, { recursive: true });
  rmSync(join(folder, "vulnassay.json"));
  return folder;
}

describe("train", () => {
  it("learns, and saves a record, losses and a model in Hugging Face's layout", () => {
    expect(run.scores.sets.test.views.calibratedTuned.metrics.rocAuc).toBeGreaterThan(0.95);
    expect(run.training).toMatchObject({ rows: 160, steps: 40, keptEpoch: 2 });
    expect(readJson(run.folder, "losses.json").losses).toHaveLength(40);
    expect(readJson(run.model, "config.json").architectures).toEqual(["RobertaForSequenceClassification"]);
    for (const file of ["model.safetensors", "tokenizer.json"]) expect(existsSync(join(run.model, file))).toBe(true);
  });

  it("gives the same logits for the same seed, and others for another", async () => {
    expect(logitsOf(await train())).toEqual(logitsOf(run));
    expect(logitsOf(await train("--seed", 2))).not.toEqual(logitsOf(run));
  });

  it("resamples the training split alone", async () => {
    const { training, inputs } = await train("--strategy", "undersample");
    expect([training.rows, inputs.valid.rows, inputs.test.rows]).toEqual([128, 40, 40]);
  });

  it("scores the first epoch with the best validation F1 when asked to", async () => {
    const longer = ["train", "--data", data, "--model", "tiny", "--epochs", 10, "--batch-size", 8];
    const kept = await cliJson([...longer, "--keep-epoch", "best-f1", "--out", scratch()]);
    expect(kept.training.keptEpoch).toBeLessThan(10);
    expect(kept.scores.sets.valid.views.raw.metrics.f1).toBe(1);
    expect(logitsOf(kept)).not.toEqual(logitsOf(await cliJson([...longer, "--out", scratch()])));
  });

  it("goes on from a saved model's weights and head", async () => {
    const flags = ["--model", run.model, "--lr", 1e-12, "--epochs", 1, "--max-length", 48];
    const { folder } = await cliJson(["train", "--data", data, ...flags, "--out", scratch()]);
    expectClose(
      table(join(folder, "predictions.test.txt")).map(([, , p]) => p),
      raw,
    );
  });

  it("returns a finished run as it is, and refuses to replace it with another", async () => {
    const again = ["train", "--data", data, ...QUICK, "--out", run.folder];
    expect((await cliJson(again)).finishedAt).toBe(run.finishedAt);
    expect(await cli([...again, "--seed", 2])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("other settings"),
    });
    expect(readJson(run.folder, "run.json").finishedAt).toBe(run.finishedAt);
  });

  it("fails clearly when the loss is not finite", async () => {
    const out = scratch();
    const { code, stderr } = await cli(["train", "--data", data, ...QUICK, "--lr", 1e30, "--out", out]);
    expect(code).toBe(1);
    expect(stderr).toMatch(/loss of step \d+ is NaN.*lower --lr/);
    expect(existsSync(join(out, "run.json"))).toBe(false);
  });
});

describe("predict", () => {
  it("applies the saved calibration and threshold to the run's own scores", async () => {
    const { calibration, threshold } = run.scores.sets.valid;
    const rows = await predictions(run.model);
    expectClose(
      rows.map(([, , p]) => p),
      raw.map((p) => 1 / (1 + Math.exp(Math.log((1 - p) / p) / calibration.temperature - calibration.bias))),
    );
    expect(rows.map(([idx, flag]) => [idx, flag])).toEqual(rows.map(([, , p], row) => [row, Number(p >= threshold)]));
  });

  it("takes unlabelled rows, and a run's folder as the model", async () => {
    const unlabelled = writeJsonl(
      join(scratch(), "code.jsonl"),
      toyRows("test", 40).map(({ func }) => ({ func })),
    );
    expect(await predictions(run.folder, unlabelled)).toEqual(await predictions(run.model));
  });

  it("gives another tool's checkpoint raw probabilities, for the class that it calls vulnerable", async () => {
    const folder = foreignCopy();
    expectClose(
      (await predictions(folder)).map(([, , p]) => p),
      raw,
    );
    const config = { ...readJson(folder, "config.json"), id2label: { 0: "Vulnerable", 1: "Safe" } };
    writeFileSync(join(folder, "config.json"), JSON.stringify(config));
    expectClose(
      (await predictions(folder)).map(([, , p]) => 1 - p),
      raw,
    );
  });

  it("keeps a saved model's calibration when it comes from the hub", async () => {
    const names = ["config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json", "vulnassay.json"];
    const files = Object.fromEntries(names.map((name) => [name, readFileSync(join(run.model, name))]));
    const hub = await startHub({ "lab/detector": { files } });
    try {
      expect(await predictions("lab/detector", test, [], { env: hub.env(scratch()) })).toEqual(
        await predictions(run.model),
      );
    } finally {
      await hub.close();
    }
  });

  it("remembers commit context", async () => {
    const trained = await train("--commit-context");
    const withMessages = await predictions(trained.model);
    expect(await predictions(trained.model, test, ["--commit-context"])).toEqual(withMessages);
    expect(await predictions(trained.model, test, ["--no-commit-context"])).not.toEqual(withMessages);
  });

  it("runs a trained baseline, with no engine", async () => {
    const env = { VULNASSAY_TORCH: "/no/such/torch" };
    const { model } = await cliJson(["train", "--data", data, "--model", "tokens", "--out", scratch()], { env });
    const flags = (await predictions(model, test, [], { env })).map(([, flag]) => flag);
    expect(flags).toEqual(toyRows("test", 40).map(({ target }) => target));
  });

  it("overwrites no file unasked, and never its data", async () => {
    const out = join(scratch(), "notes.txt");
    writeFileSync(out, "mine");
    const command = ["predict", "--model", run.model, "--data", test, "--out"];
    expect((await cli([...command, out])).code).toBe(2);
    expect(readFileSync(out, "utf8")).toBe("mine");
    expect(await cli([...command, test, "--overwrite"])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("data itself"),
    });
  });
});
