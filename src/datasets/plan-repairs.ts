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
}

/**
 * What to do with each row whose label most of its judges call wrong. Models decide only the items that no person
 * answered. A pair leaves its paired file unless both its halves are relabelled.
 */
export async function planRepairs(
  files: readonly SplitFile[],
  options: RepairOptions,
): Promise<Map<LabelledRow, Repair>> {
  const { reviewFolder, wrongLabels = "drop" } = options;
  const reviews = [options.reviews ?? []].flat();
  const repairs = new Map<LabelledRow, Repair>();
  if (reviews.length === 0) {
    if (options.reviews || reviewFolder || options.wrongLabels)
      throw new InputError("Name the judges' files with --reviews.");
    return repairs;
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
  for (const { id, places } of deal.items) {
    const answers = panels.find((panel) => panel.has(id))?.get(id) ?? [];
    if (consensusOf(answers) !== "wrong") continue;
    const why = {
      item: id,
      modelLabelled: answers[0].judge.kind === "model",
      answers: answers.map(({ item: _, ...answer }) => answer),
    };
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
  return repairs;
}
