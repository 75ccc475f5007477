import { join } from "node:path";
import { BASELINE_NAMES } from "../model/baselines/baselines.js";
import type { Precision, RunSettings } from "../records/run-settings.js";
import { scoringOptionsSchema } from "../records/scores.js";
import { FORMAT_VERSION } from "../records/stored-json.js";
import type { StudyRecord } from "../records/study-record.js";
import type { OnProgress } from "../support/progress.js";
import type { RunContext } from "./execute-run.js";
import { identify, type Run } from "./identity.js";
import type { Design } from "./plan.js";
import { prepareReaders } from "./readers.js";
import { toFlags } from "./resolve-settings.js";
import { SETTING_ENTRIES, type Settings } from "./settings.js";
import { slug } from "./slug.js";
import { adoptFolder, earlierStudy, refuseOtherData } from "./study-folder.js";
import { automaticPrecision, type Workers } from "./workers.js";

export interface PreparedStudy extends RunContext {
  folder: string;
  settings: Settings;
  record: StudyRecord;
  /** Each distinct run: the baselines, then the grid. */
  runs: Run[];
}

/** Checks all that can be checked before training, settles each run's identity, and writes the study's record. */
export async function prepareStudy(design: Design, workers: Workers, onProgress?: OnProgress): Promise<PreparedStudy> {
  const { settings, data, cells, notes } = design;
  const folder = settings.out ?? join("results", slug(data.dataset.name));
  const earlier = await earlierStudy(folder);
  if (earlier) refuseOtherData(folder, earlier, data);
  const readers = await prepareReaders(cells, data.train, onProgress);

  // A study that moves to another machine keeps its precision, and so its finished runs.
  const settled = settings.precision === "auto" ? earlier && precisionOf(earlier) : settings.precision;
  const precision =
    settled ?? (cells.length > 0 ? automaticPrecision(await workers.all(), readers, settings.preset) : "fp32");
  const runOf = (asked: RunSettings) => ({
    asked,
    run: identify(asked, readers.get(asked.model)?.encoder.revision ?? null, data),
  });
  const grid = cells.map((cell) => runOf({ ...cell, precision }));
  const baselines = BASELINE_NAMES.map((model) => runOf({ kind: "baseline", model }));
  const distinct = new Map<string, Run>();
  for (const { run } of [...baselines, ...grid]) if (!distinct.has(run.id)) distinct.set(run.id, run);

  const record: StudyRecord = {
    formatVersion: FORMAT_VERSION,
    preset: settings.preset ?? null,
    command: commandOf(design, precision),
    data: { name: data.dataset.name, synthetic: data.dataset.synthetic, inputs: data.inputs },
    scoring: scoringOptionsSchema.parse(settings),
    plan: [...grid, ...baselines].map(({ asked, run }) => ({
      settings: asked,
      run: (distinct.get(run.id) ?? run).name,
    })),
    notes,
  };
  await adoptFolder(folder, record, data, settings.replace);
  const { scoring } = record;
  const runs = [...distinct.values()];
  return { folder, settings, record, runs, data, readers, scoring, saveEvery: settings.saveEvery, onProgress };
}

function precisionOf({ plan: [{ settings }] }: StudyRecord): Precision | null {
  return settings.kind === "encoder" ? settings.precision : null;
}

function commandOf({ given, data, cells }: Design, precision: Precision): string[] {
  const computing = SETTING_ENTRIES.filter(([, { execution }]) => !execution).map(([name]) => [name, given[name]]);
  const flags = toFlags({ ...Object.fromEntries(computing), ...(cells.length > 0 && { precision }) });
  const columns = Object.entries(data.columns ?? {}).flatMap(([role, name]) =>
    name ? [`--${role}-column`, name] : [],
  );
  return ["vulnassay", "study", ...flags, ...columns];
}
