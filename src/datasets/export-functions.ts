import { type ReadOptions, readRows } from "../data/read-file.js";
import { functionFileNames, withoutSuppressions, writeFunctionFiles } from "../languages/function-files.js";
import { resolveSettings } from "../settings/resolve-settings.js";
import { fillFolder, requireFree } from "./fill-folder.js";
import { type SampleOptions, takeSample } from "./take-sample.js";

export interface ExportOptions extends ReadOptions, SampleOptions {
  /** A file of functions. */
  data: string;
  /** A new or empty folder. */
  out: string;
}

export interface ExportResult {
  rows: number;
  /** Equal functions share a file. */
  files: number;
}

/** Writes each function as a source file, for a tool whose SARIF `evaluate` then reads. Nothing in the folder tells a label. */
export async function exportFunctions({
  data,
  out,
  sample,
  sampleSeed,
  ...read
}: ExportOptions): Promise<ExportResult> {
  const { settings } = await resolveSettings({ sample, sampleSeed });
  await requireFree(out);
  const { rows } = takeSample(await readRows(data, read), settings);
  const names = functionFileNames(rows);
  const texts = rows.map(withoutSuppressions);
  await fillFolder(out, async (folder) => void (await writeFunctionFiles(folder, texts, names)));
  return { rows: rows.length, files: new Set(names).size };
}
