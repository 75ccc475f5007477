import { countOf } from "../../../audit/distribution.js";
import { firstChangeOf } from "../../../audit/truncation.js";
import type { Audit, Truncation } from "../../../records/audit.js";
import { type Encoding, wayOf } from "../../../records/excerpt.js";
import { remediesIn } from "../../../records/run-settings.js";
import { groupBy } from "../../../support/group-by.js";
import { counted, describeInput, formatShare, tokenizerLabel } from "../../format.js";

/** What makes a score too good, what caps it, what blurs the labels, and what is worth knowing. */
export const TIERS = ["inflates", "caps", "blurs", "informs"] as const;

export interface Headline {
  tier: (typeof TIERS)[number];
  /** The share of the data or of the score's range at stake, which orders a tier. */
  weight: number;
  text: string;
}

/** From this share of pairs whose fix is cut off, reading in windows is advised. */
const MANY_CUT_OFF = 0.05;

/** What follows a tokenizer's name in a table, such as ` (windows, compact)`. Empty for the paper's encoding. */
export function encodingLabel(encoding: Encoding): string {
  const changes = remediesIn(encoding);
  return changes.length > 0 ? ` (${changes.join(", ")})` : "";
}

/** One for each reading: its first tokenizer at its longest length, on the last split's pairs. */
export function truncationHeadlines(audit: Audit): Headline[] {
  const plain = audit.truncation.filter(({ commitContext }) => !commitContext);
  const longest = [...groupBy(plain, wayOf).values()].flatMap((alike) =>
    alike.filter(({ tokenizer }) => tokenizer === alike[0].tokenizer).slice(-1),
  );
  const { head, windows } = Object.fromEntries(groupBy(longest, ({ reading }) => reading));
  return [
    head && (samePairs(head, audit) ?? cutRows(head)),
    windows && (samePairs(windows, audit) ?? allRead(windows)),
  ].filter((headline) => !!headline);
}

function readerOf(one: Truncation): string {
  return `${tokenizerLabel(one.tokenizer)} ${describeInput(one)}`;
}

function pairsOf({ pairs, split }: Truncation["bySplit"][number]): string {
  return counted(pairs, split === "all" ? "pair" : `${split} pair`);
}

/** Leads with the first of one reading's encodings that confuses any pair. */
function samePairs(truncations: readonly Truncation[], audit: Audit): Headline | null {
  const lead = truncations.find(({ bySplit }) => bySplit.at(-1)?.identicalPairs);
  const last = lead?.bySplit.at(-1);
  if (!lead || !last) return null;
  const share = last.identicalPairs / last.pairs;
  const others = truncations
    .filter((other) => other !== lead)
    .map((other) => `${other.bySplit.at(-1)?.identicalPairs.toLocaleString("en")} for ${readerOf(other)}`);
  const text =
    `${last.identicalPairs.toLocaleString("en")} of ${pairsOf(last)} (${formatShare(share)}) ` +
    `are the same input to ${readerOf(lead)}. No such model can pass ${formatShare(last.pairCorrectCeiling ?? 0)} ` +
    `pairs correct or ${formatShare(last.accuracyCeiling ?? 0)} accuracy there.`;
  const rest = others.length > 0 ? ` The count is ${others.join(", and ")}.` : "";
  return { tier: "caps", weight: share, text: text + remedy(lead, last, audit) + rest };
}

/** Windows mend the pairs that are cut off, but not those whose halves have the same tokens. */
function remedy(lead: Truncation, { pairs, identicalPairs }: Truncation["bySplit"][number], audit: Audit): string {
  if (lead.reading === "windows") return " Nothing is cut off: their halves have the same tokens throughout.";
  const positions = firstChangeOf(audit, lead)?.files.at(-1)?.positions;
  const cutOff = positions ? identicalPairs - countOf(positions, (position) => position === null) : 0;
  if (cutOff < MANY_CUT_OFF * pairs) return "";
  const which = cutOff === identicalPairs ? "their fixes" : `the fixes of ${cutOff.toLocaleString("en")} of them`;
  return ` With --reading windows, a model reads ${which}.`;
}

function cutRows(truncations: readonly Truncation[]): Headline | null {
  const lead = truncations.find(({ cut }) => cut.vulnerable);
  const cut = lead?.cut.vulnerable;
  if (!lead || !cut) return null;
  const text = `${formatShare(cut)} of the vulnerable rows are too long for ${readerOf(lead)}, which may never see their flaw.`;
  return { tier: "caps", weight: cut, text };
}

function allRead([lead]: readonly Truncation[]): Headline | null {
  const last = lead.bySplit.at(-1);
  if (!last) return null;
  const text = `Of ${pairsOf(last)}, none is the same input to ${readerOf(lead)}, which reads each function whole.`;
  return { tier: "informs", weight: 2, text };
}
