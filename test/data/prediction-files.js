import { readPredictions } from "../../src/data/read-predictions.js";
import { fileOf, jsonl } from "./write.js";

export const IDS = ["10", "11", "12", "13"];
export const LABELS = [1, 0, 1, 0];
export const P = [0.75, 0.5, 0.25, 0];
export const FLAGS = [1, 1, 0, 0];
export const MARGINS = [2.5, 0.5, -1, -3];

export const dataOf = (ids = IDS, labels = LABELS, fields = ["idx", "func", "target"]) => ({
  path: "data.jsonl",
  rows: ids.map((idx, position) => ({ position, idx, label: labels[position], fields })),
});

/** Columns side by side, one row a line. */
export const table = (delimiter, ...columns) =>
  `${columns[0].map((_, i) => columns.map((column) => column[i]).join(delimiter)).join("\n")}\n`;

export const objects = (columns) =>
  jsonl(IDS.map((_, i) => Object.fromEntries(Object.entries(columns).map(([name, cells]) => [name, cells[i]]))));

export function withArrays({ scores, flags, ...rest }) {
  return { ...rest, scores: [...scores], flags: flags && [...flags] };
}

export async function read(contents, options, data = dataOf()) {
  return withArrays(await readPredictions(fileOf("p.txt", contents), data, options));
}
