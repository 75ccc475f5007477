import { statSync } from "node:fs";
import { hashOfRows } from "../data/hash-rows.js";
import type { DataFile } from "../data/row.js";
import { effectOfNoise } from "../judge/label-noise.js";
import type { Judgement } from "../records/judgement.js";
import { reviewFiles } from "../records/review.js";
import { estimateSchema, type NoiseEffect } from "../records/review-estimate.js";
import { InputError, messageOf } from "../support/errors.js";
import { readJson } from "../support/files.js";
import type { Judging } from "./load-data.js";

/** Reads the estimate that `labelNoise` names, if any, and gives the function that applies it to a judged file. */
export async function noiseReaderOf({ labelNoise: source, groupBy, resamples }: Judging) {
  if (source === undefined) return null;
  if (groupBy) throw new InputError("--label-noise is of single functions' labels, so it cannot go with --group-by.");
  if (resamples === 0) throw new InputError("--label-noise is about verdicts, and --resamples 0 gives none.");
  const path = statSync(source, { throwIfNoEntry: false })?.isDirectory() ? reviewFiles(source).estimate : source;
  const { noise } = await readJson(path, estimateSchema).catch((error: unknown) => {
    const [cause] = messageOf(error).split("\n");
    throw new InputError(
      `--label-noise takes the estimate that \`vulnassay review FOLDER --reviews FILE…\` writes. ${cause}`,
    );
  });
  // The people's estimate comes first.
  const panel = noise.find(({ vulnerable, benign }) => vulnerable && benign);
  if (!panel?.vulnerable || !panel.benign)
    throw new InputError(`${path} has no estimate: judge some random items of each class.`);
  const overall = { vulnerable: panel.vulnerable, benign: panel.benign };
  return (judgement: Judgement, { rows, path }: DataFile): NoiseEffect => {
    if (judgement.data.vulnerable === 0 || judgement.data.vulnerable === judgement.data.rows)
      throw new InputError(`--label-noise needs rows of both classes, and ${path} has one. Leave it out.`);
    const hash = hashOfRows(rows);
    const { vulnerable, benign } = panel.files.find((file) => file.hash === hash) ?? {};
    const own = vulnerable && benign ? { vulnerable, benign } : null;
    const judged = judgement.data.unseen ?? judgement.data;
    const [shares, assumed] = [own ?? overall, !own || judged.rows < rows.length];
    return { modelLabelled: panel.modelLabelled, assumed, ...shares, ...effectOfNoise(judgement, shares) };
  };
}
