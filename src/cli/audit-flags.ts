import type { OptionValues } from "commander";
import { loadDataset } from "../data/load-dataset.js";
import type { Dataset } from "../data/row.js";
import { type FindingKind, parseKinds } from "../records/finding-kinds.js";
import { commaList } from "./comma-list.js";
import { showProgress } from "./progress.js";
import { readOptionsFrom } from "./read-flags.js";

export const DATA_HELP = "a folder of splits, one file, or primevul for the hub's copy";

export function kindList(list: string, earlier: FindingKind[] = []): FindingKind[] {
  return parseKinds(commaList(list, earlier));
}

/** The column flags and `--paired` describe the first dataset alone. */
export async function loadDatasets(
  data: string,
  flags: OptionValues,
): Promise<{ dataset: Dataset; against?: Dataset }> {
  const dataset = await loadDataset(data, readOptionsFrom(flags));
  if (flags.against === undefined) return { dataset };
  return { dataset, against: await loadDataset(flags.against, { onProgress: showProgress }) };
}
