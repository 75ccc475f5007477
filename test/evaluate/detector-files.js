import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Random } from "../../src/support/random.js";
import { scratch, writeJsonl } from "../harness/files.js";

export function writeLines(lines, name = "predictions.txt") {
  const path = join(scratch(), name);
  writeFileSync(path, `${lines.join("\n")}\n`);
  return path;
}

/** A data file with these labels. `fields(row, label)` adds to each record. */
export function dataFile(labels, { name = "test.jsonl", fields } = {}) {
  const record = (target, row) => ({
    idx: 1000 + row,
    func: `int ${name[0]}${1000 + row};`,
    target,
    ...fields?.(row, target),
  });
  return writeJsonl(join(scratch(), name), labels.map(record));
}

/** A file of probabilities whose log-odds are `scale` times normal noise, shifted by `signal` when vulnerable. */
export function noisyFile(labels, signal, seed, scale = 1) {
  const random = new Random("detector", seed);
  return writeLines(labels.map((label) => 1 / (1 + Math.exp(-scale * (signal * (label - 0.5) + random.normal())))));
}
