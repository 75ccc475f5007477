import { join } from "node:path";
import { Random } from "../../src/support/random.js";
import { scratch, writeJsonl } from "./files.js";

/** Flags that train `tiny` on toy data in about a second. */
export const QUICK = ["--model", "tiny", "--epochs", 2, "--batch-size", 8, "--max-length", 48];

/** Short functions, one in `every` of them vulnerable, by a call that gives it away. */
export function toyRows(split, count, every = 5) {
  const random = new Random("toy", split);
  return Array.from({ length: count }, (_, row) => {
    const target = Number(row % every === 0);
    const call = target ? "gets(line)" : "puts(line)";
    const func = `int ${split}_${row}(char *line) { ${call}; return ${random.int(10 ** (1 + random.int(5)))}; }`;
    return { idx: row, func, target, commit_message: `change ${random.int(9)}` };
  });
}

/** A folder of three splits. `change` may replace a split's rows, or return null to leave its file out. */
export function toyData(change = (rows) => rows, every = 5) {
  const folder = scratch();
  for (const [split, count] of Object.entries({ train: 160, valid: 40, test: 40 })) {
    const rows = change(toyRows(split, count, every), split);
    if (rows) writeJsonl(join(folder, `${split}.jsonl`), rows);
  }
  return folder;
}
