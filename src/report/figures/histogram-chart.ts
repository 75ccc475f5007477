import { type Chart, COLOURS, type Layer, seriesColour } from "./figure.js";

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
  const domain = [edges[0], edges[edges.length - 1]];
  const bars: Layer = {
    data: { values: values.filter(({ height }) => height > 0) },
    mark: "rect",
    encoding: {
      x: {
        field: "start",
        type: "quantitative",
        title: axes.x,
        scale: { domain, nice: false, zero: false },
        axis: { grid: false },
      },
      x2: { field: "end" },
      y: { field: "height", type: "quantitative", title: axes.y, axis: { format: axes.format } },
      y2: { datum: 0 },
      color: names.length > 1 ? color : { value: COLOURS.blue },
    },
  };
  return { height: 210, layer: [bars, ...over] };
}
