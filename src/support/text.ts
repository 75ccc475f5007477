/** Spells out control and direction characters, so that text from a dataset cannot drive a terminal. */
export function printable(text: string): string {
  return text.replace(
    /(?![\n\t])[\p{Cc}\p{Bidi_Control}]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/** A word that a POSIX shell passes on as it is. Bash and zsh decode the escapes of control characters in `$'…'`. */
export function shellWord(word: string): string {
  if (/^[\w@%+:,./-][\w@%+=:,./-]*$/.test(word)) return word;
  if (printable(word) === word) return `'${word.replaceAll("'", "'\\''")}'`;
  return `$'${printable(word.replace(/['\\]/g, "\\$&"))}'`;
}

/** A setting's name as a flag or a file spells it: `maxLength` is `max-length`. */
export function flagName(name: string): string {
  return name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
}

/** Text as part of a file's name. */
export function slug(text: string, longest = 60): string {
  return (
    text
      .replace(/[^\w.-]+/g, "-")
      .replace(/^[.-]+/, "")
      .slice(0, longest) || "unnamed"
  );
}

/** A piece of text, or nothing. */
export type MaybeText = string | false | 0 | null | undefined;

/** The parts that are not empty. */
export function sentences(parts: readonly MaybeText[]): string[] {
  return parts.flatMap((part) => part || []);
}

export function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** Settings as the flags that give them. */
export function toFlags(settings: Record<string, unknown>): string[] {
  return Object.entries(settings).flatMap(([name, value]) => {
    if (value === undefined) return [];
    if (typeof value === "boolean") return [`--${value ? "" : "no-"}${flagName(name)}`];
    return [`--${flagName(name)}`, String(value)];
  });
}

export function withoutWhitespace(text: string): string {
  return text.replace(/\s+/g, "");
}

/** The source of a regular expression that matches `text` itself. */
export function literalPattern(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}

/** A verb's form for a count, as in `1 function is` and `2 functions are`. */
export function agreeing(count: number, one: string, many: string): string {
  return count === 1 ? one : many;
}

/** Such as `1,204 rows` or `1 row`. */
export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** A share such as `12.5%`. */
export function percent(share: number): string {
  return `${(100 * share).toFixed(1)}%`;
}

/** Such as `a, b and c`, without repeats. */
export function listOf(items: readonly string[], type: "conjunction" | "disjunction" = "conjunction"): string {
  return new Intl.ListFormat("en-GB", { type }).format(new Set(items));
}

/** The offset at which each line starts. */
export function lineStarts(text: string): number[] {
  const starts = [0];
  for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) starts.push(at + 1);
  return starts;
}
