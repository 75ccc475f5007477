import { InputError } from "../support/errors.js";
import { groupBy } from "../support/group-by.js";
import { hashOf } from "../support/hash.js";
import { Random } from "../support/random.js";
import { withoutWhitespace } from "../support/text.js";
import { contextText, type Definition } from "./context.js";
import { partnersOf } from "./partners.js";

type Context = readonly Definition[];

/** A row without its label, so that the label cannot influence the draw. */
interface Owner {
  func: string;
  pair: number | null;
  context: Context;
}

interface Donor {
  context: Context;
  size: number;
  key: string;
}

/** A function's donor is drawn from this many, the nearest in size. */
const CANDIDATES = 4;

/** Identifies a definition by its name where it has one, since its text changes between revisions. */
const nameOf = ({ name, text }: Definition) => name ?? text;

/** The `CANDIDATES` suitable donors that are nearest to `size`. `donors` must be sorted by size. */
function nearest(donors: readonly Donor[], size: number, suits: (donor: Donor) => boolean): Donor[] {
  let [above, end] = [0, donors.length];
  while (above < end) {
    const middle = (above + end) >> 1;
    if (donors[middle].size < size) above = middle + 1;
    else end = middle;
  }
  const gap = (place: number) => Math.abs((donors[place]?.size ?? Infinity) - size);
  const found: Donor[] = [];
  for (let below = above - 1; found.length < CANDIDATES && (below >= 0 || above < donors.length); ) {
    const donor = donors[gap(below) < gap(above) ? below-- : above++];
    if (suits(donor)) found.push(donor);
  }
  return found;
}

/**
 * For each row, draws another row's context of about the same size. Both halves of a pair get the same one, chosen by
 * their mean size. At most half of the drawn definitions also occur in the real context of the row, its partner, or a
 * copy of either. The draw depends on the rows' texts, and not on their order.
 */
export function shuffledContexts(rows: readonly Owner[], source: string): Context[] {
  const own = rows.map(({ context }): Donor => ({ context, size: contextText(context).length, key: hashOf(context) }));
  const donors = [...new Map(own.map((donor) => [donor.key, donor])).values()]
    .filter(({ size }) => size > 0)
    .sort((a, b) => a.size - b.size || (a.key < b.key ? -1 : 1));
  const codes = rows.map(({ func }) => withoutWhitespace(func));
  const copies = groupBy(rows.keys(), (row) => codes[row]);
  return partnersOf(rows.map(({ pair }) => pair)).map((partner, row) => {
    const halves = [row, partner ?? row];
    const size = (own[halves[0]].size + own[halves[1]].size) / 2;
    if (size === 0) return [];
    const related = halves.flatMap((half) => copies.get(codes[half]) ?? []);
    const known = new Set(related.flatMap((other) => rows[other].context.map(nameOf)));
    const isForeign = ({ context }: Donor) =>
      context.filter((item) => known.has(nameOf(item))).length <= context.length / 2;
    const candidates = nearest(donors, size, isForeign);
    if (candidates.length > 0)
      return new Random("context", ...halves.map((half) => codes[half]).sort()).pick(candidates).context;
    throw new InputError(
      `--context shuffled needs functions with unlike contexts, and in ${source} every context is mostly that of row ${row + 1}. Give more functions.`,
    );
  });
}
