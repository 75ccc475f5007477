import { existsSync } from "node:fs";
import { quoted, RecordFault } from "../data/formats/source-record.js";
import { findColumns, listColumns, nameKey } from "../data/table/columns.js";
import { withTable } from "../data/table/open-table.js";
import { InputError } from "../support/errors.js";
import { groupBy, recordOf, remembered } from "../support/group-by.js";
import { listOf } from "../support/text.js";
import { dealSchema, type ReviewDeal, reviewFiles } from "./review.js";
import { JUDGE_KINDS, REVIEW_ANSWERS, REVIEW_COLUMNS } from "./review-item.js";
import { readStored } from "./stored-json.js";

export interface Judge {
  name: string;
  kind: (typeof JUDGE_KINDS)[number];
}

/** What one judge said of one item. All of a judge's answers share one `judge`. */
export interface Answer {
  item: string;
  judge: Judge;
  answer: (typeof REVIEW_ANSWERS)[number];
  reason: string;
}

export async function readDeal(
  folder: string,
  advice = "Name the folder that `review --out` wrote.",
): Promise<ReviewDeal> {
  const { deal } = reviewFiles(folder);
  if (!existsSync(deal)) throw new InputError(`${folder} holds no review. ${advice}`);
  return readStored(deal, dealSchema);
}

/** The answers in some review files. One that is given twice counts once, and a judge who gives two is refused. */
export async function readAnswers(deal: ReviewDeal, files: readonly string[]): Promise<Answer[]> {
  const ids = deal.dealtItems.map(({ id }) => id);
  const judges = new Map<string, Judge>();
  const answers = new Map<string, Answer & { place: string }>();
  for (const file of files) {
    for (const { cells, place } of await answeredRows(file)) {
      const choose = <Word extends string>(column: keyof typeof cells, words: readonly Word[], advice?: string) => {
        const word = words.find((word) => nameKey(word) === nameKey(cells[column]));
        if (word) return word;
        throw new InputError(
          `${place}: the ${column} is ${quoted(cells[column])}. ${advice ?? `Write ${listOf(words, "disjunction")}.`}`,
        );
      };
      choose("review", [deal.review], `This review is ${deal.review}, so the file is for other data or other items.`);
      const item = choose("item", ids, "This review has no such item.");
      const [answer, kind] = [choose("answer", REVIEW_ANSWERS), choose("judge_kind", JUDGE_KINDS)];
      if (cells.judge === "") throw new InputError(`${place}: the judge's name is missing. Fill it in.`);
      const judge = remembered(judges, cells.judge.toLowerCase(), () => ({ name: cells.judge, kind }));
      if (judge.kind !== kind) {
        throw new InputError(
          `${place}: ${judge.name} is a ${kind} here, and a ${judge.kind} before. Correct one, or give each a name of its own.`,
        );
      }
      const first = remembered(answers, `${item} ${judge.name}`, () => ({
        item,
        judge,
        answer,
        reason: cells.reason,
        place,
      }));
      if (first.answer !== answer) {
        throw new InputError(
          `${judge.name} answers ${item} with ${first.answer} in ${first.place}, and with ${answer} in ${place}. ` +
            "Give only a judge's latest file, and each judge a name of their own.",
        );
      }
    }
  }
  return Array.from(answers.values(), ({ place: _, ...answer }) => answer);
}

/** The rows of a review file that have an answer. */
function answeredRows(path: string) {
  return withTable(path, { asked: REVIEW_COLUMNS }, async ({ names, batches }) => {
    const columns = recordOf(REVIEW_COLUMNS, (name) => findColumns([...names], [name]).at(0) ?? "");
    const rows = [];
    for await (const batch of batches) {
      const missing = REVIEW_COLUMNS.find((name) => name !== "reason" && columns[name] === "");
      if (missing && batch.length > 0)
        throw new RecordFault(`a review file needs the column "${missing}". ${listColumns([...names])}`);
      for (const { fields, place } of batch) {
        const cells = recordOf(REVIEW_COLUMNS, (name) => cellText(columns[name] && fields[columns[name]]));
        if (cells.answer !== "") rows.push({ cells, place: `${path}, ${place}` });
      }
    }
    if (rows.length === 0) throw new RecordFault("the file has no answers. Leave it out");
    return rows;
  });
}

/** Without the apostrophe that kept a spreadsheet from running it as a formula. */
const cellText = (cell: unknown) =>
  String(cell ?? "")
    .trim()
    .normalize()
    .replace(/^'(?=[=+\-@])/, "");

/** The answer that more than half of an item's judges give. */
export function consensusOf(answers: readonly Answer[]): Answer["answer"] | "disputed" {
  const camps = [...groupBy(answers, ({ answer }) => answer)];
  return camps.find(([, camp]) => camp.length > answers.length / 2)?.[0] ?? "disputed";
}

/** The people's answers by item, and then the models', for each kind that has any. The two are never pooled. */
export function panelsOf(answers: readonly Answer[]): Map<string, Answer[]>[] {
  const panels = JUDGE_KINDS.map((kind) => answers.filter(({ judge }) => judge.kind === kind));
  return panels.filter(({ length }) => length > 0).map((own) => groupBy(own, ({ item }) => item));
}
