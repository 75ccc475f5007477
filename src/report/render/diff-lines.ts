import { diffArrays } from "diff";
import type { Excerpt, PairExcerpt } from "../../records/excerpt.js";
import { commonPrefix } from "../../support/edit-distance.js";

export const HALVES = ["vulnerable", "fixed"] as const;
export type Half = (typeof HALVES)[number];

/** Characters of a half's whole text. */
interface Place {
  start: number;
  end: number;
  line: number | null;
}

/** A line of a unified diff. A `gap` stands for text that the excerpt leaves out. */
export interface DiffLine {
  kind: "same" | "removed" | "added" | "gap";
  text: string;
  places: Partial<Record<Half, Place>>;
  /** The columns that differ from the line that it replaces, or that replaces it. */
  changed?: [number, number];
}

function linesOf({ text, start, line }: Excerpt): (Place & { text: string })[] {
  return Array.from(text.matchAll(/[^\n]*\n|[^\n]+/g), ({ 0: whole, index }, i) => ({
    text: whole.replace(/\n$/, ""),
    start: start + index,
    end: start + index + whole.length,
    line: line + i,
  }));
}

function markChange(removed: DiffLine, added: DiffLine): void {
  const [a, b] = [[...removed.text], [...added.text]];
  const head = commonPrefix(a, b);
  const tail = commonPrefix(a.slice(head).reverse(), b.slice(head).reverse());
  const units = (characters: string[], count: number) => characters.slice(0, count).join("").length;
  removed.changed = [units(a, head), units(a, a.length - tail)];
  added.changed = [units(b, head), units(b, b.length - tail)];
}

function hunkLines(hunk: PairExcerpt["hunks"][number]): DiffLine[] {
  const [old, current] = HALVES.map((half) => linesOf(hunk[half]));
  const changes = diffArrays(
    old.map(({ text }) => text),
    current.map(({ text }) => text),
  );
  let [inOld, inCurrent] = [0, 0];
  const blocks = changes.map(({ added, removed, value }) =>
    value.map(
      (text): DiffLine => ({
        kind: (added && "added") || (removed && "removed") || "same",
        text,
        places: { ...(!added && { vulnerable: old[inOld++] }), ...(!removed && { fixed: current[inCurrent++] }) },
      }),
    ),
  );
  blocks.forEach((block, i) => {
    if (!changes[i].removed || !changes[i + 1]?.added || blocks[i + 1].length !== block.length) return;
    for (const [place, line] of block.entries()) markChange(line, blocks[i + 1][place]);
  });
  return blocks.flat();
}

/** The lines of a pair's diff. Each character of either half lies in exactly one of them. */
export function diffLines({ hunks }: PairExcerpt): DiffLine[] {
  const reached = { vulnerable: 0, fixed: 0 };
  const gapUpTo = (endOf: (half: Half) => number): DiffLine[] => {
    const skipped = HALVES.filter((half) => endOf(half) > reached[half]);
    const places = skipped.map((half) => [half, { start: reached[half], end: endOf(half), line: null }]);
    return skipped.length > 0 ? [{ kind: "gap", text: "", places: Object.fromEntries(places) }] : [];
  };
  const lines = hunks.flatMap((hunk) => {
    const gap = gapUpTo((half) => hunk[half].start);
    for (const half of HALVES) reached[half] = hunk[half].start + hunk[half].text.length;
    return [...gap, ...hunkLines(hunk)];
  });
  return [...lines, ...gapUpTo((half) => hunks[0][half].totalLength)];
}
