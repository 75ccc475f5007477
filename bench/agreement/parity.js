// Logits of full-size models against transformers, in fp32: npm run bench -- agreement/parity DATA [TOKENIZERS]
// TOKENIZERS has the folders codebert-base, graphcodebert-base and unixcoder-base, each with a config and a tokenizer.
import { mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { loadDataset } from "../../dist/data/load-dataset.js";
import { trainDetector } from "../../dist/index.js";
import { readLogits } from "../../dist/records/logits.js";
import { reference, scratch, target } from "../harness.js";

const [source = "sample", tokenizers] = process.argv.slice(2);
const MAX_LENGTH = 256;
const data = mkdtempSync(join(scratch, "data-"));
const { rows } = (await loadDataset(source, { paired: true })).splits.test.paired;
const line = ({ func, label }) => `${JSON.stringify({ func, target: label })}\n`;
const shortest = rows.toSorted((a, b) => a.func.length - b.func.length).slice(0, 2);
const files = { train: rows.slice(0, 2), valid: rows.slice(0, 2), test: [...rows.slice(2, 6), ...shortest] };
for (const [split, chosen] of Object.entries(files))
  writeFileSync(join(data, `${split}.jsonl`), chosen.map(line).join(""));

const shaped = tokenizers ? reference("parity.py", ["make", tokenizers, scratch]) : [];
for (const model of ["tiny", "FacebookAI/roberta-base", "sentence-transformers/all-MiniLM-L6-v2", ...shaped]) {
  // A rate this small moves no weight: the run only adds a head, scores, and saves.
  const settings = { model, data, lr: 1e-30, epochs: 1, maxLength: MAX_LENGTH, precision: "fp32" };
  const run = await trainDetector({ ...settings, out: mkdtempSync(join(scratch, "run-")) });
  const ours = await readLogits(join(run.folder, "logits.test.npy"), run.inputs.test.rows);
  const original = model === "tiny" ? run.model : model;
  const theirs = reference("parity.py", ["logits", original, run.model, join(data, "test.jsonl"), MAX_LENGTH]);
  for (const [which, logits] of Object.entries(theirs)) {
    const difference = Math.max(...logits.map((value, index) => Math.abs(value - ours[index])));
    target(
      `${model.replace(scratch, "shaped like ")}, ${which}: ${difference.toExponential(1)}`,
      "1e-4",
      difference <= 1e-4,
    );
  }
}
