// Pair similarity against scikit-learn's TfidfVectorizer: npm run bench -- agreement/similarity DATA
import { pairSimilarities } from "../../dist/audit/pair-similarity.js";
import { loadDataset } from "../../dist/data/load-dataset.js";
import { hardware, median, referenceOn, target, timed } from "../harness.js";

const dataset = await loadDataset(process.argv[2], { paired: true });
const texts = Object.values(dataset.splits).flatMap(({ paired }) => paired.rows.map((row) => row.func));
const pairs = Array.from({ length: texts.length / 2 }, (_, pair) => texts.slice(2 * pair, 2 * pair + 2));

const runs = [];
for (let run = 0; run < 3; run++) runs.push(await timed(() => pairSimilarities(pairs)));
const seconds = median(runs.map((run) => run.seconds));
const python = referenceOn("similarity.py", texts);
const error = Math.max(...python.cosines.map((cosine, pair) => Math.abs(cosine - runs[0].result[pair])));

console.log(`${hardware()}\n${pairs.length} pairs of ${dataset.name}`);
console.log(`vulnassay ${seconds.toFixed(2)} s, scikit-learn ${python.seconds.toFixed(2)} s`);
target(`${(python.seconds / seconds).toFixed(1)}× as fast`, "5× or more", python.seconds / seconds >= 5);
target(`largest difference ${error.toExponential(1)}`, "under 1e-6", error < 1e-6);
