import type { Verdict } from "../../records/judgement.js";
import { type Content, type Html, html } from "./html.js";

export function heading(text: string): Html {
  return html`<h3>${text}</h3>`;
}

export function paragraph(content: Content): Html {
  return html`<p>${content}</p>`;
}

export function bulletList(items: readonly Content[]): Html | null {
  return items.length > 0 ? html`<ul>${items.map((item) => html`<li>${item}</li>`)}</ul>` : null;
}

export function smallPrint(items: readonly Content[]): Html | null {
  return items.length > 0 ? html`<div class="small-print">${bulletList(items)}</div>` : null;
}

/** What a reader must not miss. */
export function callout(title: string, items: readonly Content[]): Html | null {
  return items.length > 0 ? html`<aside class="callout"><h3>${title}</h3>${bulletList(items)}</aside>` : null;
}

export function headline(text: string): Html {
  return html`<p class="headline">${text}</p>`;
}

export function badge({ level, label }: Pick<Verdict, "level" | "label">): Html {
  return html`<span class="badge ${level}">${label}</span>`;
}

export function facts(entries: readonly (readonly [term: Content, value: Content])[]): Html {
  return html`<dl>${entries.map(([term, value]) => html`<dt>${term}</dt><dd>${value}</dd>`)}</dl>`;
}

export function dataUrl(type: string, text: string): string {
  return `data:${type};charset=utf-8;base64,${Buffer.from(text).toString("base64")}`;
}

/** The file lies in the link itself, so a page that is sent alone still has it. */
export function download(label: string, file: string, type: string, text: string): Html {
  return html`<a download="${file}" href="${dataUrl(type, text)}">${label}</a>`;
}

/** Controls that the page's script reveals. They filter the elements with `data-facets` in the enclosing browser. */
export function filterControls(noun: string, facets: Record<string, readonly string[]>): Html {
  const menus = Object.entries(facets).map(([name, values], place) => {
    const options = [...new Set(values)]
      .filter(Boolean)
      .map((value) => html`<option value="${value}">${value}</option>`);
    const menu = html`<select data-facet="${place}"><option value="">all</option>${options}</select>`;
    return options.length > 1 && html`<label>${name} ${menu}</label>`;
  });
  return html`<div class="controls" hidden>
    <input type="search" placeholder="Search ${noun}" aria-label="Search ${noun}">${menus}<output></output>
  </div>`;
}

export interface Entry {
  /** Its value for each of the browser's facets. */
  facets: string[];
  title: Content;
  subtitle: Content;
  body: Content;
}

/** A searchable list of entries that open. */
export function browser(noun: string, facets: readonly string[], entries: readonly Entry[]): Html {
  const values = facets.map((name, place) => [name, entries.map((entry) => entry.facets[place])]);
  const items = entries.map(
    ({ facets, title, subtitle, body }) => html`<details data-facets="${facets.join("\t")}">
      <summary><span class="title">${title}</span> <span class="subtitle">${subtitle}</span></summary>${body}
    </details>`,
  );
  return html`<div class="browser">${filterControls(noun, Object.fromEntries(values))}
    <div class="entries">${items}</div>
    <p class="print-only">The ${noun} can be opened in the page itself (${entries.length} in all).</p>
  </div>`;
}
