import { shellCommand } from "../shell-command.js";
import { paragraph } from "./elements.js";
import { type Html, html } from "./html.js";
import type { PageOptions } from "./write-page.js";

export function commandHtml(words: readonly string[]): Html {
  return html`<pre class="command">${shellCommand(words)}</pre>`;
}

export function reproduceBlocks({ command }: PageOptions): Html[] {
  return command ? [paragraph("This command made the page:"), commandHtml(command)] : [];
}
