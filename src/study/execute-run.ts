import { existsSync } from "node:fs";
import { KIND_WORDS } from "../data/predictions/options.js";
import { type FitFacts, fitAndAsk, type Predicted, withDetector } from "../detectors/detector.js";
import type { PreparedModel, RunContext } from "../detectors/kind.js";
import type { IdentifiedRun } from "../detectors/kinds.js";
import { languageOf } from "../languages/languages.js";
import { exportRunPredictions, writeRunPredictions } from "../records/run-predictions.js";
import { type RunRecord, readRun, runFiles } from "../records/run-record.js";
import { publicSettings } from "../records/run-settings.js";
import type { ScoringOptions } from "../records/scores.js";
import { FORMAT_VERSION } from "../records/stored-json.js";
import { marginsOf } from "../records/tuning.js";
import { formatDuration } from "../report/format.js";
import type { Settings } from "../settings/settings.js";
import type { Claim } from "../support/claim.js";
import { InputError, messageOf } from "../support/errors.js";
import { atomicWrite, atomicWriteJson } from "../support/files.js";
import { mapValues } from "../support/group-by.js";
import { withoutPaths } from "../support/paths.js";
import type { OnProgress } from "../support/progress.js";
import { version } from "../support/version.js";
import type { Worker } from "../train/workers.js";
import { requireAnswers, tuneOnValidation } from "./judge-runs.js";
import { writeModelRecord } from "./model-record.js";
import { checksumsIn } from "./repair-run.js";
import { clearAttempt, clearScaffolding, RunLog, recordFailure, whileClaimed } from "./run-folder.js";
import { runJson } from "./run-json.js";
import type { StudyData } from "./study-data.js";

/** What all the runs of a command share. */
export interface SharedContext {
  data: StudyData;
  models: Map<string, PreparedModel>;
  scoring: ScoringOptions;
  saveEvery: number;
  onProgress?: OnProgress;
}

interface RunPlace {
  folder: string;
  /** What progress calls the run. */
  label: string;
  worker: RunContext["worker"];
  keepModels: Settings["keepModels"];
}

export type RunOutcome =
  { state: "done"; record: RunRecord } | { state: "failed"; error: unknown } | { state: "elsewhere" };

const PROVISIONAL_NOTE =
  "--keep-models best removes this run's model once a better run of that model and LoRA rank has finished.\n";

/**
 * Does one run, unless it is finished or another process has claimed it. A failure is recorded and returned. It is
 * thrown only if it cannot be recorded.
 */
export async function executeRun(run: IdentifiedRun, context: SharedContext, place: RunPlace): Promise<RunOutcome> {
  const ended = await whileClaimed(place.folder, async (claim) => {
    const found = await readRun(place.folder);
    const outcome = found.state === "done" ? found : await attempt(run, context, place, claim);
    if (outcome.state === "done") await clearScaffolding(place.folder);
    return outcome;
  });
  return ended ?? { state: "elsewhere" };
}

async function attempt(run: IdentifiedRun, context: SharedContext, place: RunPlace, claim: Claim): Promise<RunOutcome> {
  const { folder } = place;
  await clearAttempt(folder);
  const log = await RunLog.open(folder, run);
  try {
    const fitted = await fit(run, context, place, { log, claim });
    if (!claim.isHeld()) return { state: "elsewhere" };
    const record = await save(run, fitted, context, place, log.seconds);
    log.record({ type: "note", message: `finished in ${formatDuration(record.seconds)}` });
    return { state: "done", record };
  } catch (error) {
    if (!claim.isHeld()) return { state: "elsewhere" };
    // On a full disk, this makes room for the record of the failure.
    await log.settled.then(() => clearAttempt(folder));
    log.fail(error);
    await recordFailure(folder, messageOf(error));
    return { state: "failed", error };
  } finally {
    await log.settled;
  }
}

type Fitted = FitFacts & { predictions: Record<string, Predicted> };

/** Fits a run's detector, has it predict each set, and saves its model where that is kept. */
async function fit(
  { id, settings }: IdentifiedRun,
  { data, models, saveEvery, onProgress: report }: SharedContext,
  place: RunPlace,
  { log, claim }: { log: RunLog; claim: Claim },
): Promise<Fitted> {
  const files = runFiles(place.folder);
  let usedWorker: Worker | undefined;
  const worker = async () => {
    const ready = await place.worker();
    usedWorker = ready.worker;
    log.write(
      `libtorch ${usedWorker.engine.torch.version} on ${ready.device.name}, threads: ${ready.device.threads}, ` +
        `state saved every ${formatDuration(saveEvery)}`,
    );
    return ready;
  };
  const onProgress: OnProgress = (event) => {
    // After a long suspension another process may have taken the run over.
    if (!claim.isHeld()) return void usedWorker?.close();
    log.record(event);
    if (event.type === "progress") report?.({ ...event, task: `${place.label}: ${event.task}` });
    else report?.({ ...event, message: `${place.label}: ${event.message}` });
  };
  const state = { path: files.state(id), everySeconds: saveEvery };
  const detector = (models.get(settings.model) as PreparedModel).detectorOf(settings, { worker, state, onProgress });
  try {
    return await withDetector(detector, async () => {
      const { facts, predictions } = await fitAndAsk(detector, data.train, data.sets, settings);
      if (place.keepModels !== "none") await detector.save?.(files.model);
      return { ...facts, predictions: mapValues(predictions, storable) };
    });
  } finally {
    if (usedWorker?.log) log.record({ type: "note", message: usedWorker.log });
  }
}

/** A run stores probabilities as logits. */
function storable(predicted: Predicted): Predicted {
  const isChance = predicted.kind === "probability" || predicted.kind === "percent";
  return isChance ? { ...predicted, kind: "logit", scores: marginsOf(predicted) } : predicted;
}

/** Tunes a fitted run and writes its folder, the record last. */
async function save(
  { id, settings }: IdentifiedRun,
  { predictions, losses, training = null, architecture, device = "cpu", versions }: Fitted,
  { data, models, scoring }: SharedContext,
  { folder, keepModels }: RunPlace,
  seconds: number,
): Promise<RunRecord> {
  const files = runFiles(folder);
  const all = Object.values(predictions);
  const [kind, other] = new Set(all.map((predicted) => predicted.kind));
  if (other) {
    throw new InputError(
      `${settings.model} gave ${KIND_WORDS[kind]} for one set and ${KIND_WORDS[other]} for another. Say which in its \`scores\`.`,
    );
  }
  const notes = [...new Set(all.flatMap((predicted) => predicted.notes ?? []))];
  const sets = { rows: data.rows, scoring };
  requireAnswers(settings.model, sets, { predictions }, notes);
  for (const [set, predicted] of Object.entries(predictions)) {
    await writeRunPredictions(folder, set, predicted);
    await exportRunPredictions(folder, set, data.rows[set], predicted);
  }
  const languages = [...new Set(data.train.rows.flatMap((row) => languageOf(row)?.name ?? []))].sort();
  const peers = [...models.keys()].map((model) => ({ model }));
  const record: RunRecord = {
    formatVersion: FORMAT_VERSION,
    id,
    settings: publicSettings(settings, peers),
    modelRevision: models.get(settings.model)?.revision ?? null,
    inputs: data.inputs,
    versions: { vulnassay: version, node: process.versions.node, ...versions, ...all[0].versions },
    device,
    finishedAt: new Date().toISOString(),
    seconds,
    hardLabels: kind === "hard",
    ...(notes.length > 0 && { notes: notes.map((note) => withoutPaths(note)) }),
    ...(languages.some((name) => name !== "c") && { languages }),
    training,
    ...(architecture && { architecture }),
    ...tuneOnValidation(sets, predictions),
    checksums: await checksumsIn(folder),
  };
  if (losses) await atomicWrite(files.losses, JSON.stringify({ formatVersion: FORMAT_VERSION, losses }));
  if (existsSync(files.model)) {
    if (keepModels === "best") await atomicWrite(files.provisional, PROVISIONAL_NOTE);
    await writeModelRecord(folder, record);
  }
  await atomicWriteJson(files.record, runJson(record, data.rows, predictions));
  return record;
}
