import { compact } from "../languages/c/compact.js";
import { Lexer } from "../languages/c/lexer.js";
import { type LoadedEncoding, tokensKey, tokensRead } from "./encodings.js";

/** For each encoding, the first character of `preamble + code` that it leaves unread. Null where it reads all. */
export async function readingStops(
  code: string,
  encodings: readonly LoadedEncoding[],
  preamble: string,
): Promise<(number | null)[]> {
  const stops: (number | null)[] = [];
  const known = new Map<string, number[]>();
  for (const loaded of encodings) {
    const read = tokensRead(loaded.encoding);
    const ends = known.get(tokensKey(loaded)) ?? (await tokenEnds(code, loaded, preamble));
    known.set(tokensKey(loaded), ends);
    stops.push(ends.length > read ? ends[read - 1] : null);
  }
  return stops;
}

/** Where each token ends in `preamble + code`, as they are written. */
async function tokenEnds(code: string, { tokenizer, encoding }: LoadedEncoding, preamble: string): Promise<number[]> {
  const endsIn = async (given: string) => (await tokenizer.offsets(preamble + given)).map(([, end]) => end);
  if (encoding.text !== "compact") return endsIn(code);
  const compacted = compact(code);
  const origins = originsOf(compacted, code);
  const start = preamble.length;
  return (await endsIn(compacted)).map((end) => (end <= start ? end : start + origins[end - start]));
}

/** For each offset in the compact text, the offset in its source that has the same code before it. */
function originsOf(compacted: string, source: string): Uint32Array {
  const origins = new Uint32Array(compacted.length + 1);
  let end = 0;
  for (const lexer = new Lexer(source); lexer.nextCode(); ) {
    const start = compacted.indexOf(lexer.text(), end);
    end = start + lexer.end - lexer.start;
    for (let at = start; at <= end; at++) origins[at] = lexer.start + at - start;
  }
  return origins;
}
