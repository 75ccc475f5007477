import type { TopLevelSpec } from "vega-lite";
import { printable } from "../../support/text.js";
import type { Captioned } from "../table.js";

export type Layer = Extract<TopLevelSpec, { layer: unknown }>["layer"][number];

/** Users' text goes into a chart only as data, never into a field name or an expression. */
export interface Chart {
  /** The height of the plot area, in pixels. Every figure is as wide as one column of a paper. */
  height: number;
  layer: Layer[];
}

/** `topLines` stand in the figure itself, since its file has no caption. */
export type Figure = Captioned & { chart: Chart; topLines?: string[] };

/** Okabe and Ito's colours, which stay apart under every common colour blindness, and greys. */
export const COLOURS = {
  blue: "#0072b2",
  vermilion: "#d55e00",
  green: "#009e73",
  purple: "#cc79a7",
  orange: "#e69f00",
  sky: "#56b4e9",
  ink: "#1c2430",
  grey: "#697280",
  mist: "#aab1bb",
  pale: "#e4e7eb",
  paper: "#ffffff",
};

/** How a line is drawn. Dashes tell lines apart in black and white, and a solid line has none. */
export interface Pen {
  colour: string;
  dash: number[];
}

const PENS: Pen[] = [
  { colour: COLOURS.blue, dash: [] },
  { colour: COLOURS.vermilion, dash: [7, 2] },
  { colour: COLOURS.green, dash: [3, 1.5] },
  { colour: COLOURS.purple, dash: [9, 2, 2, 2] },
  { colour: COLOURS.orange, dash: [13, 3] },
  { colour: COLOURS.sky, dash: [5, 3] },
  { colour: COLOURS.ink, dash: [] },
];

/** The pen for a detector's place among all of a page's detectors, so that it looks the same in every figure. */
export function detectorPen(place: number): Pen {
  const round = Math.floor(place / PENS.length);
  return { colour: PENS[place % PENS.length].colour, dash: PENS[(place + round) % PENS.length].dash };
}

/** The baselines' dashes. `tokens` is drawn most often, so it is solid. None can be taken for the dotted line of chance. */
const BASELINE_DASHES = [[6, 3], [8, 2, 2, 2], []];

export function baselinePen(place: number): Pen {
  return { colour: COLOURS.grey, dash: BASELINE_DASHES[place % BASELINE_DASHES.length] };
}

/** A name no wider than `ems` times its font's size. A long path loses its middle. */
export function fitted(name: string, ems = 24): string {
  const characters = [...printable(name).replace(/[\s\uFFFE\uFFFF]+/g, " ")];
  let text = characters.join("");
  for (let kept = Math.min(characters.length, 4 * ems); textWidth(text, 1) > ems; kept--) {
    text = `${characters.slice(0, kept >> 2).join("")}…${characters.slice((kept >> 2) - kept).join("")}`;
  }
  return text;
}

/** The approximate width of a text in Helvetica, in pixels. */
export function textWidth(text: string, fontSize: number): number {
  const em = (character: string) => {
    if (/[ijlftr.,:;'/() -]/.test(character)) return 0.33;
    if (/[a-ln-vx-z\d−]/.test(character)) return 0.57;
    return /[A-LN-VX-Z_]/.test(character) ? 0.72 : 1;
  };
  return fontSize * [...text].reduce((sum, character) => sum + em(character), 0);
}

/** A dashed vertical line, named above the plot. */
export function landmark(x: number, label: string, align: "left" | "center" | "right" = "center"): Layer[] {
  const data = { values: [{ x, label }] };
  const at = { field: "x", type: "quantitative" } as const;
  return [
    { data, mark: { type: "rule", color: COLOURS.ink, strokeDash: [3, 3] }, encoding: { x: at } },
    {
      data,
      mark: { type: "text", baseline: "bottom", align, dy: -7, fontSize: 11, color: COLOURS.ink },
      encoding: { x: at, y: { value: 0 }, text: { field: "label" } },
    },
  ];
}

/** Colours by the `series` field, with its legend. */
export function seriesColour(colours: Record<string, string>) {
  const scale = { domain: Object.keys(colours), range: Object.values(colours) };
  return { field: "series", type: "nominal", scale, legend: { direction: "horizontal" } } as const;
}

/** What stands for a model in a file's name. */
export function fileWord(model: string): string {
  return (model.match(/[^/]+(?=\/*$)/)?.[0] ?? "")
    .toLowerCase()
    .replace(/[^a-z\d]+/g, "-")
    .slice(0, 40);
}

/** An axis that covers all `values`, and a little on each side of a landmark such as chance, in case they all lie on it. */
export function axisAround(x: number, values: readonly number[], title: string) {
  const domain = [Math.min(x - 0.01, ...values), Math.max(x + 0.01, ...values)];
  const scale = { domain, zero: false, padding: 10, nice: false };
  // A tick may fall at the very end, where half of its label would be cut off.
  return (field: string) => ({ field, type: "quantitative", title, scale, axis: { labelFlush: 8 } }) as const;
}
