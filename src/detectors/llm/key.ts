export const isLoopback = (host: string) => /^(localhost|127(\.\d+){3}|\[::1\])$/.test(host);

/** OPENAI_API_KEY is often set for other programs, so no other provider is ever sent it. */
export function keyFor(endpoint: string): string | undefined {
  const { hostname } = new URL(endpoint);
  const { VULNASSAY_API_KEY, OPENAI_API_KEY } = process.env;
  const forOpenAi = hostname === "api.openai.com" || isLoopback(hostname);
  return VULNASSAY_API_KEY?.trim() || (forOpenAi && OPENAI_API_KEY?.trim()) || undefined;
}

export const HIDDEN_KEY = "[key]";

/** Whether `hideKey` has replaced something in a text. Code such as `table[key]` does not count. */
export const heldKey = (text: string) => /(?<![\w\])])\[key\]/.test(text);

/** A word that holds this many consecutive characters of the key is hidden. */
const PIECE = 8;
/** A key of this length is one that a provider issued, and providers quote its ends, as in `sk-ab***wxyz`. */
const ISSUED = 20;

/** A server's text without any word that holds a piece of the key. */
export function hideKey(text: string, key = ""): string {
  const runs = Array.from({ length: key.length - PIECE + 1 }, (_, at) => key.slice(at, at + PIECE));
  // Local servers are given keys such as "none" or "sk-no-key-required", whose words an answer may well use.
  const pieces = [key, ...runs].filter((piece) => piece.length > 5 && !/^[a-z]{1,8}$/.test(piece));
  const ends = key.length >= ISSUED ? [key.slice(0, 4), key.slice(-4)] : [];
  if (![...pieces, ...ends].some((piece) => text.includes(piece))) return text;
  const isAnEnd = (word: string) =>
    key.length >= ISSUED && word.length > 3 && (key.startsWith(word) || key.endsWith(word));
  return (pieces.includes(key) ? text.replaceAll(key, HIDDEN_KEY) : text).replace(/[\w+/=-]+/g, (word) =>
    isAnEnd(word.replace(/^x{3,}|x{3,}$/i, "")) || pieces.some((piece) => word.includes(piece)) ? HIDDEN_KEY : word,
  );
}
