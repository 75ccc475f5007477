// Time and memory of planning, `status` and summarising, for 81 and 810 runs with splits of PrimeVul's size.
// usage: node bench/study-scale.js
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { planStudy, reportStudy, studyStatus } from "../dist/index.js";
import { generateStudy } from "./generate-study.js";
import { hardware, peakGigabytes, target, timed } from "./harness.js";

const SPLIT_ROWS = { train: 184_427, valid: 25_430, test: 25_911 };
const BODY = '\tif (length > sizeof(buffer))\n\t\treturn fail("too long");\n'.repeat(24);

/** Each returns the number of runs that it saw. */
const STEPS = {
  async planning({ data, runs }) {
    const narrow = runs === 81 ? { strategy: "baseline", batchSize: 8 } : {};
    return (await planStudy({ preset: "paper", paired: false, data, ...narrow })).plan.runs;
  },
  status: async ({ study }) => (await studyStatus(study)).done,
  "summary and report": async ({ study }) => (await reportStudy(study)).plan.done,
};

function generateData() {
  const folder = mkdtempSync(join(tmpdir(), "vulnassay-bench-"));
  for (const [split, length] of Object.entries(SPLIT_ROWS)) {
    const line = (_, idx) => JSON.stringify({ idx, target: Number(idx % 37 === 0), func: `int f${idx}() {\n${BODY}}` });
    writeFileSync(join(folder, `${split}.jsonl`), Array.from({ length }, line).join("\n"));
  }
  return folder;
}

async function measureHere({ step, ...input }) {
  const before = process.cpuUsage();
  const { result, seconds } = await timed(() => STEPS[step](input));
  if (result !== input.runs) throw new Error(`${step} saw ${result} runs of ${input.runs}.`);
  const { user, system } = process.cpuUsage(before);
  return { seconds, cpu: (user + system) / 1e6, gigabytes: peakGigabytes() };
}

function measureInChild(job) {
  return JSON.parse(execFileSync(process.execPath, [fileURLToPath(import.meta.url), JSON.stringify(job)]));
}

if (process.argv[2]) {
  console.log(JSON.stringify(await measureHere(JSON.parse(process.argv[2]))));
} else {
  console.log(hardware());
  const data = generateData();
  const studies = [];
  for (const runs of [81, 810]) studies.push({ runs, study: await generateStudy(runs) });
  const cost = ({ seconds, cpu }) => `${seconds.toFixed(2)} s (${cpu.toFixed(2)} s of CPU)`;
  for (const step of Object.keys(STEPS)) {
    const [few, many] = studies.map((study) => measureInChild({ step, data, ...study }));
    const ratio = many.seconds / few.seconds;
    target(`${step}: 810 runs peak at ${many.gigabytes.toFixed(2)} GB`, "< 2 GB", many.gigabytes < 2);
    target(`${step}: ${cost(many)} against ${cost(few)} for 81 runs, ${ratio.toFixed(1)}×`, "≤ 12×", ratio <= 12);
  }
  for (const folder of [data, ...studies.map(({ study }) => study)]) rmSync(folder, { recursive: true });
}
