import { type Chart, COLOURS, fitted, type Layer } from "./figure.js";

export interface Line {
  name: string;
  x: readonly number[];
  y: readonly number[];
  /** A baseline is grey, and a guide such as chance is thin and dotted. */
  role?: "baseline" | "guide";
  /** Marks each point, with an area that grows with its weight. */
  weights?: readonly number[];
}

interface Axis {
  title: string;
  domain?: [number, number];
  format?: string;
}

/** Dashes tell the lines apart in black and white. */
const PENS = [
  { colour: COLOURS.blue, dash: [1, 0] },
  { colour: COLOURS.vermilion, dash: [7, 2] },
  { colour: COLOURS.green, dash: [3, 1.5] },
  { colour: COLOURS.purple, dash: [9, 2, 2, 2] },
  { colour: COLOURS.orange, dash: [1, 0] },
  { colour: COLOURS.sky, dash: [5, 3] },
  { colour: COLOURS.ink, dash: [1, 0] },
];
const BASELINE_DASHES = [
  [1, 0],
  [6, 3],
  [8, 2, 2, 2],
];

function penOf({ role }: Line, index: number) {
  if (role === "guide") return { colour: COLOURS.ink, dash: [1.5, 3] };
  if (role === "baseline") return { colour: COLOURS.grey, dash: BASELINE_DASHES[index % BASELINE_DASHES.length] };
  return {
    colour: PENS[index % PENS.length].colour,
    dash: PENS[(index + Math.floor(index / PENS.length)) % PENS.length].dash,
  };
}

function position(field: string, { title, domain, format }: Axis) {
  const scale = domain ? { domain, nice: false } : { zero: true };
  return { field, type: "quantitative", title, scale, axis: format ? { format } : {} } as const;
}

/** Shortened names may coincide, and the legend must still tell them apart. */
function legendNames(lines: readonly Line[]): string[] {
  const names = lines.map(({ name }) => fitted(name));
  return names.map((name, i) => (names.indexOf(name) === i ? name : `${name} (${i + 1})`));
}

export function lineChart(
  lines: readonly Line[],
  axes: { x: Axis; y: Axis; steps?: boolean },
  over: Layer[] = [],
): Chart {
  const domain = legendNames(lines);
  const pens = lines.map((line) => penOf(line, lines.filter(({ role }) => role === line.role).indexOf(line)));
  const points = lines.map(({ x, y, weights }, i) =>
    x.map((_, order) => ({ series: domain[i], order, x: x[order], y: y[order], weight: weights?.[order] })),
  );
  const series = {
    field: "series",
    type: "nominal",
    legend: { symbolType: "stroke", symbolSize: 500, rowPadding: -8 },
  } as const;
  const encoding = {
    x: position("x", axes.x),
    y: position("y", axes.y),
    color: { ...series, scale: { domain, range: pens.map(({ colour }) => colour) } },
  };
  const stroke = (role: Line["role"], strokeWidth: number): Layer => ({
    data: { values: points.filter((_, i) => lines[i].role === role).flat() },
    mark: { type: "line", strokeWidth, strokeJoin: "round", interpolate: axes.steps ? "step-before" : "linear" },
    encoding: {
      ...encoding,
      order: { field: "order", type: "quantitative" },
      strokeDash: { ...series, scale: { domain, range: pens.map(({ dash }) => dash) } },
    },
  });
  const weighted = points.flat().filter(({ weight }) => weight !== undefined);
  const dots: Layer = {
    data: { values: weighted },
    mark: { type: "circle", opacity: 0.85 },
    encoding: {
      ...encoding,
      size: { field: "weight", type: "quantitative", legend: null, scale: { range: [10, 160] } },
    },
  };
  const strokes = [stroke("guide", 1), stroke("baseline", 1), stroke(undefined, 1.8)];
  return { height: 230, layer: [...strokes, ...(weighted.length > 0 ? [dots] : []), ...over] };
}
