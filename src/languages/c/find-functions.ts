import type { Parsed } from "../language.js";
import { Preprocessed } from "./configurations.js";
import { Outline, type Span } from "./outline.js";
import { ParseTimeout, SignatureReader, TimedParser } from "./read-signature.js";

const SECONDS_PER_FILE = 60;
/** Syntax errors tell nothing, since macros put them in many a sound header. These characters no macro explains. */
const FOREIGN_TOKEN = /^[@`\\\p{Cc}\uFFFD]/u;

/** The function definitions of a C or C++ source whose lines end in `\n`, in their order. */
export async function findFunctions(source: string, seconds = SECONDS_PER_FILE): Promise<Parsed> {
  const parser = await TimedParser.start(seconds);
  try {
    const { spans, flaw } = outlineSource(source, parser);
    const locate = locator(source);
    const functions = spans.map(({ name, start, end }) => {
      const [from, to] = [locate(start), locate(end)];
      const place = { line: from.line, column: from.column, endLine: to.line, endColumn: to.column };
      return { name, ...place, text: source.slice(start, end) };
    });
    if (!flaw) return { functions, fault: null };
    const detail = `${flaw.what} at line ${locator(source)(flaw.offset).line}`;
    return { functions, fault: { cause: functions.length > 0 ? "partly-parsed" : "syntax", detail } };
  } catch (error) {
    if (!(error instanceof ParseTimeout)) throw error;
    return { functions: [], fault: { cause: "timeout", detail: `the parser took over ${seconds} s` } };
  }
}

interface Flaw {
  what: string;
  offset: number;
}

function outlineSource(source: string, parser: TimedParser): { spans: Span[]; flaw: Flaw | null } {
  const code = new Preprocessed(source);
  const reader = new SignatureReader(parser);
  let spans: Span[] = [];
  // Only its flaws are the file's: later configurations may mix branches that no compiler would.
  let first: Outline | undefined;
  for (const tokens of code.configurations()) {
    const outline = new Outline(source, tokens, reader);
    first ??= outline;
    spans = merged(spans, outline.functions);
  }
  if (code.openComment !== null)
    return { spans, flaw: { what: "a comment that never ends", offset: code.openComment } };
  return { spans, flaw: first ? flawOf(first) : null };
}

function flawOf({ brackets: { loneBrace }, strayStatement, functions, tokens }: Outline): Flaw | null {
  if (loneBrace) return { what: "a brace without a partner", offset: loneBrace.start };
  if (strayStatement) return { what: "a statement outside any function", offset: strayStatement.start };
  const foreign = functions.length === 0 && tokens.find(({ text }) => FOREIGN_TOKEN.test(text));
  return foreign ? { what: "text that is not C or C++", offset: foreign.start } : null;
}

/** Adds another configuration's functions. One that overlaps a known one is the same, or its body in another branch. */
function merged(known: readonly Span[], found: readonly Span[]): Span[] {
  const added: Span[] = [];
  let next = 0;
  for (const span of found) {
    while (next < known.length && known[next].end <= span.start) next++;
    const rival = known[next];
    if (!rival || rival.start >= span.end) added.push(span);
    else if (span.body >= rival.end && span.end <= (known[next + 1]?.start ?? Infinity)) rival.end = span.end;
  }
  return [...known, ...added].sort((a, b) => a.start - b.start);
}

/** Gives the line and column, each from 1, of offsets that never decrease. */
function locator(source: string): (offset: number) => { line: number; column: number } {
  let [line, lineStart, lineEnd] = [1, 0, source.indexOf("\n")];
  return (offset) => {
    while (lineEnd >= 0 && lineEnd < offset)
      [line, lineStart, lineEnd] = [line + 1, lineEnd + 1, source.indexOf("\n", lineEnd + 1)];
    return { line, column: offset - lineStart + 1 };
  };
}
