import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { auditDataset } from "../../src/audit/audit-dataset.js";
import { PAPER_STRATEGIES } from "../../src/records/run-settings.js";
import { scoredRows } from "../../src/records/scored-rows.js";
import { storeWrongPairs } from "../../src/study/finish-study.js";
import { summarizeStudy } from "../../src/study/summarize-study.js";
import { trainTokenizer } from "../../src/tokenizer/train-tokenizer.js";
import { encoder, noisyLogits, saveStudy } from "./saved-study.js";

export const PAPER_GRID = {
  model: ["codebert", "graphcodebert", "unixcoder"],
  strategy: PAPER_STRATEGIES,
  lr: [1e-5, 2e-5, 3e-5],
  maxLength: [128, 256, 512],
  batchSize: [8, 16],
  seed: [1, 2, 3],
};

function cellsOf(grid) {
  const widen = (cells, [key, values]) => cells.flatMap((cell) => values.map((value) => ({ ...cell, [key]: value })));
  return Object.entries(grid).reduce(widen, [{}]);
}

/**
 * Saves all that a study of the `paper` preset leaves for its report, on a dataset's pairs, with made-up logits.
 * `change(run, index)` may alter a planned run, such as to leave it pending.
 */
export async function savePaperStudy(folder, dataset, { grid = PAPER_GRID, change = (run) => run, record } = {}) {
  const sets = Object.fromEntries(
    ["valid", "test"].map((set) => [set, { ...dataset.splits[set].paired, sha256: set }]),
  );
  const rows = Object.fromEntries(Object.entries(sets).map(([set, file]) => [set, scoredRows(file)]));
  const baselines = ["length", "metrics", "tokens"].map((model) => ({ kind: "baseline", model }));
  const plan = [...cellsOf(grid).map(encoder), ...baselines].map((settings, index) => {
    const signal = 0.35 * Math.max(0, grid.model.indexOf(settings.model));
    const logits = (set) => noisyLogits(rows[set].label, signal, index, set);
    return change({ run: `run-${index}`, settings, logits }, index);
  });
  await saveStudy(folder, { rows, plan, synthetic: dataset.synthetic });
  const path = join(folder, "study.json");
  const saved = JSON.parse(readFileSync(path, "utf8"));
  const command = ["vulnassay", "study", "--preset", "paper"];
  const data = { ...saved.data, name: dataset.name };
  writeFileSync(path, JSON.stringify({ ...saved, preset: "paper", command, data, ...record }));

  const texts = sets.valid.rows.map((row) => row.func);
  const tokenizer = await trainTokenizer(texts, 1000);
  const tokenizers = grid.model.map((name) => ({ name, tokenizer }));
  const audit = await auditDataset(dataset, { tokenizers, maxLengths: grid.maxLength });
  writeFileSync(join(folder, "audit.json"), JSON.stringify(audit));
  const models = new Map(grid.model.map((name) => [name, { inputs: { encoder: { tokenizer } } }]));
  const study = { folder, record: saved, data: { sets }, models, settings: grid };
  await storeWrongPairs(study, await summarizeStudy(folder));
  return folder;
}
