// Time and memory of reporting 81 and 810 generated runs with splits of PrimeVul's size.
// usage: node bench/summary.js
import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { reportStudy } from "../dist/index.js";
import { generateStudy } from "./generate-study.js";
import { hardware, peakGigabytes, target, timed } from "./harness.js";

async function measureInChild(runs) {
  const folder = await generateStudy(runs);
  const output = execFileSync(process.execPath, [fileURLToPath(import.meta.url), folder]);
  rmSync(folder, { recursive: true });
  return JSON.parse(output);
}

if (process.argv[2]) {
  const {
    result: { judgements, ...result },
    seconds,
  } = await timed(() => reportStudy(process.argv[2]));
  console.log(JSON.stringify({ seconds, gigabytes: peakGigabytes(), bytes: JSON.stringify(result).length }));
} else {
  const [few, many] = [await measureInChild(81), await measureInChild(810)];
  const ratio = many.seconds / few.seconds;
  console.log(`${hardware()}\nThe summary of 810 runs is ${(many.bytes / 1e6).toFixed(1)} MB of JSON.`);
  target(`810 runs peak at ${many.gigabytes.toFixed(2)} GB`, "< 2 GB", many.gigabytes < 2);
  const times = `${many.seconds.toFixed(1)} s against ${few.seconds.toFixed(1)} s for 81`;
  target(`810 runs take ${times}: ${ratio.toFixed(1)}×`, "≤ 12×", ratio <= 12);
}
