import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fromLogits } from "../../src/detectors/detector.js";
import { exportRunPredictions, writeRunPredictions } from "../../src/records/run-predictions.js";
import { tuneOnValidation } from "../../src/study/judge-runs.js";
import { checksumsIn } from "../../src/study/repair-run.js";
import { runJson } from "../../src/study/run-json.js";
import { Random } from "../../src/support/random.js";

export const SCORING = { thresholdRule: "mcc", thresholds: "grid", calibration: "temperature", fprBudget: 0.005 };

export function rowsOf(label, { paired = false, ...columns } = {}) {
  const none = label.map(() => null);
  return {
    formatVersion: 2,
    paired,
    idx: none,
    label,
    pair: paired ? label.map((_, row) => row >> 1) : none,
    commit: none,
    project: none,
    cwe: label.map(() => []),
    length: label.map((y, row) => 100 + row - 2 * y),
    ...columns,
  };
}

export const everyNth = (rows, n) => Array.from({ length: rows }, (_, row) => (row % n === 0 ? 1 : 0));

/** Logits whose margin is normal noise, shifted by `signal` for the vulnerable rows. */
export function noisyLogits(labels, signal, ...keys) {
  const random = new Random(...keys);
  return Float64Array.from(labels.flatMap((label) => [0, signal * (label - 0.5) + random.normal()]));
}

export function encoder(settings) {
  return {
    kind: "encoder",
    model: "tiny",
    strategy: "baseline",
    lr: 1e-5,
    maxLength: 128,
    batchSize: 8,
    epochs: 1,
    warmupSteps: 0,
    keepEpoch: "last",
    commitContext: false,
    precision: "fp32",
    seed: 1,
    ...settings,
  };
}

/** The figures that `run.json` holds for a run with these predictions. */
export function scoreRun(rows, predictions, scoring) {
  return runJson(tuneOnValidation({ rows, scoring }, predictions), rows, predictions).scores;
}

function writeJson(path, value) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, JSON.stringify({ formatVersion: 2, ...value }));
}

/** Saves a study's records. A planned run has `logits(set)` when it is done, and a `cause` when it failed. */
export async function saveStudy(
  folder,
  { rows, plan, scoring = SCORING, scoredWith = scoring, synthetic = false, withViews },
) {
  const inputs = { train: { file: "train", sha256: "train", rows: 1000, vulnerable: 100, paired: false } };
  for (const [set, { label, paired }] of Object.entries(rows)) {
    inputs[set] = { file: set, sha256: set, rows: label.length, vulnerable: label.filter(Boolean).length, paired };
    writeJson(join(folder, "rows", `${set}.json`), rows[set]);
  }
  writeJson(join(folder, "study.json"), {
    preset: null,
    command: [],
    data: { name: "made-up", synthetic, inputs },
    scoring,
    plan: plan.map(({ settings, run }) => ({ settings, run })),
    notes: [],
  });
  for (const { run, settings, logits, cause, architecture } of plan) {
    const runFolder = join(folder, "runs", run);
    if (cause) writeJson(join(runFolder, "failure.json"), { failedAt: "2026-01-01", cause });
    if (!logits) continue;
    const bySet = Object.fromEntries(Object.keys(rows).map((set) => [set, fromLogits(logits(set))]));
    for (const set of Object.keys(rows)) {
      await writeRunPredictions(runFolder, set, bySet[set]);
      await exportRunPredictions(runFolder, set, rows[set], bySet[set]);
    }
    if (settings.kind === "encoder") {
      writeJson(join(runFolder, "losses.json"), { losses: Array.from({ length: 400 }, (_, step) => 400 - step) });
    }
    const record = {
      id: run,
      settings,
      modelRevision: null,
      inputs,
      versions: {},
      device: "cpu",
      finishedAt: "2026-01-01",
      seconds: 1,
      training: null,
      architecture,
      hardLabels: false,
      ...tuneOnValidation({ rows, scoring: scoredWith }, bySet),
      checksums: await checksumsIn(runFolder),
    };
    writeJson(join(runFolder, "run.json"), withViews ? runJson(record, rows, bySet) : record);
  }
  return folder;
}
