import { TABLE_FORMATS } from "../tables/formats.js";
import type { Cell, Heading, Table } from "../tables/table.js";
import { badge, download, filterControls } from "./elements.js";
import { type Html, html } from "./html.js";

/** A searchable table with more rows is left out of print. */
const LONG = 45;

/** A table with `filters` can be searched, and has a menu for each column named there. */
export type PageTable = Table & { filters?: string[] };

function cellHtml({ text, values: [value], level }: Cell, { kind }: Heading): Html {
  if (kind === "number") return html`<td class="number" data-value="${value}">${text.replace(/(?<!e)-/g, "−")}</td>`;
  return html`<td class="${kind}">${level ? badge({ level, label: text }) : text}</td>`;
}

export function tableHtml(table: PageTable, number: number): Html {
  const { name, title, caption, headings, rows, filters } = table;
  const columns = (filters ?? []).map((header) => headings.findIndex((heading) => heading.header === header));
  const facets = columns.map((column) => [headings[column].header, rows.map((cells) => cells[column].text)]);
  const body = rows.map(
    (cells) =>
      html`<tr data-facets="${columns.map((column) => cells[column].text).join("\t")}">${cells.map((cell, column) => cellHtml(cell, headings[column]))}</tr>`,
  );
  const downloads = TABLE_FORMATS.map(({ label, extension, type, write }) =>
    download(label, `${name}.${extension}`, type, write(table)),
  );
  const long = filters && rows.length > LONG;
  return html`<figure class="table${filters && " browser"}${long && " long"}" id="table-${name}">
    <figcaption><b>Table ${number}. ${title}.</b> ${caption} <span class="downloads">${downloads}</span></figcaption>
    ${filters && filterControls("rows", Object.fromEntries(facets))}
    <div class="scroller" tabindex="0"><table>
      <thead><tr>${headings.map(({ header, kind }) => html`<th scope="col" class="${kind}">${header}</th>`)}</tr></thead>
      <tbody>${body}</tbody>
    </table></div>
    ${long && html`<p class="print-only">Its ${rows.length} rows are in the page itself.</p>`}
  </figure>`;
}
