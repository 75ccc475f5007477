import type { Interval } from "../../metrics/inference.js";
import type { Spread } from "../../metrics/statistics.js";
import type { MeanPairs } from "../../records/figures.js";
import { groupBy } from "../../support/group-by.js";
import { formatMetric } from "../format.js";
import { axisAround, type Chart, COLOURS, fitted, type Layer, landmark, seriesColour, textWidth } from "./figure.js";

export interface Labelled {
  /** The heading that it stands under, such as its model. */
  group?: string;
  label: string;
}

const ROW_HEIGHT = 21;
const FONT_SIZE = 12;
const BOLD = 1.08;
const WIDEST_GUTTER = 160;
const INDENT = 8;
const WIDEST_LABEL_EMS = 13;
/** As a share of a row's height. */
const LINE_HEIGHT = 0.67;

/** A long label breaks before its marks, such as `+windows`, since they tell it from its neighbours. */
function labelLines(label: string): string[] {
  const lines: string[] = [];
  for (const part of label.split(/ (?=\+)/)) {
    const joined = `${lines.at(-1)} ${part}`;
    if (lines.length > 0 && textWidth(joined, 1) <= WIDEST_LABEL_EMS) lines[lines.length - 1] = joined;
    else lines.push(part);
  }
  return lines.map((line) => fitted(line, WIDEST_LABEL_EMS));
}

/** Lays items out one a row, under their groups' headings. A row's `y` is its middle, and a row of one line is 1 high. */
function rowLayout<Item extends Labelled>(items: readonly Item[]) {
  const rows: (Item & { y: number })[] = [];
  const headings: { label: string; y: number }[] = [];
  const labels: typeof headings = [];
  let count = 0;
  for (const [group, members] of groupBy(items, (item) => item.group)) {
    if (group !== undefined) headings.push({ label: fitted(group), y: count++ + 0.6 });
    for (const item of members) {
      const lines = labelLines(item.label);
      const height = 1 + LINE_HEIGHT * (lines.length - 1);
      labels.push(...lines.map((label, line) => ({ label, y: count + 0.5 + LINE_HEIGHT * line })));
      rows.push({ ...item, y: count + height / 2 });
      count += height;
    }
  }
  const scale = { domain: [count, 0], nice: false };
  const y = { field: "y", type: "quantitative", axis: null, scale } as const;
  const labelsWidth = INDENT + Math.max(...labels.map(({ label }) => textWidth(label, FONT_SIZE)));
  const headingWidth = ({ label }: { label: string }) => BOLD * textWidth(label, FONT_SIZE);
  const gutter = INDENT + Math.max(labelsWidth, Math.min(WIDEST_GUTTER, Math.max(...headings.map(headingWidth))));
  const text = (values: typeof labels, x: number, style: { fontWeight?: "bold"; color?: string }): Layer => ({
    data: { values },
    mark: { type: "text", align: "left", fontSize: FONT_SIZE, ...style },
    encoding: { x: { value: x }, y, text: { field: "label" } },
  });
  // A heading that is wider than the gutter hides the lines behind it.
  const cover = { type: "rule", color: COLOURS.paper, strokeWidth: 15, x: -1 } as const;
  const bands = headings.flatMap((heading): Layer[] => {
    const past = headingWidth(heading) - gutter;
    return past > 0 ? [{ data: { values: [heading] }, mark: { ...cover, x2: past + INDENT }, encoding: { y } }] : [];
  });
  const chart = (layers: Layer[]): Chart => ({
    height: count * ROW_HEIGHT,
    layer: [
      ...layers,
      ...bands,
      text(headings, -gutter, { fontWeight: "bold" }),
      text(labels, -gutter + (headings.length > 0 ? INDENT : 0), { color: COLOURS.ink }),
    ],
  });
  return { rows, y, chart };
}

interface Plotted extends Labelled {
  value: number | null;
  interval: Interval | undefined;
  colour: string;
}

/** A forest plot: each estimate with its interval, against chance. Null when none is defined. */
export function intervalChart(estimates: readonly Plotted[], title: string, chance: number): Chart | null {
  const defined = estimates.filter(({ value }) => value !== null);
  if (defined.length === 0) return null;
  const { rows, y, chart } = rowLayout(defined);
  const values = rows.map(({ value, interval, colour, y }) => ({
    y,
    value,
    low: interval?.[0] ?? value,
    high: interval?.[1] ?? value,
    text: formatMetric(value).replace("-", "−"),
    colour,
  }));
  const data = { values };
  const ends = values.flatMap(({ low, value, high }) => [low, value, high].filter((end) => end !== null));
  const x = axisAround(chance, ends, title);
  const color = { field: "colour", type: "nominal", scale: null } as const;
  return chart([
    { data, mark: { type: "rule", strokeWidth: 2 }, encoding: { x: x("low"), x2: { field: "high" }, y, color } },
    ...landmark(chance, "chance"),
    { data, mark: { type: "circle", size: 55, opacity: 1 }, encoding: { x: x("value"), y, color } },
    {
      data,
      mark: { type: "text", align: "right", dx: 40, fontSize: 11 },
      encoding: { x: { value: "width" }, y, text: { field: "text" } },
    },
  ]);
}

/** Sets and runs are drawn in greys, since a colour beside a detector's name would be taken for another detector's. */
const SET_COLOURS = { validation: COLOURS.grey, test: COLOURS.ink };

/** The MCC's mean ± sd on validation, and below it on test. */
export function spreadChart(items: readonly (Labelled & Record<keyof typeof SET_COLOURS, Spread>)[]): Chart {
  const { rows, y, chart } = rowLayout(items);
  const point = (series: string, { mean, sd }: Spread, y: number) =>
    mean === null ? [] : [{ series, y, mean, low: mean - (sd ?? 0), high: mean + (sd ?? 0) }];
  const values = rows.flatMap((row) => [
    ...point("validation", row.validation, row.y - 0.17),
    ...point("test", row.test, row.y + 0.17),
  ]);
  const ends = values.flatMap(({ low, high }) => [low, high]);
  const x = axisAround(0, ends, "MCC");
  const data = { values };
  const color = seriesColour(SET_COLOURS);
  const shape = { ...color, scale: { domain: color.scale.domain, range: ["diamond", "circle"] } };
  return chart([
    ...landmark(0, "chance"),
    { data, mark: { type: "rule", strokeWidth: 1.5 }, encoding: { x: x("low"), x2: { field: "high" }, y, color } },
    { data, mark: { type: "point", filled: true, size: 45, opacity: 1 }, encoding: { x: x("mean"), y, color, shape } },
  ]);
}

const RUN_COLOURS = { "other runs": COLOURS.mist, "chosen runs": COLOURS.ink, baselines: COLOURS.grey };

export interface Strip extends Labelled {
  points: { value: number; series: keyof typeof RUN_COLOURS }[];
}

/** Fewer points than this have no quartiles worth a box. */
const BOXED = 8;
const GOLDEN_RATIO = 0.618;

/** Every run as a point, with a box over the quartiles of each row. */
export function stripChart(strips: readonly Strip[], title: string): Chart {
  const { rows, y, chart } = rowLayout(strips);
  const points = rows.flatMap((row) =>
    row.points.map((point, i) => ({ ...point, y: row.y + 0.6 * (((0.5 + i * GOLDEN_RATIO) % 1) - 0.5) })),
  );
  const boxed = rows.filter((row) => row.points.length >= BOXED);
  const data = { values: boxed.flatMap((row) => row.points.map(({ value }) => ({ value, y: row.y }))) };
  const values = points.map(({ value }) => value);
  const x = axisAround(0, values, title)("value");
  const drawn = Object.entries(RUN_COLOURS).filter(([series]) => points.some((point) => point.series === series));
  return chart([
    {
      data: { values: drawn.flatMap(([series]) => points.filter((point) => point.series === series)) },
      mark: { type: "circle", size: boxed.length > 0 ? 16 : 45, opacity: 0.9 },
      encoding: { x, y, color: seriesColour(Object.fromEntries(drawn)) },
    },
    {
      data,
      mark: { type: "bar", orient: "horizontal", size: 15, fill: "transparent", stroke: COLOURS.ink, strokeWidth: 0.8 },
      encoding: { x: { ...x, aggregate: "q1" }, x2: { field: "value", aggregate: "q3" }, y },
    },
    {
      data,
      mark: { type: "tick", orient: "vertical", size: 15, thickness: 2, color: COLOURS.ink, opacity: 1 },
      encoding: { x: { ...x, aggregate: "median" }, y },
    },
    ...landmark(0, "chance"),
  ]);
}

/** Correct and reversed lie at the two ends, where their lengths are easy to compare. */
const OUTCOMES = [
  ["correct", "correct", COLOURS.blue],
  ["bothVulnerable", "both flagged", COLOURS.mist],
  ["bothBenign", "neither", COLOURS.pale],
  ["reversed", "reversed", COLOURS.vermilion],
] as const;

export function pairChart(items: readonly (Labelled & { pairs: MeanPairs })[]): Chart {
  const { rows, y, chart } = rowLayout(items);
  const values = rows.flatMap(({ pairs, y }) =>
    OUTCOMES.map(([outcome, series], order) => ({ series, y, order, count: pairs[outcome] })),
  );
  const color = seriesColour(Object.fromEntries(OUTCOMES.map(([, series, colour]) => [series, colour])));
  return chart([
    {
      data: { values },
      mark: { type: "bar", orient: "horizontal", size: 14 },
      encoding: {
        x: { field: "count", type: "quantitative", title: "Share of pairs", stack: "normalize" },
        order: { field: "order" },
        y,
        color: { ...color, legend: { ...color.legend, columns: 2 } },
      },
    },
  ]);
}
