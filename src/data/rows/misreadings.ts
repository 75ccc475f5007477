import type { OnProgress } from "../../support/progress.js";
import type { DataFile, LabelledRow } from "../row.js";

const PYTHON_START = /^\s*(?:@.*\n\s*)?(?:async )?def \w+\(/;

/** Warns if the files look like pairs but were not read as pairs, or look like Python but were read as C. */
export function warnOfMisreading(source: string, files: readonly DataFile[], onProgress?: OnProgress): void {
  const warn = (message: string) => onProgress?.({ type: "warning", message: `${source}: ${message}` });
  // If each record has a before and an after, `--paired` would pair those and not adjacent rows.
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

/** Whether adjacent rows look like pairs: their labels differ, and most share a name that the next pair lacks. */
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
