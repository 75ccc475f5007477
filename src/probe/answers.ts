import type { Input } from "../data/input.js";
import type { Predictions } from "../data/predictions/options.js";
import type { DataFile, Row } from "../data/row.js";
import type { SavedModel } from "../detectors/detector.js";
import { askModelInputs, inputsFor } from "../detectors/load-model.js";
import type { OnProgress } from "../support/progress.js";
import type { Version } from "./rewrite-rows.js";

/** A detector's predictions on one scale: first for the data's rows, then for the rewritten ones. */
export interface Answers {
  predictions: Predictions;
  /** For each version, the place among the predictions of each row whose input changed, by its position. */
  places: Map<number, number>[];
}

/** What to ask a model: the data's rows, then each rewritten text that reaches it as another input. */
export async function questionsFor(
  model: SavedModel,
  data: DataFile<Row>,
  versions: readonly Version[],
  onProgress?: OnProgress,
): Promise<{ asked: Input[]; places: Answers["places"] }> {
  const keysOf = async (rows: Input[]) => (await model.fingerprints?.({ rows })) ?? rows.map(({ func }) => func);
  const asked = inputsFor(model, data, onProgress);
  const original = await keysOf(asked);
  const places: Answers["places"] = [];
  for (const { name, texts } of versions) {
    const rewritten = [...texts].map(([position, func]) => ({ position, input: { ...asked[position], func } }));
    // A placebo that the model cannot see still counts, beside a fix that it may not see either.
    const keys = name === "placebo" || texts.size === 0 ? null : await keysOf(rewritten.map(({ input }) => input));
    const changed = rewritten.filter(({ position }, at) => keys?.[at] !== original[position]);
    places.push(new Map(changed.map(({ position, input }) => [position, asked.push(input) - 1])));
  }
  return { asked, places };
}

/** It asks once, since a detector's kind of score is told from all its answers together. */
export async function answersOf(
  model: SavedModel,
  data: DataFile<Row>,
  versions: readonly Version[],
  onProgress?: OnProgress,
): Promise<Answers> {
  const { asked, places } = await questionsFor(model, data, versions, onProgress);
  return { predictions: await askModelInputs(model, asked, onProgress), places };
}
