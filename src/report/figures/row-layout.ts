import { groupBy } from "../../support/group-by.js";
import { type Chart, COLOURS, fitted, type Layer, textWidth } from "./figure.js";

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
/** Of a row's height. */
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
export function rowLayout<Item extends Labelled>(items: readonly Item[]) {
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
  const bands = headings
    .filter((heading) => headingWidth(heading) > gutter)
    .map(
      (heading): Layer => ({
        data: { values: [heading] },
        mark: { type: "rule", color: "white", strokeWidth: 15, x: -1, x2: headingWidth(heading) - gutter + INDENT },
        encoding: { y },
      }),
    );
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
