export const TOP_COUNTS = { top1: 1, top5: 5, top10: 10 } as const;
export type TopName = keyof typeof TOP_COUNTS;
export const TOP_NAMES = Object.keys(TOP_COUNTS) as TopName[];

/** The outcome of ranking one function's lines. Each value is 0 or 1, or a probability for a random ranking. */
export interface LineOutcome {
  /** Whether a true line is among the first `count`. */
  within(count: number): number;
  /** Whether at most `count` clean lines come before the first true one. These are the initial false alarms (IFA). */
  ifaAtMost(count: number): number;
}

/** How many different lines a ranking names before its first true one. Null where it names no true line. */
export function cleanBeforeHit(ranking: readonly number[], truth: readonly number[]): number | null {
  const place = [...new Set(ranking)].findIndex((line) => truth.includes(line));
  return place < 0 ? null : place;
}

/**
 * A ranking that names no true line is in no top k, and leaves all the function's `clean` lines to be read. So naming
 * fewer lines never improves a figure.
 */
export function rankedOutcome(beforeHit: number | null, clean: number): LineOutcome {
  const ifa = Math.min(beforeHit ?? clean, clean);
  return {
    within: (count) => Number(beforeHit !== null && beforeHit < count),
    ifaAtMost: (count) => Number(ifa <= count),
  };
}

/** The outcome of a random order of n `lines`, t of them true: within(k) = 1 − C(n − t, k) / C(n, k). */
export function randomOutcome(lines: number, trueLines: number): LineOutcome {
  const within = (count: number) => {
    let allClean = 1;
    for (let drawn = 0; drawn < count && allClean > 0; drawn++) allClean *= 1 - trueLines / (lines - drawn);
    return 1 - allClean;
  };
  return { within, ifaAtMost: (count) => within(count + 1) };
}

/** The median of whole numbers from 0 to `most`, given the share of them that are at most each. */
export function medianOf(shareAtMost: (value: number) => number, most: number): number {
  const firstAbove = (share: number) => {
    let [low, high] = [0, most];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (shareAtMost(middle) > share) high = middle;
      else low = middle + 1;
    }
    return low;
  };
  const lower = firstAbove(0.5 - 1e-9);
  return shareAtMost(lower) > 0.5 + 1e-9 ? lower : (lower + firstAbove(0.5 + 1e-9)) / 2;
}

/** The lines that are not blank, the highest score first. In a tie the earlier line comes first. */
function byScore(lines: readonly string[], scoreOf: (place: number) => number): number[] {
  const scored = lines.flatMap((text, place) => (text.trim() === "" ? [] : { line: place + 1, score: scoreOf(place) }));
  return scored.sort((a, b) => b.score - a.score).map(({ line }) => line);
}

/** Indentation does not count towards a line's length. */
export function longestFirst(lines: readonly string[]): number[] {
  return byScore(lines, (place) => lines[place].trim().length);
}

/** How many unchanged lines a patch shows on each side of a change. */
const PATCH_CONTEXT = 3;

/** One space before a tab, or an odd number of spaces. */
function hasPatchSpace(line: string): boolean {
  return /^ (?:\t|(?: {2})*(?! ))/.test(line);
}

/**
 * Ranks lines by an artefact of BigVul. It rebuilt its functions from patches, and the unchanged lines around a fix
 * kept the patch's leading space. A line without that space ranks first if nearby lines on both sides have it. The
 * lines that have it come next.
 */
export function oddIndentationFirst(lines: readonly string[]): number[] {
  const odd = lines.map(hasPatchSpace);
  const anyOdd = (from: number, to: number) => odd.slice(Math.max(0, from), to).includes(true);
  const isFramed = (place: number) =>
    anyOdd(place - PATCH_CONTEXT, place) && anyOdd(place + 1, place + 1 + PATCH_CONTEXT);
  return byScore(lines, (place) => (odd[place] ? 1 : isFramed(place) ? 2 : 0));
}
