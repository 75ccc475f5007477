import { TABLE_FORMATS } from "../tables/formats.js";
import type { Cell, Heading, Table } from "../tables/table.js";
import { badge, download, filterControls } from "./elements.js";
import { type Html, html } from "./html.js";

/** A searchable table with more rows is left out of print. */
const LONG = 45;
/** A longer name, such as a model's path, may wrap. */
const LONG_WORD = 32;

export interface PageTable extends Table {
  /** Makes it searchable, with a menu for each column named here. */
  filters?: string[];
  /** Whether each row stands back, as a quoted one does. */
  muted?: boolean[];
}

function cellHtml({ text, values: [value], level }: Cell, { kind, header }: Heading): Html {
  if (kind !== "number") {
    return html`<td class="${text.length > LONG_WORD ? "prose" : kind}" data-label="${header}">${level ? badge({ level, label: text }) : text}</td>`;
  }
  return html`<td class="number" data-label="${header}" data-value="${value}">${text.replace(/(?<!e)-/g, "−")}</td>`;
}

export function tableHtml(table: PageTable, number: number): Html {
  const { name, title, caption, headings, rows, filters, muted } = table;
  const columns = (filters ?? []).map((header) => headings.findIndex((heading) => heading.header === header));
  const facets = columns.map((column) => [headings[column].header, rows.map((cells) => cells[column].text)]);
  const body = rows.map(
    (cells, row) =>
      html`<tr ${muted?.[row] && html`class="muted" `}data-facets="${columns.map((column) => cells[column].text).join("\t")}">${cells.map((cell, column) => cellHtml(cell, headings[column]))}</tr>`,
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
