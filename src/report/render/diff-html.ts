import { diffArrays } from "diff";
import type { Excerpt, PairExcerpt } from "../../records/excerpt.js";
import { commonPrefix } from "../../support/edit-distance.js";
import { groupBy } from "../../support/group-by.js";
import { counted, describeInput, tokenizerLabel } from "../format.js";
import { type Content, type Html, html } from "./markup.js";

type Stop = PairExcerpt["stops"][number];

/** Where a model stops reading one half of a pair: the column of its first unread character. */
interface Cut {
  stop: Stop;
  half: Half;
  column: number;
}

/** How many unchanged lines are shown around a change, a cut or the start. */
const CONTEXT = 5;
const SHORTEST_FOLD = 10;
const SIGNS = { same: " ", removed: "−", added: "+" };

function cutsIn({ places }: DiffLine, stops: readonly Stop[]): Cut[] {
  return stops.flatMap((stop) =>
    HALVES.flatMap((half) => {
      const [offset, place] = [stop[half], places[half]];
      const inside = offset !== null && place && offset >= place.start && offset < place.end;
      return inside ? [{ stop, half, column: offset - place.start }] : [];
    }),
  );
}

function isUnread({ places }: DiffLine, stops: readonly Stop[]): boolean {
  const pastStop = (stop: Stop) =>
    HALVES.every((half) => !places[half] || places[half].start >= (stop[half] ?? Infinity));
  return stops.length > 0 && stops.every(pastStop);
}

function readerName(stops: readonly Stop[]): string {
  const byInput = [...groupBy(stops, describeInput)];
  const names = (alike: Stop[]) => alike.map(({ tokenizer }) => tokenizerLabel(tokenizer)).join(", ");
  return byInput.map(([input, alike]) => `${names(alike)} ${input}`).join("; ");
}

function banners(line: DiffLine, cuts: readonly Cut[]): Html[] {
  const byStop = [...groupBy(cuts, ({ stop }) => stop).values()];
  const halvesOf = (own: Cut[]) => {
    const [first, second] = own.toSorted((a, b) => a.column - b.column);
    if (!second) return `the ${first.half} half`;
    const apart = line.kind !== "gap" && first.column < second.column;
    return apart ? `the ${first.half} half, then of the other,` : "both halves";
  };
  const where = line.kind === "gap" ? "in the text left out above" : "at the mark above";
  return [...groupBy(byStop, halvesOf)].map(
    ([halves, alike]) =>
      html`<div class="stop">Reading of ${halves} stops ${where}: ${readerName(alike.map(([{ stop }]) => stop))}</div>`,
  );
}

function codeHtml({ kind, text, changed = [0, 0] }: DiffLine, cuts: readonly Cut[]): Content {
  const shown = text.replace(/\r$/, kind === "same" ? " " : "␍");
  const columns = cuts.map(({ column }) => column);
  const bounds = [...new Set([0, ...changed, ...columns])].sort((a, b) => a - b);
  return bounds.map((start, i) => {
    const piece = shown.slice(start, bounds[i + 1]);
    const differs = start >= changed[0] && start < changed[1];
    return [columns.includes(start) && html`<i class="cut"></i>`, differs ? html`<mark>${piece}</mark>` : piece];
  });
}

function lineHtml(line: DiffLine, stops: readonly Stop[]): Content {
  const { kind, places } = line;
  const cuts = cutsIn(line, stops);
  if (kind === "gap") return [html`<div class="gap">text left out</div>`, banners(line, cuts)];
  const rank = line.rank ? `#${line.rank}` : "";
  const gutter = `${rank.padEnd(line.rank === undefined ? 0 : 2)}${HALVES.map((half) => String(places[half]?.line ?? "").padStart(4)).join(" ")} ${SIGNS[kind]}`;
  const classes = isUnread(line, stops) ? `${kind} unread` : kind;
  return [
    html`<code class="${classes}" data-gutter="${gutter}"><span>${codeHtml(line, cuts)}</span></code>`,
    banners(line, cuts),
  ];
}

/** Splits the lines into stretches that are all near something of note, or all far from it. */
function stretchesOf(lines: readonly DiffLine[], stops: readonly Stop[]) {
  const notable = lines.map(
    (line, i) => i === 0 || line.kind !== "same" || Boolean(line.rank) || cutsIn(line, stops).length > 0,
  );
  const stretches: { near: boolean; lines: DiffLine[] }[] = [];
  lines.forEach((line, i) => {
    const near = notable.slice(Math.max(0, i - CONTEXT), i + CONTEXT + 1).includes(true);
    if (stretches.at(-1)?.near !== near) stretches.push({ near, lines: [] });
    stretches[stretches.length - 1].lines.push(line);
  });
  return stretches;
}

/** A pair as a diff from its vulnerable half to its fix, with the `named` lines and the place where each model stops reading. */
export function diffHtml(
  pair: PairExcerpt,
  named: readonly number[] = [],
  sides = ["vulnerable function", "fix"],
): Html {
  const { stops, allChanges } = pair;
  const ranked = diffLines(pair).map((line) => ({
    ...line,
    rank: named.length > 0 ? named.indexOf(line.places.vulnerable?.line ?? 0) + 1 : undefined,
  }));
  const body = stretchesOf(ranked, stops).map(({ near, lines }) =>
    near || lines.length < SHORTEST_FOLD
      ? lines.map((line) => lineHtml(line, stops))
      : html`<div class="gap">${counted(lines.length, "unchanged line")}</div>`,
  );
  const whole = stops.filter((stop) => HALVES.every((half) => stop[half] === null));
  const notes = [
    `Lines marked − are only in the ${sides[0]}, and lines marked + only in the ${sides[1]}.`,
    named.length > 0 && ` The detector's most suspect lines, marked from #1, are ${named.join(", ")}.`,
    whole.length > 0 && ` Both halves are read whole by ${readerName(whole)}.`,
    stops.some(({ text }) => text === "compact") &&
      " The code is shown as it was written: compact text has none of its comments or layout.",
    !allChanges && " There are more changes than are shown.",
  ];
  return html`<div class="diff">${body}</div><p class="small-print">${notes}</p>`;
}

const HALVES = ["vulnerable", "fixed"] as const;
type Half = (typeof HALVES)[number];

/** A range of characters in the whole text of one half. */
interface Place {
  start: number;
  end: number;
  line: number | null;
}

/** A line of a unified diff. A `gap` stands for text that the excerpt leaves out. */
interface DiffLine {
  kind: "same" | "removed" | "added" | "gap";
  text: string;
  places: Partial<Record<Half, Place>>;
  /** The columns that differ from the line that it replaces, or that replaces it. */
  changed?: [number, number];
  /** Its place among the named lines, from 1, or 0. */
  rank?: number;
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
  const changes = diffArrays(old, current, { comparator: (a, b) => a.text === b.text });
  let [inOld, inCurrent] = [0, 0];
  const blocks = changes.map(({ added, removed, value }) =>
    value.map(
      ({ text }): DiffLine => ({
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
