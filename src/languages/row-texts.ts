import { rowTexts } from "../data/commit-context.js";
import { type ContextMode, contextText } from "../data/context.js";
import type { SourceRows } from "../data/input.js";
import type { Row } from "../data/row.js";
import { c } from "./c/c.js";
import type { Language } from "./language.js";
import { languageOf } from "./languages.js";

/** Whether rules for C and C++ apply to a row. They would damage other code: in Python `//` starts no comment. */
export function isC(row: Pick<Row, "language">): boolean {
  return languageOf(row) === c;
}

export interface TextForm {
  text: "raw" | "compact";
  commitContext: boolean;
  /** Unless this is `none`, each row's `context` is taken as it stands. */
  context?: ContextMode;
}

/**
 * What an encoder is given for each row. The context comes after the function, so that it is cut first. A commit message
 * is prose, so it is never made compact.
 */
export function textsAs(file: SourceRows, { text, commitContext, context = "none" }: TextForm): string[] {
  if (text === "raw" && context === "none") return rowTexts(file, commitContext);
  const rows = file.rows.map((row) => {
    const parts = [row.func, ...(context !== "none" && row.context?.length ? [contextText(row.context)] : [])];
    const language = text === "compact" ? languageOf(row) : undefined;
    return { ...row, func: parts.map((code) => language?.compact(code) ?? code).join("\n\n") };
  });
  return rowTexts({ rows }, commitContext);
}

/** For each offset in the compact text, the offset in its source that has the same code before it. */
export function compactOrigins(compacted: string, source: string, language: Language): Int32Array {
  const origins = new Int32Array(compacted.length + 1);
  let end = 0;
  for (const lexer = language.lexer(source); lexer.nextCode(); ) {
    if (lexer.start === lexer.end) continue;
    const start = compacted.indexOf(lexer.text(), end);
    end = start + lexer.end - lexer.start;
    for (let at = start; at <= end; at++) origins[at] = lexer.start + at - start;
  }
  return origins;
}
