import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { fileURLToPath } from "node:url";
import { Language, type Node, Parser } from "web-tree-sitter";
import { RunError } from "../support/errors.js";
import { remembered } from "../support/group-by.js";
import { lineStarts } from "../support/text.js";
import type { Parsed } from "./language.js";

const SECONDS_PER_FILE = 60;

let runtime: Promise<void> | undefined;
const parsers = new Map<string, Promise<Parser>>();

async function loadParser(grammar: string): Promise<Parser> {
  const name = `tree-sitter-${grammar}`;
  const path = fileURLToPath(new URL(`../../dist/grammar/${name}/${name}.wasm`, import.meta.url));
  if (!existsSync(path)) throw new RunError(`The grammar ${path} is missing. "npm run build" puts it there.`);
  runtime ??= Parser.init();
  await runtime;
  return new Parser().setLanguage(await Language.load(await readFile(path)));
}

export class ParseTimeout extends Error {}

/** tree-sitter, with a time limit on all the work for one file. */
export class TimedParser {
  private constructor(
    private readonly parser: Parser,
    private readonly deadline: number,
  ) {}

  /** `grammar` is that of the package `tree-sitter-<grammar>`. It is loaded when it is first asked for. */
  static async start(grammar: string, seconds = SECONDS_PER_FILE): Promise<TimedParser> {
    const parser = await remembered(parsers, grammar, loadParser);
    return new TimedParser(parser, performance.now() + 1000 * seconds);
  }

  checkTime(): void {
    if (performance.now() > this.deadline) throw new ParseTimeout();
  }

  /** What `inspect` finds in the text's tree. No node outlives the call. */
  parse<T>(text: string, inspect: (root: Node) => T): T {
    this.checkTime();
    const tree = this.parser.parse(text, null, { progressCallback: () => performance.now() > this.deadline });
    if (!tree) {
      // Without a reset, the next parse would resume this one.
      this.parser.reset();
      throw new ParseTimeout();
    }
    try {
      return inspect(tree.rootNode);
    } finally {
      tree.delete();
    }
  }
}

export interface Flaw {
  what: string;
  offset: number;
}

/** A source's functions by their offsets, and the first thing that is wrong with it. */
export interface Outlined {
  spans: { name: string; start: number; end: number }[];
  flaw: Flaw | null;
}

/** The functions that `outline` finds in time, with their places and texts. */
export async function functionsOf(
  source: string,
  grammar: string,
  outline: (parser: TimedParser) => Outlined,
  seconds = SECONDS_PER_FILE,
): Promise<Parsed> {
  const parser = await TimedParser.start(grammar, seconds);
  try {
    const { spans, flaw } = outline(parser);
    const locate = locator(source);
    const functions = spans.map(({ name, start, end }) => {
      const [from, to] = [locate(start), locate(end)];
      const place = { line: from.line, column: from.column, endLine: to.line, endColumn: to.column };
      return { name, ...place, text: source.slice(start, end) };
    });
    if (!flaw) return { functions, fault: null };
    const detail = `${flaw.what} at line ${locate(flaw.offset).line}`;
    return { functions, fault: { cause: functions.length > 0 ? "partly-parsed" : "syntax", detail } };
  } catch (error) {
    if (!(error instanceof ParseTimeout)) throw error;
    return { functions: [], fault: { cause: "timeout", detail: `the parser took over ${seconds} s` } };
  }
}

/** Gives the line and column of an offset, each from 1. It walks from the last offset, so near ones are quick. */
function locator(source: string): (offset: number) => { line: number; column: number } {
  const starts = lineStarts(source);
  let line = 1;
  return (offset) => {
    while (starts[line] <= offset) line++;
    while (starts[line - 1] > offset) line--;
    return { line, column: offset - starts[line - 1] + 1 };
  };
}
