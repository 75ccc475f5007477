import { printable } from "../../support/text.js";
import type { Text } from "../inline.js";

/** Markup that is safe to put in a page. */
export class Html {
  constructor(readonly markup: string) {}
}

export type Content = Html | string | number | null | undefined | false | readonly Content[];

function markupOf(content: Content): string {
  if (content instanceof Html) return content.markup;
  if (content === null || content === undefined || content === false) return "";
  if (typeof content === "object") return content.map(markupOf).join("");
  return printable(String(content)).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** Builds markup. Whatever is interpolated stays text, unless it is `Html` itself. */
export function html(parts: TemplateStringsArray, ...contents: Content[]): Html {
  return new Html(parts.map((part, i) => part.replace(/\n\s*/g, " ") + markupOf(contents[i])).join(""));
}

export function textHtml(text: Text): Content {
  if (typeof text === "string") return text;
  return text.map((span) => {
    if (typeof span === "string") return span;
    return "code" in span ? html`<code>${span.code}</code>` : html`<a href="#${span.to}">${textHtml(span.link)}</a>`;
  });
}
