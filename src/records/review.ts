import { join } from "node:path";
import { z } from "zod";
import { SPLIT_NAMES } from "../data/row.js";
import { formatVersion } from "./stored-json.js";

/** The files of a review's folder. Only the page and the items are for a judge's eyes. */
export const reviewFiles = (folder: string) => ({
  page: join(folder, "review.html"),
  items: join(folder, "items.json"),
  suspects: join(folder, "suspects.csv"),
  deal: join(folder, "deal.json"),
  estimate: join(folder, "estimate.json"),
});

const split = z.enum([...SPLIT_NAMES, "all"]);
const classSizes = z.object({ vulnerable: z.int(), benign: z.int() });

const dealtItem = z.object({
  id: z.string(),
  /** A `partner` is only the other half of an item that was drawn at random or is a suspect. */
  dealt: z.enum(["random", "suspect", "partner"]),
  label: z.literal([0, 1]),
  split,
  idx: z.string().nullable(),
  /** Its row, from 0, in each file that holds it. */
  places: z.array(z.object({ file: z.string(), row: z.int() })),
});
export type DealtItem = z.infer<typeof dealtItem>;

export const dealSchema = z.object({
  formatVersion,
  review: z.string(),
  dataset: z.string(),
  seed: z.int(),
  /** How many functions the sample was drawn from. One that is in both a full and a paired file counts once. */
  population: classSizes,
  /** `hash` is that of the rows' code and labels, and so does not depend on the file's format. */
  files: z.array(classSizes.extend({ split, file: z.string(), hash: z.string() })),
  /** How many rows `suspects.csv` lists. */
  suspects: z.int(),
  /** How many of those could not be dealt, since only predictions doubt them and they lie outside the training split. */
  withheld: z.int(),
  /** What was inferred about the predictions, and which of them raised no suspect. */
  notes: z.array(z.string()),
  dealtItems: z.array(dealtItem),
});

/** Which rows a review dealt, and why. Judges must not see it. */
export type ReviewDeal = z.infer<typeof dealSchema>;
