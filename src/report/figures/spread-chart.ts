import type { Spread } from "../../records/summary.js";
import { axisAround, type Chart, COLOURS, landmark, seriesColour } from "./figure.js";
import { type Labelled, rowLayout } from "./row-layout.js";

const SERIES = { validation: COLOURS.orange, test: COLOURS.blue };

/** Mean ± sd on validation, and below it on test. */
export function spreadChart(items: readonly (Labelled & Record<keyof typeof SERIES, Spread>)[], title: string): Chart {
  const { rows, y, chart } = rowLayout(items);
  const point = (series: string, { mean, sd }: Spread, y: number) =>
    mean === null ? [] : [{ series, y, mean, low: mean - (sd ?? 0), high: mean + (sd ?? 0) }];
  const values = rows.flatMap((row) => [
    ...point("validation", row.validation, row.y - 0.17),
    ...point("test", row.test, row.y + 0.17),
  ]);
  const x = axisAround(
    0,
    values.flatMap(({ low, high }) => [low, high]),
    title,
  );
  const color = seriesColour(SERIES);
  const shape = { ...color, scale: { domain: color.scale.domain, range: ["diamond", "circle"] } };
  return chart([
    ...landmark(0, "chance"),
    {
      data: { values },
      mark: { type: "rule", strokeWidth: 1.5 },
      encoding: { x: x("low"), x2: { field: "high" }, y, color },
    },
    {
      data: { values },
      mark: { type: "point", filled: true, size: 45, opacity: 1 },
      encoding: { x: x("mean"), y, color, shape },
    },
  ]);
}
