import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { fileURLToPath } from "node:url";
import { Language, type Node, Parser } from "web-tree-sitter";
import { RunError } from "../../support/errors.js";

/** The build copies it there. The C++ grammar serves for C too. */
const GRAMMAR = fileURLToPath(new URL("../../../dist/grammar/tree-sitter-cpp.wasm", import.meta.url));

let shared: Promise<Parser> | undefined;

async function loadParser(): Promise<Parser> {
  if (!existsSync(GRAMMAR)) throw new RunError(`The grammar ${GRAMMAR} is missing. "npm run build" puts it there.`);
  await Parser.init();
  return new Parser().setLanguage(await Language.load(await readFile(GRAMMAR)));
}

export class ParseTimeout extends Error {}

/** tree-sitter, with a time limit on all the work for one file. */
export class TimedParser {
  private constructor(
    private readonly parser: Parser,
    private readonly deadline: number,
  ) {}

  static async start(seconds: number): Promise<TimedParser> {
    shared ??= loadParser();
    return new TimedParser(await shared, performance.now() + 1000 * seconds);
  }

  checkTime(): void {
    if (performance.now() > this.deadline) throw new ParseTimeout();
  }

  /** What `inspect` finds in the text's tree. No node outlives the call. */
  parse<T>(text: string, inspect: (root: Node) => T): T {
    this.checkTime();
    const tree = this.parser.parse(text, null, { progressCallback: () => performance.now() > this.deadline });
    if (!tree) {
      // Or the next parse would resume this one.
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
