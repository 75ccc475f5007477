import { diffArrays } from "diff";
import { resemblance } from "../../audit/similar-sets.js";
import type { Commit } from "../../git/history.js";
import { groupBy } from "../../support/group-by.js";
import { withoutWhitespace } from "../../support/text.js";
import { MIN_RESEMBLANCE_MOVED, MIN_RESEMBLANCE_RENAMED, type Version } from "./match-functions.js";
import type { Change } from "./read-changes.js";

export interface OrderedCommit extends Commit {
  /** Greater for a later fix. */
  order: number;
}

/** A change that a listed fix makes, whether or not it gives a row. */
export interface Repair extends Change {
  commit: OrderedCommit;
  /** It lies in a range of commits of which only one is the fix, so it speaks against its own code alone. */
  isInRange?: boolean;
}

/** A source file that a listed fix changes in a way that is not known. */
export interface UnreadFile {
  file: string;
  commit: OrderedCommit;
}

const fileName = ({ file }: { file: string }) => file.slice(file.lastIndexOf("/") + 1);

/** Whether a function of another commit is the changed one, at another time. It may have been moved or renamed. */
function isVersionOf({ before, namesInFile }: Change, other: Version): boolean {
  const sameFile = fileName(other) === fileName(before);
  const isRenamed = other.name !== before.name;
  if (isRenamed && (!sameFile || namesInFile.has(other.name))) return false;
  const alike = resemblance(before.tokens, other.tokens);
  const leastIfMoved = other.file === before.file ? 0 : MIN_RESEMBLANCE_MOVED * (sameFile ? 0.5 : 1);
  if (alike < (isRenamed ? MIN_RESEMBLANCE_RENAMED : leastIfMoved)) return false;
  const overloads = namesInFile.get(before.name) ?? [];
  return !overloads.some((overload) => overload !== before && resemblance(overload.tokens, other.tokens) > alike);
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

export function repeats(repair: Repair, earlier: Repair): boolean {
  if (repair.before.code === earlier.before.code) return true;
  if (repair.commit === earlier.commit || repair.before.name !== earlier.before.name) return false;
  if (isCopyOf(repair.commit, earlier.commit) || isCopyOf(earlier.commit, repair.commit)) return true;
  if (repair.after && repair.after.code === earlier.after?.code) return true;
  return isVersionOf(earlier, repair.before) && editOf(repair) === editOf(earlier);
}

/** Whether a version is nearer to the flawed code than to the fixed, as on a branch that the fix has not reached. */
function lacksFix({ tokens }: Version, { before, after }: Change): boolean {
  const alike = resemblance(tokens, before.tokens);
  return alike >= MIN_RESEMBLANCE_RENAMED && (!after || alike > resemblance(tokens, after.tokens));
}

/** All the code that the listed fixes may mend, none of which can be called benign. */
export class RepairedCode {
  private readonly byCode;
  private readonly byName;
  private readonly byFile;
  private readonly unreadByFile;

  constructor(repairs: readonly Repair[], unread: readonly UnreadFile[]) {
    this.byCode = groupBy(repairs, ({ before }) => before.code);
    const precise = repairs.filter(({ isInRange }) => !isInRange);
    this.byName = groupBy(precise, ({ before }) => before.name);
    this.byFile = groupBy(precise, ({ before }) => fileName(before));
    this.unreadByFile = groupBy(unread, fileName);
  }

  /**
   * A fix that may mend the version that a commit has. Nothing says when a flaw came in, so any version of its function
   * from before the fix may hold it. `own` is the repair that made the version, whose commit and
   * backports say nothing against it.
   */
  fixOf(version: Version, { order }: OrderedCommit, own?: Repair): Commit | undefined {
    const isLater = ({ commit }: Repair | UnreadFile) => commit.order > order;
    const applies = (repair: Repair) =>
      repair.commit !== own?.commit &&
      isVersionOf(repair, version) &&
      (isLater(repair) || lacksFix(version, repair)) &&
      !(own && repeats(repair, own));
    const found =
      this.byCode.get(version.code)?.[0] ??
      this.byName.get(version.name)?.find(applies) ??
      this.byFile.get(fileName(version))?.find(applies) ??
      this.unreadByFile.get(fileName(version))?.find(isLater);
    return found?.commit;
  }
}
