import { basename } from "node:path";
import type { Verdict } from "../../records/verdict.js";
import { sentences } from "../../support/text.js";
import { version } from "../../support/version.js";
import type { Figure } from "../charts/figure.js";
import { type Block, type Blocks, blocksIn, type Page } from "../document.js";
import type { Captioned, Cell, Heading, Table } from "../table.js";
import { patternOf, TERMS } from "../terms.js";
import { diffHtml } from "./diff-html.js";
import { type Content, Html, html, textHtml } from "./markup.js";
import { offlinePage } from "./offline-page.js";
import { renderSvg, themed } from "./svg.js";
import { type FileFormat, PARAGRAPH_FORMATS, TABLE_FORMATS } from "./table-files.js";

/** A searchable table with more rows than this is left out of print. */
const PRINTED_ROWS = 45;
/** On a phone, a table with more rows is folded, unless it is searchable, the page's first, or the table to quote. */
const FOLDED_ON_PHONES = 6;
/** A longer name, such as a model's path, may wrap. */
const LONG_WORD = 32;
const STYLES = ["theme", "page", "figures", "tables", "lists", "diff", "terms"];
const MORE = html`<button class="more" hidden></button>`;

/** What a page has shown so far. */
interface Shown extends Pick<Page, "synthetic"> {
  /** Its figures, tables and paragraphs as files, by their paths. */
  files: Map<string, string>;
  /** Its tables, with their paths within `tables/` less the extension. */
  index: { path: string; title: string }[];
  tables: string[];
  figures: string[];
  /** The report's name, which goes into its tables' LaTeX labels. */
  report?: string;
}

/** Each file lies in its link, so a page that is sent alone still has it. */
function downloads<Item>(item: Item, path: string, formats: readonly FileFormat<Item>[], { files }: Shown): Html {
  const links = formats.map(({ label, extension, type, write }) => {
    const [file, text] = [`${path}.${extension}`, write(item)];
    files.set(file, text);
    const url = `data:${type};charset=utf-8;base64,${Buffer.from(text).toString("base64")}`;
    return html`<a download="${basename(file)}" href="${url}">${label}</a>`;
  });
  return html`<span class="downloads">${links}</span>`;
}

function badge(level: Verdict["level"], label: string): Html {
  return html`<span class="badge ${level}">${label}</span>`;
}

/** Controls that the page's script reveals. They filter the elements with `data-facets` in the enclosing browser. */
function filterControls(noun: string, facets: readonly string[], items: readonly (readonly string[])[]): Html {
  const menus = facets.map((name, place) => {
    const values = sentences([...new Set(items.map((item) => item[place]))]);
    const options = values.map((value) => html`<option value="${value}">${value}</option>`);
    const menu = html`<select data-facet="${place}"><option value="">all</option>${options}</select>`;
    return options.length > 1 && html`<label>${name} ${menu}</label>`;
  });
  return html`<div class="controls" hidden>
    <input type="search" placeholder="Search ${noun}" aria-label="Search ${noun}">${menus}<output></output>
  </div>`;
}

/** Numbers a table or figure, and makes its file name unique, since two models' names may shorten to the same word. */
function numbered<T extends Captioned>(block: T, earlier: string[], { synthetic }: Shown): T & { number: number } {
  let { name } = block;
  for (let n = 2; earlier.includes(name); n++) name = `${block.name}-${n}`;
  return { ...block, synthetic: block.synthetic ?? synthetic, name, number: earlier.push(name) };
}

/** The page's script finds each term's uses by its pattern, makes them open its explanation, and drops the unused terms. */
function glossaryHtml(): Html {
  const items = TERMS.map((term) => {
    const [[name, meaning], { source, flags }] = [term, patternOf(term)];
    return html`<li data-pattern="${source}" data-flags="${flags}"><dfn>${name}</dfn> ${meaning}</li>`;
  });
  return html`<ul class="glossary">${items}</ul>`;
}

function cellHtml({ text, rich = text, values, level, bold }: Cell, { kind, header }: Heading, isName: boolean): Html {
  const name = isName && " name";
  if (kind !== "number") {
    return html`<td class="${text.length > LONG_WORD ? "prose" : kind}${name}" data-label="${header}">${level ? badge(level, text) : textHtml(rich)}</td>`;
  }
  const shown = text.replace(/(?<!e)-/g, "−");
  return html`<td class="number${name}" data-label="${header}" data-value="${values[0]}">${bold ? html`<b>${shown}</b>` : shown}</td>`;
}

/** A figure that no row has, such as ROC-AUC for yes/no answers, keeps its column only in the files. */
function withoutEmptyColumns<T extends Table>(table: T): T {
  const { headings, rows } = table;
  const kept = headings.map(
    ({ kind }, column) => kind !== "number" || rows.some((cells) => cells[column].values[0] !== null),
  );
  const filter = <Item>(items: Item[]) => items.filter((_, column) => kept[column]);
  return { ...table, headings: filter(headings), rows: rows.map(filter) };
}

function tableHtml(block: Table, shown: Shown): Html {
  const table = numbered({ ...block, report: shown.report }, shown.tables, shown);
  const view = withoutEmptyColumns(table);
  const { name, number, title, caption, headings, rows, filters, muted, marked, ids, grouped } = view;
  const columns = (filters ?? []).map((header) => headings.findIndex((heading) => heading.header === header));
  const facets = rows.map((cells) => columns.map((column) => cells[column].text));
  const body = rows.map(
    (cells, row) =>
      html`<tr ${ids?.[row] && html`id="${ids[row]}" `}${muted?.[row] && html`class="muted" `}${marked?.[row] && html`aria-current="true" `}data-facets="${facets[row].join("\t")}">${cells.map((cell, column) => cellHtml(cell, headings[column], column < (grouped ? 2 : 1)))}</tr>`,
  );
  const long = filters && rows.length > PRINTED_ROWS;
  const scroller = html`<div class="scroller" tabindex="0"><table>
    <thead><tr>${headings.map(({ header, kind }) => html`<th scope="col" class="${kind}">${header}</th>`)}</tr></thead>
    <tbody>${body}</tbody>
  </table></div>`;
  const folds = !filters && number > 1 && !table.outline && rows.length > FOLDED_ON_PHONES;
  const path = sentences([table.folder, name]).join("/");
  shown.index.push({ path, title: `Table ${number}. ${title}` });
  return html`<figure class="table${filters && " browser"}${long && " long"}" id="table-${name}" data-mentions="${table.mentions?.join("\t")}">
    <figcaption><b>Table ${number}. ${title}.</b> ${caption} ${table.note} ${downloads(table, `tables/${path}`, TABLE_FORMATS, shown)}
      <span class="as-written">Downloads ignore the sorting and the filter: they hold all ${rows.length} rows.</span>
    </figcaption>
    ${filters && filterControls("rows", filters, facets)}
    ${folds ? html`<details class="rows" open><summary>Its ${rows.length} rows</summary>${scroller}</details>` : scroller}
    ${filters && MORE}
    ${long && html`<p class="print-only">Its ${rows.length} rows are in the page itself.</p>`}
  </figure>`;
}

const SVG = { label: "SVG", extension: "svg", type: "image/svg+xml", write: String };

async function figureHtml(block: Figure, shown: Shown): Promise<Html> {
  const figure = numbered(block, shown.figures, shown);
  const { name, number, title, caption } = figure;
  const svg = await renderSvg(figure);
  return html`<figure class="chart" id="figure-${name}" data-mentions="${figure.mentions?.join("\t")}">
    <div role="group" aria-label="${title}">${new Html(themed(svg))}</div>
    <figcaption><b>Figure ${number}. ${title}.</b> ${caption} ${downloads(svg, `figures/${name}`, [SVG], shown)}</figcaption>
  </figure>`;
}

async function entriesHtml({ entries, id, noun, facets }: Extract<Block, { entries: unknown }>, shown: Shown) {
  const items: Html[] = [];
  for (const { id, facets, title, subtitle, lacksCode, body } of entries) {
    const mark = lacksCode && html` <span class="no-code">code not stored</span>`;
    items.push(html`<details ${id && html`id="${id}" `}data-facets="${facets.join("\t")}">
      <summary><span class="title">${textHtml(title)}</span> <span class="subtitle">${textHtml(subtitle)}</span>${mark}</summary>${await blocksHtml(body, shown)}
    </details>`);
  }
  const values = entries.map((entry) => entry.facets);
  return html`<div class="browser" id="${id}">${filterControls(noun, facets, values)}
    <div class="entries">${items}</div>${MORE}
    <p class="print-only">The ${noun} can be opened in the page itself (${entries.length} in all).</p>
  </div>`;
}

async function blockHtml(block: Block, shown: Shown): Promise<Content> {
  if ("headline" in block) return html`<p class="headline">${textHtml(block.headline)}</p>`;
  if ("heading" in block) return html`<h3${block.id && html` id="${block.id}"`}>${block.heading}</h3>`;
  if ("paragraph" in block) {
    const { paragraph, lead, verdict, file } = block;
    if (file)
      return html`<p class="${file}">${textHtml(paragraph)} ${downloads(paragraph, `tables/${file}`, PARAGRAPH_FORMATS, shown)}</p>`;
    return html`<p>${lead && html`<b>${textHtml(lead)}</b> `}${verdict && html`${badge(verdict.level, verdict.label)}. `}${textHtml(paragraph)}</p>`;
  }
  if ("list" in block) {
    const list = html`<ul>${block.list.map((item) => html`<li>${textHtml(item)}</li>`)}</ul>`;
    if (block.callout) return html`<aside class="callout"><h3>${block.callout}</h3>${list}</aside>`;
    return block.small ? html`<div class="small-print">${list}</div>` : list;
  }
  if ("facts" in block)
    return html`<dl>${block.facts.map(([term, value]) => html`<dt>${term}</dt><dd>${textHtml(value)}</dd>`)}</dl>`;
  if ("code" in block) return html`<pre${block.isCommand && html` class="command"`}>${block.code}</pre>`;
  if ("diff" in block) return diffHtml(block.diff, block.named, block.sides);
  if ("entries" in block) return entriesHtml(block, shown);
  if ("chart" in block) return figureHtml(block, shown);
  if ("rows" in block) return tableHtml(block, shown);
  const columns: Content[] = [];
  for (const column of block.columns) {
    const parts = await blocksHtml(column, shown);
    if (parts.length > 0) columns.push(parts.length > 1 ? html`<div>${parts}</div>` : parts);
  }
  return columns.length > 0 && html`<div class="columns">${columns}</div>`;
}

async function blocksHtml(blocks: Blocks, shown: Shown): Promise<Content[]> {
  const parts: Content[] = [];
  for (const block of blocksIn(blocks)) parts.push(await blockHtml(block, shown));
  return parts.filter(Boolean);
}

function sectionHtml(id: string, title: string, content: Content, folded?: boolean): Html {
  const heading = html`<h2>${title}</h2>`;
  return html`<section id="${id}">${folded ? html`<details><summary>${heading}</summary>${content}</details>` : [heading, content]}</section>`;
}

/** One page that needs no other file, and what it shows as files. `report` is the name of its folder or file. */
export async function renderPage({ kind, title, subtitle, synthetic, sections }: Page, report?: string) {
  const shown: Shown = { files: new Map(), index: [], tables: [], figures: [], report, synthetic };
  const [links, body]: Html[][] = [[], []];
  for (const { title, blocks, folded } of sections) {
    const [id, parts] = [title.toLowerCase().replaceAll(" ", "-"), await blocksHtml(blocks, shown)];
    if (parts.length === 0) continue;
    links.push(html`<a href="#${id}">${title}</a>`);
    body.push(sectionHtml(id, title, parts, folded));
  }
  const content = html`<header>
      <p class="kind">vulnassay ${kind}</p><h1>${title}</h1><p class="subtitle">${subtitle}</p>
    </header>
    ${links.length > 1 && html`<nav>${links}</nav>`}
    <main>${body}${sectionHtml("terms", "Terms", glossaryHtml(), true)}</main>
    <div id="explanation" popover role="status"></div>
    <footer>Made by vulnassay ${version}. This file works offline, and holds each of its tables and figures.</footer>`;
  return { page: offlinePage(title, content, STYLES, ["terms", "page"]), files: shown.files, index: shown.index };
}
