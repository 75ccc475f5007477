import { existsSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import type { Input } from "../../data/input.js";
import type { DataFile } from "../../data/row.js";
import { logitsOf } from "../../records/logits.js";
import { verifiedModelRecord } from "../../records/model-record.js";
import { FORMAT_VERSION, formatVersion, readStored } from "../../records/stored-json.js";
import { atomicWriteJson } from "../../support/files.js";
import { hashOf } from "../../support/hash.js";
import type { OnProgress } from "../../support/progress.js";
import { type Detector, fromLogits, type Predicted } from "../detector.js";
import type { Kind } from "../kind.js";
import { fitLineModel, type LineModel, lineScores, logSumExp } from "./fit-lines.js";
import { lineFeatures, WIDTH } from "./line-features.js";

const LINES = "lines";
const FILE_NAME = "line-model.json";
/** Raise this whenever the features change, since saved weights would then be meaningless. */
const VERSION = 1;

const savedSchema = z.object({
  formatVersion,
  features: z.literal(VERSION, "it was trained on other features. Train it again."),
  bias: z.number(),
  /** Float32, little-endian, in base64. */
  weights: z
    .string()
    .transform((text) => Buffer.from(text, "base64"))
    .refine(({ length }) => length === 4 * WIDTH, "its weights are incomplete. Train it again.")
    .transform((bytes) => new Float32Array(Uint8Array.from(bytes).buffer)),
});

/** Every line with code is ranked. In a tie the earlier one comes first. */
function predictWith({ weights, bias }: LineModel, rows: readonly Input[]): Predicted {
  const margins = new Float64Array(rows.length);
  const lines = rows.map((row, position) => {
    const features = lineFeatures(row);
    const scores = lineScores(features, weights);
    margins[position] = bias + logSumExp(scores);
    return [...scores.keys()].sort((a, b) => scores[b] - scores[a]).map((place) => features.lines[place]);
  });
  return { ...fromLogits(logitsOf(margins)), lines };
}

/** The sparse line model. `trainPairs` is the paired view of the full file that it will be fitted on. */
export function lineDetector({ trainPairs, onProgress }: { trainPairs?: DataFile; onProgress?: OnProgress } = {}) {
  let model: LineModel | undefined;
  const fitted = () => {
    if (!model) throw new Error("lineDetector: it has not been fitted");
    return model;
  };
  return {
    name: LINES,
    fit(train) {
      model = fitLineModel(train, trainPairs, onProgress);
    },
    predict: ({ rows }) => predictWith(fitted(), rows),
    save(folder) {
      const { weights, bias } = fitted();
      const saved = { features: VERSION, bias, weights: Buffer.from(weights.buffer).toString("base64") };
      return atomicWriteJson(join(folder, FILE_NAME), { formatVersion: FORMAT_VERSION, ...saved });
    },
  } satisfies Detector;
}

/** It has nothing to set, and is deterministic. */
export const lines: Kind = {
  role: "detector",
  version: VERSION,
  takes: (model) => model === LINES,
  plan: (model) => [{ kind: "lines", model }],
  prepare: async (_, { trainPairs }) => ({
    // The paired view is not among a run's inputs, so this is how it enters the id.
    revision: trainPairs ? hashOf([LINES, trainPairs.sha256]) : null,
    detectorOf: (_, { onProgress }) => lineDetector({ trainPairs, onProgress }),
  }),
  async load(source) {
    const path = join(source, FILE_NAME);
    if (!existsSync(path)) return null;
    const model = await readStored(path, savedSchema);
    const record = await verifiedModelRecord(source);
    return { name: LINES, predict: ({ rows }) => predictWith(model, rows), record, input: null, asTrained: true };
  },
};
