import type { TokenKind } from "../../languages/token-reader.js";
import type { Telltale } from "../../records/audit.js";
import { remembered } from "../../support/group-by.js";
import { literalPattern } from "../../support/text.js";
import type { Entry } from "../corpus.js";

/** Something that a function has or lacks. `text` is a token, a word in lower case, or a key of `LAYOUT_MARKS`. */
export interface Feature {
  kind: Telltale["kind"];
  text: string;
}

/**
 * Layout that tools leave behind. A patch puts a space before each unchanged line, so a function that was rebuilt from
 * one has the first four of these. The indentation patterns need two lines, since one is often just a slip.
 */
const LAYOUT_MARKS: Record<string, RegExp> = {
  "indentation by a space and then a tab": /\n \t[\s\S]*?\n \t/,
  "indentation by an odd number of spaces": /\n(?: {2})+ [^\s*][\s\S]*?\n(?: {2})+ [^\s*]/,
  "a line that holds one space alone": /\n \r?\n/,
  "indentation by one space": /\n [^\s*][\s\S]*?\n [^\s*]/,
  "indentation by tabs": /\n\t/,
  "indentation by spaces": /\n {2}/,
  "whitespace at the end of a line of code": /\S[ \t]+\r?\n/,
  "a blank line": /\n\r?\n/,
  "two blank lines in a row": /\n\r?\n\r?\n/,
  "a carriage return": /\r/,
  "a line break": /\n/,
  "whitespace before the function": /^\s/,
  "whitespace after the function": /\s$/,
  "an opening brace on a line of its own": /\n[ \t]*\{\r?\n/,
  "a space before a semicolon or comma": /\w [;,]/,
};

const WORD_KINDS: Partial<Record<TokenKind, Feature["kind"]>> = {
  identifier: "name-part",
  string: "string-word",
  comment: "comment-word",
};

/** `CWE121_badSink` has `cwe`, `bad` and `sink`. */
const WORD = /\p{Lu}?\p{Ll}{2,}|\p{Lu}{2,}(?!\p{Ll})/gu;

/** Longer tokens are literals, which their words stand for. */
const LONGEST_TOKEN = 60;

function featuresOfToken(kind: TokenKind, token: string): Feature[] {
  const wordKind = WORD_KINDS[kind];
  const words = wordKind ? (token.match(WORD) ?? []).map((word) => ({ kind: wordKind, text: word.toLowerCase() })) : [];
  if (kind === "comment") return [{ kind: "layout", text: "a comment" }, ...words];
  return token.length > LONGEST_TOKEN ? words : [{ kind: "token", text: token }, ...words];
}

/** A feature, with the indexes of the rows that have it, in ascending order. */
export interface Occurrences extends Feature {
  rows: number[];
}

/** Every feature of some rows. Rows in an unknown language have only features of layout. */
export function indexFeatures(entries: readonly Entry[]): Occurrences[] {
  const all: Occurrences[] = [];
  const words = new Map<string, Occurrences>();
  const added = ({ kind, text }: Feature) => all[all.push({ kind, text, rows: [] }) - 1];
  const indexed = (feature: Feature) =>
    feature.kind === "token"
      ? added(feature)
      : remembered(words, `${feature.kind} ${feature.text}`, () => added(feature));
  const marks = Object.entries(LAYOUT_MARKS).map(([text, mark]) => ({ mark, own: added({ kind: "layout", text }) }));
  const byToken = new Map<number, Occurrences[]>();
  // Most tokens repeat within their row. This small table tells so far sooner than the large map would.
  const seenInRow = new Int32Array(1 << 10);
  entries.forEach(({ row, language }, place) => {
    for (const { mark, own } of marks) if (mark.test(row.func)) own.rows.push(place);
    seenInRow.fill(0);
    for (const lexer = language?.lexer(row.func); lexer?.next(); ) {
      const hash = lexer.hash();
      const slot = hash & (seenInRow.length - 1);
      if (seenInRow[slot] === hash || lexer.end === lexer.start) continue;
      seenInRow[slot] = hash;
      let features = byToken.get(hash);
      if (!features) {
        features = featuresOfToken(lexer.kind, lexer.text()).map(indexed);
        byToken.set(hash, features);
      }
      for (const { rows } of features) if (rows.length === 0 || rows[rows.length - 1] !== place) rows.push(place);
    }
  });
  return all;
}

/** Gives the offset of a feature in a row's text, or −1. */
export function finderOf({ kind, text }: Feature): (entry: Entry) => number {
  const mark = kind === "layout" && LAYOUT_MARKS[text];
  if (mark) {
    return ({ row: { func } }) => {
      const at = func.search(mark);
      return func[at] === "\n" ? at + 1 : at;
    };
  }
  // Most rows and tokens fail this, which is far quicker than taking them apart.
  const hint = new RegExp(kind === "layout" ? "" : literalPattern(text), "i");
  return ({ row, language }) => {
    if (!hint.test(row.func)) return -1;
    for (const lexer = language?.lexer(row.func); lexer?.next(); ) {
      const isCandidate = kind === "layout" ? lexer.kind === "comment" : lexer.end - lexer.start >= text.length;
      if (!isCandidate || !hint.test(lexer.text())) continue;
      if (featuresOfToken(lexer.kind, lexer.text()).some((one) => one.kind === kind && one.text === text)) {
        return lexer.start + lexer.text().search(hint);
      }
    }
    return -1;
  };
}

const PHRASES: Record<Feature["kind"], (text: string) => string> = {
  layout: (text) => text,
  token: (text) => `the token \`${text}\``,
  "name-part": (text) => `\`${text}\` in a name`,
  "comment-word": (text) => `\`${text}\` in a comment`,
  "string-word": (text) => `\`${text}\` in a string`,
};

export function describeFeature({ kind, text }: Feature, absent: boolean): string {
  return `${absent ? "the lack of " : ""}${PHRASES[kind](text.toWellFormed())}`;
}
