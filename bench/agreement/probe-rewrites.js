// How many functions each rewrite acts on, and how long all of them take.
// Usage: npm run bench -- agreement/probe-rewrites FILE
import { readRows } from "../../dist/index.js";
import { rewriteRows } from "../../dist/probe/rewrite-rows.js";
import { CHANGE_NAMES } from "../../dist/records/probe.js";
import { hardware, peakGigabytes, target, timed } from "../harness.js";

const [path] = process.argv.slice(2);
if (!path) throw new Error("Usage: npm run bench -- agreement/probe-rewrites FILE");

const data = await readRows(path);
const { result: versions, seconds } = await timed(() => rewriteRows(data, CHANGE_NAMES, 1));
console.log(hardware());
for (const { name, coverage } of versions) {
  const applies = coverage.rewritten + coverage.unsafe;
  const figure = `${name}: ${coverage.rewritten} of ${applies}, ${((100 * coverage.rewritten) / applies).toFixed(1)}%`;
  if (name !== "placebo") target(figure, "80%", coverage.rewritten >= 0.8 * applies);
  else if (applies > 0) console.log(`        ${figure}`);
}
const pace = `${data.rows.length} functions in ${seconds.toFixed(1)} s and ${peakGigabytes().toFixed(2)} GB`;
if (data.rows.length >= 25_000) target(pace, "25,000 a minute", seconds < (60 * data.rows.length) / 25_000);
else console.log(`        ${pace}`);
