export const WIDTH = 100;

/** Breaks a sentence into lines for a terminal, with `indent` before all but the first. */
export function wrapped(text: string, indent = ""): string {
  const lines: string[] = [];
  for (const word of text.split(/\s+/)) {
    if (lines.length === 0) lines.push(word);
    else if (lines[lines.length - 1].length + word.length < WIDTH) lines[lines.length - 1] += ` ${word}`;
    else lines.push(indent + word);
  }
  return lines.join("\n");
}

export function bullets(sentences: readonly string[]): string {
  return sentences.map((sentence) => wrapped(`- ${sentence}`, "  ")).join("\n");
}

type Part = string | false | null | undefined;

/** Joins the parts that there are, each on its own line. */
export function lines(...parts: Part[]): string {
  return parts.filter(Boolean).join("\n");
}

/** Joins the parts that there are, with a blank line between them. */
export function paragraphs(...parts: Part[]): string {
  return parts.filter(Boolean).join("\n\n");
}
