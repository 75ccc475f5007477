import { axisAround, type Chart, COLOURS, landmark, seriesColour } from "./figure.js";
import { type Labelled, rowLayout } from "./row-layout.js";

const SERIES = { "other runs": COLOURS.sky, "chosen runs": COLOURS.vermilion, baselines: COLOURS.grey };

export interface Strip extends Labelled {
  points: { value: number; series: keyof typeof SERIES }[];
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
  const x = axisAround(
    0,
    points.map(({ value }) => value),
    title,
  )("value");
  const drawn = Object.entries(SERIES).filter(([series]) => points.some((point) => point.series === series));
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
