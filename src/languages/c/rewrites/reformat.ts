import { INDENTS, lineBreakOf, type Rewrite } from "../../rewrite.js";
import { Lexer } from "../lexer.js";

/** After these, a brace opens a block and not a list of values. */
const BEFORE_BLOCK = /^(?:[);{}:]|else|do|try|const|override|noexcept|final)$/;

interface Piece {
  text: string;
  /** Whitespace separated it from the piece before. Where none did, as in `#x` or `a<b<c>>`, no space is added. */
  spaced: boolean;
  startsLine: boolean;
  kind: "code" | "comment" | "directive";
}

/** Tokens, comments and whole preprocessor lines. Null where a line break or a splice may be part of a token. */
function piecesOf(func: string): Piece[] | null {
  const pieces: Piece[] = [];
  let [end, wasInDirective] = [0, false];
  for (const lexer = new Lexer(func); lexer.next(); [end, wasInDirective] = [lexer.end, lexer.inDirective]) {
    const space = func.slice(end, lexer.start);
    const goesOn = wasInDirective && lexer.inDirective && !lexer.firstOnLine;
    if (goesOn) pieces[pieces.length - 1].text += space + lexer.text();
    else if (!lexer.closed || space.includes("\\") || lexer.text() === "\\") return null;
    else {
      const kind = lexer.inDirective ? "directive" : lexer.kind === "comment" ? "comment" : "code";
      pieces.push({ text: lexer.text(), spaced: space !== "", startsLine: /[\r\n]/.test(space), kind });
    }
  }
  return pieces;
}

/** Reformats the function with one statement a line, and a random choice of indentation and brace style. */
export const reformat: Rewrite = {
  name: "reformat",
  apply(func, choices) {
    const pieces = piecesOf(func);
    if (!pieces) return null;
    const random = choices.random("layout");
    const [indent, braceOnOwnLine, lineBreak] = [random.pick(INDENTS), random.int(2) === 1, lineBreakOf(func)];
    /** For each open bracket, whether it is a block's. */
    const open: boolean[] = [];
    let [result, previous, depth] = ["", ")", 0];
    /** The tokens of the statement so far. */
    let statement: string[] = [];
    let pending: "none" | "wanted" | "needed" = "none";
    for (const { text, spaced, startsLine, kind } of pieces) {
      const inBlock = open.at(-1) ?? true;
      const opensBlock = text === "{" && inBlock && BEFORE_BLOCK.test(previous);
      const closesBlock = /^[)\]}]$/.test(text) && open.pop() === true;
      if (closesBlock) depth--;
      const staysOnLine =
        kind === "comment" ? !startsLine : text === ";" || (text === "else" && previous === "}" && !braceOnOwnLine);
      const breaks =
        pending === "needed" ||
        (pending === "wanted" && !staysOnLine) ||
        kind === "directive" ||
        (kind === "comment" && startsLine) ||
        (opensBlock && braceOnOwnLine) ||
        closesBlock;
      if (result !== "")
        result += breaks ? lineBreak + (kind === "directive" ? "" : indent.repeat(depth)) : spaced ? " " : "";
      result += text;
      const endsLabel = text === ":" && (statement.length === 1 || statement[0] === "case");
      const ends = opensBlock || closesBlock || (inBlock && (text === ";" || endsLabel));
      if (kind === "directive" || text.startsWith("//")) pending = "needed";
      else if (kind === "comment") pending = startsLine || pending !== "none" ? "wanted" : "none";
      else pending = ends ? "wanted" : "none";
      if (/^[([{]$/.test(text)) open.push(opensBlock);
      if (opensBlock) depth++;
      if (kind !== "code") continue;
      previous = text;
      if (ends) statement = [];
      else statement.push(text);
    }
    return result + (/\s*$/.exec(func.slice(-8))?.[0] ?? "");
  },
};
