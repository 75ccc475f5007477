import type { Corpus, Entry, Pair } from "../audit/corpus.js";
import { runChecks } from "../audit/run-checks.js";
import type { CheckName } from "../records/audit.js";
import { groupBy } from "../support/group-by.js";
import type { ThreadOptions } from "../support/pool.js";
import type { OnProgress } from "../support/progress.js";
import { Random } from "../support/random.js";
import { doubtFrom, doubtsBeyondLength, type Example, PRIOR_DOUBT } from "./doubt.js";
import { foldsOf, predictDirections, predictRows } from "./out-of-fold.js";

/** The doubt that a finding of each check casts on a label. */
const CHECK_DOUBTS = {
  "label-conflict": 0.5,
  "cosmetic-fix": 0.4,
  "missing-fix": 0.3,
  "mismatched-pair": 0.15,
  "tangled-commit": 0.12,
} satisfies Partial<Record<CheckName, number>>;
type DoubtingCheck = keyof typeof CHECK_DOUBTS;

export interface Reason {
  entry: Entry;
  doubt: number;
  text: string;
  /** Whether a detector would have said the same, as a fitted model or the matcher of known fixes. */
  isPredicted: boolean;
}

/** The log-odds that a detector gives some entries. */
export interface Scored {
  name: string;
  entries: Entry[];
  margins: Float64Array;
}

/**
 * Every reason to doubt a label, the strongest first. A reason about a pair names its vulnerable half. Without any
 * `given` predictions, those of the `tokens` baseline are used.
 */
export async function findReasons(
  corpus: Corpus,
  given: readonly Scored[],
  options: ThreadOptions & { doubtShorterFixes?: boolean; onProgress?: OnProgress },
): Promise<{ reasons: Reason[]; notes: string[] }> {
  const { entries, pairs } = corpus;
  const { findings } = runChecks(corpus, Object.keys(CHECK_DOUBTS) as DoubtingCheck[], options.onProgress);
  const reasons = findings.flatMap(({ check, detail, pair, entries }) =>
    (pair ? [pair.vulnerable] : entries).map((entry) => {
      const doubt = CHECK_DOUBTS[check as DoubtingCheck];
      return { entry, doubt, text: `${check}: ${detail}`, isPredicted: check === "missing-fix" };
    }),
  );
  options.onProgress?.({ type: "note", message: "Predicting each row from the other folds", passing: true });
  const folds = foldsOf(entries);
  const threads = { threads: options.threads };
  const notes: string[] = [];
  const directions = await predictDirections(pairs, folds, threads);
  if (options.doubtShorterFixes || seesMoreThanGrowth(pairs, directions)) {
    const text = "reversed-fix: the change looks like a fix that is undone";
    for (const [place, margin] of directions.entries())
      reasons.push({ entry: pairs[place].vulnerable, doubt: doubtFrom(-margin), text, isPredicted: true });
  } else if (pairs.length > 0)
    notes.push(
      "No pair is suspected of being reversed, since nothing but length tells which way these fixes run. " +
        "Most fixes add code, so --doubt-shorter-fixes may still find some.",
    );
  const baseline = async () => ({
    name: "the tokens baseline",
    entries,
    margins: await predictRows(entries, folds, threads),
  });
  for (const { name, entries, margins } of given.length > 0 ? given : [await baseline()]) {
    const doubts = doubtsBeyondLength(
      entries.map((entry, place) => {
        return { entry, length: entry.row.func.length, label: entry.row.label, score: margins[place] };
      }),
    );
    if (!doubts) notes.push(`No suspect comes from ${name}, which tells the classes apart no better than length does.`);
    for (const [{ entry, label }, doubt] of doubts ?? []) {
      const text = `prediction: for its length, it looks ${label ? "benign" : "vulnerable"} to ${name}`;
      reasons.push({ entry, doubt, text, isPredicted: true });
    }
  }
  // Ties fall in a seeded order, since a file's own may follow its labels or projects.
  const strong = new Random("suspects").shuffle(reasons.filter(({ doubt }) => doubt > PRIOR_DOUBT));
  return { reasons: strong.sort((a, b) => b.doubt - a.doubt), notes };
}

/** Whether `margins` tell fixes from undone ones among the changes that add as many tokens. */
function seesMoreThanGrowth(pairs: readonly Pair[], margins: Float64Array): boolean {
  const bothWays = pairs.flatMap(({ vulnerable, fixed }, place): Example[] => {
    const growth = fixed.tokens.length - vulnerable.tokens.length;
    return [
      { length: growth, label: 1, score: margins[place] },
      { length: -growth, label: 0, score: -margins[place] },
    ];
  });
  return doubtsBeyondLength(bothWays) !== null;
}

/** The entries that have a reason, the most doubtful first. An entry's doubt is that of its strongest reason. */
export const suspectsOf = (reasons: readonly Reason[]) => groupBy(reasons, ({ entry }) => entry);
