import type { Label } from "../data/row.js";

/** One label to be judged, with all that a judge may see of it. Nothing here says why it was dealt. */
export interface ReviewItem {
  /** Starts with a letter, so that a spreadsheet leaves it alone. */
  id: string;
  label: Label;
  func: string;
  /** The other half of its pair: the fix of a vulnerable function, or what a fixed one was before. */
  partner: string | null;
  project: string | null;
  commit: string | null;
  message: string | null;
  cves: string[];
  cwe: string[];
  /** The advisory's description, where the dataset has one. */
  advisory: string | null;
}

/** The items of one review, in the order in which they are shown. */
export interface ReviewItems {
  /** Names the data and the items, so that a review file for others is refused. It starts with a letter. */
  review: string;
  dataset: string;
  items: ReviewItem[];
}

/** People and models are told the same, so that their answers mean the same. */
export const WHAT_IS_VULNERABLE =
  "A function is vulnerable if it holds a flaw, or lacks a check, that an attacker could use to do harm, if only a crash. " +
  "Any such flaw counts, and not only the one that the commit is about. " +
  "Trust the commit message and the advisory about code that is not shown.";

export const REVIEW_ANSWERS = ["right", "wrong", "cannot-tell"] as const;
export const JUDGE_KINDS = ["person", "model"] as const;

/** The header of a review file, which has a row for each item that its judge answered. */
export const REVIEW_COLUMNS = ["review", "item", "judge", "judge_kind", "answer", "reason"] as const;
