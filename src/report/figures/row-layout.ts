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

/** Lays items out one a row, under their groups' headings. A row's `y` is its middle, and rows are 1 apart. */
export function rowLayout<Item extends Labelled>(items: readonly Item[]) {
  const rows: (Item & { y: number })[] = [];
  const headings: { label: string; y: number }[] = [];
  const next = () => rows.length + headings.length + 0.5;
  for (const [group, members] of groupBy(items, (item) => item.group)) {
    if (group !== undefined) headings.push({ label: fitted(group), y: next() + 0.1 });
    for (const item of members) rows.push({ ...item, y: next() });
  }
  const count = rows.length + headings.length;
  const scale = { domain: [count, 0], nice: false };
  const y = { field: "y", type: "quantitative", axis: null, scale } as const;
  const labels = rows.map((row) => ({ label: fitted(row.label, 13), y: row.y }));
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
