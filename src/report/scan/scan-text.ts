import type { Scan } from "../../records/scan.js";
import { counted, formatMetric } from "../format-metric.js";
import { bullets, lines, paragraphs, wrapped } from "../paragraphs.js";
import { textTable } from "../text-table.js";
import { countStatements, describeFault } from "./statements.js";

export const TEXT_OPENING = "vulnassay scan, with the model";

/** A scan for a terminal: the model's figures, the ranking, then the files that were not parsed. */
export function scanText(scan: Scan): string {
  const { model, root, functions, unparsed } = scan;
  const trainedAs = model.trainedAs ? ` (${model.trainedAs})` : "";
  const ranks = functions.map(({ rank, probability, flagged, file, line, name }) => [
    String(rank),
    formatMetric(probability),
    flagged ? "yes" : "no",
    `${file}:${line}`,
    name,
  ]);
  const faults = unparsed.map((fault) => [fault.file, describeFault(fault)]);
  return paragraphs(
    lines(`${TEXT_OPENING} ${oneLine(model.name + trainedAs)}`, bullets(model.summary)),
    lines(wrapped(countStatements(scan).join(" ")), `Paths are from ${oneLine(root)}`),
    ranks.length > 0 && textTable(["rank", "probability", "flagged", "where", "function"], ranks, 5),
    faults.length > 0 && textTable([`${counted(faults.length, "path")} not fully parsed`, "why"], faults, 2),
  );
}

function oneLine(text: string): string {
  return text.replace(/[\n\t]/g, " ");
}
