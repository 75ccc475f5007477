// Time and memory of `evaluate` on ten detectors of five seeds, without and with validation predictions.
// usage: node bench/many-detectors.js DATA
// DATA holds primevul_{valid,test}.jsonl.gz. The predictions are made up, and reading every file is timed.
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { readDataFile } from "../dist/index.js";
import { Random } from "../dist/support/random.js";
import { hardware, target, timed } from "./harness.js";

const MAIN = fileURLToPath(new URL("../dist/cli/main.js", import.meta.url));
const REPORT_PEAK = 'data:text/javascript,process.on("exit", () => console.error(process.resourceUsage().maxRSS))';

const folder = mkdtempSync(join(tmpdir(), "many-detectors-"));
const [valid, test] = await Promise.all(
  ["valid", "test"].map((split) => readDataFile(join(process.argv[2], `primevul_${split}.jsonl.gz`))),
);

function filesOf(detector, { rows, sha256 }) {
  const paths = [1, 2, 3, 4, 5].map((seed) => {
    const [random, path] = [new Random(detector, seed, sha256), join(folder, `${detector}-${seed}-${sha256}.txt`)];
    const probability = (label) => 1 / (1 + Math.exp(3 - (0.5 + detector / 10) * label - random.normal()));
    writeFileSync(path, rows.map(({ idx, label }) => `${idx}\t${probability(label)}\n`).join(""));
    return path;
  });
  return `d${detector}=${paths}`;
}

const detectors = [...Array(10).keys()];
const untuned = [...detectors.map((detector) => filesOf(detector, test)), "--data", test.path];
const tuning = detectors.flatMap((detector) => ["--valid-predictions", filesOf(detector, valid)]);

async function measure(words) {
  const command = ["--import", REPORT_PEAK, MAIN, "evaluate", ...words];
  const { result, seconds } = await timed(() => spawnSync(process.execPath, command, { encoding: "utf8" }));
  if (result.status !== 0) throw new Error(result.stderr);
  return { seconds, gigabytes: Number(result.stderr.trim().split("\n").at(-1)) / 1e6 };
}

console.log(`${hardware()}; ${test.rows.length} test rows`);
const cases = {
  "10 detectors of 5 seeds": untuned,
  "the same, each tuned on validation,": [...untuned, ...tuning, "--valid-data", valid.path],
};
for (const [name, words] of Object.entries(cases)) {
  const { seconds, gigabytes } = await measure(words);
  target(`${name} take ${seconds.toFixed(1)} s`, "< 30 s", seconds < 30);
  target(`they peak at ${gigabytes.toFixed(2)} GB`, "< 1 GB", gigabytes < 1);
}
rmSync(folder, { recursive: true });
