import { type Chart, COLOURS, fitted, type Layer, type Pen, seriesColour } from "./figure.js";

export interface Series {
  name: string;
  /** What follows its name in the legend, such as its seed. */
  detail?: string;
  x: readonly number[];
  y: readonly number[];
  /** A baseline is thin, and a guide such as chance is also dotted. */
  role?: "baseline" | "guide";
  /** A guide, such as the line of chance, has no pen. */
  pen?: Pen;
  /** Marks each point, with an area that grows with its weight. */
  weights?: readonly number[];
}

interface Axis {
  title: string;
  domain?: [number, number];
  format?: string;
}

const GUIDE_PEN: Pen = { colour: COLOURS.ink, dash: [1.5, 3] };

/** A line as the legend's symbol, which is longer than the square that Vega keeps for it. */
const LEGEND_LINE = { symbolType: "M-1,0H3", symbolSize: 120, labelOffset: 16, rowPadding: 2 };

function position(field: string, { title, domain, format }: Axis) {
  const scale = domain ? { domain, nice: false } : { zero: true };
  return { field, type: "quantitative", title, scale, axis: format ? { format } : {} } as const;
}

/** Shortened names may coincide, and the legend must still tell them apart. */
function legendNames(lines: readonly Series[]): string[] {
  const names = lines.map(({ name }) => fitted(name));
  return lines.map(({ detail }, i) => {
    const name = names.indexOf(names[i]) === i ? names[i] : `${names[i]} (${i + 1})`;
    if (!detail) return name;
    return fitted(`${name}, ${detail}`) === `${name}, ${detail}` ? `${name}, ${detail}` : `${name},\n${detail}`;
  });
}

export function lineChart(
  lines: readonly Series[],
  axes: { x: Axis; y: Axis; steps?: boolean },
  over: Layer[] = [],
): Chart {
  const domain = legendNames(lines);
  const pens = lines.map(({ pen }) => pen ?? GUIDE_PEN);
  const points = lines.map(({ x, y, weights }, i) =>
    x.map((_, order) => ({ series: domain[i], order, x: x[order], y: y[order], weight: weights?.[order] })),
  );
  const series = {
    field: "series",
    type: "nominal",
    legend: { ...LEGEND_LINE, labelExpr: "split(datum.label, '\\n')" },
  } as const;
  const encoding = {
    x: position("x", axes.x),
    y: position("y", axes.y),
    color: { ...series, scale: { domain, range: pens.map(({ colour }) => colour) } },
  };
  const stroke = (role: Series["role"], strokeWidth: number): Layer => ({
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

interface Bins {
  /** Bin i runs from `edges[i]` to `edges[i + 1]`. */
  edges: readonly number[];
  /** One or two series, which share each bin's width. */
  heights: Record<string, readonly number[]>;
}

export function histogramChart(
  { edges, heights }: Bins,
  axes: { x: string; y: string; format: string },
  over: Layer[],
): Chart {
  const names = Object.keys(heights);
  const values = names.flatMap((series, place) =>
    heights[series].map((height, bin) => {
      const width = (0.9 * (edges[bin + 1] - edges[bin])) / names.length;
      return { series, start: edges[bin] + place * width, end: edges[bin] + (place + 1) * width, height };
    }),
  );
  const color = seriesColour(Object.fromEntries(names.map((name, i) => [name, i ? COLOURS.vermilion : COLOURS.blue])));
  const scale = { domain: [edges[0], edges[edges.length - 1]], nice: false, zero: false };
  const bars: Layer = {
    data: { values: values.filter(({ height }) => height > 0) },
    mark: "rect",
    encoding: {
      x: { field: "start", type: "quantitative", title: axes.x, scale, axis: { grid: false } },
      x2: { field: "end" },
      y: { field: "height", type: "quantitative", title: axes.y, axis: { format: axes.format } },
      y2: { datum: 0 },
      color: names.length > 1 ? color : { value: COLOURS.blue },
    },
  };
  return { height: 210, layer: [bars, ...over] };
}
