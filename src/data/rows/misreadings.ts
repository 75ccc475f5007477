import type { OnProgress } from "../../support/progress.js";
import type { DataFile, LabelledRow } from "../row.js";

const PYTHON_START = /^\s*(?:@.*\n\s*)?(?:async )?def \w+\(/;

/** Warns once where the `files` of `source` are plainly something else than they were read as. */
export function warnOfMisreading(source: string, files: readonly DataFile[], onProgress?: OnProgress): void {
  const warn = (message: string) => onProgress?.({ type: "warning", message: `${source}: ${message}` });
  // With a before and an after in each record, `--paired` would pair those.
  if (files.every(({ paired, columns, rows }) => !paired && !columns?.before && arePairs(rows))) {
    warn(
      "each two adjacent rows look like a vulnerable function and its fix. " +
        'To read them as pairs, pass --paired or put "paired" in the name of each file.',
    );
  }
  if (files.some(({ rows }) => rows.some((row) => row.language === undefined && PYTHON_START.test(row.func)))) {
    warn("some functions look like Python, and are read as C. Pass --language python, or add a language column.");
  }
}

/** Labels that alternate are not enough: most halves must also start as each other does, and not as the next pair. */
function arePairs(rows: readonly LabelledRow[]): boolean {
  if (rows.length < 4 || rows.length % 2 === 1) return false;
  const nameAt = (i: number) => rows[i % rows.length].func.split("(", 1)[0].trim();
  let alike = 0;
  for (let i = 0; i < rows.length; i += 2) {
    if (rows[i].label === rows[i + 1].label) return false;
    if (nameAt(i) === nameAt(i + 1) && nameAt(i) !== nameAt(i + 2)) alike++;
  }
  return alike > rows.length / 4;
}
