import { groupBy } from "../support/group-by.js";
import { Positions } from "./positions.js";
import { around, type Signature } from "./signature.js";

/** A fix is looked up by its anchors, which are rare shapes near it. It has at most this many. */
const ANCHORS = 64;
/** An anchor lies within this many tokens of what the fix changes. */
const REACH = 20;
/** A function is compared with a fix only if it has this share of the fix's anchors. */
const LEAST_SHARE = 0.25;
/** A shape that occurs in more flawed functions than this is too common to be an anchor. */
const MOST_FUNCTIONS = 50;

/** The shapes near each fix that the fewest flawed functions have. */
export function anchorsOf(signatures: readonly Signature[]): number[][] {
  const nearFixes = signatures.map(({ halves, lost }) => [...new Set(around(lost, halves[0].shapes, REACH))]);
  const wanted = Int32Array.from(nearFixes.flat());
  const [places, functions, lastCounted] = [new Positions(wanted), wanted.map(() => 0), wanted.map(() => -1)];
  for (const [fix, { halves }] of signatures.entries()) {
    for (const place of halves[0].shapes.map((shape) => places.of(shape))) {
      if (place < 0 || lastCounted[place] === fix) continue;
      functions[place]++;
      lastCounted[place] = fix;
    }
  }
  const countOf = (shape: number) => functions[places.of(shape)];
  const rareFirst = nearFixes.map((shapes) => shapes.sort((a, b) => countOf(a) - countOf(b)));
  return rareFirst.map((shapes) => shapes.slice(0, ANCHORS).filter((shape) => countOf(shape) <= MOST_FUNCTIONS));
}

/** Builds a lookup from a function's shapes to the few fixes that the function may lack. */
export function indexOf(anchors: readonly number[][]): (shapes: Int32Array) => number[] {
  const uses = anchors.flatMap((shapes, fix) => shapes.map((shape) => ({ shape, fix })));
  const byShape = groupBy(uses, ({ shape }) => shape);
  const positions = new Positions(Int32Array.from(byShape.keys()));
  const fixesOf = Array.from(byShape.values(), (own) => own.map(({ fix }) => fix));
  const needed = Uint8Array.from(anchors, ({ length }) => Math.ceil(LEAST_SHARE * length));
  const hits = new Uint8Array(anchors.length);
  return (shapes) => {
    const [found, candidates] = [new Set<number>(), [] as number[]];
    for (let at = 0; at < shapes.length; at++) {
      const anchor = positions.of(shapes[at]);
      if (anchor >= 0) found.add(anchor);
    }
    hits.fill(0);
    for (const anchor of found)
      for (const fix of fixesOf[anchor]) if (++hits[fix] === needed[fix]) candidates.push(fix);
    return candidates;
  };
}
