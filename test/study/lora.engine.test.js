import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { planRuns } from "../../src/detectors/kinds.js";
import { loadModel, planStudy, reportStudy } from "../../src/index.js";
import { resolveSettings } from "../../src/settings/resolve-settings.js";
import { hashOf } from "../../src/support/hash.js";
import { cli, cliJson } from "../harness/cli.js";
import { fixture, scratch } from "../harness/files.js";
import { encoder, everyNth, noisyLogits, rowsOf, saveStudy } from "../harness/saved-study.js";
import { filesIn, quickStudy } from "../harness/studies.js";
import { QUICK, toyData } from "../harness/toy-data.js";

async function cells(model, flags) {
  const { settings } = await resolveSettings({ strategy: "baseline", seed: 1, ...flags });
  return (await planRuns(model, settings)).map(({ lora, lr, epochs }) => [lora, lr, epochs]);
}

describe("a grid of LoRA ranks", () => {
  it("gives each rank its default rate, unless a rate is given", async () => {
    const rates = async (...given) => (await cells(...given)).map(([, lr]) => lr);
    expect(await rates("codebert", { lora: [0, 8] })).toEqual([2e-5, 2e-4]);
    expect(await rates("tiny", { lora: [0, 8] })).toEqual([2e-3, 2e-3]);
    expect(await rates("codebert", { lora: [0, 8], lr: 1e-4 })).toEqual([1e-4, 1e-4]);
  });

  it("counts a rank and its rate as one factor", async () => {
    expect(await cells("codebert", { lora: [0, 8], epochs: [5, 1], oneFactor: true })).toEqual([
      [0, 2e-5, 5],
      [0, 2e-5, 1],
      [8, 2e-4, 5],
    ]);
  });

  it("warns of a preset's rates", async () => {
    const warns = async (flags) => /LoRA usually needs/.test((await planStudy({ preset: "primevul", ...flags })).notes);
    expect([await warns({ lora: 8 }), await warns({ lora: 8, lr: 1e-4 }), await warns({})]).toEqual([
      true,
      false,
      false,
    ]);
  });

  it("runs, names, chooses and keeps each rank apart from full fine-tuning", async () => {
    const out = scratch();
    const command = quickStudy(toyData(), out, 1, "--lora", "0,4", "--keep-models", "best");
    const { best, models } = await cliJson(command);
    expect(best.map(({ name }) => name)).toEqual(["tiny baseline", "tiny baseline +lora4"]);
    expect(models.filter(({ model }) => model === "tiny")).toMatchObject([
      { run: expect.stringMatching(/^tiny_baseline_lr2e-3_/), folder: expect.any(String) },
      { run: expect.stringMatching(/^tiny_baseline_lora4_lr2e-3_/), folder: expect.any(String), lora: 4 },
    ]);
    expect(models[0].run.slice(-12)).not.toBe(models[1].run.slice(-12));
    // The two runs differ in the rank alone.
    const [full, adapted] = models
      .slice(0, 2)
      .map(({ run }) => readFileSync(join(out, "runs", run, "losses.json"), "utf8"));
    expect(adapted).not.toBe(full);
    expect(filesIn(out)).toContain("figures/effect-lora-rank.svg");
    const [header, ...rows] = readFileSync(join(out, "runs.csv"), "utf8").split("\n");
    const column = header.split(",").indexOf("lora");
    expect(rows.slice(0, 2).map((row) => row.split(",")[column])).toEqual(["0", "4"]);
    const { stdout } = await cli(command);
    expect(stdout).toContain("The best tiny +lora4 model");
    expect(stdout).toMatch(/\+lora4:\s+LoRA\s+adapters/);
  });

  it("is timed at each rank", async () => {
    const flags = ["--data", toyData(), ...QUICK, "--lora", "0,4", "--threads", 1];
    const { stderr } = await cli(["study", "--estimate", ...flags]);
    expect(stderr.match(/Timing.*/g)).toEqual([
      "Timing tiny at length 48, batch size 8.",
      "Timing tiny at length 48, batch size 8, LoRA rank 4.",
    ]);
  });

  it("takes one rank in train", async () => {
    await expect(cliJson(["train", "--lora", "4,8"])).rejects.toThrow(/exit 2.*--lora takes one value/);
  });
});

it("leaves the identity of a model that was saved before LoRA, by which a study reuses its runs", async () => {
  const run = fixture("dbeb9d1", "study", "runs", "tiny_baseline_lr2e-3_L32_b8_e12_seed1_4c7624c68540");
  // From the code of commit 31c7591, which had no such setting.
  expect(hashOf((await loadModel(run)).identity)).toBe(
    "d10d86c6147fd1f8b1cfe5636140bb742afbcae7ab622dbdfd2b5c01919bb517",
  );
});

describe("the methods text", () => {
  async function methodsOf(grid) {
    const labels = everyNth(60, 3);
    const plan = grid.map(({ architecture, ...settings }, index) => ({
      settings: encoder(settings),
      architecture,
      run: `run${index}`,
      logits: (set) => noisyLogits(labels, 1, set, index),
    }));
    const folder = await saveStudy(scratch(), { rows: { valid: rowsOf(labels), test: rowsOf(labels) }, plan });
    await reportStudy(folder);
    return readFileSync(join(folder, "tables", "methods.md"), "utf8").replaceAll("\\", "");
  }

  it("says how LoRA was set up, and which rate went with it", async () => {
    const [full, adapted] = [
      { model: "m", lr: 2e-5 },
      { model: "m", lora: 8, lr: 2e-4 },
    ];
    const text = await methodsOf([full, { ...full, epochs: 2 }, adapted]);
    expect(text).toContain("a learning rate of 2e-5 (m) or 2e-4 (m +lora8)");
    expect(text).toMatch(
      /Some runs trained LoRA adapters of rank 8 .*α twice the rank.*the others trained all weights/,
    );
    expect(text).toContain("It varies one factor at a time");
    expect(text).toContain("For each model, strategy and LoRA rank we report");
    const product = await methodsOf([full, { ...full, lr: 2e-4 }, { ...adapted, lr: 2e-5 }, adapted]);
    expect(product).toContain("a learning rate of 2e-5 or 2e-4 with");
    expect(product).not.toContain("one factor");
  });

  it("gives each model's own length and pooling", async () => {
    const text = await methodsOf([
      { model: "a", maxLength: 512, architecture: { modelType: "roberta", pooling: "first" } },
      { model: "b", maxLength: 8192, architecture: { modelType: "llama", pooling: "last" } },
      { model: "c", maxLength: 512, architecture: { modelType: "t5", pooling: "mean" } },
    ]);
    expect(text).toContain("inputs cut to 512 (a and c) or 8192 (b) tokens");
    expect(text).toMatch(/first token in a; .*last token in b; the mean .* in c\. Of c we used the encoder alone/);
    expect(text).not.toContain("LoRA");
  });
});
