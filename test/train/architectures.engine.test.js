import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { readCheckpoint } from "../../src/model/checkpoint/read-checkpoint.ts";
import { DEVICE, FP32_ATTENTION } from "../harness/device.js";
import { distance, inEngine } from "../harness/engine.js";
import { fixture, scratch } from "../harness/files.js";

const module = new URL("./architectures-in-engine.js", import.meta.url);
const run = inEngine(module);
const reference = JSON.parse(readFileSync(fixture("architectures", "expected.json"), "utf8"));
const flat = ({ before, losses, after }) => [...before, ...losses, ...after];
const shapesIn = async (path) =>
  Object.fromEntries([...(await readCheckpoint(path))].map(([key, { shape }]) => [key, shape]));

describe.each(Object.keys(reference.models))("%s", (name) => {
  describe.each([
    ["full", "transformers", {}],
    ["lora", "peft", { adapter: "adapter" }],
  ])("trained %s", (way, library, options) => {
    const expected = flat(reference.models[name][way]);

    it.each(FP32_ATTENTION)(`agrees with ${library} over six steps with %s attention`, async (attention) => {
      const actual = await run("trace", name, { ...options, attention });
      expect(distance(flat(actual), expected)).toBeLessThan(1e-4);
      expect(actual.leaked).toBe(0);
    });

    it("agrees when batches are split and long rows are computed again", async () => {
      const actual = await run("trace", name, { ...options, microBatchTokens: 110 });
      expect(distance(flat(actual), expected)).toBeLessThan(1e-4);
      expect(actual.leaked).toBe(0);
    });

    it.each([
      ["bf16", "its usual", 0.08],
      ["bf16", "padded", 0.08],
      ["fp16", "its usual", 0.01],
    ])("stays close in %s with %s attention", async (precision, kind, tolerance) => {
      const attention = kind === "padded" ? kind : undefined;
      const actual = await run("trace", name, { ...options, precision, attention, microBatchTokens: 110 });
      expect(distance(actual.losses, reference.models[name][way].losses)).toBeLessThan(tolerance);
      expect(distance(flat(actual), expected)).toBeLessThan(0.15);
    });
  });

  const ways = [
    ...FP32_ATTENTION.map((attention) => ({ attention })),
    ...(DEVICE === "cpu" ? [] : [{ precision: "fp16" }]),
  ];
  it.each(ways)("drops out alike when it computes again, with %j", async (way) => {
    const options = { dropout: 0.2, oneRow: true, ...way };
    const kept = flat(await run("trace", name, options));
    expect(distance(flat(await run("trace", name, { ...options, microBatchTokens: 10 })), kept)).toBeLessThan(1e-4);
    expect(distance(flat(await run("trace", name, { ...options, dropout: 0 })), kept)).toBeGreaterThan(0.01);
  });

  it("saves the keys that transformers and peft save, and merges adapters to the same logits", async () => {
    const saveTo = scratch();
    const { after } = await run("trace", name, { lora: 3, saveTo });
    const theirs = (file) => shapesIn(fixture("architectures", name, file));
    expect(await shapesIn(join(saveTo, "whole"))).toEqual(await theirs("model.safetensors"));
    expect(await shapesIn(join(saveTo, "adapters"))).toEqual(await theirs("adapter/adapter_model.safetensors"));
    expect(distance(await run("logitsOfFile", name, join(saveTo, "whole")), after)).toBeLessThan(1e-4);
  });
});

describe("adapters", () => {
  it("start as the base model, and only they and the classifier have a state to resume from", async () => {
    const { before, after, trained, state } = await run("trace", "llama", { lora: 2 });
    expect(distance(before, reference.models.llama.full.before)).toBeLessThan(1e-5);
    expect(distance(after, before)).toBeGreaterThan(0.01);
    expect(trained).toHaveLength(3 * 7 * 2 + 1);
    expect([...trained, ...state].filter((name) => !/lora_|score\.weight|^steps$/.test(name))).toEqual([]);
  });

  it("of peft's on some layers alone, with a rank-stabilised scale, give its logits", async () => {
    expect(distance(await run("logits", "llama", { adapter: "partial" }), reference.partial)).toBeLessThan(1e-5);
  });
});

describe("the CPU's own operators", () => {
  const narrow = inEngine(module, { ATEN_CPU_CAPABILITY: "default" });

  it.each(["modernbert", "t5-gated", "llama"])("agree on %s without wide instructions too", async (name) => {
    expect(distance(flat(await narrow("trace", name, {})), flat(reference.models[name].full))).toBeLessThan(1e-4);
  });

  it.each([
    ["roberta", "encoder.layer.0.attention.qkv.weight"],
    ["modernbert", "layers.0.attn.Wqkv.weight"],
    ["t5", "encoder.block.0.layer.0.SelfAttention.relative_attention_bias.weight"],
    ["llama", "layers.0.self_attn.qkv.weight"],
  ])("give %s the gradient of its loss under dropout", async (name, stack) => {
    expect(await run("slopeRatio", name, stack)).toBeCloseTo(1, 1);
  });
});

describe("the device check", () => {
  it.each(["bf16", "fp16"])("passes every architecture in %s on this CPU", async (precision) => {
    const checks = await run("check", precision);
    expect(checks.filter(({ passed }) => !passed)).toEqual([]);
    const covered = checks.filter((check) => check.precision === precision).map(({ architecture }) => architecture);
    expect(new Set(covered)).toEqual(new Set(["roberta", "bert", "modernbert", "t5", "llama", "qwen2"]));
  });

  it("fails an attention that ignores windows, causality and bias", async () => {
    const checks = await run("check", "bf16", { window: 1000, causal: false, bias: null });
    const failedIn = (wanted) =>
      checks.filter(({ passed, precision }) => !passed && precision === wanted).map(({ architecture }) => architecture);
    expect(failedIn("fp32")).toEqual(["modernbert", "t5", "llama", "qwen2"]);
    // Flash attention has no fp32, and takes no bias.
    expect(failedIn("bf16")).toEqual(["modernbert", "llama", "qwen2"]);
  });
});
