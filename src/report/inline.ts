/** A piece of a sentence. A link's `to` is the id of a place on the same page. */
export type Span = string | { code: string } | { link: Text; to: string };

/** A sentence. A string is never read as markup, so users' text is safe in it. */
export type Text = string | readonly Span[];

/** Links to a section by its title in kebab case, to `table-NAME` or `figure-NAME`, or to a row's or an entry's id. */
export function link(text: Text, to: string): Span {
  return { link: text, to };
}

/** Text in a format without links, given how that format writes words and code. */
export function spelled(text: Text, words: (text: string) => string, code: (text: string) => string): string {
  if (typeof text === "string") return words(text);
  return text
    .map((span) => {
      if (typeof span === "string") return words(span);
      return "code" in span ? code(span.code) : spelled(span.link, words, code);
    })
    .join("");
}

/** For a terminal or CSV, where only backticks can show where code starts and ends. */
export function plainText(text: Text): string {
  return spelled(text, String, (code) => `\`${code}\``);
}
