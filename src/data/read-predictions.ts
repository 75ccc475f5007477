import { answerReader } from "./predictions/cells.js";
import { chooseRoles } from "./predictions/choose-columns.js";
import { keyOf, type Matching, matchRows, refuseSorted, sharesIdsAcrossLabels } from "./predictions/match-rows.js";
import type { PredictionOptions } from "./predictions/options.js";
import { type Context, readTable } from "./predictions/read-table.js";
import { readValues, type Values } from "./predictions/read-values.js";
import { findAnswers } from "./predictions/true-labels.js";
import type { DataFile, Label } from "./row.js";

export type { PredictionOptions };

/** One detector's output, in the data's row order. */
export interface PredictionsFile extends Values {
  matchedBy: Matching["matchedBy"];
  /** What was inferred about the file, for the user to check. */
  notes: string[];
}

/** Reads anyone's predictions for the rows of `data`. Whatever could be read in two ways is refused. */
export async function readPredictions(
  path: string,
  data: DataFile,
  options: PredictionOptions = {},
): Promise<PredictionsFile> {
  const ids = new Set(data.rows.map(keyOf));
  const context: Context = { options, answerOf: answerReader(options), ids, rowCount: data.rows.length, notes: [] };
  const table = await readTable(path, context);
  const roles = chooseRoles(table, context);
  const { matchedBy, order } = matchRows(table, roles.idx, data, context);
  const labels = new Array<Label>(order.length);
  for (const row of data.rows) labels[order[row.position]] = row.label;
  const answer = findAnswers(table, roles, labels, context);
  const { kind, scores, flags, invalid } = readValues(table, { ...roles, answer }, labels, context);
  if (!options.match && (matchedBy === "position" || sharesIdsAcrossLabels(data))) refuseSorted(table, scores);
  if (scores.every((score, i) => score === labels[i])) {
    context.notes.push("The predictions equal the true labels on every row. Check that they are not a copy of them.");
  }
  return {
    kind,
    scores: Float64Array.from(order, (i) => scores[i]),
    flags: flags && Uint8Array.from(order, (i) => flags[i]),
    matchedBy,
    invalid,
    notes: context.notes,
  };
}
