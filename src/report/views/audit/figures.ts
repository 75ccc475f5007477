import type { Audit, FirstChange } from "../../../records/audit.js";
import { groupBy } from "../../../support/group-by.js";
import { type Figure, fileWord, landmark } from "../../charts/figure.js";
import { histogramChart } from "../../charts/xy-charts.js";
import { counted, formatMetric, formatShare, tokenizerLabel } from "../../format.js";

/** The share of the axis that a window's label takes. */
const LABEL_ROOM = 0.09;
const TOKENS_DRAWN = 1024;
const COUNT_AXIS = { y: "Pairs", format: ",~r" };

export function similarityFigure({ similarity }: Audit): Figure | null {
  if (!similarity) return null;
  const { histogram, pairs, q1, median, q3, above90, above95 } = similarity;
  const first = Math.min(histogram.counts.findIndex(Boolean), histogram.counts.length - 20);
  const bins = { edges: histogram.edges.slice(first), heights: { pairs: histogram.counts.slice(first) } };
  return {
    name: "pair-similarity",
    title: "How alike functions and their fixes are",
    caption:
      `Similarity runs from 0 to 1, for the same text. Over ${counted(pairs, "pair")}, its quartiles are ${[q1, median, q3].map((q) => formatMetric(q)).join(", ")}; ` +
      `${formatShare(above90)} lie above 0.90 and ${formatShare(above95)} above 0.95.`,
    chart: histogramChart(
      bins,
      { x: "Similarity (cosine of character TF-IDF vectors)", ...COUNT_AXIS },
      landmark(median, "median", "right"),
    ),
  };
}

function firstChangeFigure(alike: readonly FirstChange[], truncation: Audit["truncation"]): Figure {
  const [{ histogram, median, text }] = alike;
  const heads = truncation.filter(
    (one) => one.reading === "head" && one.text === text && alike.some(({ tokenizer }) => tokenizer === one.tokenizer),
  );
  const lengths = [...new Set(heads.map(({ maxLength }) => maxLength))].sort((a, b) => a - b);
  const { edges, counts } = histogram;
  const names = alike.map(({ tokenizer }) => tokenizerLabel(tokenizer));
  const filled = edges[counts.findLastIndex(Boolean) + 1];
  // The last bin holds all that lies beyond it, so it is never drawn.
  const reach = Math.min(Math.max(2 * Math.max(...lengths), Math.min(filled, TOKENS_DRAWN)), edges[counts.length - 1]);
  const end = edges.findIndex((edge) => edge >= reach);
  const further = counts.slice(end).reduce((sum, count) => sum + count, 0);
  const overflow = further > 0 ? ` Past the axis: ${counted(further, "pair")}.` : "";
  const windows = lengths.filter((length) => length <= reach);
  const hasRoom = (i: number) => (windows[i + 1] ?? Infinity) - windows[i] > LABEL_ROOM * reach;
  const reading =
    lengths.length > 0
      ? `Dashed lines mark the token limits (${lengths.join(", ")}). A model never sees a fix that lies to the right of its limit.`
      : "A model that reads in windows reaches them all.";
  return {
    name: `first-change-${fileWord(names[0])}${text === "compact" ? "-compact" : ""}`,
    title: `Where fixes lie${text === "compact" ? " in compact text" : ""}, for ${names.join(" and ")}`,
    caption: `${reading} The median first change comes after ${counted(median, "token")}.${overflow}`,
    chart: histogramChart(
      { edges: edges.slice(0, end + 1), heights: { pairs: counts.slice(0, end) } },
      { x: "Tokens before the first change", ...COUNT_AXIS },
      windows.flatMap((length, i) => landmark(length, hasRoom(i) ? `${length}` : "")),
    ),
  };
}

/** One for each distinct tokenizer and form of text, without commit context. */
export function firstChangeFigures({ firstChanges, truncation }: Audit): Figure[] {
  const plain = firstChanges.filter(({ commitContext }) => !commitContext);
  const alike = groupBy(plain, ({ text, histogram, median }) => [text, median, ...histogram.counts].join());
  return [...alike.values()].map((group) => firstChangeFigure(group, truncation));
}
