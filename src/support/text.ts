/** Spells out control and direction characters, so that text from a dataset cannot drive a terminal. */
export function printable(text: string): string {
  return text.replace(
    /(?![\n\t])[\p{Cc}\p{Bidi_Control}]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/** A setting's name as a flag or a file spells it: `maxLength` is `max-length`. */
export function flagName(name: string): string {
  return name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
}

/** Text as part of a file's name. */
export function slug(text: string): string {
  return (
    text
      .replace(/[^\w.-]+/g, "-")
      .replace(/^[.-]+/, "")
      .slice(0, 60) || "unnamed"
  );
}
