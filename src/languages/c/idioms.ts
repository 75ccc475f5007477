import type { Idioms } from "../language.js";
import type { Token } from "../token-reader.js";
import { KEYWORDS } from "./lexer.js";

const PRINTER = /^(?:printk|printf|puts|perror|syslog|warnx?|(?:pr|dev|netdev)_(?:dbg|err|warn|info|notice)\w*)$/;
const LOGGER = /^[AD]?V?LOG[A-Z]?$|(?:^|_)(?:log|debug|dbg|trace|dprint[fk])(?:_(?:info|warn(?:ing)?|err(?:or)?))?$/i;
const NAMED_CONSTANT = /^(?:true|false|nullptr|k[A-Z]\w*|_*[A-Z][A-Z\d_]+)$/;
const CONVERSION = /%[-+ #\d.*hlLzjtI]*(?:p[A-Za-z]?|[A-Za-z[])/g;
const NOT_A_TYPE = new Set(["return", "case", "goto", "else", "sizeof", "delete", "new", "throw", "do", "struct"]);

export const C_IDIOMS: Idioms = {
  namedConstant: NAMED_CONSTANT,
  placeholders: CONVERSION,
  normalise: joinStrings,
  isDeclared,
  mayBeMessage: () => true,
  callsLogger: (tokens, at) => tokens[at + 1]?.text === "(" && isLogger(tokens, at),
  printsOnlyNumbers: (printed) => !/%\S*[spxX]/.test(printed),
};

/** Adjacent string literals are one token, as they are to a compiler. */
function joinStrings(tokens: readonly Token[]): Token[] {
  const joined: Token[] = [];
  for (const token of tokens) {
    const previous = token.kind === "string" ? joined.at(-1) : undefined;
    if (previous?.kind !== "string") joined.push(token);
    else joined[joined.length - 1] = { kind: "string", text: previous.text.slice(0, -1) + token.text.slice(1) };
  }
  return joined;
}

function isDeclared(tokens: readonly Token[], at: number): boolean {
  if (NAMED_CONSTANT.test(tokens[at].text) || !/^[=;,)[:]$/.test(tokens[at + 1]?.text ?? "")) return false;
  let type = at - 1;
  while (/^[*&]+$/.test(tokens[type]?.text ?? "")) type--;
  if (tokens[type]?.text === ",") return continuesDeclaration(tokens, type);
  if (tokens[type]?.kind !== "identifier" || NOT_A_TYPE.has(tokens[type].text)) return false;
  const leading = tokens[type - 1];
  return leading?.kind === "identifier" ? leading.text !== "return" : /^(?:[;{}(,]|::)$/.test(leading?.text ?? "");
}

/** Whether the comma at `comma` lies in a list such as `int i = 0, *p, n;`. */
function continuesDeclaration(tokens: readonly Token[], comma: number): boolean {
  for (let at = comma - 1; at > 0 && !/^[;{}()]$/.test(tokens[at].text); at--) {
    if (tokens[at].kind === "identifier" && KEYWORDS.has(tokens[at].text)) return !NOT_A_TYPE.has(tokens[at].text);
  }
  return false;
}

function isLogger(tokens: readonly Token[], at: number): boolean {
  const name = tokens[at].text;
  return name === "fprintf" ? tokens[at + 2]?.text === "stderr" : PRINTER.test(name) || LOGGER.test(name);
}
