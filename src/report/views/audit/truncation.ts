import { countOf } from "../../../audit/distribution.js";
import { firstChangeOf } from "../../../audit/truncation.js";
import type { Audit, Truncation } from "../../../records/audit.js";
import { wayOf } from "../../../records/excerpt.js";
import { remediesIn } from "../../../records/run-settings.js";
import { groupBy } from "../../../support/group-by.js";
import { agreeing } from "../../../support/text.js";
import { counted, describeInput, formatCount, formatShare, tokenizerLabel } from "../../format.js";
import { link } from "../../inline.js";
import { UNREAD_FIXES_ID } from "./findings.js";
import { ofSplit, type Statement, sentence } from "./wording.js";

/** From this share of pairs whose fix is cut off, reading in windows is advised and the answer says so. */
const MANY_CUT_OFF = 0.05;

/** For a table, such as `codebert (windows, compact) +context`. */
export function encodingLabel(one: Truncation): string {
  const changes = remediesIn(one).join(", ");
  return `${tokenizerLabel(one.tokenizer)}${changes && ` (${changes})`}${one.commitContext ? " +context" : ""}`;
}

/** One statement for reading the head and one for windows, each on the last split's pairs and at the longest length. */
export function truncationStatements(audit: Audit): Statement[] {
  const plain = audit.truncation.filter(({ commitContext }) => !commitContext);
  const longest = [...groupBy(plain, wayOf).values()].flatMap((alike) =>
    alike.filter(({ tokenizer }) => tokenizer === alike[0].tokenizer).slice(-1),
  );
  const { head, windows } = Object.fromEntries(groupBy(longest, ({ reading }) => reading));
  return [
    head && (samePairs(head, audit) ?? cutRows(head)),
    windows && (samePairs(windows, audit) ?? allRead(windows)),
  ].filter((statement) => !!statement);
}

function readerOf(one: Truncation): string {
  return `${tokenizerLabel(one.tokenizer)} ${describeInput(one)}`;
}

const TABLE_ID = "table-audit-truncation";

/** Describes the first encoding under which the halves of some pair are the same input. Null if there is none. */
function samePairs(truncations: readonly Truncation[], audit: Audit): Statement | null {
  const shown = truncations.find(({ bySplit }) => bySplit.at(-1)?.identicalPairs);
  const last = shown?.bySplit.at(-1);
  if (!shown || !last) return null;
  const { identicalPairs: count, pairs, split } = last;
  const others = truncations
    .filter((other) => other !== shown)
    .map((other) => `${other.bySplit.at(-1)?.identicalPairs.toLocaleString("en")} for ${readerOf(other)}`);
  const rest = others.length > 0 ? ` The count is ${others.join(", and ")}.` : "";
  const some = `${formatCount(count)} of the ${counted(pairs, ofSplit(split, "pair"))}`;
  const rows = link(some, shown.reading === "head" && audit.truncatedExamples.length > 0 ? UNREAD_FIXES_ID : TABLE_ID);
  const [correct, accuracy] = [last.pairCorrectCeiling, last.accuracyCeiling].map((best) => formatShare(best ?? 0));
  const text = sentence`In ${rows}, ${readerOf(shown)}${audit.context ? " without context" : ""} sees the function and its fix as the same input. At best it gets ${correct} of the pairs right, and ${accuracy} accuracy.${remedy(shown, last, audit)}${rest}`;
  const limit =
    count >= MANY_CUT_OFF * pairs &&
    `${some} ${agreeing(count, "is", "are")} the same input twice to ${readerOf(shown)}`;
  const brief = `${counted(count, ofSplit(split, "pair"))} that ${readerOf(shown)} cannot tell apart`;
  return { tier: "caps", weight: count / pairs, text, limit, brief };
}

/** Windows repair the pairs that are cut off, but not those whose halves have the same tokens. */
function remedy(shown: Truncation, { pairs, identicalPairs }: Truncation["bySplit"][number], audit: Audit): string {
  if (shown.reading === "windows") return " Nothing is cut off: the two have the same tokens throughout.";
  const positions = firstChangeOf(audit, shown)?.files.at(-1)?.positions;
  const cutOff = positions ? identicalPairs - countOf(positions, (position) => position === null) : 0;
  if (cutOff < MANY_CUT_OFF * pairs) return "";
  const which = cutOff === identicalPairs ? "their fixes" : `the fixes of ${formatCount(cutOff)} of them`;
  return ` With --reading windows, a model reads ${which}.`;
}

function cutRows(truncations: readonly Truncation[]): Statement | null {
  const shown = truncations.find(({ cut }) => cut.vulnerable);
  const cut = shown?.cut.vulnerable;
  if (!shown || !cut) return null;
  const some = `${formatShare(cut)} of the dataset's vulnerable functions`;
  const text = sentence`${link(some, TABLE_ID)} are too long for ${readerOf(shown)}, which may never see their flaw.`;
  return { tier: "caps", weight: cut, text, brief: `functions too long for ${readerOf(shown)}` };
}

function allRead([shown]: readonly Truncation[]): Statement | null {
  const last = shown.bySplit.at(-1);
  if (!last) return null;
  const pairs = counted(last.pairs, ofSplit(last.split, "pair"));
  const text = `Of the ${pairs}, none is the same input twice to ${readerOf(shown)}, which reads each function whole.`;
  return { tier: "informs", weight: 2, text };
}
