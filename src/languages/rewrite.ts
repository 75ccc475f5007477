import type { ChangeName } from "../records/probe.js";
import { Random } from "../support/random.js";
import { withoutWhitespace } from "../support/text.js";

/** The new text; the same text where there is nothing to act on; null where acting might change the meaning. */
export type Rewritten = string | null;

/** A change to one function that keeps its meaning. */
export interface Rewrite {
  name: ChangeName;
  /** Only the placebo is given `fixed`, the function after its real fix. */
  apply(func: string, choices: Choices, fixed?: string): Rewritten | Promise<Rewritten>;
}

/** Words that say nothing of safety, and that no language reserves. */
const WORDS =
  `amber birch cedar coral delta ember fable fjord grove hazel heron ivory jade koala larch lotus maple mango
  nomad olive otter pearl plume quill raven sable tulip umber vista wren yarrow zebra`.split(/\s+/);

export const INDENTS = ["\t", "  ", "    "];

/** These comments say nothing about the code's safety, and hold no character that ends a comment. */
export const COMMENTS = [
  "The steps below run in the order in which they are written.",
  "See the design notes for the history of this function.",
  "This function was moved here when the module was split.",
  "The names here follow those of the rest of the module.",
  "Keep the manual in step with any change made here.",
  "An earlier version of this was part of its caller.",
];

/**
 * The seeded choices for one function. They follow from the seed and the function's text up to its first parenthesis,
 * which a fix rarely touches. So a function and its fix get the same names and style, and no choice tells them apart.
 */
export class Choices {
  private readonly opening: string;
  private words?: Set<string>;

  constructor(
    private readonly seed: number,
    private readonly func: string,
    /** The free names in its context's macros, which may refer to the function's own variables. */
    readonly macroWords: ReadonlySet<string> = new Set(),
  ) {
    this.opening = withoutWhitespace(func.split("(", 1)[0]);
  }

  /** The same purpose gives the same stream, whatever else was drawn. */
  random(...purpose: (string | number)[]): Random {
    return new Random("rewrite", this.seed, this.opening, ...purpose);
  }

  comment(): string {
    return this.random("comment").pick(COMMENTS);
  }

  /** What dead code declares. */
  unusedVariable(): { variable: string; value: number } {
    const [variable] = this.freshNames(["unused"]).values();
    return { variable, value: 2 + this.random("dead code").int(98) };
  }

  /** A name for each of `olds` that the function does not hold. It is as long as the old one, or 3 characters at least. */
  freshNames(olds: Iterable<string>): Map<string, string> {
    this.words ??= new Set([...(this.func.match(/\w+/g) ?? []), ...this.macroWords]);
    const taken = new Set<string>();
    const names = new Map<string, string>();
    for (const old of new Set(olds)) {
      const random = this.random("name", old);
      let name = drawName(random, old.length);
      for (let length = old.length; this.words.has(name) || taken.has(name); ) name = drawName(random, length++);
      taken.add(name);
      names.set(old, name);
    }
    return names;
  }
}

/** Such as `ot4` or `maple_wr7`. The digit keeps it clear of keywords, and of nearly all that libraries define. */
function drawName(random: Random, length: number): string {
  const letters = Math.max(2, length - 1);
  let name = random.pick(WORDS);
  while (name.length < letters) name += `_${random.pick(WORDS)}`;
  return `${name.slice(0, letters)}${random.int(10)}`;
}

/** Puts `text` in place of `source.slice(start, end)`. */
export interface Edit {
  start: number;
  end: number;
  text: string;
}

/** Edits must not overlap. Insertions at one place keep their order. */
export function applyEdits(source: string, edits: readonly Edit[]): string {
  let [result, copied] = ["", 0];
  for (const { start, end, text } of edits.toSorted((a, b) => a.start - b.start || a.end - b.end)) {
    if (start < copied) throw new RangeError(`applyEdits: two edits overlap at ${start}`);
    result += source.slice(copied, start) + text;
    copied = end;
  }
  return result + source.slice(copied);
}

export function lineBreakOf(source: string): string {
  return source.includes("\r\n") ? "\r\n" : "\n";
}

/** Puts lines before the token at `at`: with its indentation where it starts a line, and else on its line. */
export function insertBefore(source: string, at: number, lines: readonly string[]): Edit {
  const before = source.slice(source.lastIndexOf("\n", at) + 1, at);
  const startsLine = before.trim() === "";
  const text = lines.map((line) => (startsLine ? line + lineBreakOf(source) + before : `${line.trim()} `)).join("");
  return { start: at, end: at, text };
}

/** Removes comments, given in their order, with the lines that they leave empty. Between two tokens a space stays. */
export function withoutComments(source: string, comments: readonly { start: number; end: number }[]): string {
  let [result, copied] = ["", 0];
  for (const { start, end } of comments) {
    result += source.slice(copied, start);
    const restOfLine = /[ \t]*(\r?\n|$)?/y;
    restOfLine.lastIndex = end;
    const [rest, lineEnd] = restOfLine.exec(source) ?? [""];
    let kept = result.length;
    while (result[kept - 1] === " " || result[kept - 1] === "\t") kept--;
    copied = end + rest.length;
    // After a backslash, a line break would join two lines, or an empty line is what ends them.
    const before = result.slice(Math.max(0, kept - 3), kept);
    if (lineEnd === undefined) result += kept < result.length || /(^|\n)$/.test(before) ? "" : " ";
    else if (before.endsWith("\\")) result += source.slice(start, copied);
    else result = result.slice(0, kept) + (/(^|(?<!\\\r?)\n)$/.test(before) ? "" : lineEnd);
  }
  return result + source.slice(copied);
}

/** Remembers its last answer, so that the rewrites of one function share one analysis. */
export function sharedAnalysis<Analysis>(analyse: (func: string) => Analysis): (func: string) => Analysis {
  let last: { func: string; analysis: Analysis } | undefined;
  return (func) => {
    if (last?.func !== func) last = { func, analysis: analyse(func) };
    return last.analysis;
  };
}
