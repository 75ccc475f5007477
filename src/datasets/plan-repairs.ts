import { dirname } from "node:path";
import { namePlace, type SplitFile } from "../audit/corpus.js";
import { hashOfRows } from "../data/hash-rows.js";
import type { LabelledRow } from "../data/row.js";
import type { Repair } from "../records/clean-manifest.js";
import { consensusOf, panelsOf, readAnswers, readDeal } from "../records/review-answers.js";
import { InputError } from "../support/errors.js";
import { hashOf } from "../support/hash.js";
import { listOf } from "../support/text.js";

export const WRONG_LABELS = ["drop", "relabel"] as const;

export interface RepairOptions {
  /** The files that the judges of a review saved. The rows whose labels they call wrong are repaired. */
  reviews?: string | readonly string[];
  /** The folder that `dealReview` wrote. By default that of the first review file. */
  reviewFolder?: string;
  /** What becomes of a row with a wrong label. By default it is dropped. */
  wrongLabels?: (typeof WRONG_LABELS)[number];
  /** Lets models' answers change rows outside the training split too. Those models must then never be tested on the copy. */
  trustModels?: boolean;
}

/**
 * What to do with each row whose label most of its judges call wrong. Models decide only the items that no person
 * answered, and by default only training rows: a model's answers are its predictions, and would bend a test set towards
 * it. `withheld` counts the labels that stay for that reason. A pair leaves its paired file unless both its halves are
 * relabelled.
 */
export async function planRepairs(
  files: readonly SplitFile[],
  options: RepairOptions,
): Promise<{ repairs: Map<LabelledRow, Repair>; withheld: number }> {
  const { reviewFolder, wrongLabels = "drop" } = options;
  const reviews = [options.reviews ?? []].flat();
  const repairs = new Map<LabelledRow, Repair>();
  if (reviews.length === 0) {
    if (options.reviews || reviewFolder || options.wrongLabels || options.trustModels)
      throw new InputError("Name the judges' files with --reviews.");
    return { repairs, withheld: 0 };
  }
  if (!WRONG_LABELS.includes(wrongLabels))
    throw new InputError(`--wrong-labels takes ${listOf(WRONG_LABELS, "disjunction")}.`);
  const deal = await readDeal(
    reviewFolder ?? dirname(reviews[0]),
    "Name the folder that `review --out` wrote with --review-folder.",
  );
  // The splits must be the same too, since they decided which suspects could be dealt.
  const given = files.map(({ split, data }) => [split, hashOfRows(data.rows)]);
  if (hashOf(given) !== hashOf(deal.files.map(({ split, hash }) => [split, hash]))) {
    throw new InputError(
      `The review is of other data: ${deal.dataset}, with ${listOf(deal.files.map(({ file }) => file))}. Give that data, read with the same flags.`,
    );
  }
  const fileNamed = new Map(deal.files.map(({ file }, place) => [file, files[place]]));
  const panels = panelsOf(await readAnswers(deal, reviews));
  const change = wrongLabels === "drop" ? "dropped" : "relabelled";
  let withheld = 0;
  for (const { id, split, places } of deal.dealtItems) {
    const answers = panels.find((panel) => panel.has(id))?.get(id) ?? [];
    if (consensusOf(answers) !== "wrong") continue;
    const why = {
      item: id,
      modelLabelled: answers[0].judge.kind === "model",
      answers: answers.map(({ item: _, ...answer }) => answer),
    };
    if (why.modelLabelled && split !== "train" && !options.trustModels) {
      withheld++;
      continue;
    }
    for (const place of places) {
      const file = fileNamed.get(place.file) as SplitFile;
      const row = file.data.rows[place.row];
      const partner = file.data.rows.find((other) => other !== row && other.pair !== null && other.pair === row.pair);
      const ofPartner = partner && repairs.get(partner);
      if (ofPartner) ofPartner.change = change;
      else if (partner)
        repairs.set(partner, { ...namePlace({ file, row: partner }), change: "dropped", because: "pair", ...why });
      repairs.set(row, {
        ...namePlace({ file, row }),
        change: partner && !ofPartner ? "dropped" : change,
        because: "review",
        ...why,
      });
    }
  }
  return { repairs, withheld };
}
