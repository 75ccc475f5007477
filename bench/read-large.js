// Usage: node bench/read-large.js [DATA_FOLDER]
// Reads a generated 1 GB JSONL file, twice V8's longest string. With DATA_FOLDER it also times primevul-rebuilt.
import { createHash } from "node:crypto";
import { mkdtemp, rm, stat, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { loadDataset } from "../dist/data/load-dataset.js";
import { readDataFile } from "../dist/data/read-file.js";
import { hardware, peakGigabytes, target, timed } from "./harness.js";

const ROWS = 470_000;
const BODY = '\tif (length > sizeof(buffer))\n\t\treturn fail("too long");\n'.repeat(32);
const idOf = (i) => String(10n ** 38n + BigInt(i));
const funcOf = (i) => `int copy_${i}(char *buffer, size_t length)\n{\n${BODY}}`;
const labelOf = (i) => +(i % 33 === 0);

function* lines(hash) {
  for (let start = 0; start < ROWS; start += 1000) {
    let text = "";
    for (let i = start; i < start + 1000; i++) {
      text += `{"idx": ${idOf(i)}, "target": ${labelOf(i)}, "func": ${JSON.stringify(funcOf(i))}}\n`;
    }
    hash.update(text);
    yield text;
  }
}

async function measured(work) {
  const before = process.cpuUsage();
  const { result, seconds } = await timed(work);
  const { user, system } = process.cpuUsage(before);
  const cpu = ((user + system) / 1e6).toFixed(1);
  return { result, cost: `${seconds.toFixed(1)} s (${cpu} s of CPU), peak ${peakGigabytes().toFixed(2)} GB` };
}

async function readRebuilt(dataFolder) {
  const { result, cost } = await measured(() => loadDataset(join(dataFolder, "primevul-rebuilt")));
  const rows = Object.values(result.splits).reduce((sum, { full }) => sum + full.rows.length, 0);
  console.log(`primevul-rebuilt: ${rows} rows and their paired files in ${cost}`);
}

async function readGenerated(path) {
  const hash = createHash("sha256");
  await writeFile(path, lines(hash));
  const { size } = await stat(path);
  const { result, cost } = await measured(() => readDataFile(path));
  const intact =
    result.sha256 === hash.digest("hex") &&
    result.rows.length === ROWS &&
    result.rows.every((row, i) => row.idx === idOf(i) && row.label === labelOf(i) && row.func === funcOf(i));
  const figure = `${(size / 1e9).toFixed(2)} GB, ${result.rows.length} rows in ${cost}`;
  target(figure, "1 GB reads, every row intact", intact && size >= 1e9);
}

console.log(hardware());
if (process.argv[2]) await readRebuilt(process.argv[2]);
const folder = await mkdtemp(join(tmpdir(), "vulnassay-bench-"));
try {
  await readGenerated(join(folder, "large.jsonl"));
} finally {
  await rm(folder, { recursive: true });
}
