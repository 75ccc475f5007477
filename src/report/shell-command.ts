import { printable } from "../support/text.js";

/** A word that a POSIX shell passes on as it is. Bash and zsh decode the escapes of control characters in `$'…'`. */
function shellWord(word: string): string {
  if (/^[\w@%+:,./-][\w@%+=:,./-]*$/.test(word)) return word;
  if (printable(word) === word) return `'${word.replaceAll("'", "'\\''")}'`;
  return `$'${printable(word.replace(/['\\]/g, "\\$&"))}'`;
}

export function shellCommand(words: readonly string[]): string {
  return words.map(shellWord).join(" ");
}
