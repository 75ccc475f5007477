import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { planRuns } from "../../src/detectors/kinds.js";
import { resolveSettings } from "../../src/settings/resolve-settings.js";
import { cliJson } from "../harness/cli.js";
import { scratch, TEST_DATA } from "../harness/files.js";
import { toyData } from "../harness/toy-data.js";

async function dryRun(...flags) {
  const [cwd, cache] = [scratch(), scratch()];
  const env = { VULNASSAY_TORCH: "/no/such/torch", VULNASSAY_CACHE: cache, HF_HOME: cache, HF_HUB_OFFLINE: "1" };
  const plan = await cliJson(["study", "--dry-run", ...flags], { cwd, env });
  expect([...readdirSync(cwd), ...readdirSync(cache)]).toEqual([]);
  return plan;
}

function studyFile(text) {
  const path = join(scratch(), "study.yaml");
  writeFileSync(path, text);
  return path;
}

describe("a dry run", () => {
  it.skipIf(!TEST_DATA)("plans the paper's grid on real pairs", async () => {
    const { plan } = await dryRun("--preset", "paper", "--data", join(TEST_DATA, "primevul-pairs"));
    expect(plan).toEqual({ runs: 810, distinct: 324 });
  });

  it("plans an ablation whose full product could never be held", async () => {
    const values = Array.from({ length: 300 }, (_, index) => index + 3).join();
    const axes = ["--epochs", "--batch-size", "--warmup-steps", "--max-length"].flatMap((flag) => [flag, values]);
    const { plan } = await dryRun("--one-factor", "--strategy", "baseline", "--seed", 1, ...axes);
    expect(plan.runs).toBe(1 + 4 * 299);
  });

  it("takes the paired files under the paper preset, and says so", async () => {
    const { plan, data, notes } = await dryRun("--preset", "paper");
    expect(plan).toEqual({ runs: 810, distinct: 324 });
    expect(Object.values(data.inputs).map((file) => file.paired)).toEqual([true, true, true]);
    expect(notes.join()).toContain("--no-paired");
  });

  it("trains on the full files and scores the paired ones too, unless told otherwise", async () => {
    const { plan, data } = await dryRun("--preset", "paper", "--no-paired");
    expect(plan).toEqual({ runs: 810, distinct: 810 });
    expect(Object.keys(data.inputs)).toEqual(["train", "valid", "test", "valid-paired", "test-paired"]);
    const pairedOf = async (...flags) => Object.values((await dryRun(...flags)).data.inputs).map((file) => file.paired);
    expect(await pairedOf("--paired", "--train-set", "full")).toEqual([false, true, true]);
    expect(await pairedOf("--train-set", "paired")).toEqual([true, false, false, true, true]);
  });

  it("counts resamplings that do nothing, a model's other name and a repeated seed once", async () => {
    const flags = ["--data", toyData(undefined, 4), "--model", "codebert,microsoft/codebert-base", "--seed", "1,1,2"];
    const { plan, sameStrategies } = await dryRun(...flags);
    expect(plan).toEqual({ runs: 20, distinct: 6 });
    expect(sameStrategies).toEqual([["baseline", "undersample", "oversample"]]);
  });
});

describe("a grid with remedies", () => {
  const flags = ["--paired", "--strategy", "baseline,gce", "--reading", "head,windows", "--train-windows", "2,4"];
  const more = ["--text", "raw,compact", "--objective", "pointwise,pairwise"];

  it("varies the training windows only where there are windows", async () => {
    expect((await dryRun(...flags, ...more)).plan).toEqual({ runs: 2 * 3 * 2 * 2 * 3, distinct: 72 });
  });

  it("changes one setting at a time when asked to", async () => {
    const { settings } = await resolveSettings({
      ...{ strategy: ["baseline", "gce"], reading: ["windows", "head"], trainWindows: [2, 4], lr: 1 },
      ...{ text: ["raw", "compact"], seed: 1, oneFactor: true },
    });
    expect(
      (await planRuns("tiny", settings)).map(
        (cell) => `${cell.strategy} ${cell.reading} ${cell.trainWindows} ${cell.text}`,
      ),
    ).toEqual([
      "baseline windows 2 raw",
      "baseline windows 4 raw",
      "baseline windows 2 compact",
      "baseline head 1 raw",
      "gce windows 2 raw",
    ]);
  });

  it("tries each number of windows where windows are the one change", async () => {
    expect((await dryRun(...flags, "--one-factor", "--seed", 1)).plan.runs).toBe(4);
  });

  it("says that baselines have none", async () => {
    expect((await dryRun("--model", "tokens", "--text", "compact")).notes.join()).toContain(
      "are for fine-tuned models",
    );
  });

  it("is not the paper's unless asked for", async () => {
    const { grid } = await dryRun("--preset", "paper");
    expect(grid).toMatchObject({ reading: ["head"], text: ["raw"], objective: ["pointwise"], prefix: ["none"] });
    expect(grid.strategy).toEqual(["baseline", "class-weights", "undersample", "oversample", "focal"]);
  });

  it("refuses a pairwise objective without pairs, or with a batch that would part one", async () => {
    await expect(dryRun("--objective", "pairwise")).rejects.toThrow(/exit 2.*not a paired file.*--train-set paired/);
    await expect(dryRun("--objective", "pairwise", "--paired", "--batch-size", 7)).rejects.toThrow(/exit 2.*odd/);
  });
});

describe("settings", () => {
  it("come from flags, then the file, then the preset, then the defaults", async () => {
    const file = studyFile("\uFEFFpreset: primevul\r\nlr: [1e-5, 5.0e-5]\r\nmax-length: 128\r\nbatch_size: 4\r\n");
    const { settings } = await resolveSettings({ maxLength: 256 }, file);
    expect(settings).toMatchObject({ maxLength: [256], lr: [1e-5, 5e-5], batchSize: [4], seed: [1, 2, 3] });
    expect(settings).toMatchObject({ epochs: [10], warmupSteps: [1000], keepEpoch: "best-f1", thresholdRule: "mcc" });
  });

  it("take a file's paths from its own folder, and leave names alone", async () => {
    const file = studyFile("data: splits\nmodel: [codebert, mine]\n");
    mkdirSync(join(file, "../mine"));
    const { settings } = await resolveSettings({}, file);
    expect(settings).toMatchObject({ data: join(file, "../splits"), model: ["codebert", join(file, "../mine")] });
  });

  it.each([
    ["learning_rate: 1e-5", /unknown setting, "learning_rate"/],
    ["max-length: 128\nmaxLength: 256", /sets max-length twice/],
    ["epochs: many", /epochs in .*study\.yaml cannot be "many"/],
    ["lr: [1e-5", /Cannot read .*yaml/],
  ])("refuse the file %j", (text, cause) => expect(resolveSettings({}, studyFile(text))).rejects.toThrow(cause));
});
