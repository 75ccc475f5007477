import type { ReadOptions } from "../data/read-records.js";
import type { InputFile } from "../records/run-record.js";
import type { RunSettings } from "../records/run-settings.js";
import type { Settings } from "../settings/settings.js";
import { groupBy, mapValues, recordOf } from "../support/group-by.js";
import { hashOf } from "../support/hash.js";
import { slug } from "../support/text.js";
import { custom } from "./custom.js";
import type { Detector, Kind, LengthOf, PreparedModel, PrepareOptions } from "./detector.js";
import { linear } from "./linear/baselines.js";
import { requireDefaultLength } from "./network/default-length.js";
import { network } from "./network/network.js";

/** By the `kind` in a run's settings. The first that takes a model's name has it. */
export const KINDS: Record<RunSettings["kind"], Kind> = { custom, baseline: linear, encoder: network };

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
  for (const kind of Object.values(KINDS)) {
    const runs = await kind.plan(model, grid, lengthOf);
    if (runs) return runs;
  }
  return [];
}

export async function prepareModels(
  cells: readonly RunSettings[],
  options: PrepareOptions,
): Promise<Map<string, PreparedModel>> {
  const models = new Map<string, PreparedModel>();
  for (const [model, own] of groupBy(cells, (cell) => cell.model)) {
    models.set(model, await KINDS[own[0].kind].prepare(own, options));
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
  const plain = { settings: asked, name: slug(asked.model), unhashed: [] };
  const { settings, name, unhashed } = kind.identify?.(asked, inputs.train) ?? plain;
  const readsTokens = settings.text === "compact" || (settings.kind === "baseline" && settings.model !== "length");
  const id = hashOf({
    ...settings,
    ...recordOf(unhashed, () => undefined),
    model: revision ?? settings.model,
    method: kind.version,
    inputs: mapValues(inputs, (file) => [file.sha256, file.paired]),
    columns: Object.values(columns ?? {}).some(Boolean) ? columns : undefined,
    language,
    // Earlier releases took another text from the same bytes in these cases, so their runs must not be reused.
    compactsOnlyC: (otherLanguages && settings.text === "compact") || undefined,
    readsLanguages: (knownLanguages && readsTokens) || undefined,
    processed: processed.length > 0 ? processed : undefined,
  });
  return { id, name: `${name}_${id.slice(0, 12)}`, settings };
}
