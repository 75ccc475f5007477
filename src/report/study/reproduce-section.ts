import { groupBy } from "../../support/group-by.js";
import { formatDuration } from "../format-duration.js";
import { commandHtml } from "../page/command-html.js";
import { download, facts, heading, paragraph, smallPrint } from "../page/elements.js";
import { type Html, html } from "../page/html.js";
import type { Block } from "../page/render-page.js";
import { methodsFiles, methodsText } from "./methods.js";
import { PAPER } from "./published-table.js";
import type { StudyView } from "./study-view.js";

function provenance({ summary, records }: StudyView): Html {
  const named = records.flatMap(({ settings, modelRevision, versions, device, training }) => [
    ...(modelRevision ? [[settings.model, `revision ${modelRevision}`]] : []),
    ...Object.entries(versions),
    ...(training ? [["device", device]] : []),
  ]);
  const seconds = records.reduce((sum, record) => sum + record.seconds, 0);
  const last = records
    .map(({ finishedAt }) => finishedAt)
    .sort()
    .at(-1);
  return facts([
    ...Object.entries(summary.data.inputs).map(
      ([set, { file, sha256 }]) => [set, `${file}, SHA-256 ${sha256}`] as const,
    ),
    ...[...groupBy(named, ([name]) => name)].map(
      ([name, pairs]) => [name, [...new Set(pairs.map(([, value]) => value))].join("; ")] as const,
    ),
    ...(last
      ? [["runs", `${formatDuration(seconds)} in all, the last finished on ${last.slice(0, 10)}`] as const]
      : []),
  ]);
}

export function reproduceSection(view: StudyView): Block[] {
  const downloads = methodsFiles(view).map(({ label, file, type, text }) => download(label, file, type, text));
  return [
    paragraph(
      html`This command runs the study again. With <code>--out</code> and its folder, it runs only what is missing.`,
    ),
    commandHtml(view.command),
    paragraph(html`<code>vulnassay report FOLDER</code> rebuilds this page from the study's folder alone.`),
    heading("Methods"),
    html`<p class="methods">${methodsText(view)} <span class="downloads">${downloads}</span></p>`,
    heading("Inputs and versions"),
    provenance(view),
    smallPrint([`The protocol follows ${PAPER}. VD-S and the pair outcomes are those of PrimeVul, by Ding et al.`]),
  ];
}
