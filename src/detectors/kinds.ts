import { existsSync } from "node:fs";
import { join } from "node:path";
import { inputsOf } from "../data/input.js";
import type { ReadOptions } from "../data/read-records.js";
import type { DataFile } from "../data/row.js";
import { modelRecordPath } from "../records/model-record.js";
import type { InputFile } from "../records/run-record.js";
import { runFiles } from "../records/run-record.js";
import type { RunSettings } from "../records/run-settings.js";
import type { Quote } from "../records/study-record.js";
import type { Settings } from "../settings/settings.js";
import { InputError } from "../support/errors.js";
import { groupBy, mapValues, recordOf } from "../support/group-by.js";
import { hashOf } from "../support/hash.js";
import { publicSlug } from "../support/paths.js";
import { analyser } from "./analysers/analyser.js";
import { custom } from "./custom.js";
import type { Detector } from "./detector.js";
import type { Kind, LengthOf, PreparedModel, PrepareOptions, ReadyMadeKind } from "./kind.js";
import { linear } from "./linear/baselines.js";
import { lines } from "./linear/lines.js";
import { Endpoint } from "./llm/endpoint.js";
import { llm } from "./llm/llm.js";
import { requireDefaultLength } from "./network/default-length.js";
import { network } from "./network/network.js";
import { program } from "./program.js";

/** By the `kind` in a run's settings. The first that takes a model's name has it. */
export const KINDS: Record<RunSettings["kind"], Kind> = {
  custom,
  baseline: linear,
  lines,
  llm,
  analyser,
  program,
  encoder: network,
};

export function isReadyMade(kind: Kind): kind is ReadyMadeKind {
  return "isReadyMade" in kind;
}

/** A folder that holds a model is never taken for a program to run, whatever it is called. */
export function kindOf(model: string): Kind {
  const holdsModel = () =>
    [modelRecordPath(model), runFiles(model).record, join(model, "config.json")].some(existsSync);
  return Object.values(KINDS).find((kind) => kind.takes(model) && !(isReadyMade(kind) && holdsModel())) as Kind;
}

/** A flag for one kind of model is likely a mistake without such a model. */
export function refuseIdleFlags(
  models: readonly string[],
  { endpoint, rules, shots, prompt }: Partial<Settings>,
): void {
  if (endpoint && !models.some((model) => kindOf(model) === llm)) {
    throw new InputError(`--endpoint is for an LLM, which is named as in --model llm:${models[0] ?? "NAME"}.`);
  }
  if (shots && !prompt) throw new InputError("--shots is for a prompt with examples, such as --prompt few-shot.");
  if (rules && !models.includes("semgrep")) throw new InputError("--rules is for --model semgrep.");
}

export function roleOf({ kind }: RunSettings): Kind["role"] {
  return KINDS[kind].role;
}

export function usesEngine({ kind }: RunSettings): boolean {
  return KINDS[kind].usesEngine ?? false;
}

/** The runs of a model in a grid. Those that use the engine still lack their precision. */
export async function planRuns(
  model: string | Detector,
  grid: Settings,
  lengthOf: LengthOf = requireDefaultLength,
): Promise<RunSettings[]> {
  return typeof model === "string"
    ? kindOf(model).plan(model, grid, lengthOf)
    : custom.plan(model.name, grid, lengthOf);
}

export async function prepareModels(
  cells: readonly RunSettings[],
  given: Omit<PrepareOptions, "endpoint">,
): Promise<Map<string, PreparedModel>> {
  const options = { ...given, endpoint: new Endpoint(given.settings) };
  const models = new Map<string, PreparedModel>();
  for (const [model, own] of groupBy(cells, (cell) => cell.model)) {
    models.set(model, await KINDS[own[0].kind].prepare(own, options));
  }
  return models;
}

/** What the runs of LLMs would ask for. It sends nothing. */
export async function quoteRuns(
  cells: readonly RunSettings[],
  settings: Settings,
  { train, sets }: { train: DataFile; sets: Record<string, DataFile> },
): Promise<Quote[]> {
  const quotes: Quote[] = [];
  for (const run of cells.filter(({ kind }) => KINDS[kind] === llm)) {
    const detector = (await llm.prepare([run], { settings, endpoint: new Endpoint(settings) })).detectorOf(run, {});
    await detector.fit?.(train, sets.valid);
    if (detector.quote)
      quotes.push(await detector.quote({ rows: Object.values(sets).flatMap((set) => inputsOf(set)) }));
  }
  return quotes;
}

export interface IdentifiedRun {
  id: string;
  /** Its folder's name. */
  name: string;
  settings: RunSettings;
}

/** The files of a run, and all that decides which text it takes from them. */
interface RunData extends Pick<ReadOptions, "columns" | "language"> {
  inputs: Record<string, InputFile>;
  otherLanguages: boolean;
  knownLanguages: boolean;
  processed: string[];
}

/** The run that some settings call for. Its id is a hash of all that affects its predictions, and of no name or path. */
export function identify(
  asked: RunSettings,
  revision: string | null,
  { inputs, columns, language, otherLanguages, knownLanguages, processed }: RunData,
): IdentifiedRun {
  const kind = KINDS[asked.kind];
  const plain = { settings: asked, name: publicSlug(asked.model), unhashed: [] };
  const { settings, name, unhashed } = kind.identify?.(asked, inputs.train) ?? plain;
  const readsTokens = settings.text === "compact" || (settings.kind === "baseline" && settings.model !== "length");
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
    language,
    // Earlier releases took another text from the same bytes in these cases, so their runs must not be reused.
    compactsOnlyC: (otherLanguages && settings.text === "compact") || undefined,
    readsLanguages: (knownLanguages && readsTokens) || undefined,
    processed: processed.length > 0 ? processed : undefined,
  });
  return { id, name: `${name}_${id.slice(0, 12)}`, settings };
}
