import { functionName } from "../languages/c/function-name.js";
import { KEYWORDS } from "../languages/c/lexer.js";
import type { TokenKind } from "../languages/token-reader.js";
import { forEachCodeToken } from "./code-tokens.js";
import type { Pair } from "./corpus.js";

type Change = "whitespace" | "comments" | "message strings" | "logging" | "names" | "constants";

interface Token {
  text: string;
  kind: TokenKind;
}

const PRINTER = /^(?:printk|printf|puts|perror|syslog|warnx?|(?:pr|dev|netdev)_(?:dbg|err|warn|info|notice)\w*)$/;
const LOGGER = /^[AD]?V?LOG[A-Z]?$|(?:^|_)(?:log|debug|dbg|trace|dprint[fk])(?:_(?:info|warn(?:ing)?|err(?:or)?))?$/i;
const NAMED_CONSTANT = /^(?:true|false|nullptr|k[A-Z]\w*|_*[A-Z][A-Z\d_]+)$/;
const CONVERSION = /%[-+ #\d.*hlLzjtI]*(?:p[A-Za-z]?|[A-Za-z[])/g;
const NOT_A_TYPE = new Set(["return", "case", "goto", "else", "sizeof", "delete", "new", "throw", "do", "struct"]);

/** The kinds of change that make up a pair's fix, or null when it changes anything else. */
export function trivialChanges({ vulnerable, fixed }: Pair): Change[] | null {
  const [oldText, newText] = [vulnerable.row.func, fixed.row.func];
  if (vulnerable.code === null || fixed.code === null) return null;
  if (vulnerable.code === fixed.code) {
    return [oldText.replace(/\s+/g, "") === newText.replace(/\s+/g, "") ? "whitespace" : "comments"];
  }
  const [before, after] = [tokensOf(oldText), tokensOf(newText)];
  // Under another name and with another message or constant, it is more likely a sibling function.
  const renamed = substitutions(before, after, functionName(oldText)?.split("::").at(-1));
  if (renamed?.length === 0) return ["whitespace"];
  if (renamed?.every((change) => change === "names")) return renamed;
  return substitutions(before, after) ?? loggingChanges(before, after);
}

/** Adjacent string literals are one token, as they are to a compiler. */
function tokensOf(source: string): Token[] {
  const tokens: Token[] = [];
  forEachCodeToken(source, (lexer) => {
    const previous = tokens.at(-1);
    if (lexer.kind === "string" && previous?.kind === "string") {
      previous.text = previous.text.slice(0, -1) + lexer.text().slice(1);
    } else tokens.push({ text: lexer.text(), kind: lexer.kind });
  });
  return tokens;
}

/** The changes that turn `before` into `after` token for token. `ownName` may be renamed, as locals may. */
function substitutions(before: Token[], after: Token[], ownName?: string): Change[] | null {
  if (before.length !== after.length) return null;
  const changes = new Set<Change>();
  const renames = new Map<string, boolean>();
  for (const [i, old] of before.entries()) {
    const current = after[i];
    if (old.text === current.text) continue;
    if (!renames.has(old.text)) renames.set(old.text, isRename(before, after, i, ownName));
    if (renames.get(old.text)) changes.add("names");
    else if (isReworded(old, current)) changes.add("message strings");
    else if (isConstant(before, i) && isConstant(after, i)) changes.add("constants");
    else return null;
  }
  return [...changes];
}

/** A name declared at `first` changes wherever it stands, to one that was free. Another callee or type is no rename. */
function isRename(before: Token[], after: Token[], first: number, ownName: string | undefined): boolean {
  const [old, current] = [before[first], after[first]];
  if ([old, current].some((token) => token.kind !== "identifier" || KEYWORDS.has(token.text))) return false;
  if (old.text !== ownName && !isDeclared(before, first)) return false;
  return before.every((token, i) => {
    const isMember = before[i - 1]?.text === "." || before[i - 1]?.text === "->";
    if (isMember && token.text === old.text) return after[i].text === old.text;
    return isMember || (token.text === old.text) === (after[i].text === current.text);
  });
}

function isDeclared(tokens: Token[], at: number): boolean {
  if (NAMED_CONSTANT.test(tokens[at].text) || !/^[=;,)[:]$/.test(tokens[at + 1]?.text ?? "")) return false;
  let type = at - 1;
  while (/^[*&]+$/.test(tokens[type]?.text ?? "")) type--;
  if (tokens[type]?.text === ",") return continuesDeclaration(tokens, type);
  if (tokens[type]?.kind !== "identifier" || NOT_A_TYPE.has(tokens[type].text)) return false;
  const leading = tokens[type - 1];
  return leading?.kind === "identifier" ? leading.text !== "return" : /^(?:[;{}(,]|::)$/.test(leading?.text ?? "");
}

/** Whether the comma at `comma` lies in a list such as `int i = 0, *p, n;`. */
function continuesDeclaration(tokens: Token[], comma: number): boolean {
  for (let at = comma - 1; at > 0 && !/^[;{}()]$/.test(tokens[at].text); at--) {
    if (tokens[at].kind === "identifier" && KEYWORDS.has(tokens[at].text)) return !NOT_A_TYPE.has(tokens[at].text);
  }
  return false;
}

/** Both are prose and format the same values: another conversion may mend an overflow or a leak. */
function isReworded(old: Token, current: Token): boolean {
  const conversions = ({ text }: Token) => text.match(CONVERSION)?.join("");
  return isProse(old) && isProse(current) && conversions(old) === conversions(current);
}

function isProse({ kind, text }: Token): boolean {
  if (kind !== "string") return false;
  const words = text.replace(CONVERSION, " ").match(/[A-Za-z]{2,}/g) ?? [];
  return text.includes(" ") && words.length >= 2 && words.join(" ").length >= text.length / 2;
}

function isConstant(tokens: Token[], at: number): boolean {
  const { kind, text } = tokens[at];
  if (kind !== "identifier") return kind !== "operator";
  const next = tokens[at + 1];
  return NAMED_CONSTANT.test(text) && next?.kind === "operator" && next.text !== "(";
}

/**
 * Logging may be added or reworded, and removed where it prints no pointer or string. Any other change to what is
 * printed is often the fix itself: of a leak, a format string or a bad read.
 */
function loggingChanges(before: Token[], after: Token[]): Change[] | null {
  const [old, current] = [splitLogging(before), splitLogging(after)];
  const besides = substitutions(old.rest, current.rest);
  if (besides === null) return null;
  const added = current.statements.map(argumentsOf);
  const lost = old.statements.filter((statement) => {
    const match = added.indexOf(argumentsOf(statement));
    if (match >= 0) added.splice(match, 1);
    return match < 0;
  });
  const harmless = lost.length === 0 || (added.length === 0 && lost.every(printsOnlyNumbers));
  return harmless ? ["logging", ...besides] : null;
}

/** A logging call's conversions and names, without its wording and without the level before its format. */
function argumentsOf(statement: Token[]): string {
  const format = statement.findIndex(({ kind }) => kind === "string");
  const parts = statement.flatMap(({ kind, text }, i) => {
    if (kind === "string") return text.match(CONVERSION) ?? [];
    return kind === "identifier" && i > 0 && (i > format || !NAMED_CONSTANT.test(text)) ? text : [];
  });
  return parts.join(" ");
}

function printsOnlyNumbers(statement: Token[]): boolean {
  return statement.some(({ kind }) => kind === "string") && !/%\S*[spxX]/.test(argumentsOf(statement));
}

/** Takes out the logging calls that are whole statements. One that is the body of an `if` leaves its semicolon. */
function splitLogging(tokens: Token[]): { statements: Token[][]; rest: Token[] } {
  const statements: Token[][] = [];
  const rest: Token[] = [];
  for (let i = 0; i < tokens.length; i++) {
    const previous = tokens[i - 1]?.text ?? "";
    if (tokens[i + 1]?.text !== "(" || !/^(?:[;{}:)]|else)$/.test(previous) || !callsLogger(tokens, i)) {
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

function callsLogger(tokens: Token[], at: number): boolean {
  const name = tokens[at].text;
  return name === "fprintf" ? tokens[at + 2]?.text === "stderr" : PRINTER.test(name) || LOGGER.test(name);
}
