import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { loadDataset } from "../../src/data/load-dataset.js";
import { Random } from "../../src/support/random.js";
import { scratch, writeJsonl } from "../harness/files.js";

/** A well-formed function of about 330 tokens that resembles no other. */
export function func(name) {
  const random = new Random("function", name);
  const statements = Array.from({ length: 36 }, () => `  n = step${random.int(1e4)}(n, ${random.int(1e4)});\n`);
  return `int ${name}(int n)\n{\n${statements.join("")}  return n;\n}\n`;
}

/** `text` with one more statement, which leaves about 95% of its 5-grams shared. */
export function edited(text, bound = 0) {
  return text.replace("  return n;", `  if (n < ${bound}) n = 0;\n  return n;`);
}

export const benign = (text, fields) => ({ func: text, target: 0, ...fields });
export const vulnerable = (text, fields) => ({ func: text, target: 1, ...fields });
export const pair = (before, after = edited(before), fields = {}) => [
  vulnerable(before, fields),
  benign(after, fields),
];

/** Writes `{ train: records, test_paired: records, … }` as a folder of JSONL files. */
export function writeDataset(files) {
  const folder = join(scratch(), "data");
  mkdirSync(folder);
  for (const [name, records] of Object.entries(files)) writeJsonl(join(folder, `${name}.jsonl`), records);
  return folder;
}

export function dataset(files) {
  return loadDataset(writeDataset(files));
}

/** The rows of each finding of a check, as `file:row`. */
export function found(audit, check) {
  return audit.findings
    .filter((finding) => finding.check === check)
    .map(({ rows }) => rows.map(({ file, row }) => `${file.replace(".jsonl", "")}:${row}`).join(" "));
}

/** The Jaccard index of token 5-grams, by a regular expression and sets of strings. */
export function referenceJaccard(a, b) {
  const TOKEN =
    /\/\*[\s\S]*?\*\/|\/\/.*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|\w+|<<=|>>=|->|\+\+|--|<<|>>|&&|\|\||::|[-+*/%&|^<>=!]=|\S/g;
  const [first, second] = [a, b].map((text) => {
    const tokens = (text.match(TOKEN) ?? []).filter((token) => !/^\/[/*]/.test(token));
    return new Set(tokens.slice(4).map((_, i) => tokens.slice(i, i + 5).join("\0")));
  });
  const shared = [...first].filter((gram) => second.has(gram)).length;
  return shared / (first.size + second.size - shared);
}
