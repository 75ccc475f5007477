import { InputError } from "../../support/errors.js";
import { labelOf } from "../field-values.js";
import { firstFew, quoted } from "../formats/source-record.js";
import type { Label } from "../row.js";
import { numberOf } from "./cells.js";
import type { Roles } from "./choose-columns.js";
import type { Column, Context, Table } from "./read-table.js";

/**
 * Tells the true labels, which many files carry along, from the predictions. Returns the column of hard predictions,
 * if there is one. `labels` are the data's, in the order of the predictions.
 */
export function findAnswers(table: Table, roles: Roles, labels: Label[], context: Context): Column | undefined {
  const { answerOf } = context;
  const isTruth = ({ cells }: Column) => cells.every((cell, i) => answerOf(cell) === labels[i]);
  if (roles.truth) checkAlignment(table, roles.truth, labels, context);
  if (roles.answer) {
    for (const column of roles.unsure) checkAlignment(table, column, labels, context);
    return roles.answer;
  }
  const answers = roles.unsure.filter((column) => !isTruth(column));
  const copy = roles.unsure.find(isTruth);
  if (answers.some(({ cells }) => cells.some((cell, i) => answerOf(cell) !== answerOf(answers[0].cells[i])))) {
    throw new InputError(
      `${table.path}: columns ${answers.map(({ name }) => quoted(name)).join(" and ")} both hold labels, and neither ` +
        "is the data's. Name the prediction with --score-column.",
    );
  }
  if (answers.length === 0 && !roles.score) {
    if (!table.named) return copy;
    throw new InputError(
      `${table.path}: its only label column, ${quoted(copy?.name)}, equals the data's labels on every row, so it ` +
        "looks like the truth. If it is the prediction, name it with --score-column.",
    );
  }
  if (!copy || table.named) return answers[0];
  if (answers.length === 0 && roles.score && separates(roles.score, labels)) return copy;
  context.notes.push(`Column ${copy.name} equals the true labels and was not used.`);
  return answers[0];
}

/** Only a detector whose scores part the classes can have flags that equal the labels. */
function separates({ cells }: Column, labels: Label[]): boolean {
  const highestBenign = cells.reduce<number>(
    (top, cell, i) => Math.max(top, labels[i] ? top : numberOf(cell)),
    -Infinity,
  );
  return cells.every((cell, i) => labels[i] === 0 || numberOf(cell) > highestBenign);
}

/** A file's own copy of the labels shows whether its rows are the data's. */
function checkAlignment(table: Table, column: Column, labels: Label[], { options, notes }: Context): void {
  const differing = table.places.filter((_, i) => labelOf(column.cells[i]) === 1 - labels[i]);
  if (differing.length === 0) return;
  const finding = `${quoted(column.name)} differs from the data's label at ${firstFew(differing)}`;
  if (options.match) {
    notes.push(`${finding}. The data's labels were used.`);
    return;
  }
  throw new InputError(
    `${table.path}: ${finding}, so the rows may be other ones, or in another order. ` +
      "If they do match, say how with --match idx or --match position.",
  );
}
