import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { Html, html } from "./markup.js";

/** How each of our pages starts. */
export const PAGE_START = '<!doctype html>\n<html lang="en" data-generator="vulnassay">';

/** Files of `assets/` as one text, with the hash by which a page's policy allows it. */
function inlined(names: readonly string[]) {
  const texts = names.map((name) => readFileSync(new URL(`../../../assets/${name}`, import.meta.url), "utf8"));
  const text = texts.join("").replaceAll("\r\n", "\n");
  return { code: new Html(text), source: `'sha256-${createHash("sha256").update(text).digest("base64")}'` };
}

/** A page that holds its own styles and script. Its policy lets it run no other script and fetch nothing. */
export function offlinePage(
  title: string,
  body: Html,
  styleNames: readonly string[],
  scriptNames: readonly string[],
): string {
  const style = inlined(styleNames.map((name) => `${name}.css`));
  const script = inlined(scriptNames.map((name) => `${name}.js`));
  const policy = `default-src 'none'; img-src data:; style-src ${style.source}; script-src ${script.source}`;
  const page = html`<head>
      <meta charset="utf-8">
      <meta http-equiv="Content-Security-Policy" content="${policy}">
      <meta name="viewport" content="width=device-width, initial-scale=1">
      <link rel="icon" href="data:,">
      <title>${title}</title>
      <style>${style.code}</style>
    </head>
    <body>${body}<script type="module">${script.code}</script></body>`;
  return `${PAGE_START}\n${page.markup}</html>\n`;
}
