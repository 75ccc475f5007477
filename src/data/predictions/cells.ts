import type { Label } from "../row.js";
import { type AnswerOptions, answerReader } from "./answer.js";

/** Such as `tensor(0.93)` or `np.float32(0.93)`. */
export const PRINTED = /^\s*[\w.]+\(\[*-?\d+\.\d/;
const NUMBER = /^([+-]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[+-]?\d+)?)\s*(%)?$/i;

/** A cell's number, with a decimal point or comma; NaN if it has none. */
export function numberOf(cell: unknown): number {
  if (typeof cell === "number") return cell;
  if (typeof cell === "bigint") return Number(cell);
  if (typeof cell !== "string") return Number.NaN;
  // Most cells are probabilities or flags, which need no pattern.
  const plain = cell[1] === "." || cell === "0" || cell === "1" ? Number(cell) : Number.NaN;
  if (Number.isFinite(plain)) return plain;
  const match = NUMBER.exec(cell.trim().replace("−", "-"));
  return match ? Number(match[1].replace(",", ".")) / (match[2] ? 100 : 1) : Number.NaN;
}

export function isFraction(cell: unknown): boolean {
  const number = numberOf(cell);
  return number % 1 !== 0 && Number.isFinite(number);
}

/** An id as it is compared: `12.0` and NumPy's `1.2e+01` are 12, and a quote that guards a formula does not count. */
export function idKey(cell: unknown): string {
  const id = String(cell ?? "").trim();
  if (!/[.,'e]/i.test(id)) return id;
  if (/^-?\d(\.\d+)?e\+\d+$/i.test(id) && Number.isSafeInteger(Number(id))) return String(Number(id));
  return id.replace(/^'(?=[=+\-@])/, "").replace(/^(-?\d+)[.,]0+$/, "$1");
}

export type AnswerOf = (cell: unknown) => Label | null;

/** Reads a cell as a hard label. Each text is read once, however often it is asked for. */
export function cellReader({ yes, no, answerPattern }: AnswerOptions): AnswerOf {
  const spelled = (cell: unknown) => String(Number.isNaN(numberOf(cell)) ? cell : numberOf(cell));
  const words = { yes: yes?.map(spelled), no: no?.map(spelled) };
  const [readNumber, readText] = [answerReader(words), answerReader({ ...words, answerPattern })];
  const known = new Map<unknown, Label | null>();
  return (value) => {
    const [cell, ...more] = listOf(value);
    if (more.length > 0 || typeof cell === "object" || cell === undefined || isFraction(cell)) return null;
    if (!known.has(cell)) known.set(cell, (Number.isNaN(numberOf(cell)) ? readText : readNumber)(spelled(cell)));
    return known.get(cell) ?? null;
  };
}

/** The cells as hard labels. If the only numbers are -1 and 1, then -1 is benign. Beside 0, it marks a failure. */
export function answersOf(cells: unknown[], answerOf: AnswerOf): (Label | null)[] {
  const signed = cells.some((cell) => numberOf(cell) === 1) && cells.every((cell) => answerOf(cell) !== 0);
  return cells.map((cell) => answerOf(cell) ?? (signed && numberOf(cell) === -1 ? 0 : null));
}

/** Whether cells hold scores and not labels. A single other whole number among labels is taken to mark a failure. */
export function holdsScores(cells: unknown[], answerOf: AnswerOf): boolean {
  const values = cells.some((cell) => listOf(cell)[0] !== cell) ? cells.flatMap(listOf) : cells;
  // A shortcut for the usual case, in which most values are fractions.
  let fractions = 0;
  if (values.some((cell) => isFraction(cell) && ++fractions > values.length / 2)) return true;
  const strays = values.filter((cell) => !Number.isNaN(numberOf(cell)) && answerOf(cell) === null);
  const worded = values.filter((cell) => Number.isNaN(numberOf(cell)) && answerOf(cell) !== null);
  const varied = strays.some(isFraction) || new Set(strays.map(numberOf)).size > 1;
  return (varied && strays.length > worded.length) || values.some((cell) => PRINTED.test(String(cell)));
}

/** A cell's values: those of a list, in JSON or written out, or else the cell alone. */
export function listOf(cell: unknown): unknown[] {
  const inside =
    typeof cell === "string" && cell.includes("[") ? /^\s*\[([\d\s.,e+-]+)\]\s*$/.exec(cell)?.[1] : undefined;
  return Array.isArray(cell) ? cell : (inside?.trim().split(/[\s,]+/) ?? [cell]);
}

/** Whether the flags are the scores cut at one threshold. With `high` 0, the flagged rows must be those below it. */
export function followThreshold(scores: ArrayLike<number>, flags: (Label | null)[], high: Label = 1): boolean {
  const low = flags.reduce<number>(
    (top, flag, i) => (flag === 1 - high && scores[i] > top ? scores[i] : top),
    -Infinity,
  );
  return flags.every((flag, i) => flag !== high || !(scores[i] < low));
}
