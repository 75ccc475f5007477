import type { PredictionOptions } from "../data/predictions/options.js";
import { expandSource } from "../data/predictions/sources.js";
import type { DataFile } from "../data/row.js";
import { areSarifParts, isSarifName } from "../detectors/analysers/sarif.js";
import { type Detector, isDetector } from "../detectors/detector.js";
import { type RunSource, runSources } from "../detectors/saved-predictions.js";

export type RunSources = RunSource | readonly RunSource[];

/** A detector with its runs, one for each seed, and their predictions for `validData` in the same order. */
export interface NamedRuns {
  name: string;
  predictions: RunSources;
  validPredictions?: RunSources;
  /** How to read its files. Each key replaces that of the shared `format`. One rule for unanswered rows holds for all. */
  format?: Omit<PredictionOptions, "invalid">;
}

/** One run, with the options that read it. */
export interface GivenRun {
  source: RunSource;
  format: PredictionOptions;
  /** For SARIF, the logs or the folder that are this one run. */
  logs?: string[];
}

export interface GivenDetector {
  name: string;
  test: GivenRun[];
  valid: GivenRun[];
}

/** A detector as a list of its runs, in which a `FILE#COLUMN` with a `*` has become a run for each column. */
export async function listRuns(given: NamedRuns | Detector, shared: PredictionOptions = {}): Promise<GivenDetector> {
  if (isDetector(given)) return { name: given.name, test: [{ source: given, format: shared }], valid: [] };
  const format = { ...shared, ...given.format, invalid: shared.invalid };
  const runsOf = async (sources: RunSources = []) => {
    const runs: RunSource[] = [];
    for (const source of runSources(sources)) {
      runs.push(...(typeof source === "string" ? await expandSource(source, format) : [source]));
    }
    return runs.map((source) => ({
      source,
      format,
      logs: typeof source === "string" && isSarifName(source) ? [source] : undefined,
    }));
  };
  return { name: given.name, test: await runsOf(given.predictions), valid: await runsOf(given.validPredictions) };
}

/** Joins SARIF logs into one run if they are parts of a single run of a tool on `file`. Other runs stay as they are. */
export async function joinLogs(runs: GivenRun[], file: DataFile): Promise<GivenRun[]> {
  const logs = runs.flatMap((run) => run.logs ?? []);
  return logs.length === runs.length && (await areSarifParts(logs, file)) ? [{ ...runs[0], logs }] : runs;
}
