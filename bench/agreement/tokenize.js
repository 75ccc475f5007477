// Usage: npm run bench -- agreement/tokenize DATA MODEL
// Tokenizes the test split beside AutoTokenizer, then all of DATA: cut to 510 tokens, whole, and from the cache.
import { createHash } from "node:crypto";
import { loadDataset } from "../../dist/data/load-dataset.js";
import { locateModel } from "../../dist/model/locate-model.js";
import { tokenize } from "../../dist/tokenizer/tokenize.js";
import { loadTokenizer } from "../../dist/tokenizer/tokenizer.js";
import { hardware, peakGigabytes, reference, scratch, target, timed } from "../harness.js";

const [data, model] = process.argv.slice(2);
process.env.VULNASSAY_CACHE = scratch;

const { folder } = await locateModel(model, { weights: false });
const { splits } = await loadDataset(data);
const fileOf = (split) => split.full ?? split.paired;
const textsOf = (file) => file.rows.map((row) => row.func);
console.log(`${hardware()}; ${peakGigabytes().toFixed(2)} GB at peak after reading`);

async function measure(label, texts, limit) {
  const tokenizer = await loadTokenizer(folder);
  const before = process.cpuUsage();
  const { result, seconds } = await timed(() => tokenize(tokenizer, texts, { limit }));
  const { user, system } = process.cpuUsage(before);
  console.log(
    `${label}: ${texts.length} rows, ${result.ids.length} tokens, ${seconds.toFixed(1)} s ` +
      `(${((user + system) / 1e6).toFixed(1)} s of CPU), ${peakGigabytes().toFixed(2)} GB at peak`,
  );
  return result;
}

const test = fileOf(splits.test);
const { ids, offsets } = await measure("test split", textsOf(test));
const digest = createHash("sha256");
for (let row = 0; row < test.rows.length; row++) digest.update(`${ids.subarray(offsets[row], offsets[row + 1])}\n`);
const theirs = reference("token-ids.py", [folder, test.path]);
const equal = digest.digest("hex") === theirs.digest;
target(
  `ids ${equal ? "equal" : "differ from"} AutoTokenizer's, which took ${theirs.seconds.toFixed(1)} s`,
  "equal",
  equal,
);

const texts = Object.values(splits).map(fileOf).flatMap(textsOf);
await measure("first 510 tokens", texts, 510);
await measure("whole rows", texts);
await measure("first 254 tokens, from the cache", texts, 254);
