import { linkSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { PAPER_STRATEGIES } from "../../../dist/records/run-settings.js";
import { scratch } from "../../harness.js";
import { importFromTests } from "../../import-from-tests.js";

const { encoder, everyNth, noisyLogits, rowsOf, saveStudy } = await importFromTests("harness/saved-study.js");

const full = (count) => rowsOf(everyNth(count, 37));
const paired = (pairs) => rowsOf(everyNth(2 * pairs, 2), { paired: true });

/** Every grid has Table 1's 15 rows of three seeds. Runs of one seed share their files, through hard links. */
export async function generateStudy(runs) {
  const rows = { valid: full(25_430), test: full(25_911), "valid-paired": paired(562), "test-paired": paired(564) };
  const plan = Array.from({ length: runs }, (_, index) => {
    const [seed, row, rate] = [index % 3, Math.floor(index / 3) % 15, Math.floor(index / 45)];
    const settings = { model: `model-${row % 3}`, strategy: PAPER_STRATEGIES[row % 5], lr: (rate + 1) * 1e-5, seed };
    const logits = index < 3 ? (set) => noisyLogits(rows[set].label, 1, seed, set) : undefined;
    return { run: `run-${index}`, settings: encoder(settings), logits };
  });
  const folder = await saveStudy(mkdtempSync(join(scratch, "study-")), { rows, plan });
  for (const { run, settings } of plan.slice(3)) {
    const [source, copy] = [plan[settings.seed].run, run].map((name) => join(folder, "runs", name));
    mkdirSync(copy);
    for (const file of readdirSync(source)) linkSync(join(source, file), join(copy, file));
  }
  const record = join(folder, "study.json");
  const study = JSON.parse(readFileSync(record, "utf8"));
  study.data.inputs.train = { file: "train", sha256: "train", rows: 184_427, vulnerable: 4985, paired: false };
  writeFileSync(record, JSON.stringify(study));
  return folder;
}
