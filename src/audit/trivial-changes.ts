import type { Idioms, Language } from "../languages/language.js";
import type { Token, TokenReader } from "../languages/token-reader.js";
import { remembered } from "../support/group-by.js";
import { withoutWhitespace } from "../support/text.js";
import { forEachCodeToken } from "./code-tokens.js";
import type { Entry } from "./corpus.js";

type Change = "whitespace" | "comments" | "semicolons" | "message strings" | "logging" | "names" | "constants";

type Half = Pick<Entry, "language" | "code"> & { row: { func: string } };
type Fix = { vulnerable: Half; fixed: Half };

/** Why a fix cannot have removed a flaw, or null where it may have. A changed constant often does. */
export function describeCosmetic(fix: Fix): string | null {
  if (fix.vulnerable.row.func === fix.fixed.row.func) return "nothing changed";
  const changes = trivialChanges(fix);
  if (changes === null || changes.includes("constants")) return null;
  return `only ${changes.join(" and ")} changed`;
}

/** Remembered, since three checks ask about each pair. */
const knownChanges = new WeakMap<Fix, Change[] | null>();

/** The kinds of change that make up a pair's fix, or null when it changes anything else. */
export function trivialChanges(fix: Fix): Change[] | null {
  return remembered(knownChanges, fix, findChanges);
}

function findChanges({ vulnerable, fixed }: Fix): Change[] | null {
  const [oldText, newText] = [vulnerable.row.func, fixed.row.func];
  const { language } = vulnerable;
  if (!language || vulnerable.code === null || fixed.code === null) return null;
  const sameCode = vulnerable.code === fixed.code;
  if (sameCode && withoutWhitespace(oldText) === withoutWhitespace(newText)) return ["whitespace"];
  const [old, current] = [tokensOf(oldText, language), tokensOf(newText, language)];
  const semicolons: Change[] | null = old.semicolons === current.semicolons ? null : ["semicolons"];
  if (sameCode) return semicolons ?? ["comments"];
  const [before, after] = [old.tokens, current.tokens];
  // A function that changes both its name and a message or constant is more likely a sibling than a trivial fix.
  const renamed = substitutions(before, after, language, language.functionName(oldText)?.split("::").at(-1));
  if (renamed?.length === 0) return semicolons ?? ["whitespace"];
  if (renamed?.every((change) => change === "names")) return renamed;
  return substitutions(before, after, language) ?? loggingChanges(before, after, language);
}

/** A function's tokens, and how many semicolons are written out, since some languages imply the rest. */
function tokensOf(source: string, language: Language): { tokens: Token[]; semicolons: number } {
  const tokens: Token[] = [];
  let semicolons = 0;
  const add = (lexer: TokenReader) => {
    const text = lexer.text();
    tokens.push({ text, kind: lexer.kind });
    if (text === ";" && lexer.end > lexer.start) semicolons++;
  };
  forEachCodeToken(source, add, language);
  return { tokens: language.idioms.normalise(tokens), semicolons };
}

/** The changes that turn `before` into `after` token for token. `ownName` may be renamed, as locals may. */
function substitutions(before: Token[], after: Token[], language: Language, ownName?: string): Change[] | null {
  const { idioms } = language;
  if (before.length !== after.length) return null;
  const changes = new Set<Change>();
  const renames = new Map<string, boolean>();
  for (const [i, old] of before.entries()) {
    const current = after[i];
    if (old.text === current.text) continue;
    if (!renames.has(old.text)) renames.set(old.text, isRename(before, after, i, language, ownName));
    if (renames.get(old.text)) changes.add("names");
    else if (isReworded(old, current, idioms) && idioms.mayBeMessage(after, i)) changes.add("message strings");
    else if (isConstant(before, i, idioms) && isConstant(after, i, idioms)) changes.add("constants");
    else return null;
  }
  return [...changes];
}

/** Whether the name declared at `first` is changed everywhere to an unused one. A new callee or type is no rename. */
function isRename(before: Token[], after: Token[], first: number, language: Language, ownName?: string): boolean {
  const [old, current] = [before[first], after[first]];
  if ([old, current].some((token) => token.kind !== "identifier" || language.keywords.has(token.text))) return false;
  if (old.text !== ownName && !language.idioms.isDeclared(before, first)) return false;
  return before.every((token, i) => {
    const isMember = before[i - 1]?.text === "." || before[i - 1]?.text === "->";
    if (isMember && token.text === old.text) return after[i].text === old.text;
    return isMember || (token.text === old.text) === (after[i].text === current.text);
  });
}

/** Whether two strings are prose with the same conversions. A changed conversion may fix an overflow or a leak. */
function isReworded(old: Token, current: Token, { placeholders }: Idioms): boolean {
  const conversions = ({ text }: Token) => text.match(placeholders)?.join("");
  return isProse(old, placeholders) && isProse(current, placeholders) && conversions(old) === conversions(current);
}

function isProse({ kind, text }: Token, placeholders: RegExp): boolean {
  if (kind !== "string") return false;
  const words = text.replace(placeholders, " ").match(/[A-Za-z]{2,}/g) ?? [];
  return text.includes(" ") && words.length >= 2 && words.join(" ").length >= text.length / 2;
}

function isConstant(tokens: Token[], at: number, { namedConstant }: Idioms): boolean {
  const { kind, text } = tokens[at];
  if (kind !== "identifier") return kind !== "operator";
  const next = tokens[at + 1];
  return namedConstant.test(text) && next?.kind === "operator" && next.text !== "(";
}

/**
 * Logging may be added or reworded, and removed where it prints no pointer or string. Any other change to what is
 * printed is often the fix itself: of a leak, a format string or a bad read.
 */
function loggingChanges(before: Token[], after: Token[], language: Language): Change[] | null {
  const { idioms } = language;
  const [old, current] = [splitLogging(before, idioms), splitLogging(after, idioms)];
  const besides = substitutions(old.rest, current.rest, language);
  if (besides === null) return null;
  const added = current.statements.map((statement) => argumentsOf(statement, idioms));
  const lost = old.statements.filter((statement) => {
    const match = added.indexOf(argumentsOf(statement, idioms));
    if (match >= 0) added.splice(match, 1);
    return match < 0;
  });
  const printsOnlyNumbers = (statement: Token[]) =>
    statement.some(({ kind }) => kind === "string") && idioms.printsOnlyNumbers(argumentsOf(statement, idioms));
  const harmless = lost.length === 0 || (added.length === 0 && lost.every(printsOnlyNumbers));
  return harmless ? ["logging", ...besides] : null;
}

/** A logging call's conversions and names, without its wording and without the level before its format. */
function argumentsOf(statement: Token[], { placeholders, namedConstant }: Idioms): string {
  const format = statement.findIndex(({ kind }) => kind === "string");
  const parts = statement.flatMap(({ kind, text }, i) => {
    if (kind === "string") return text.match(placeholders) ?? [];
    return kind === "identifier" && i > 0 && (i > format || !namedConstant.test(text)) ? text : [];
  });
  return parts.join(" ");
}

const BEFORE_STATEMENT = new Set([";", "{", "}", ":", ")", "else"]);

/** Takes out the logging calls that are whole statements. One that is the body of an `if` leaves its semicolon. */
function splitLogging(tokens: Token[], idioms: Idioms): { statements: Token[][]; rest: Token[] } {
  const statements: Token[][] = [];
  const rest: Token[] = [];
  for (let i = 0; i < tokens.length; i++) {
    const previous = tokens[i - 1]?.text ?? "";
    if (!BEFORE_STATEMENT.has(previous) || !idioms.callsLogger(tokens, i)) {
      rest.push(tokens[i]);
      continue;
    }
    const start = i;
    while (i < tokens.length - 1 && tokens[i].text !== ";") i++;
    statements.push(tokens.slice(start, i));
    if (previous === ")" || previous === "else") rest.push(tokens[i]);
  }
  return { statements, rest };
}
