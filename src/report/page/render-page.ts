import { createHash } from "node:crypto";
import { readFile } from "node:fs/promises";
import { version } from "../../support/version.js";
import type { Figure } from "../figures/figure.js";
import { FIGURE_WIDTH, renderSvg } from "../figures/render-svg.js";
import type { Captioned, Table } from "../tables/table.js";
import { dataUrl, download } from "./elements.js";
import { Html, html } from "./html.js";
import { type PageTable, tableHtml } from "./table-html.js";

/** Blocks in `columns` stand side by side where there is room. Null and false stand for nothing. */
export type Block = Html | PageTable | Figure | { columns: Block[] } | null | false;

export interface Page {
  /** The command that made it. */
  kind: string;
  title: string;
  subtitle: string;
  /** Marks each table and figure that does not say otherwise. */
  synthetic?: boolean;
  sections: { title: string; blocks: Block[] }[];
}

interface RenderedPage {
  html: string;
  /** What the page shows, in its order. */
  tables: Table[];
  figures: { name: string; svg: string }[];
}

/** How each of our pages starts. */
export const PAGE_START = '<!doctype html>\n<html lang="en" data-generator="vulnassay">';

type Shown = Omit<RenderedPage, "html"> & Pick<Page, "synthetic">;

/** Two models may have one word for their files' names. */
function settled<T extends Captioned>(block: T, earlier: readonly { name: string }[], { synthetic }: Shown): T {
  let { name } = block;
  for (let n = 2; earlier.some((other) => other.name === name); n++) name = `${block.name}-${n}`;
  return { synthetic, ...block, name };
}

function numberedTable(block: PageTable, shown: Shown): Html {
  const table = settled(block, shown.tables, shown);
  return tableHtml(table, shown.tables.push(table));
}

async function figureHtml(block: Figure, shown: Shown): Promise<Html> {
  const figure = settled(block, shown.figures, shown);
  const { name, title, caption } = figure;
  const svg = await renderSvg(figure);
  const number = shown.figures.push({ name, svg });
  return html`<figure class="chart" id="figure-${name}">
    <img src="${dataUrl("image/svg+xml", svg)}" width="${FIGURE_WIDTH}" alt="${title}">
    <figcaption><b>Figure ${number}. ${title}.</b> ${caption}
      <span class="downloads">${download("SVG", `${name}.svg`, "image/svg+xml", svg)}</span></figcaption>
  </figure>`;
}

async function blocksHtml(blocks: readonly Block[], shown: Shown): Promise<Html[]> {
  const parts: Html[] = [];
  for (const block of blocks) {
    if (!block) continue;
    if (block instanceof Html) parts.push(block);
    else if ("chart" in block) parts.push(await figureHtml(block, shown));
    else if ("rows" in block) parts.push(numberedTable(block, shown));
    else if (block.columns.some(Boolean))
      parts.push(html`<div class="columns">${await blocksHtml(block.columns, shown)}</div>`);
  }
  return parts;
}

async function asset(name: string) {
  const text = (await readFile(new URL(`../../../assets/${name}`, import.meta.url), "utf8")).replaceAll("\r\n", "\n");
  return { code: new Html(text), source: `'sha256-${createHash("sha256").update(text).digest("base64")}'` };
}

/** One file that needs no other. Its policy lets it run its own script and fetch nothing. */
export async function renderPage({ kind, title, subtitle, synthetic, sections }: Page): Promise<RenderedPage> {
  const shown: Shown = { tables: [], figures: [], synthetic };
  const idOf = (name: string) => name.toLowerCase().replaceAll(" ", "-");
  const body: Html[] = [];
  for (const { title, blocks } of sections) {
    body.push(html`<section id="${idOf(title)}"><h2>${title}</h2>${await blocksHtml(blocks, shown)}</section>`);
  }
  const [style, script] = await Promise.all([asset("page.css"), asset("page.js")]);
  const policy = `default-src 'none'; img-src data:; style-src ${style.source}; script-src ${script.source}`;
  const page = html`<head>
      <meta charset="utf-8">
      <meta http-equiv="Content-Security-Policy" content="${policy}">
      <meta name="viewport" content="width=device-width, initial-scale=1">
      <link rel="icon" href="data:,">
      <title>${title}</title>
      <style>${style.code}</style>
    </head>
    <body>
      <header>
        <p class="kind">vulnassay ${kind}</p><h1>${title}</h1><p class="subtitle">${subtitle}</p>
        <nav>${sections.map(({ title }) => html`<a href="#${idOf(title)}">${title}</a>`)}</nav>
      </header>
      <main>${body}</main>
      <footer>Made by vulnassay ${version}. This file works offline, and holds each of its tables and figures.</footer>
      <script type="module">${script.code}</script>
    </body>`;
  return { html: `${PAGE_START}\n${page.markup}</html>\n`, tables: shown.tables, figures: shown.figures };
}
