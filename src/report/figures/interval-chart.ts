import type { Interval } from "../../records/judgement.js";
import { formatMetric } from "../format-metric.js";
import { axisAround, type Chart, COLOURS, landmark } from "./figure.js";
import { type Labelled, rowLayout } from "./row-layout.js";

export interface Estimate extends Labelled {
  value: number | null;
  interval: Interval | undefined;
  /** Drawn in grey, as a baseline is. */
  reference?: boolean;
}

/** A forest plot: each estimate with its interval, against a line such as chance. Null when none is defined. */
export function intervalChart(
  estimates: readonly Estimate[],
  title: string,
  line: [x: number, label: string],
): Chart | null {
  const defined = estimates.filter(({ value }) => value !== null);
  if (defined.length === 0) return null;
  const { rows, y, chart } = rowLayout(defined);
  const values = rows.map(({ value, interval, reference, y }) => ({
    y,
    value,
    low: interval?.[0] ?? value,
    high: interval?.[1] ?? value,
    text: formatMetric(value).replace("-", "−"),
    colour: reference ? COLOURS.grey : COLOURS.blue,
  }));
  const data = { values };
  const x = axisAround(
    line[0],
    values.flatMap(({ low, value, high }) => [low, value, high].filter((end) => end !== null)),
    title,
  );
  const color = { field: "colour", type: "nominal", scale: null } as const;
  return chart([
    { data, mark: { type: "rule", strokeWidth: 2 }, encoding: { x: x("low"), x2: { field: "high" }, y, color } },
    ...landmark(...line),
    { data, mark: { type: "circle", size: 55, opacity: 1 }, encoding: { x: x("value"), y, color } },
    {
      data,
      mark: { type: "text", align: "right", dx: 40, fontSize: 11 },
      encoding: { x: { value: "width" }, y, text: { field: "text" } },
    },
  ]);
}
