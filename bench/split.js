// The time and peak memory of reading, splitting and writing a dataset: node bench/split.js DATA [time|project|commit]
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { loadDataset } from "../dist/data/load-dataset.js";
import { splitDataset } from "../dist/datasets/split/split-dataset.js";
import { hardware, peakGigabytes, target, timed } from "./harness.js";

const [source, by = "commit"] = process.argv.slice(2);
const out = mkdtempSync(join(tmpdir(), "vulnassay-split-"));

console.log(hardware());
try {
  const { result, seconds } = await timed(async () => splitDataset(await loadDataset(source), { by, out }));
  const rows = `${result.total.rows} rows, of which ${result.dropped.length} were dropped`;
  target(`${rows}, in ${seconds.toFixed(0)} s`, "under 120 s", seconds < 120);
  target(`peak memory ${peakGigabytes().toFixed(2)} GB`, "under 2 GB", peakGigabytes() < 2);
} finally {
  rmSync(out, { recursive: true });
}
