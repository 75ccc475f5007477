import { cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { loadModel } from "../../src/index.js";
import { cli, cliJson } from "../harness/cli.js";
import { fixture, scratch, writeJsonl } from "../harness/files.js";
import { startHub } from "../harness/hub-server.js";
import { repoOf } from "../harness/studies.js";
import { toyData } from "../harness/toy-data.js";

const readJson = (...path) => JSON.parse(readFileSync(join(...path), "utf8"));
const offline = () => ({ env: { HF_HOME: scratch(), HF_HUB_CACHE: "", HF_HUB_OFFLINE: "1" } });
const dryRun = (...flags) => cliJson(["study", "--dry-run", ...flags], offline());

/** A small trained classifier, in whose vocabulary `a` and `b` are one token each. A BERT's weights fit 320 positions only. */
function wordModel(positions, architecture = "bert") {
  const folder = scratch();
  cpSync(fixture("architectures", architecture, "model.safetensors"), join(folder, "model.safetensors"));
  const config = {
    ...readJson(fixture("architectures", architecture, "config.json")),
    max_position_embeddings: positions,
  };
  writeFileSync(join(folder, "config.json"), JSON.stringify(config));
  writeFileSync(join(folder, "vocab.txt"), "[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\na\nb\n");
  writeFileSync(join(folder, "tokenizer_config.json"), JSON.stringify({ tokenizer_class: "BertTokenizer" }));
  return folder;
}

/** A trained RoBERTa that vulnassay has no record of. Its 514 positions start after the padding token's id. */
function foreignModel(length) {
  const folder = scratch();
  cpSync(fixture("released", "study", "runs", "tiny_focal_lr2e-3_L32_b8_e1_seed1_b512830e976b", "model"), folder, {
    recursive: true,
  });
  rmSync(join(folder, "vulnassay.json"));
  const config = { ...readJson(folder, "config.json"), pad_token_id: 513 - length };
  writeFileSync(join(folder, "config.json"), JSON.stringify(config));
  return folder;
}

/** With room for 4 tokens of text, the last three are cut, and the last is the same input twice. */
const PAIRS = [
  ["a a a a", "a a a b"],
  ["a a a", "a a a a"],
  ["a a a b a", "a a a a a"],
  ["a", "a a a a a a"],
  ["a a a a", "a a a a b"],
];

function pairedData() {
  const folder = scratch();
  const rows = PAIRS.flatMap((halves) => halves.map((func, half) => ({ func, target: 1 - half })));
  for (const split of ["train", "valid", "test"]) writeJsonl(join(folder, `${split}_paired.jsonl`), rows);
  return folder;
}

describe("a plan without --max-length", () => {
  it("gives each model its own length, and counts the pairs that it cuts", async () => {
    const [short, long] = [wordModel(6), wordModel(2048)];
    const flags = [
      "--data",
      pairedData(),
      "--model",
      `${short},${long},codebert`,
      "--strategy",
      "baseline",
      "--seed",
      1,
    ];
    const { plan, defaultLengths } = await dryRun(...flags);
    expect(plan.runs).toBe(3);
    expect(defaultLengths).toMatchObject([
      { model: short, maxLength: 6, cuts: { pairs: 15, cut: 9, identical: 3 } },
      { model: long, maxLength: 512, cuts: { pairs: 15, cut: 0, identical: 0 } },
      { model: "codebert", maxLength: 512, cuts: null },
    ]);
    const text = (await cli(["study", "--dry-run", ...flags], offline())).stdout.replace(/\s+/g, " ");
    expect(text).toContain(`max-length 6 (${short}), 512 (${long}), 512 (codebert)`);
    expect(text).toContain("of 15 pairs, 9 (60.0%) have a half that is cut, and 3 (20.0%) are the same input twice.");
  });

  it("agrees with the audit", async () => {
    const [model, data] = [wordModel(6), pairedData()];
    const { cuts } = (await dryRun("--data", data, "--model", model)).defaultLengths[0];
    const { truncation } = await cliJson(["audit", data, "--tokenizer", model, "--max-length", 6]);
    expect(truncation[0]).toMatchObject({ pairs: cuts.pairs, identicalPairs: cuts.identical });
  });

  it("counts no cuts where functions are read whole", async () => {
    const { defaultLengths } = await dryRun("--data", pairedData(), "--model", wordModel(6), "--reading", "windows");
    expect(defaultLengths).toMatchObject([{ maxLength: 6, cuts: null }]);
  });

  it("says when a length cannot be known", async () => {
    const { plan, grid, defaultLengths, notes } = await dryRun("--model", "someone/model");
    expect([plan.runs, grid.maxLength, defaultLengths[0].maxLength]).toEqual([15, [], null]);
    expect(notes.join()).toMatch(/default length of someone\/model is not known.*offline/i);
    expect(await dryRun("--model", "someone/model", "--max-length", 64)).toMatchObject({
      defaultLengths: [],
      notes: [],
    });
  });

  it("sets today's models beside UniXcoder under the modern preset", async () => {
    const { plan, grid, data } = await dryRun("--preset", "modern");
    expect([plan, grid.model, data.inputs.train.paired]).toEqual([
      { runs: 18, distinct: 18 },
      ["unixcoder", "modernbert", "codet5"],
      false,
    ]);
  });
});

it("trains and audits at a hub model's own length, and keeps it when the hub moves on", async () => {
  const hub = await startHub({ "lab/model": repoOf(foreignModel(300), "a".repeat(40)) });
  try {
    const [out, options] = [scratch(), { env: hub.env(scratch()) }];
    const flags = ["--data", toyData(), "--model", "lab/model", "--strategy", "baseline", "--seed", 1, "--epochs", 1];
    const command = ["study", ...flags, "--threads", 1, "--out", out];
    // The hub refuses only the first request, so the weights could be had, but not the length to train at.
    hub.intercept = (_, response) => hub.requests.length === 1 && response.writeHead(403).end();
    await expect(cliJson(command, options)).rejects.toThrow(/^error: .*lab\/model/m);
    await cliJson([...command, "--dry-run"], options);
    expect(hub.requests.filter(({ url }) => url.includes("safetensors"))).toEqual([]);
    const { best } = await cliJson(command, options);
    expect(best[0].settings.maxLength).toBe(300);
    expect(readJson(out, "audit.json").truncation.map(({ maxLength }) => maxLength)).toEqual([300, 300]);
    expect(readJson(out, "runs", best[0].runs[0], "run.json").architecture).toEqual({
      modelType: "roberta",
      pooling: "first",
    });

    hub.repos["lab/model"] = repoOf(foreignModel(250), "b".repeat(40));
    expect((await cliJson(command, options)).best[0].runs).toEqual(best[0].runs);
    expect((await cliJson(["study", ...flags, "--dry-run", "--out", scratch()], options)).grid.maxLength).toEqual([
      250,
    ]);
  } finally {
    await hub.close();
  }
});

it("reads with another tool's classifier at its own length", async () => {
  expect((await loadModel(foreignModel(300))).input.maxLength).toBe(300);
  expect((await loadModel(wordModel(8192, "modernbert"))).input.maxLength).toBe(8192);
});

it("trains each architecture at its own length, and says how it was pooled", async () => {
  const positions = { modernbert: 8192, "modernbert-cls": 2048, t5: undefined, llama: 131_072 };
  const models = Object.entries(positions).map(([architecture, count]) => wordModel(count, architecture));
  const out = scratch();
  const flags = ["--data", pairedData(), "--model", models, "--strategy", "baseline", "--seed", 1, "--epochs", 1];
  const { code, stderr } = await cli(["study", ...flags, "--lora", 2, "--threads", 1, "--out", out]);
  expect(code, stderr).toBe(0);
  expect(stderr).toContain(`${models[0]} at 8192 tokens, its default: of 15 pairs, 0 (0.0%)`);
  const records = readJson(out, "summary.json").best.map(({ runs }) => readJson(out, "runs", runs[0], "run.json"));
  expect(records.map(({ settings, architecture }) => [settings.maxLength, architecture.pooling])).toEqual([
    [8192, "mean"],
    [2048, "first"],
    [512, "mean"],
    [8192, "last"],
  ]);
  const audited = readJson(out, "audit.json").truncation.map(({ maxLength }) => maxLength);
  expect(audited).toEqual([8192, 2048, 512, 8192]);
});
