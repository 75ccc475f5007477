// What the speed benchmarks share: one libtorch for every side, and turns in processes of their own.
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { textTable } from "../../dist/report/render/text.js";
import { torchOfPython } from "../../dist/torch/engine/libtorch.js";
import { ALLOCATOR_ENV, WORKER_ENV, Workers } from "../../dist/train/workers.js";
import { hardware, median, PYTHON, reference, scratch, target } from "../harness.js";

export function readFlags(own) {
  const defaults = { device: "auto", precision: "auto", threads: String(availableParallelism()), rounds: "3", ...own };
  const options = Object.entries(defaults).map(([name, value]) => [name, { type: "string", default: value }]);
  return parseArgs({ options: Object.fromEntries(options) }).values;
}

/** Makes our side use the very libtorch of the Python side. */
export async function shareLibtorch() {
  const torch = await torchOfPython(PYTHON);
  if (!torch) throw new Error(`${PYTHON} has no torch. Set VULNASSAY_PYTHON: see docs/development.md.`);
  process.env.VULNASSAY_TORCH = torch.root;
}

/** The device, precision and threads that all sides get. */
export async function openBench(flags) {
  await shareLibtorch();
  const threads = Number(flags.threads);
  const workers = new Workers({ device: [flags.device], threads }, (event) => console.error(event.message));
  const { worker, device, batchTokens } = await workers.get(0);
  await workers.close();
  const precision = flags.precision === "auto" ? device.precision : flags.precision;
  console.log(
    `${hardware()}; torch ${worker.engine.torch.version} on ${device.name}, ${precision}, ${threads} threads`,
  );
  if (device.precision === "fp32") console.log("This device has no fast bf16.");
  return { engine: worker.engine, device, batchTokens, precision, threads, rounds: Number(flags.rounds) };
}

/** Runs a script of this folder in a process that is set up as a worker is, and returns the JSON that it prints. */
export function inWorker({ engine }, script, args) {
  const path = fileURLToPath(new URL(script, import.meta.url));
  const env = { ...WORKER_ENV, ...process.env, ...engine.env };
  return JSON.parse(execFileSync(process.execPath, [path, ...args], { env }));
}

const SIDES = {
  paper: ["Trainer, as in the paper", (_, file) => reference("trainer.py", [file, "paper"])],
  tuned: ["Trainer, tuned", (_, file) => reference("trainer.py", [file, "tuned"], ALLOCATOR_ENV)],
  ours: ["vulnassay", (bench, file) => inWorker(bench, "ours.js", [file])],
};

/** One side's turn at some work: rows and batches as `drawRows` gives them, and any of `lora` and `score`. */
export function turn(bench, side, { folder, weights, config }, work) {
  const { precision, threads, device } = bench;
  const file = join(scratch, "work.json");
  const model = {
    folder,
    weights,
    padTokenId: config.padTokenId,
    microBatchTokens: bench.batchTokens(config),
    lora: 0,
  };
  const where = { precision, threads, device: device.name, flashAttention: device.flashAttention };
  writeFileSync(file, JSON.stringify({ ...model, ...where, score: false, ...work }));
  return SIDES[side][1](bench, file);
}

/** Lets some sides take turns, prints their medians, and returns those by side. */
export function contest(bench, title, sides, model, work) {
  const rounds = Array.from({ length: bench.rounds }, () => sides.map((side) => turn(bench, side, model, work)));
  const tokens = work.rows.flat().length;
  const results = sides.map((side, index) => {
    const middle = (key) => median(rounds.map((round) => round[index][key]));
    const scoring = work.score ? tokens / middle("scoreSeconds") : null;
    return [
      side,
      { ...rounds[0][index], training: tokens / middle("trainSeconds"), scoring, gigabytes: middle("gigabytes") },
    ];
  });
  const cells = results.map(([side, { training, scoring, gigabytes }]) => [
    SIDES[side][0],
    training.toFixed(0),
    scoring?.toFixed(0) ?? "",
    gigabytes.toFixed(2),
  ]);
  console.log(`\n${title}: ${work.rows.length} rows, ${tokens} tokens`);
  console.log(textTable(["", "trained tokens/s", "scored tokens/s", "peak GB"], cells));
  const { ours, ...others } = Object.fromEntries(results);
  const least = Math.min(...Object.values(others).map(({ gigabytes }) => gigabytes));
  target(`peak memory ${ours.gigabytes.toFixed(2)} GB`, `at most ${least.toFixed(2)}`, ours.gigabytes <= least);
  return { ours, ...others };
}

export const faster = (what, ratio, goal) => target(`${what}: ${ratio.toFixed(2)}×`, `${goal}×`, ratio >= goal);

/** A step of 12 layers with next to no arithmetic, on the CPU but by the route that a GPU takes. */
export function hostTime(bench) {
  const turns = Array.from({ length: 3 }, () => [inWorker(bench, "host.js", []), reference("host.py")]);
  const [ours, theirs] = [0, 1].map((side) => median(turns.map((both) => both[side].milliseconds)));
  console.log(`\nThe host's time for a step: ${ours.toFixed(1)} ms, against ${theirs.toFixed(1)} ms for transformers`);
  target(`${((100 * ours) / theirs).toFixed(0)}% of transformers' time`, "at most 60%", ours <= 0.6 * theirs);
}
