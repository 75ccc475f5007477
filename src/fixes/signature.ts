import { type Code, PUNCTUATION, RUN_LENGTHS, runsOf } from "./code.js";
import { Positions } from "./positions.js";
import type { Reading, Suspect } from "./suspect.js";

/** A match must hold this share of the flawed function's shortest runs of tokens. */
const LEAST_SHARED = 0.5;
/** With this share of those runs, a function is a copy of the flawed one, and its surroundings need no check. */
const SHARED_BY_COPY = 0.97;
/** With this many of those runs, it is the same function, even where the code next to the fix has changed. */
const MANY_RUNS = 150;
/** A match must hold this share of the flawed function's shapes. This is quick to check, and rules out most candidates. */
const LEAST_SHAPES = 0.4;
/** A match must still hold this share of what the fix removes. */
const LEAST_LOST = 0.7;
/** A match may hold at most this share of what the fix adds. */
const MOST_GAINED = 0.3;
/** Part of the fix was applied if a function holds this share of the marks of one added place, which has this many. */
const PARTLY_APPLIED = { share: 0.8, marks: 5 };
/** How many tokens on each side of the fix must be unchanged. It takes more where the commit changed several functions. */
const SURROUNDINGS = { alone: 10, amongSeveral: 100 };

/** A run of tokens that one half of a pair has and the other lacks. Its length is `RUN_LENGTHS[size]`. */
interface Mark {
  hash: number;
  size: number;
  start: number;
}

/** Marks that overlap, and the tokens that they span. */
interface Place {
  marks: Mark[];
  start: number;
  end: number;
}

/** What tells a flawed function from its fix. */
export interface Signature {
  halves: [vulnerable: Code, fixed: Code];
  /**
   * Whether its commit changes other functions too. This one may then not be the vulnerable one, so a match must be
   * closer.
   */
  isOneOfSeveral: boolean;
  /** What the fix takes away. Where it only adds code, these are the runs that it cuts in two. */
  lost: Place[];
  gained: Place[];
}

/** Where `own` differs from `other`. A longer run is taken only where no shorter one shows the difference. */
function placesIn(own: Int32Array[], other: Int32Array[]): Place[] {
  const marks: Mark[] = [];
  const isMarked = new Uint8Array(own[0].length + RUN_LENGTHS[0]);
  for (const [size, length] of RUN_LENGTHS.entries()) {
    const [runs, others, earlier] = [own[size], new Positions(other[size]), marks.length];
    for (let start = 0; start < runs.length; start++) {
      if (others.of(runs[start]) < 0 && !isMarked.subarray(start, start + length).includes(1))
        marks.push({ hash: runs[start], size, start });
    }
    for (const { start } of marks.slice(earlier)) isMarked.fill(1, start, start + length);
  }
  const places: Place[] = [];
  for (const mark of marks.sort((a, b) => a.start - b.start)) {
    if (mark.start >= (places.at(-1)?.end ?? 0)) places.push({ marks: [], start: mark.start, end: 0 });
    const place = places[places.length - 1];
    place.marks.push(mark);
    place.end = mark.start + RUN_LENGTHS[mark.size];
  }
  return places;
}

export function signatureOf(vulnerable: Code, fixed: Code, isOneOfSeveral: boolean): Signature {
  const [before, after] = [runsOf(vulnerable.tokens), runsOf(fixed.tokens)];
  const [lost, gained] = [placesIn(before, after), placesIn(after, before)];
  return { halves: [vulnerable, fixed], isOneOfSeveral, lost, gained };
}

/**
 * Null unless a function has what the fix takes away, in the same surroundings, and no sign of the fix. `share` is how
 * much of the flawed function it has, and `lines` finds those that the fix would change.
 */
export function likenessTo(signature: Signature, suspect: Suspect) {
  const { halves, isOneOfSeveral, lost, gained } = signature;
  if (suspect.shapes.shareOf(halves[0].shapes) < LEAST_SHAPES) return null;
  const reading = suspect.namedAsIn(halves);
  const { tokens, positions } = reading;
  const shareOf = (places: readonly Place[]) => {
    const marks = places.flatMap(({ marks }) => marks);
    return marks.filter(({ hash, size }) => positions[size].of(hash) >= 0).length / Math.max(1, marks.length);
  };
  if (shareOf(lost) < LEAST_LOST || shareOf(gained) > MOST_GAINED) return null;
  if (gained.some((place) => place.marks.length >= PARTLY_APPLIED.marks && shareOf([place]) >= PARTLY_APPLIED.share))
    return null;

  const [flawed] = runsOf(halves[0].tokens);
  const share = positions[0].shareOf(flawed);
  const surroundings = around(lost, flawed, isOneOfSeveral ? SURROUNDINGS.amongSeveral : SURROUNDINGS.alone);
  const isIntact = positions[0].shareOf(surroundings) === 1;
  const isSame = share >= SHARED_BY_COPY || isIntact || (!isOneOfSeveral && share * flawed.length >= MANY_RUNS);
  if (share < LEAST_SHARED || !isSame || hasNewTokens(halves, tokens)) return null;
  return { share, lines: () => suspect.linesAt(lost.flatMap((place) => changedTokens(place, reading))) };
}

/** `values` has one value for each token of the flawed function. This gives those within `distance` tokens of a place. */
export function around(places: readonly Place[], values: Int32Array, distance: number): Int32Array {
  const stretches = places.map(({ start, end }) => values.subarray(Math.max(0, start - distance), end + distance));
  return Int32Array.from(stretches.flatMap((stretch) => [...stretch]));
}

/** Whether a function has every word that the fix brings in, which suggests a backport in another form. */
function hasNewTokens([vulnerable, fixed]: Signature["halves"], tokens: Int32Array): boolean {
  const [old, own] = [new Positions(vulnerable.tokens), new Positions(tokens)];
  const fresh = fixed.tokens.filter((token) => old.of(token) < 0 && PUNCTUATION.of(token) < 0);
  return fresh.length > 0 && own.shareOf(fresh) === 1;
}

/**
 * The tokens that a fix would change at a place, in one reading of a function. Those lie from the end of the place's
 * first mark to the start of its last. For an insertion, that leaves the token after it.
 */
function changedTokens({ marks }: Place, { runs, positions }: Reading): number[] {
  const first = marks[0].start + RUN_LENGTHS[marks[0].size] - 1;
  return marks.flatMap(({ hash, size, start }) => {
    const tokens = [];
    for (let at = positions[size].of(hash); at >= 0; at = runs[size].indexOf(hash, at + 1))
      tokens.push(at + Math.max(0, first - start));
    return tokens;
  });
}
