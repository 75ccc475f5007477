// Near-duplicate search in the test split against datasketch's MinHashLSH: npm run bench -- agreement/near-duplicates DATA
// Our time runs from the text to exactly checked findings. datasketch's covers only hashing, indexing and querying.
import { findNearCopies } from "../../dist/audit/checks/near-copies.js";
import { buildCorpus } from "../../dist/audit/corpus.js";
import { loadDataset } from "../../dist/data/load-dataset.js";
import { hardware, median, referenceOn, target, timed } from "../harness.js";

const { name, splits } = await loadDataset(process.argv[2]);
const { full } = splits.test;
const search = async () => findNearCopies((await buildCorpus({ splits: { test: { full } } })).entries);

const runs = [];
for (let run = 0; run < 3; run++) runs.push(await timed(search));
const seconds = median(runs.map((run) => run.seconds));
const texts = full.rows.map((row) => row.func);
const python = referenceOn("near_duplicates.py", texts);

const groupOf = new Map(runs[0].result.flatMap((flag) => flag.entries.map(({ row }) => [row.position, flag])));
const found = python.pairs.filter(([a, b]) => groupOf.has(a) && groupOf.get(a) === groupOf.get(b)).length;
const speedUp = python.seconds / seconds;

console.log(`${hardware()}\n${texts.length} rows of ${name}`);
console.log(`vulnassay ${seconds.toFixed(2)} s, ${groupOf.size} rows with a near-duplicate`);
console.log(
  `datasketch ${python.seconds.toFixed(2)} s, ${new Set(python.pairs.flat()).size} rows once checked exactly`,
);
target(`${speedUp.toFixed(1)}× as fast`, "5× or more", speedUp >= 5);
target(
  `${found} of datasketch's ${python.pairs.length} pairs found`,
  "95% or more",
  found >= 0.95 * python.pairs.length,
);
