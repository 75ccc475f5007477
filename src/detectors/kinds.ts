import { existsSync } from "node:fs";
import { join } from "node:path";
import { contextSetting } from "../data/context.js";
import type { Reading } from "../data/read-options.js";
import { modelRecordPath } from "../records/model-record.js";
import { type InputFile, type RunRecord, runFiles } from "../records/run-record.js";
import { contextMark, type RunSettings } from "../records/run-settings.js";
import type { Settings } from "../settings/settings.js";
import { InputError } from "../support/errors.js";
import { groupBy, mapValues, recordOf } from "../support/group-by.js";
import { hashOf } from "../support/hash.js";
import { publicSlug } from "../support/paths.js";
import { analyser } from "./analysers/analyser.js";
import { custom } from "./custom.js";
import type { Detector } from "./detector.js";
import type { Kind, LengthOf, PreparedModel, PrepareOptions, TrainingFreeKind } from "./kind.js";
import { knownFixes } from "./known-fixes.js";
import { linear } from "./linear/baselines.js";
import { lines } from "./linear/lines.js";
import { llm } from "./llm/llm.js";
import { requireDefaultLength } from "./network/default-length.js";
import { network } from "./network/network.js";
import { program } from "./program.js";

/**
 * The kinds of detector, by the `kind` in a run's settings. A model belongs to the first kind that `takes` its name.
 */
export const KINDS: Record<string, Kind> = {
  custom,
  baseline: linear,
  lines,
  "known-fixes": knownFixes,
  llm,
  analyser,
  program,
  encoder: network,
};

export function isTrainingFree(kind: Kind): kind is TrainingFreeKind {
  return "isTrainingFree" in kind;
}

/** Whether `train` can save a model of this kind. `known-fixes` needs no training, but can still be saved. */
export function isTrainable(kind: Kind): boolean {
  return !isTrainingFree(kind) || kind.load !== undefined;
}

/** A folder that holds a model is never taken for a program to run, whatever it is called. */
export function kindOf(model: string): Kind {
  const holdsModel = () =>
    [modelRecordPath(model), runFiles(model).record, join(model, "config.json")].some(existsSync);
  return Object.values(KINDS).find((kind) => kind.takes(model) && !(isTrainingFree(kind) && holdsModel())) as Kind;
}

export function kindOfRun({ kind, model }: RunSettings): Kind {
  if (Object.hasOwn(KINDS, kind)) return KINDS[kind];
  throw new InputError(`${model} is a detector of the kind "${kind}", which this release lacks. Update vulnassay.`);
}

/** Refuses a flag that is for a kind of model which the command does not name. */
export function checkFlags(given: Partial<Settings>, models: readonly string[]): void {
  for (const kind of Object.values(KINDS)) kind.checkFlags?.(given, models);
}

export function roleOf(run: RunSettings): Kind["role"] {
  return kindOfRun(run).role;
}

export function usesEngine(run: RunSettings): boolean {
  return kindOfRun(run).usesEngine ?? false;
}

/** What each model's kind says of how it was run, for a paper's methods section. */
export function describeRuns(records: readonly RunRecord[]): string[] {
  const byModel = groupBy(records, ({ settings }) => settings.model);
  return [...byModel.values()].flatMap((own) => kindOfRun(own[0].settings).describe?.(own) ?? []);
}

/** The runs of a model in a grid. Those that use the engine still lack their precision. */
export async function planRuns(
  model: string | Detector,
  grid: Settings,
  lengthOf: LengthOf = requireDefaultLength,
): Promise<RunSettings[]> {
  const [kind, name] = typeof model === "string" ? [kindOf(model), model] : [custom, model.name];
  const runs: RunSettings[][] = [];
  for (const mode of kind.readsContext ? grid.context : (["none"] as const)) {
    const planned = await kind.plan(name, { ...grid, context: [mode] }, lengthOf);
    runs.push(planned.map((run) => ({ ...run, ...contextSetting(mode) })));
  }
  return runs.flat();
}

export async function prepareModels(
  cells: readonly RunSettings[],
  options: PrepareOptions,
): Promise<Map<string, PreparedModel>> {
  const models = new Map<string, PreparedModel>();
  for (const [model, own] of groupBy(cells, (cell) => cell.model)) {
    models.set(model, await kindOfRun(own[0]).prepare(own, options));
  }
  return models;
}

export interface IdentifiedRun {
  id: string;
  /** Its folder's name. */
  name: string;
  settings: RunSettings;
}

/** The files of a run, and all that decides which text it takes from them. */
interface RunData {
  reading: Reading;
  inputs: Record<string, InputFile>;
  idMarks(settings: RunSettings): object;
}

/** The run that some settings call for. Its id is a hash of all that affects its predictions, and of no name or path. */
export function identify(
  asked: RunSettings,
  revision: string | null,
  { inputs, reading: { columns, ...reading }, idMarks }: RunData,
): IdentifiedRun {
  const kind = KINDS[asked.kind];
  const plain = { settings: asked, name: publicSlug(asked.model), unhashed: [] };
  const { settings, name, unhashed } = kind.identify?.(asked, inputs.train) ?? plain;
  const id = hashOf({
    ...settings,
    ...recordOf(unhashed, () => undefined),
    model: revision ?? settings.model,
    method: kind.version,
    inputs: mapValues(inputs, (file) => [
      file.sha256,
      file.paired,
      ...(file.sample ? [file.rows, file.sample.seed] : []),
    ]),
    columns: Object.values(columns ?? {}).some(Boolean) ? columns : undefined,
    ...reading,
    ...idMarks(settings),
  });
  return { id, name: [name, ...contextMark(settings), id.slice(0, 12)].join("_"), settings };
}
