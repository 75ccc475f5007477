import { rm } from "node:fs/promises";
import { isAbsolute } from "node:path";
import { readingFlags } from "../data/read-options.js";
import type { PreparedModel } from "../detectors/kind.js";
import { type IdentifiedRun, identify, usesEngine } from "../detectors/kinds.js";
import { sourceOf } from "../detectors/network/grid.js";
import { TINY } from "../model/prepare-encoder.js";
import { runFiles } from "../records/run-record.js";
import type { Precision, RunSettings } from "../records/run-settings.js";
import type { ScoringOptions } from "../records/scores.js";
import { FORMAT_VERSION } from "../records/stored-json.js";
import { type EarlierStudy, type StudyRecord, studyFiles } from "../records/study-record.js";
import { scoringOf } from "../settings/resolve-settings.js";
import { SETTING_ENTRIES, type SettingName, type Settings } from "../settings/settings.js";
import { type Claim, withLock } from "../support/claim.js";
import { usableCores } from "../support/cores.js";
import { recordOf, remembered } from "../support/group-by.js";
import type { OnProgress } from "../support/progress.js";
import { toFlags } from "../support/text.js";
import { checkPrecision, type ReadyWorker, Workers } from "../train/workers.js";
import type { SharedContext } from "./execute-run.js";
import { type Design, folderOf, modelsOf, prepareDesign } from "./plan.js";
import { repairRun } from "./repair-run.js";
import { reopenIfStale } from "./stale-run.js";
import { checkedRows, describeData, type StudyData } from "./study-data.js";
import { adoptFolder, earlierStudy, refuseOtherData } from "./study-folder.js";

export interface PreparedStudy extends SharedContext {
  folder: string;
  settings: Settings;
  precision: Precision;
  record: StudyRecord;
  /** Each distinct run: the baselines, then the grid. */
  runs: IdentifiedRun[];
}

type Models = Map<string, PreparedModel>;

/**
 * Checks all that can be checked before training, gives each run its id, and writes the study's record. The caller
 * releases `presence` when it is done with the folder. `precisionFor` is called only if neither the settings nor the
 * folder's earlier study give a precision.
 */
export async function prepareStudy(
  design: Design,
  precisionFor: (models: Models) => Promise<Precision>,
  onProgress?: OnProgress,
): Promise<{ study: PreparedStudy; presence: Claim }> {
  const { settings, data, cells } = design;
  const folder = folderOf(design);
  const found = await earlierStudy(folder, onProgress);
  if (found) refuseOtherData(folder, found, data);
  const models = await prepareDesign(design, onProgress, found?.revisions);
  const chosen = settledPrecision(settings, found) ?? (cells.some(usesEngine) ? await precisionFor(models) : "fp32");
  const rows = await checkedRows(data, settings);

  return withLock(studyFiles(folder).record, async () => {
    // Shards that start together on different devices all take the precision of the first.
    const earlier = await earlierStudy(folder);
    const precision = settledPrecision(settings, earlier) ?? chosen;
    const scoring = scoringOf(design, earlier?.scoring);
    const study = identifyStudy(design, models, { precision, scoring, onProgress });
    const adoption = { data: { ...data, rows }, replace: settings.replace };
    return { study, presence: await adoptFolder(folder, earlier, study.record, adoption) };
  });
}

/** A study that moves to another machine keeps its precision, and so its finished runs. */
function settledPrecision({ precision }: Settings, earlier: EarlierStudy | null): Precision | null {
  if (precision !== "auto") return precision;
  return earlier?.plan.find(({ settings }) => settings.precision)?.settings.precision ?? null;
}

export function identifyCell(cell: RunSettings, precision: Precision, models: Models, data: StudyData) {
  const asked = usesEngine(cell) ? { ...cell, precision } : cell;
  return { asked, run: identify(asked, models.get(asked.model)?.revision ?? null, data) };
}

/** The study that a design gives with these models and this precision. It writes nothing. */
export function identifyStudy(
  design: Design,
  models: Models,
  { precision, scoring, onProgress }: Pick<PreparedStudy, "precision" | "scoring" | "onProgress">,
): PreparedStudy {
  const { settings, data, notes } = design;
  const [grid, baselines] = [design.cells, design.baselines].map((cells) =>
    cells.map((cell) => identifyCell(cell, precision, models, data)),
  );
  const distinct = new Map<string, IdentifiedRun>();
  const firstLike = (run: IdentifiedRun) => remembered(distinct, run.id, () => run);
  for (const { run } of [...baselines, ...grid]) firstLike(run);

  const record: StudyRecord = {
    formatVersion: FORMAT_VERSION,
    preset: settings.preset ?? null,
    command: commandOf(design, precision, scoring),
    data: describeData(data),
    revisions: hubRevisions(models),
    scoring,
    tableColumns: settings.tableColumns,
    plan: [...grid, ...baselines].map(({ asked, run }) => ({ settings: asked, run: firstLike(run).name })),
    notes,
  };
  return {
    data,
    models,
    scoring,
    saveEvery: settings.saveEvery,
    onProgress,
    folder: folderOf(design),
    settings: { ...settings, ...scoring },
    precision,
    record,
    runs: [...distinct.values()],
  };
}

/** The runs that are this command's to do: all of them, or those of its `--shard`. */
export function ownRuns<Item>(runs: readonly Item[], { shard = "0/1" }: Settings): Item[] {
  const [index, count] = shard.split("/").map(Number);
  return runs.filter((_, position) => position % count === index % count);
}

/**
 * Checks every finished run, since the summary rests on them all. Saved models are checked only for this shard's runs.
 * A run is reopened if its detector has no version to compare, or if its stored answers have changed.
 */
export async function repairRuns(study: PreparedStudy): Promise<void> {
  const { folder, runs, settings, models, data, onProgress } = study;
  const own = new Set(ownRuns(runs, settings));
  for (const run of runs) {
    const runFolder = studyFiles(folder).run(run.name);
    if (own.has(run) && models.get(run.settings.model)?.unversioned)
      await rm(runFiles(runFolder).record, { force: true });
    await repairRun(runFolder, { id: run.id, rows: data.rows, withModel: own.has(run), onProgress });
    if (own.has(run)) await reopenIfStale(runFolder, run, study);
  }
}

/** The commit that each hub model was read at. */
function hubRevisions(models: Models): Record<string, string> {
  const onHub = [...models].filter(([model, { inputs }]) => inputs?.encoder.revision && !isAbsolute(sourceOf(model)));
  return Object.fromEntries(onHub.map(([model, { revision }]) => [sourceOf(model), String(revision)]));
}

function commandOf({ settings, given, data, cells }: Design, precision: Precision, scoring: ScoringOptions): string[] {
  const kept = Object.entries(scoring).filter(([name, value]) => settings[name as SettingName] !== value);
  const said = { ...given, ...Object.fromEntries(kept), ...(cells.some(usesEngine) && { precision }) };
  const computing = SETTING_ENTRIES.filter(([, { execution }]) => !execution).map(([name]) => name);
  const flags = toFlags(recordOf(computing, (name) => said[name]));
  return ["vulnassay", "study", ...flags, ...readingFlags(data.reading)];
}

const MAX_TINY_JOBS = 4;

/** A study's workers. The operations of `tiny` are too small to share among threads, so its runs take a core each. */
export function studyWorkers({ settings, own }: Design, onProgress?: OnProgress): Workers {
  const allTiny = own.length === 0 && modelsOf(settings).every((model) => model === TINY);
  const spread = !settings.threads && settings.device.length === 1 && allTiny;
  const jobs = settings.jobs ?? (spread ? Math.min(MAX_TINY_JOBS, usableCores()) : undefined);
  return new Workers({ ...settings, jobs }, onProgress);
}

/** In a narrower model on a CPU, preparing a bf16 product for each new shape takes longer than the product. */
const MIN_WIDTH_FOR_BF16 = 256;

/** The fastest precision that suits all the devices. The paper trained in fp16, so its preset does on CUDA. */
function automaticPrecision(workers: readonly ReadyWorker[], models: Models, preset: Settings["preset"]): Precision {
  const narrow = [...models.values()].every(
    ({ inputs }) => (inputs?.encoder.config.hiddenSize ?? 0) < MIN_WIDTH_FOR_BF16,
  );
  if (narrow && workers.some(({ device }) => device.name === "cpu")) return "fp32";
  const onCuda = workers.every(({ device }) => device.name.startsWith("cuda"));
  if (workers.every(({ device }) => device.precision === "bf16") && !(onCuda && preset === "paper")) return "bf16";
  return onCuda ? "fp16" : "fp32";
}

/** The precision that was asked for, or else the automatic one, checked against each device. */
export async function choosePrecision(workers: Workers, models: Models, { precision, preset }: Settings) {
  const ready = await workers.all();
  const chosen = precision === "auto" ? automaticPrecision(ready, models, preset) : precision;
  for (const worker of ready) checkPrecision(chosen, worker);
  return chosen;
}
