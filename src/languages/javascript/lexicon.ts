import { type Lexeme, type Lexicon, type Lexing, SLASH_COMMENTS, withImplied } from "../syntax/lex.js";

/** The words that an operand follows. */
const BEFORE_OPERAND = /^(?:return|throw|yield|await|case|typeof|instanceof|in|of|new|void|delete|do|else|extends)$/;
/** The words after which a line break ends the statement, whatever follows. */
const ENDS_WITH_LINE = /^(?:return|break|continue|yield|async)$/;
/** A statement continues past a line break that follows a `CONTINUED` word or precedes a `CONTINUING` one. */
const CONTINUED = /^(?:var|let|const|function|class|import|export|default|try|finally|catch|static|get|set)$/;
const CONTINUING = /^(?:in|of|instanceof|extends|from|as)$/;
const CONDITION = /^(?:if|for|while|with|switch|catch)$/;
/** The most tokens that are searched for an opening parenthesis. */
const LONGEST_CONDITION = 1000;
const REGULAR_EXPRESSION = /\/(?![*/])(?:[^\\/[\n\r]|\\.|\[(?:[^\\\]\n\r]|\\.){0,9999}\]){1,99999}\/\w*/y;
const TEMPLATE_STOP = /\\[\s\S]|`|\$(?=\{)/g;
const TAG_OPENING = /<[\p{L}_$>]/uy;
const JSX_TEXT = /[^<{]*/y;
const JSX_NAME = /[\p{ID_Continue}$.:-]+/uy;

export const JAVASCRIPT_LEXICON: Lexicon = {
  delimiters: [
    ...SLASH_COMMENTS,
    { kind: "comment", open: "#!", raw: true },
    { kind: "string", open: '"', close: '"' },
    { kind: "string", open: "'", close: "'" },
  ],
  operators: `=> ++ -- ** << >> >>> <= >= == != === !== && || ?? ?. ... += -= *= /= %= &= |= ^= **= <<= >>= >>>= &&= ||=
    ??=`,
  special(lexing) {
    const character = lexing.source[lexing.at];
    if (character === "`") return readTemplate(lexing);
    if (character === "<")
      return lexing.endOf(TAG_OPENING) > 0 && awaitsOperand(lexing) && lexing.guess(() => readElement(lexing));
    const end = character === "/" && awaitsOperand(lexing) && lexing.endOf(REGULAR_EXPRESSION);
    if (end) lexing.take("string", end);
    return Boolean(end);
  },
  layout: (tokens) => withImplied(tokens, impliedSemicolon),
};

function awaitsOperand({ tokens, previous }: Lexing): boolean {
  return !previous || previous.text === "}" || !endsOperand(tokens, tokens.lastIndexOf(previous));
}

function isMember(tokens: readonly Lexeme[], at: number): boolean {
  return tokens[at - 1]?.text === "." || tokens[at - 1]?.text === "?.";
}

function endsOperand(tokens: readonly Lexeme[], at: number): boolean {
  const { kind, text } = tokens[at];
  if (kind === "identifier") return !BEFORE_OPERAND.test(text) || isMember(tokens, at);
  if (text === "++" || text === "--") return !tokens[at].firstOnLine;
  // A JSX element ends with `/>` or `</name>`.
  if (text === ">")
    return tokens[at - 1]?.text === "/" || (tokens[at - 2]?.text === "/" && tokens[at - 3]?.text === "<");
  if (text !== ")") return kind !== "operator" || text === "]" || text === "}";
  let before = at;
  for (let open = 0; before >= Math.max(0, at - LONGEST_CONDITION) && (open > 0 || before === at); before--) {
    open += Number(tokens[before].text === ")") - Number(tokens[before].text === "(");
  }
  if (tokens[before]?.text === "await") before--;
  return !CONDITION.test(tokens[before]?.text ?? "") || isMember(tokens, before);
}

/**
 * A semicolon where JavaScript is sure to insert one at a line break. Where that takes a parser to tell, there is none,
 * but compact text keeps the break.
 */
function impliedSemicolon(code: Lexeme[], at: number): string {
  const [token, next] = [code[at], code[at + 1]];
  if (!next?.firstOnLine || next.lead !== undefined || next.text === ";") return "";
  const keyword = token.kind === "identifier" && !isMember(code, at) ? token.text : "";
  const startsAnew =
    next.kind === "operator"
      ? /^(?:\+\+|--|[!~#])$/.test(next.text)
      : !CONTINUING.test(next.text) && next.text[0] !== "`";
  const mayEnd = endsOperand(code, at);
  const afterBlock = token.text === "}" && !/^(?:\+\+|--)$/.test(next.text);
  const ends = ENDS_WITH_LINE.test(keyword) || (mayEnd && startsAnew && !afterBlock && !CONTINUED.test(keyword));
  const endsArrow = token.text === "}" && !/^[)\]},.:]$/.test(next.text);
  if (ends || endsArrow || (mayEnd && (next.kind !== "operator" || next.text === "{"))) next.lead = "\n";
  return ends && next.text !== "}" ? ";" : "";
}

/** The text between a template's fields is a string token each, and the fields are code. */
function readTemplate(lexing: Lexing): boolean {
  const { source } = lexing;
  for (let from = lexing.at + 1; ; ) {
    TEMPLATE_STOP.lastIndex = from;
    const stop = TEMPLATE_STOP.exec(source)?.[0];
    from = TEMPLATE_STOP.lastIndex;
    if (stop?.startsWith("\\")) continue;
    lexing.take("string", stop ? from : source.length, stop !== undefined);
    if (stop !== "$" || !lexing.readBraced() || lexing.at === source.length) return true;
    from = lexing.at;
  }
}

/** The text of a JSX element may hold a lone quote or `//`. */
function readElement(lexing: Lexing): boolean {
  const { source } = lexing;
  for (let open = 0; lexing.at < source.length; ) {
    if (source[lexing.at] === "{") {
      if (!lexing.readBraced()) return false;
    } else {
      const closing = source[lexing.at + 1] === "/";
      if (!readTag(lexing)) return false;
      if (closing) open--;
      else if (lexing.tokens.at(-2)?.text !== "/") open++;
      if (open === 0) return true;
    }
    readText(lexing);
  }
  return false;
}

/** JSX drops whitespace that holds a line break at either end of a text, and keeps any other. */
function readText(lexing: Lexing): void {
  const end = lexing.endOf(JSX_TEXT);
  const whole = lexing.source.slice(lexing.at, end);
  const dropped = (space: string) => (space.includes("\n") ? space.length : 0);
  const from = lexing.at + dropped(whole.slice(0, whole.length - whole.trimStart().length));
  const to = end - dropped(whole.slice(whole.trimEnd().length));
  lexing.at = from;
  if (to > from) lexing.take("string", to).lead = "";
  lexing.at = end;
  lexing.nextLead = "";
}

function readTag(lexing: Lexing): boolean {
  lexing.take("operator", lexing.at + 1);
  while (lexing.hasMore()) {
    const character = lexing.source[lexing.at];
    const name = lexing.endOf(JSX_NAME);
    lexing.nextLead = " ";
    if (name) lexing.take("identifier", name);
    else if (character === "{") {
      if (!lexing.readBraced()) return false;
    } else if (character === '"' || character === "'") {
      lexing.readDelimited(
        { kind: "string", open: character, close: character, multiline: true, raw: true },
        lexing.at + 1,
      );
    } else if (lexing.endOf(/\/[/*]/y)) lexing.readPlain();
    else if (!"=/>".includes(character)) return false;
    else if (lexing.take("operator", lexing.at + 1).text === ">") return true;
  }
  return false;
}
