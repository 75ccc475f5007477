import { join } from "node:path";
import { type LabelledRow, SPLIT_NAMES } from "../data/row.js";
import { drawSample } from "../data/sample/sample-dataset.js";
import { writePredictions } from "../data/write-predictions.js";
import { writeRows } from "../data/write-rows.js";
import { sigmoid } from "../metrics/calibration.js";
import { Random } from "../support/random.js";
import { fillFolder } from "./fill-folder.js";

/** The chance that a function is long. As in PrimeVul, flaws are mostly found in long ones. */
const LONG_SHARE = { withBug: 0.9, other: 0.05 };
/** Test commits that the training files hold too. */
const LEAKED_COMMITS = 8;

const RISKY = /\b(strcpy|sprintf|gets|system)\(/;

/** Each gives log-odds from the code alone. The names tell nothing, since the tutorial's reader is to find out. */
const DETECTORS: Readonly<Record<string, (func: string) => number>> = {
  a: (func) => 4 * Math.log(func.length / 430),
  b: (func) => (RISKY.test(func) ? 1.5 : -2),
};

export interface Example {
  /** The dataset's files, and the number of functions in each. */
  data: { file: string; rows: number }[];
  predictions: string[];
}

/**
 * Fills a new or empty folder with the tutorial's files: synthetic data with two planted faults, a length shortcut
 * and a leak, and the predictions of two toy detectors. `a` only measures length, and `b` looks for risky calls.
 */
export async function writeExample({ out }: { out: string }): Promise<Example> {
  const random = new Random("example", 1);
  const { splits } = drawSample("example", 1, (hasBug) => random.float() < LONG_SHARE[hasBug ? "withBug" : "other"]);
  const leaked = new Set(splits.test?.paired?.rows.slice(0, 2 * LEAKED_COMMITS).map(({ commit }) => commit));
  const example: Example = { data: [], predictions: [] };
  await fillFolder(out, async (folder) => {
    for (const split of SPLIT_NAMES) {
      for (const view of ["full", "paired"] as const) {
        const name = view === "full" ? split : `${split}_paired`;
        const copies = split === "train" ? splits.test?.[view]?.rows.filter(({ commit }) => leaked.has(commit)) : [];
        const rows = [splits[split]?.[view]?.rows ?? [], copies ?? []].flat();
        await writeRows(join(folder, `${name}.jsonl`), rows);
        example.data.push({ file: `${name}.jsonl`, rows: rows.length });
        if (split !== "train") example.predictions.push(...(await predictAll(folder, name, rows)));
      }
    }
  });
  example.predictions.sort();
  return example;
}

async function predictAll(folder: string, set: string, rows: readonly LabelledRow[]): Promise<string[]> {
  const ids = rows.map(({ idx }) => idx);
  const files: string[] = [];
  for (const [name, logOdds] of Object.entries(DETECTORS)) {
    // The noise follows from the text, so a function scores the same in the full and the paired file.
    const scores = Float64Array.from(rows, ({ func }) => {
      const noise = new Random(name, func).float() - 0.5;
      return Number(sigmoid(logOdds(func) + noise).toFixed(4));
    });
    const file = `${name}.${set}.txt`;
    await writePredictions(join(folder, file), ids, scores, 0.5);
    files.push(file);
  }
  return files;
}
