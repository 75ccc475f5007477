import { join } from "node:path";
import { sum } from "../../metrics/statistics.js";
import { type CleanManifest, MANIFEST_FILE, type Repair } from "../../records/clean-manifest.js";
import { groupBy } from "../../support/group-by.js";
import { sentences } from "../../support/text.js";
import type { Document } from "../document.js";
import { counted, formatCount, listOf } from "../format.js";
import { countColumn, tableOf, textColumn } from "../table.js";
import { describeSkipped } from "./audit/audit-document.js";
import { columnsRead } from "./columns-read.js";

export function cleanDocument(manifest: CleanManifest, folder: string): Document {
  const { name, kinds, files, removed, repaired, withheld = 0 } = manifest;
  const lost = files.filter(({ before, after }) => before.rows > after.rows);
  const gone = sum(lost.map(({ before, after }) => before.rows - after.rows));
  const rows = counted(sum(files.map(({ before }) => before.rows)), "row");
  const byFile = lost.map(
    ({ file, before, after }) => `${(before.rows - after.rows).toLocaleString("en")} from ${file}`,
  );
  const headline =
    gone > 0
      ? `Copied ${name} to ${folder} without ${formatCount(gone)} of its ${rows}${byFile.length > 1 ? `: ${listOf(byFile)}` : ""}.`
      : `${withheld > 0 ? "No row was removed, since only models judged them" : "Nothing had to be removed"}: copied all ${rows} of ${name} to ${folder}.`;
  const reasons = [
    ...groupBy(removed, ({ because, check, scope }) =>
      because === "pair" ? "the other half of their pair" : (scope ?? check),
    ),
  ].sort(([, a], [, b]) => b.length - a.length);
  const paragraph = sentences([
    new Set(removed.map(({ file }) => file)).size > new Set(removed.map(({ split }) => split)).size &&
      "A function that is in both a full and a paired file counts twice here, and once in an audit.",
    removed.some(({ scope }) => scope === "leak") && "A leak is removed from the earlier of its two splits.",
    repaired && describeRepairs(repaired, join(folder, MANIFEST_FILE)),
    kinds.length > 0 &&
      `It looked for ${kinds.includes("all") ? "findings of any kind" : `findings of these kinds: ${kinds.join(", ")}`}.`,
    removed.length > 0 &&
      `It removed ${listOf(reasons.map(([reason, { length }]) => `${formatCount(length)} for ${reason}`))}. ${join(folder, MANIFEST_FILE)} names each removed row.`,
    ...columnsRead(files),
  ]).join(" ");
  const table = tableOf({}, files, [
    textColumn("File", ({ file, written }) => written ?? `${file} (not written: no row is left)`),
    countColumn("Rows", ({ before }) => before.rows),
    countColumn("Kept", ({ after }) => after.rows),
    countColumn("Vulnerable", ({ before }) => before.vulnerable),
    countColumn("Vulnerable kept", ({ after }) => after.vulnerable),
  ]);
  const list = sentences([
    [...removed, ...(repaired ?? [])].some(({ split }) => split === "test") &&
      `The test split ${repaired ? "has changed" : "lost rows"}, so scores on it are not comparable with those on the original.`,
    repaired?.some(({ split, modelLabelled }) => split !== "train" && modelLabelled) &&
      "A model's answers changed rows outside the training split. Do not test that model on them.",
    withheld > 0 &&
      `Models alone call ${counted(withheld, "label")} outside the training split wrong. Changing those would bend a test ` +
        "set towards the models, so they stay. Have a person judge them, or add --trust-models if those models will never be tested on this data.",
    describeSkipped(manifest.skipped),
  ]);
  return { summary: [{ headline }, { paragraph }, table, { list, callout: "Keep in mind" }], sections: [] };
}

function describeRepairs(repairs: readonly Repair[], manifest: string): string {
  if (repairs.length === 0) return "The review changed no row.";
  const kinds = groupBy(repairs, ({ change, because, modelLabelled }) => {
    const cause = because === "pair" ? "as the other half of a pair" : "for a wrong label";
    return `${change} ${cause}${modelLabelled ? " (model-labelled)" : ""}`;
  });
  const counts = Array.from(kinds, ([kind, { length }]) => `${counted(length, "row")} ${kind}`);
  const pairs = repairs.some(({ because }) => because === "pair")
    ? " A pair with one wrong label is dropped, even under --wrong-labels relabel."
    : "";
  return `The review led to ${listOf(counts)}.${pairs} ${manifest} names each, with its judges.`;
}
