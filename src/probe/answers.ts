import { checkCommitContext } from "../data/commit-context.js";
import type { Predictions } from "../data/predictions/options.js";
import type { DataFile, Row } from "../data/row.js";
import { ask, fileOfCode, type SavedModel, withDetector } from "../detectors/detector.js";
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

/** Asks a model about the rows, and about each rewritten text that reaches it as another input, all at once. */
export function askModel(model: SavedModel, data: DataFile<Row>, versions: readonly Version[]): Promise<Answers> {
  if (model.input?.commitContext) checkCommitContext(data);
  return withDetector(model, async () => {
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
    return { predictions: await ask(model, fileOf(data, asked)), places };
  });
}
