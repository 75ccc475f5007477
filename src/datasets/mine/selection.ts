import { diffArrays } from "diff";
import { resemblance } from "../../audit/similar-sets.js";
import { changedLines, linesOf } from "../../data/changed-lines.js";
import type { Commit } from "../../git/history.js";
import { type ChangeAccount, type LabelRule, type MinedRow, OMISSIONS, type Omission } from "../../records/mine.js";
import { groupBy, recordOf } from "../../support/group-by.js";
import { hashOf } from "../../support/hash.js";
import { withoutWhitespace } from "../../support/text.js";
import { MIN_RESEMBLANCE_MOVED, MIN_RESEMBLANCE_RENAMED, type Version } from "./match-functions.js";
import type { Change, CommitChanges } from "./read-changes.js";

/** A commit with what its advisories say. */
export interface FixCommit extends Commit {
  /** Greater for a later fix. */
  order: number;
  cve: string[];
  cwe: string[];
}

/** A function that is labelled vulnerable. */
interface Flaw extends Change {
  commit: FixCommit;
  rule: LabelRule;
  account: ChangeAccount;
}

const fileName = ({ file }: Version) => file.slice(file.lastIndexOf("/") + 1);

/** Whether a function of another commit is the changed one, at another time. It may have been moved or renamed. */
function isVersionOf({ before, overloads, namesInFile }: Change, other: Version): boolean {
  const alike = resemblance(before.tokens, other.tokens);
  if (overloads.some(({ tokens }) => resemblance(tokens, other.tokens) > alike)) return false;
  const sameFile = fileName(other) === fileName(before);
  if (other.name !== before.name) return sameFile && !namesInFile.has(other.name) && alike >= MIN_RESEMBLANCE_RENAMED;
  return other.file === before.file || alike >= MIN_RESEMBLANCE_MOVED * (sameFile ? 0.5 : 1);
}

/** Where only indentation changed, as it may in Python, the true lines are those that moved. */
function trueLinesOf(before: string, after: string): number[] {
  const { lines } = changedLines(before, after);
  if (lines.length > 0) return lines;
  const kept = linesOf(after).filter((text) => text.trim() !== "");
  return linesOf(before).flatMap((text, at) => (text.trim() !== "" && text !== kept.shift() ? at + 1 : []));
}

/** The lines that a change removes and adds, without their whitespace. */
function editOf({ before, after }: Change): string {
  const [old, current] = [before, after].map((version) =>
    (version?.text ?? "").split("\n").flatMap((line) => withoutWhitespace(line) || []),
  );
  return diffArrays(old, current)
    .flatMap(({ added, removed, value }) => (added || removed ? `${added ? "+" : "-"}${value.join("")}` : []))
    .join("\n");
}

/** How git, and Linux's stable branches, name the commit that one was copied from. */
const COPIED_FROM = /cherry[ -]picked from commit (\w{7,})|^commit (\w{7,}) upstream|\[ ?upstream commit (\w{7,})/gim;

function isCopyOf({ message }: Commit, { id }: Commit): boolean {
  return [...message.matchAll(COPIED_FROM)].some((match) => id.startsWith(match[1] ?? match[2] ?? match[3]));
}

function repeats(flaw: Flaw, earlier: Flaw): boolean {
  if (flaw.before.code === earlier.before.code) return true;
  if (flaw.commit === earlier.commit || flaw.before.name !== earlier.before.name) return false;
  if (isCopyOf(flaw.commit, earlier.commit) || isCopyOf(earlier.commit, flaw.commit)) return true;
  if (flaw.after && flaw.after.code === earlier.after?.code) return true;
  return isVersionOf(earlier, flaw.before) && editOf(flaw) === editOf(earlier);
}

/** Nothing says when a flaw came in, so any version of its function from before the fix may hold it. */
function laterFlawFinder(flaws: readonly Flaw[]): (version: Version, commit: FixCommit) => Flaw | undefined {
  const byName = groupBy(flaws, ({ before }) => before.name);
  const byFile = groupBy(flaws, ({ before }) => fileName(before));
  return (version, { order }) =>
    [...(byName.get(version.name) ?? []), ...(byFile.get(fileName(version)) ?? [])].find(
      (flaw) => flaw.commit.order > order && isVersionOf(flaw, version),
    );
}

/** Gathers commits, from the oldest, into rows in which no code occurs twice. */
export class Selection {
  readonly omitted: Record<Omission, number> = recordOf(OMISSIONS, () => 0);
  private readonly flaws: Flaw[] = [];
  /** That of the flaws, and of the fixes that repeat them. */
  private readonly vulnerableCode = new Set<number>();
  /** By their code, each from the first commit that has it. */
  private readonly unchanged = new Map<number, { version: Version; commit: FixCommit }>();

  constructor(private readonly project: string) {}

  /** Takes a commit, given an account of each change. False, and nothing is taken, if it only repeats earlier fixes. */
  add(fix: Omit<FixCommit, "order">, found: CommitChanges, accounts: ChangeAccount[]): boolean {
    const { changes, unchanged, added, cosmetic } = found;
    const known = this.flaws.length;
    const commit = { ...fix, order: known };
    const labelled = accounts.flatMap((account, at) =>
      account.rule ? [{ ...changes[at], commit, rule: account.rule, account }] : [],
    );
    for (const flaw of labelled) {
      this.vulnerableCode.add(flaw.before.code);
      const first = this.flaws.find((earlier) => repeats(flaw, earlier));
      if (first) flaw.account.note = `it repeats the fix of ${first.before.name} in ${first.commit.id}`;
      else this.flaws.push(flaw);
    }
    if (this.flaws.length === known) return false;
    this.omitted.copy += labelled.length - (this.flaws.length - known);
    this.omitted.unlabelled += changes.length - labelled.length;
    this.omitted.added += added;
    this.omitted.cosmetic += cosmetic;
    for (const version of unchanged) {
      if (this.unchanged.has(version.code)) this.omitted.copy++;
      else this.unchanged.set(version.code, { version, commit });
    }
    return true;
  }

  /** Call it once, after the last commit. The rows are in order of date, and within a date in that of their hashes. */
  finish(): { rows: MinedRow[]; pairs: MinedRow[][] } {
    const rows: MinedRow[] = [];
    const pairs: MinedRow[][] = [];
    const fixedCode = new Set<number>();
    const laterFlaw = laterFlawFinder(this.flaws);
    for (const { before, after, commit, rule, account } of this.flaws) {
      const lines = after ? trueLinesOf(before.text, after.text) : [];
      const vulnerable = this.rowOf({ ...before, file: (after ?? before).file }, commit, 1, rule, lines);
      rows.push(vulnerable);
      account.vulnerableIdx = vulnerable.idx;
      const later = after && laterFlaw(after, commit);
      if (!after) account.note = "the fix deletes it";
      else if (later || this.vulnerableCode.has(after.code)) {
        account.note = `its fixed version is vulnerable by ${later?.commit.id ?? "another fix"}`;
        this.omitted["later-vulnerable"]++;
      } else if (fixedCode.has(after.code)) {
        account.note = "its fixed version is that of another pair";
        this.omitted.copy++;
      } else {
        const fixed = this.rowOf(after, commit, 0, rule);
        rows.push(fixed);
        pairs.push([vulnerable, fixed]);
        fixedCode.add(after.code);
        account.fixedIdx = fixed.idx;
      }
    }
    for (const [code, { version, commit }] of this.unchanged) {
      if (this.vulnerableCode.has(code) || laterFlaw(version, commit)) this.omitted["later-vulnerable"]++;
      else if (fixedCode.has(code)) this.omitted.copy++;
      else rows.push(this.rowOf(version, commit, 0, "unchanged"));
    }
    return { rows: rows.sort((a, b) => a.commit_date.localeCompare(b.commit_date) || a.idx - b.idx), pairs };
  }

  private rowOf(
    { file, name, language, text }: Version,
    { id, time, message, cve, cwe }: FixCommit,
    target: MinedRow["target"],
    rule: MinedRow["label_rule"],
    lines: number[] = [],
  ): MinedRow {
    return {
      // 48 bits, which a spreadsheet's 15 digits hold.
      idx: Number.parseInt(hashOf([id, text]).slice(0, 12), 16),
      project: this.project,
      commit_id: id,
      commit_date: new Date(time * 1000).toISOString().replace(".000", ""),
      commit_message: message,
      cve,
      cwe,
      file_name: file,
      func_name: name,
      language,
      func: text,
      target,
      label_rule: rule,
      lines,
    };
  }
}
