import { join } from "node:path";
import { type CleanManifest, MANIFEST_FILE } from "../../records/clean-manifest.js";
import { groupBy } from "../../support/group-by.js";
import { lines, paragraphs, textTable, wrapped } from "../render/text.js";
import { describeSkipped } from "./audit/audit-document.js";

export function cleanText(manifest: CleanManifest, folder: string): string {
  const { name, kinds, files, removed } = manifest;
  const number = (count: number) => count.toLocaleString("en");
  const fileRows = files.map(({ file, written, before, after }) => [
    written ?? `${file} (not written: no row is left)`,
    ...[before.rows, after.rows, before.vulnerable, after.vulnerable].map(number),
  ]);
  const reasons = groupBy(removed, ({ because, check, scope }) =>
    because === "pair" ? "the other half of its pair went" : `${check}${scope ? ` (${scope})` : ""}`,
  );
  const reasonRows = [...reasons]
    .sort(([, a], [, b]) => b.length - a.length)
    .map(([reason, rows]) => [reason, number(rows.length)]);
  const dropped = kinds.includes("all") ? "findings of any kind" : `findings of these kinds: ${kinds.join(", ")}`;
  const testChanged = removed.some(({ split }) => split === "test");
  return paragraphs(
    wrapped(`Copied ${name} to ${folder} without ${dropped}.`),
    textTable(["file", "rows", "kept", "vulnerable", "kept"], fileRows),
    removed.length > 0 ? textTable(["removed because", "rows"], reasonRows) : "Nothing had to be removed.",
    lines(
      wrapped(describeSkipped(manifest.skipped) || "", "  "),
      testChanged && "The test split lost rows, so scores on it are not comparable with those on the original.",
      removed.length > 0 && `${join(folder, MANIFEST_FILE)} names each removed row.`,
    ),
  );
}
