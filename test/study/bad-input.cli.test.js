import { appendFileSync, cpSync, readdirSync, readFileSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { trainTokenizer } from "../../src/tokenizer/train-tokenizer.js";
import { cli } from "../harness/cli.js";
import { fixture, scratch } from "../harness/files.js";
import { QUICK, toyData } from "../harness/toy-data.js";

const data = toyData();
// Any attempt to start the engine would fail with another message, so each refusal comes before training.
const env = { VULNASSAY_TORCH: "/no/such/torch" };

async function expectRefusal(args, cause) {
  const { code, stdout, stderr } = await cli(args, { env });
  expect({ code, stdout }).toEqual({ code: 2, stdout: "" });
  expect(stderr).toMatch(cause);
  expect(stderr).not.toMatch(/^\s+at /m);
}

async function checkpoint(change) {
  const folder = scratch();
  cpSync(fixture("encoder", "codebert"), folder, { recursive: true });
  await (await trainTokenizer(["int main"], 300)).save(folder);
  change(join(folder, "pytorch_model.bin"), folder);
  return folder;
}

describe.each(["study", "train"])("%s refuses, and writes nothing for,", (command) => {
  const refuses = async (flags, cause) => {
    const out = scratch();
    await expectRefusal([command, ...flags, "--out", out], cause);
    expect(readdirSync(out)).toEqual([]);
  };

  it("a missing split", () =>
    refuses(["--data", toyData((rows, split) => split !== "valid" && rows), ...QUICK], /no valid split/));

  it("a broken line", () => {
    const folder = toyData();
    appendFileSync(join(folder, "test.jsonl"), '{"func": "int f(\n');
    return refuses(["--data", folder, ...QUICK], /test\.jsonl.*line 41/);
  });

  it("a one-class training file", () => {
    const folder = toyData((rows, split) => rows.filter((row) => split !== "train" || row.target === 0));
    return refuses(["--data", folder, ...QUICK], /train\.jsonl has one class only/);
  });

  it("a length past the model's positions", () =>
    refuses(["--data", data, "--model", "tiny", "--max-length", 513], /at most 512 tokens/));

  it("a truncated checkpoint", async () => {
    const model = await checkpoint((weights) => truncateSync(weights, statSync(weights).size - 100));
    await refuses(["--data", data, "--model", model], /pytorch_model\.bin is truncated/);
  });

  it("a pickle that names other code", async () => {
    const model = await checkpoint((weights) => cpSync(fixture("checkpoints", "zip-command.bin"), weights));
    await refuses(["--data", data, "--model", model], /pytorch_model\.bin.*system/);
  });

  it("a checkpoint that does not fit its configuration", async () => {
    const model = await checkpoint((_, folder) => {
      const config = JSON.parse(readFileSync(join(folder, "config.json"), "utf8"));
      writeFileSync(join(folder, "config.json"), JSON.stringify({ ...config, num_hidden_layers: 4 }));
    });
    await refuses(["--data", data, "--model", model], /has no tensor encoder\.layer\.3/);
  });

  it("another model's tokenizer", async () =>
    refuses(["--data", data, "--model", await checkpoint(() => {})], /embeddings for 40/));

  it("commit context without messages", () => {
    const folder = toyData((rows) => rows.map(({ commit_message, ...row }) => row));
    return refuses(["--data", folder, ...QUICK, "--commit-context"], /no commit messages/);
  });

  it("a folder of someone's files", async () => {
    const out = scratch();
    writeFileSync(join(out, "summary.json"), "mine");
    await expectRefusal([command, "--data", data, ...QUICK, "--out", out], /holds other files/);
    expect(readdirSync(out)).toEqual(["summary.json"]);
    expect(readFileSync(join(out, "summary.json"), "utf8")).toBe("mine");
  });
});

const upTo = (count) => Array.from({ length: count }, (_, index) => index + 1).join();

it.each([
  [["study", "--lr", "fast"], /--lr cannot be/],
  [["study", "--epochs", "2.5"], /--epochs cannot be/],
  [["train", "--epochs", "1e9"], /--epochs cannot be.*the limit is 100,000 epochs/],
  [["study", "--seed", upTo(1000), "--epochs", upTo(1000), "--batch-size", upTo(1000)], /5,000,000,000 cells.*100,000/],
  [["study", "--one-factor", "--seed", upTo(1000), "--epochs", upTo(1000)], /1,004,000 cells.*100,000/],
  [["study", "--seed", "1,-2"], /--seed cannot be/],
  [["study", "--strategy", "smote"], /--strategy cannot be.*class-weights/],
  [["study", "--device", "gpu"], /--device cannot be/],
  [["study", "no-such.yaml"], /Cannot read .*yaml/],
  [["train", "--seed", "1,2"], /takes one value/],
  [
    ["predict", "--model", "tokens", "--data", join(data, "test.jsonl"), "--out", "unused.txt"],
    /must be trained first/,
  ],
])("refuses command %#", expectRefusal);
