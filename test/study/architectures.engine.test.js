import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, it } from "vitest";
import { loadDataset } from "../../src/data/load-dataset.js";
import { ARCHITECTURES, parseEncoderConfig } from "../../src/model/architectures/architectures.js";
import { writeSafetensors } from "../../src/model/checkpoint/safetensors.js";
import { prepareTiny } from "../../src/model/prepare-encoder.js";
import { startingValues } from "../../src/model/weights.js";
import { cli, cliJson } from "../harness/cli.js";
import { scratch } from "../harness/files.js";
import { faultEnv, quickStudy, resultsIn } from "../harness/studies.js";
import { toyData } from "../harness/toy-data.js";

let tokenizer;
beforeAll(async () => {
  ({ tokenizer } = await prepareTiny((await loadDataset("sample")).splits.train.full.rows.map(({ func }) => func)));
});

/** A folder with a small model of random weights and no classifier, as a pretrained one has none. */
async function baseModel(family, settings = {}) {
  const folder = scratch();
  const { miniature, parameters } = ARCHITECTURES[family];
  const own = { vocab_size: tokenizer.vocabSize, initializer_range: 0.02, pad_token_id: 1, classifier_pooling: "mean" };
  const json = { ...miniature, ...own, ...settings, model_type: family };
  const body = [...parameters(parseEncoderConfig(family, json))].filter(([, { inClassifier }]) => !inClassifier);
  const weights = new Map(body.map(([name, parameter]) => [parameter.key, startingValues(name, parameter, 1)]));
  await writeSafetensors(join(folder, "model.safetensors"), weights);
  writeFileSync(join(folder, "config.json"), JSON.stringify(json).replace("{", '{"initializer_factor": 1.0, '));
  await tokenizer.save(folder);
  return folder;
}

const FLAGS = ["--precision", "fp32", "--threads", 1];
const train = (model, ...flags) => cliJson(["train", "--model", model, ...FLAGS, "--out", scratch(), ...flags]);

async function scoresOf(model, data) {
  const out = join(scratch(), "predictions.txt");
  const { code, stderr } = await cli([
    "predict",
    "--model",
    model,
    "--data",
    join(data, "test.jsonl"),
    "--out",
    out,
    ...FLAGS,
  ]);
  return code === 0 ? readFileSync(out, "utf8") : `exit ${code}: ${stderr}`;
}

it.each(["modernbert", "t5", "llama", "qwen2"])("a small %s learns the sample's planted bugs", async (family) => {
  const { scores, model } = await train(
    await baseModel(family),
    "--paired",
    "--lr",
    2e-3,
    "--epochs",
    4,
    "--warmup-steps",
    20,
  );
  expect(scores.sets.test.views.raw.metrics.mcc).toBeGreaterThan(0.6);
  // transformers would refuse a 1 here.
  expect(readFileSync(join(model, "config.json"), "utf8")).toContain('"initializer_factor": 1.0,');
});

describe("a decoder's adapters", () => {
  const data = toyData();
  let base;
  let run;
  beforeAll(async () => {
    base = await baseModel("llama");
    run = await train(base, "--data", data, "--lora", 2, "--lr", 5e-3, "--epochs", 2, "--max-length", 48);
  });

  function copyOf(edit) {
    const folder = scratch();
    cpSync(run.model, folder, { recursive: true });
    const path = join(folder, "adapter_config.json");
    writeFileSync(path, JSON.stringify({ ...JSON.parse(readFileSync(path, "utf8")), ...edit }));
    return folder;
  }

  function uncalibrated() {
    const folder = copyOf({});
    rmSync(join(folder, "vulnassay.json"));
    return folder;
  }

  it("are saved without the base's weights, and score as their run did", async () => {
    expect(readdirSync(run.model).filter((name) => /config\.json|safetensors/.test(name))).toEqual([
      "adapter_config.json",
      "adapter_model.safetensors",
      "tokenizer_config.json",
    ]);
    expect(await scoresOf(uncalibrated(), data)).toBe(readFileSync(join(run.folder, "predictions.test.txt"), "utf8"));
    expect(run.scores.sets.test.views.raw.metrics.rocAuc).toBeGreaterThan(0.9);
  });

  it("keep class 1 as the vulnerable one, whatever their base called it", async () => {
    const reversed = await baseModel("llama", { id2label: { 0: "vulnerable", 1: "benign" } });
    const { model } = await train(
      reversed,
      "--data",
      data,
      "--lora",
      2,
      "--lr",
      5e-3,
      "--epochs",
      2,
      "--max-length",
      48,
    );
    expect(await scoresOf(model, data)).toBe(await scoresOf(run.model, data));
  });

  it("take their base's tokenizer where they have none", async () => {
    const bare = uncalibrated();
    for (const name of readdirSync(bare)) if (name.startsWith("tokenizer")) rmSync(join(bare, name));
    expect(await scoresOf(bare, data)).toBe(readFileSync(join(run.folder, "predictions.test.txt"), "utf8"));
  });

  it.each([
    [{ use_dora: true }, /use_dora true is not supported/],
    [{ rank_pattern: { q_proj: 4 } }, /rank_pattern/],
    [{ init_lora_weights: "pissa" }, /changes the base model's weights/],
    [{ r: 3, lora_alpha: 6 }, /adapter_config.json is damaged/],
    [{ lora_alpha: 400 }, /adapter_config.json is damaged/],
    [{ base_model_name_or_path: "./gone" }, /holds adapters for .\/gone.*no model folder/],
    [{ revision: "0".repeat(64) }, /have changed since the training/],
  ])("are refused with %j", async (edit, cause) => {
    const result = await scoresOf(copyOf(edit), data);
    expect(result).toMatch(/^exit 2/);
    expect(result).toMatch(cause);
  });

  it("are refused when their file has changed", async () => {
    const path = join(copyOf({}), "adapter_model.safetensors");
    writeFileSync(path, readFileSync(path).fill(0, 9000, 9100));
    expect(await scoresOf(join(path, ".."), data)).toMatch(/^exit \d.*adapter_model.safetensors/s);
  });

  it("cannot be trained further", async () => {
    await expect(train(run.model, "--data", data, "--max-length", 48)).rejects.toThrow(
      /exit 2.*name their base model/s,
    );
  });

  it("resume after a kill to the same bytes", async () => {
    const [whole, killed] = [scratch(), scratch()];
    const command = (out) =>
      quickStudy(data, out, 1, "--lora", 2, "--save-every", 0).map((flag) => (flag === "tiny" ? base : flag));
    await cliJson(command(whole));
    const { signal } = await cli(command(killed), {
      env: faultEnv({ file: /state\./, nth: 7, action: "kill" }),
    });
    expect(signal).toBe("SIGKILL");
    const { stderr } = await cli(command(killed));
    expect(stderr).toMatch(/resuming after step/);
    expect(resultsIn(killed)).toEqual(resultsIn(whole));
  });
});
