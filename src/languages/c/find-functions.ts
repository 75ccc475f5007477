import { type Flaw, functionsOf, type TimedParser } from "../grammar.js";
import type { Parsed } from "../language.js";
import { Preprocessed } from "./configurations.js";
import { Outline, type Span } from "./outline.js";
import { SignatureReader } from "./read-signature.js";

/**
 * Characters that show that a file is not C or C++. Syntax errors do not, since macros cause them in many valid files.
 */
const FOREIGN_TOKEN = /^[@`\\\p{Cc}\uFFFD]/u;

/** The function definitions of a C or C++ source whose lines end in `\n`, in their order. */
export function findFunctions(source: string, seconds?: number): Promise<Parsed> {
  // The C++ grammar serves for C too.
  return functionsOf(source, "cpp", (parser) => outlineSource(source, parser), seconds);
}

function outlineSource(source: string, parser: TimedParser): { spans: Span[]; flaw: Flaw | null } {
  const code = new Preprocessed(source);
  const reader = new SignatureReader(parser);
  let spans: Span[] = [];
  // Only the first configuration's flaws are reported: later ones may combine branches that no real build would.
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

/**
 * Adds another configuration's functions. A function that overlaps a known one is the same function, perhaps with its
 * body in another branch.
 */
export function merged(known: readonly Span[], found: readonly Span[]): Span[] {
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
