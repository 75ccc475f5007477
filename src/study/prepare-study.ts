import { join } from "node:path";
import { BASELINE_NAMES } from "../detectors/linear/baselines.js";
import type { Precision, RunSettings } from "../records/run-settings.js";
import { scoringOptionsSchema } from "../records/scores.js";
import { FORMAT_VERSION } from "../records/stored-json.js";
import { type StudyRecord, studyFiles } from "../records/study-record.js";
import type { Claim } from "../support/claim.js";
import { withLock } from "../support/claim.js";
import type { OnProgress } from "../support/progress.js";
import { slug } from "../support/text.js";
import type { RunContext } from "./execute-run.js";
import { identify, type Run } from "./identity.js";
import type { Design } from "./plan.js";
import { hubRevisions, prepareReaders, type Reader } from "./readers.js";
import { toFlags } from "./resolve-settings.js";
import { SETTING_ENTRIES, type Settings } from "./settings.js";
import { adoptFolder, earlierStudy, enterFolder, refuseOtherData } from "./study-folder.js";

export interface PreparedStudy extends RunContext {
  folder: string;
  settings: Settings;
  precision: Precision;
  record: StudyRecord;
  /** Each distinct run: the baselines, then the grid. */
  runs: Run[];
}

type Readers = Map<string, Reader>;

interface PrepareOptions {
  /** Asked only when neither the settings nor the folder's earlier study give a precision. */
  choosePrecision: (readers: Readers) => Promise<Precision>;
  onProgress?: OnProgress;
}

export function folderOf({ settings, data }: Design): string {
  return settings.out ?? join("results", slug(data.dataset.name));
}

/**
 * Checks all that can be checked before training, settles each run's identity, and writes the study's record. The
 * caller releases `presence` when it is done with the folder.
 */
export async function prepareStudy(
  design: Design,
  { choosePrecision, onProgress }: PrepareOptions,
): Promise<{ study: PreparedStudy; presence: Claim }> {
  const { settings, data, cells } = design;
  const folder = folderOf(design);
  const found = await earlierStudy(folder);
  if (found) refuseOtherData(folder, found, data);
  const readers = await prepareReaders(cells, data.train, onProgress, found?.revisions);
  const chosen = settledPrecision(settings, found) ?? (cells.length > 0 ? await choosePrecision(readers) : "fp32");

  return withLock(studyFiles(folder).record, async () => {
    // Shards that start together on unlike devices all take the precision of the first.
    const earlier = await earlierStudy(folder);
    const study = identifyStudy(design, readers, settledPrecision(settings, earlier) ?? chosen, onProgress);
    await adoptFolder(folder, { earlier, record: study.record, data, replace: settings.replace });
    return { study, presence: enterFolder(folder) };
  });
}

/** A study that moves to another machine keeps its precision, and so its finished runs. */
function settledPrecision({ precision }: Settings, earlier: StudyRecord | null): Precision | null {
  if (precision !== "auto") return precision;
  const first = earlier?.plan[0].settings;
  return first?.kind === "encoder" ? first.precision : null;
}

/** The study that a design gives with these models and this precision. It writes nothing. */
export function identifyStudy(
  design: Design,
  readers: Readers,
  precision: Precision,
  onProgress?: OnProgress,
): PreparedStudy {
  const { settings, data, cells, notes } = design;
  const runOf = (asked: RunSettings) => ({
    asked,
    run: identify(asked, readers.get(asked.model)?.encoder.revision ?? null, data),
  });
  const grid = cells.map((cell) => runOf({ ...cell, precision }));
  const baselines = BASELINE_NAMES.map((model) => runOf({ kind: "baseline", model }));
  const distinct = new Map<string, Run>();
  for (const { run } of [...baselines, ...grid]) if (!distinct.has(run.id)) distinct.set(run.id, run);

  const scoring = scoringOptionsSchema.parse(settings);
  const record: StudyRecord = {
    formatVersion: FORMAT_VERSION,
    preset: settings.preset ?? null,
    command: commandOf(design, precision),
    data: { name: data.dataset.name, synthetic: data.dataset.synthetic, note: data.note, inputs: data.inputs },
    revisions: hubRevisions(readers),
    scoring,
    plan: [...grid, ...baselines].map(({ asked, run }) => ({
      settings: asked,
      run: (distinct.get(run.id) ?? run).name,
    })),
    notes,
  };
  const context = { data, readers, scoring, saveEvery: settings.saveEvery, onProgress };
  return { ...context, folder: folderOf(design), settings, precision, record, runs: [...distinct.values()] };
}

/** The runs that are this command's to do: all of them, or those of its `--shard`. */
export function ownRuns<Item>(runs: readonly Item[], { shard = "0/1" }: Settings): Item[] {
  const [index, count] = shard.split("/").map(Number);
  return runs.filter((_, position) => position % count === index % count);
}

function commandOf({ given, data, cells }: Design, precision: Precision): string[] {
  const computing = SETTING_ENTRIES.filter(([, { execution }]) => !execution).map(([name]) => [name, given[name]]);
  const flags = toFlags({ ...Object.fromEntries(computing), ...(cells.length > 0 && { precision }) });
  const columns = Object.entries(data.columns ?? {}).flatMap(([role, name]) =>
    name ? [`--${role}-column`, name] : [],
  );
  return ["vulnassay", "study", ...flags, ...columns];
}
