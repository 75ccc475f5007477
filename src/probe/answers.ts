import { checkCommitContext } from "../data/commit-context.js";
import type { Predictions } from "../data/predictions/options.js";
import type { DataFile, Row } from "../data/row.js";
import { ask, fileOfCode, type SavedModel, withDetector } from "../detectors/detector.js";
import type { OnProgress } from "../support/progress.js";
import { partnerOf, type Version } from "./rewrite-rows.js";

/** A detector's predictions on one scale: first for the data's rows, then for the rewritten ones. */
export interface Answers {
  predictions: Predictions;
  /** For each version, the place among the predictions of each row whose input changed, by its position. */
  places: Map<number, number>[];
}

type Question = { position: number; func: string };

/** Rows that hold what a detector may read, and no label, id or pair. */
function fileOf({ path, rows }: DataFile<Row>, questions: readonly Question[]): DataFile<Row> {
  const file = fileOfCode(
    path,
    questions.map(({ func }) => func),
  );
  for (const [at, { position }] of questions.entries()) {
    const { language, message, pair } = rows[position];
    const first = position & ~1;
    // Both halves of a pair get the same message, as they do in training.
    const shared = pair === null ? message : (rows[first].message ?? rows[partnerOf(first)].message);
    Object.assign(file.rows[at], { language, message: shared });
  }
  return file;
}

/** What to ask a model: the data's rows, then each rewritten text that reaches it as another input. */
export async function questionsFor(
  model: SavedModel,
  data: DataFile<Row>,
  versions: readonly Version[],
): Promise<{ file: DataFile<Row>; places: Answers["places"] }> {
  if (model.input?.commitContext) checkCommitContext(data);
  const inputsOf = async (questions: Question[]) =>
    (await model.fingerprints?.(fileOf(data, questions))) ?? questions.map(({ func }) => func);
  const asked: Question[] = data.rows.map(({ func }, position) => ({ position, func }));
  const original = await inputsOf(asked);
  const places: Answers["places"] = [];
  for (const { name, texts } of versions) {
    const questions = [...texts].map(([position, func]) => ({ position, func }));
    // A placebo that the model cannot see still counts, beside a fix that it may not see either.
    const inputs = name === "placebo" || texts.size === 0 ? null : await inputsOf(questions);
    const changed = questions.filter(({ position }, at) => inputs?.[at] !== original[position]);
    places.push(new Map(changed.map((question) => [question.position, asked.push(question) - 1])));
  }
  return { file: fileOf(data, asked), places };
}

/** It asks once, since a detector's kind of score is told from all its answers together. */
export async function askModel(
  model: SavedModel,
  data: DataFile<Row>,
  versions: readonly Version[],
  onProgress?: OnProgress,
): Promise<Answers> {
  const { file, places } = await questionsFor(model, data, versions);
  const predictions = await withDetector(model, () => ask(model, file));
  for (const note of predictions.notes ?? []) onProgress?.({ type: "warning", message: `${model.name}: ${note}` });
  return { predictions, places };
}
