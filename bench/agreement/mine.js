// Mines curl's repository, and looks for PrimeVul's own pairs of curl and file in what their commits give.
// Usage: npm run bench -- agreement/mine CURL_REPOSITORY FIXES_FILE [FILE_REPOSITORY PRIMEVUL_PAIRS_FOLDER]
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { loadDataset, mineRepository } from "../../dist/index.js";
import { languageOfFile } from "../../dist/languages/languages.js";
import { hardware, peakGigabytes, scratch, target, timed } from "../harness.js";

const [curl, fixes, file, primevul] = process.argv.slice(2);
if (!fixes)
  throw new Error("Usage: npm run bench -- agreement/mine CURL_REPOSITORY FIXES_FILE [FILE_REPOSITORY PAIRS_FOLDER]");

console.log(hardware());
const { result, seconds } = await timed(() => mineRepository({ repository: curl, fixes, out: join(scratch, "all") }));
const { listed, vulnerable, benign, pairs, outcomes } = result.counts;
const entries = readFileSync(fixes, "utf8").trim().split("\n").length - 1;
console.log(`${vulnerable} vulnerable, ${benign} benign, ${pairs} pairs, from ${outcomes.mined} commits`);
target(`${seconds.toFixed(1)} s`, "under 120 s", seconds < 120);
target(`${peakGigabytes().toFixed(2)} GB, without git's process`, "under 1 GB", peakGigabytes() < 1);
target(`${listed} of ${entries} entries accounted for`, "all", listed === entries);

async function pairsIn(source) {
  const files = Object.values((await loadDataset(source, { paired: true })).splits).map(({ paired }) => paired.rows);
  const halves = (rows, at) => rows.slice(at, at + 2).sort((a, b) => b.label - a.label);
  return files.flatMap((rows) => rows.flatMap((_, at) => (at % 2 ? [] : [halves(rows, at)])));
}

const code = ({ func }) => languageOfFile(".c").compact(func).replace(/\s+/g, "");

for (const [at, pair] of (primevul ? await pairsIn(primevul) : []).entries()) {
  const [{ project, commit }] = pair;
  const repository = { curl, file }[project];
  if (!repository) continue;
  const [list, out] = [join(scratch, `${at}.txt`), join(scratch, String(at))];
  writeFileSync(list, commit);
  const { commits, counts } = await mineRepository({ repository, fixes: list, out, doubtful: true });
  // Some of PrimeVul's texts lack their first or last lines.
  const holds = (mined) => mined.every((half, side) => code(half).includes(code(pair[side])));
  const found = counts.pairs > 0 && (await pairsIn(out)).find(holds);
  const lacking = found ? found.map((half, side) => code(half).length - code(pair[side]).length) : [];
  const changes = commits[0].changes.map(({ name, rule }) => `${name} (${rule})`).join(", ");
  const note = found ? `; PrimeVul's halves lack ${lacking.join(" and ")} characters of code` : "";
  target(`${project} ${commit}: ${commits[0].outcome} ${changes}${note}`, "PrimeVul's pair", Boolean(found));
}
