// Checks a GPU, times it beside the Trainer and prints what a bug report needs. It downloads nothing: npm run gpu
import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { release, type } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { readEncoderConfig } from "../../dist/model/architectures/architectures.js";
import { version } from "../../dist/support/version.js";
import { scratch } from "../harness.js";
import { contest, faster, hostTime, openBench, readFlags, shareLibtorch } from "./contest.js";
import { drawRows, madeUpTexts } from "./workload.js";

/** transformers' defaults give the rest of roberta-base's shape, which is CodeBERT's. */
const CONFIG = { model_type: "roberta", vocab_size: 50265, max_position_embeddings: 514, type_vocab_size: 1 };

function show(program, ...args) {
  const { stdout, stderr, error, status } = spawnSync(program, args, { encoding: "utf8" });
  console.log(error ? `${program}: ${error.message}` : `${stdout}${stderr}`.trim());
  return status === 0;
}

const flags = readFlags({ device: "cuda", rounds: "1", "batch-size": "16", steps: "50" });
console.log(`vulnassay ${version} on ${type()} ${release()} ${process.arch}`);
show("git", "describe", "--always", "--dirty");
show("nvidia-smi", "--query-gpu=name,driver_version,compute_cap,memory.total,memory.used", "--format=csv");
await shareLibtorch();
const cli = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));
if (!show(process.execPath, cli, "setup", "--check", "--device", flags.device)) process.exit(1);

const bench = await openBench(flags);
writeFileSync(join(scratch, "config.json"), JSON.stringify(CONFIG));
const model = { folder: scratch, weights: null, config: await readEncoderConfig(scratch) };
const sizes = { maxLength: 512, batchSize: Number(flags["batch-size"]), steps: Number(flags.steps) };
const work = { ...drawRows(madeUpTexts(sizes), { opening: [0], closing: [2] }, sizes), ...sizes, score: true };
const { paper, tuned, ours } = contest(
  bench,
  "Random weights and tokens at L = 512",
  ["paper", "tuned", "ours"],
  model,
  work,
);
faster("training against the paper's recipe", ours.training / paper.training, 8);
faster(`training against the tuned Trainer of transformers ${tuned.version}`, ours.training / tuned.training, 2.2);
hostTime(bench);
