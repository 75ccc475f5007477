import { downloadFile } from "../hub/download-file.js";
import { RunError } from "../support/errors.js";
import type { OnProgress } from "../support/progress.js";
import type { FoundFile } from "./find-files.js";
import { SPLIT_NAMES } from "./row.js";

/** A mirror of PrimeVul v0.1, pinned so that every user reads the same bytes. */
const MIRROR = {
  repo: { type: "dataset", id: "colin/PrimeVul" },
  commit: "4fd7158322872d711e90f091dbd8673ef32cb1be",
} as const;

/** PrimeVul's files in the hub's cache, downloaded unless they are there. */
export async function downloadPrimevul(pairedOnly: boolean, onProgress?: OnProgress): Promise<FoundFile[]> {
  const files: FoundFile[] = [];
  for (const split of SPLIT_NAMES) {
    for (const suffix of pairedOnly ? ["_paired"] : ["", "_paired"]) {
      const file = `primevul_${split}${suffix}.jsonl`;
      const path = await downloadFile({ ...MIRROR, file, onProgress });
      if (path === null) {
        throw new RunError(
          `The hub's ${MIRROR.repo.id} has no ${file}. ` +
            "Download PrimeVul from https://github.com/DLVulDet/PrimeVul and pass its folder.",
        );
      }
      files.push({ split, path, parts: [path] });
    }
  }
  return files;
}
