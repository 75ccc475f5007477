import { languageOf } from "../languages/languages.js";
import type { Token } from "../languages/token-reader.js";
import { groupBy } from "../support/group-by.js";
import { lineStarts } from "../support/text.js";
import { type Code, type Lexed, runsOf, SHAPE_LENGTH, significant } from "./code.js";
import { Positions } from "./positions.js";

/** Some tokens, with their runs of each of `RUN_LENGTHS`, and where each run is. */
function readingOf(tokens: Int32Array) {
  const runs = runsOf(tokens);
  return { tokens, runs, positions: runs.map((hashes) => new Positions(hashes)) };
}
export type Reading = ReturnType<typeof readingOf>;

/** A function that may lack some fixes. It caches the work of one comparison for the next. */
export class Suspect {
  readonly shapes: Positions;
  private names?: Positions;
  private asWritten?: Reading;
  private lexemes?: (Token & { start: number })[];

  constructor(
    private readonly source: Lexed,
    private readonly code: Code,
  ) {
    this.shapes = new Positions(code.shapes);
  }

  /**
   * Its tokens, with each local variable renamed to its name in the pair. A name that also occurs in the pair is never
   * changed, so that a fix that replaces one variable with another still shows.
   */
  namedAsIn(halves: readonly Code[]): Reading {
    const { tokens } = this.code;
    const differences = halves.flatMap((half) => this.differingNames(half));
    const votes = groupBy(differences, ({ own, theirs }) => `${own} ${theirs}`);
    const [renamed, taken] = [new Map<number, number>(), new Set<number>()];
    for (const [{ own, theirs }] of [...votes.values()].sort((a, b) => b.length - a.length)) {
      const isFree = !renamed.has(own) && !taken.has(theirs) && !halves.some((half) => half.tokens.includes(own));
      if (!isFree || !this.declares(own)) continue;
      renamed.set(own, theirs);
      taken.add(theirs);
    }
    if (renamed.size > 0) return readingOf(tokens.map((token) => renamed.get(token) ?? token));
    this.asWritten ??= readingOf(tokens);
    return this.asWritten;
  }

  /** The lines of the tokens at these places, each once and in rising order. */
  linesAt(places: readonly number[]): number[] {
    const { func, tokens } = this.source;
    const [lexemes, kept, starts] = [this.lex(), significant(tokens), lineStarts(func)];
    const offsets = [...new Set(places)].map((place) => lexemes[kept[place]]?.start ?? func.length - 1);
    const lines = offsets.map((offset) => starts.findLastIndex((start) => start <= offset) + 1);
    return [...new Set(lines)].sort((a, b) => a - b);
  }

  /** Where `other` has the same shape as this function, pairs each token that only `other` has with the token here. */
  private differingNames(other: Code): { own: number; theirs: number }[] {
    this.names ??= new Positions(this.code.tokens);
    const differences = [];
    for (let start = 0, here = -1, passed = 0; start < other.shapes.length; start++) {
      // A shape may recur, so the one that follows on from the last comes first.
      here = this.code.shapes[here + 1] === other.shapes[start] ? here + 1 : this.shapes.of(other.shapes[start]);
      if (here < 0) continue;
      for (passed = Math.max(passed, start); passed < start + SHAPE_LENGTH; passed++) {
        const [own, theirs] = [this.code.tokens[here + passed - start], other.tokens[passed]];
        if (own !== theirs && this.names.of(theirs) < 0) differences.push({ own, theirs });
      }
    }
    return differences;
  }

  /** Whether a name is declared or assigned to where it first occurs. */
  private declares(name: number): boolean {
    const [lexemes, at] = [this.lex(), this.source.tokens.indexOf(name)];
    if (lexemes[at]?.kind !== "identifier") return false;
    return lexemes[at + 1]?.text === "=" || Boolean(languageOf(this.source)?.idioms.isDeclared(lexemes, at));
  }

  /** Lexes it again, for the lines and texts of tokens, which their hashes do not give. */
  private lex() {
    if (this.lexemes) return this.lexemes;
    this.lexemes = [];
    for (const lexer = languageOf(this.source)?.lexer(this.source.func); lexer?.nextCode(); )
      this.lexemes.push({ text: lexer.text(), kind: lexer.kind, start: lexer.start });
    return this.lexemes;
  }
}
