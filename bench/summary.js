// Time and memory of summarising 81 and 810 generated runs with splits of PrimeVul's size.
// usage: node bench/summary.js
import { execFileSync } from "node:child_process";
import { linkSync, mkdirSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { summarizeStudy } from "../dist/evaluate/summarize-study.js";
import { STRATEGY_NAMES } from "../dist/records/run-settings.js";
import { writeRunsCsv } from "../dist/report/runs-csv.js";
import { encoder, everyNth, noisyLogits, rowsOf, saveStudy } from "../test/harness/saved-study.js";
import { hardware, peakGigabytes, target, timed } from "./harness.js";

const full = (count) => rowsOf(everyNth(count, 37));
const paired = (pairs) => rowsOf(everyNth(2 * pairs, 2), { paired: true });

/** Every grid has Table 1's 15 rows of three seeds. Runs of one seed share their files, through hard links. */
async function generateStudy(runs) {
  const rows = { valid: full(25_430), test: full(25_911), "valid-paired": paired(562), "test-paired": paired(564) };
  const plan = Array.from({ length: runs }, (_, index) => {
    const [seed, row, rate] = [index % 3, Math.floor(index / 3) % 15, Math.floor(index / 45)];
    const settings = { model: `model-${row % 3}`, strategy: STRATEGY_NAMES[row % 5], lr: (rate + 1) * 1e-5, seed };
    const logits = index < 3 ? (set) => noisyLogits(rows[set].label, 1, seed, set) : undefined;
    return { run: `run-${index}`, settings: encoder(settings), logits };
  });
  const folder = await saveStudy(mkdtempSync(join(tmpdir(), "vulnassay-bench-")), { rows, plan });
  for (const { run, settings } of plan.slice(3)) {
    const [source, copy] = [plan[settings.seed].run, run].map((name) => join(folder, "runs", name));
    mkdirSync(copy);
    for (const file of readdirSync(source)) linkSync(join(source, file), join(copy, file));
  }
  return folder;
}

async function measureInChild(runs) {
  const folder = await generateStudy(runs);
  const output = execFileSync(process.execPath, [fileURLToPath(import.meta.url), folder]);
  rmSync(folder, { recursive: true });
  return JSON.parse(output);
}

if (process.argv[2]) {
  const { result, seconds } = await timed(async () => {
    await writeRunsCsv(process.argv[2]);
    return summarizeStudy(process.argv[2]);
  });
  console.log(JSON.stringify({ seconds, gigabytes: peakGigabytes(), bytes: JSON.stringify(result).length }));
} else {
  const [few, many] = [await measureInChild(81), await measureInChild(810)];
  const ratio = many.seconds / few.seconds;
  console.log(`${hardware()}\nThe summary of 810 runs is ${(many.bytes / 1e6).toFixed(1)} MB of JSON.`);
  target(`810 runs peak at ${many.gigabytes.toFixed(2)} GB`, "< 2 GB", many.gigabytes < 2);
  const times = `${many.seconds.toFixed(1)} s against ${few.seconds.toFixed(1)} s for 81`;
  target(`810 runs take ${times}: ${ratio.toFixed(1)}×`, "≤ 12×", ratio <= 12);
}
