import { linesOf } from "../../data/changed-lines.js";
import type { Input, InputRows } from "../../data/input.js";
import { languageOf } from "../../languages/languages.js";
import { compactOrigins, type TextForm, textsAs } from "../../languages/row-texts.js";
import type { OnProgress } from "../../support/progress.js";
import type { TokenTable } from "../../tokenizer/tokenize.js";
import type { Tokenizer } from "../../tokenizer/tokenizer.js";

/** The tokenizer works on this many rows at once. */
const BLOCK_ROWS = 64;

/**
 * For each id of a file's table, the line of the raw function that holds the token's first visible character.
 * It is 0 for whitespace, a commit message and context.
 */
export async function tokenLines(
  tokenizer: Tokenizer,
  file: InputRows,
  form: TextForm,
  table: TokenTable,
  onProgress?: OnProgress,
): Promise<Int32Array> {
  const alone: TextForm = { ...form, context: "none" };
  const [texts, upToContext, codes] = [form, alone, { ...alone, commitContext: false }].map((one) =>
    textsAs(file, one),
  );
  const lines = new Int32Array(table.ids.length);
  const fill = async (row: number) => {
    const [text, code] = [texts[row], codes[row]];
    const [ofUnit, codeStart] = [unitLines(file.rows[row], code), upToContext[row].length - code.length];
    const ranges = await tokenizer.offsets(text);
    for (let at = table.offsets[row]; at < table.offsets[row + 1]; at++) {
      const [start, end] = ranges[at - table.offsets[row]];
      const visible = text.slice(start, end).search(/\S/);
      if (visible >= 0 && start + visible >= codeStart) lines[at] = ofUnit[start + visible - codeStart] ?? 0;
    }
  };
  const total = file.rows.length;
  for (let first = 0; first < total; first += BLOCK_ROWS) {
    await Promise.all(file.rows.slice(first, first + BLOCK_ROWS).map((_, index) => fill(first + index)));
    const done = Math.min(first + BLOCK_ROWS, total);
    onProgress?.({ type: "progress", task: "Finding lines", done, total, unit: "rows" });
  }
  return lines;
}

/** The line of a row's function that each UTF-16 unit of `code` comes from. `code` is the function, or its compact text. */
function unitLines(row: Input, code: string): Int32Array {
  const { func } = row;
  const raw = new Int32Array(func.length);
  for (let at = 0, line = 1; at < func.length; at++) raw[at] = func[at] === "\n" ? line++ : line;
  const language = code !== func && languageOf(row);
  return language ? compactOrigins(code, func, language).map((origin) => raw[origin]) : raw;
}

/** A ranking, and after it the function's other lines that are not blank, in their order. */
export function withUnreadLines(ranked: readonly number[], func: string): number[] {
  const read = new Set(ranked);
  const unread = linesOf(func).flatMap((text, index) => (/\S/.test(text) && !read.has(index + 1) ? index + 1 : []));
  return [...ranked, ...unread];
}
