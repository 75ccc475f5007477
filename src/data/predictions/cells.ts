import type { Label } from "../row.js";
import type { PredictionOptions } from "./options.js";

const YES = ["yes", "true", "vulnerable", "vuln", "vul", "insecure", "unsafe", "positive", "label 1"];
const NO = [
  ...["no", "false", "benign", "safe", "secure", "negative", "label 0"],
  ...["not vulnerable", "non vulnerable", "nonvulnerable", "non vul", "no vulnerability"],
];

const NUMBER = /^([+-]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[+-]?\d+)?)\s*(%)?$/i;

/** A cell's number, with a decimal point or comma; NaN if it has none. */
export function numberOf(cell: unknown): number {
  if (typeof cell === "number") return cell;
  if (typeof cell === "bigint") return Number(cell);
  const match = typeof cell === "string" ? NUMBER.exec(cell.trim().replace("−", "-")) : null;
  return match ? Number(match[1].replace(",", ".")) / (match[2] ? 100 : 1) : Number.NaN;
}

export function isFraction(cell: unknown): boolean {
  return numberOf(cell) % 1 !== 0 && Number.isFinite(numberOf(cell));
}

/** An id as it is compared: `12.0` and NumPy's `1.2e+01` are 12, and a quote that guards a formula does not count. */
export function idKey(cell: unknown): string {
  const id = String(cell ?? "").trim();
  if (/^-?\d(\.\d+)?e\+\d+$/i.test(id) && Number.isSafeInteger(Number(id))) return String(Number(id));
  return id.replace(/^'(?=[=+\-@])/, "").replace(/^(-?\d+)[.,]0+$/, "$1");
}

export type AnswerOf = (cell: unknown) => Label | null;

/** Reads a cell as a hard label: 0 or 1, or an answer that opens with a known word. The user's words win. */
export function answerReader({ yes = [], no = [] }: PredictionOptions): AnswerOf {
  const entries = (list: readonly string[], label: Label) => list.map((word) => [plain(word), label] as const);
  const words = new Map([...entries(YES, 1), ...entries(NO, 0), ...entries(yes, 1), ...entries(no, 0)]);
  return (cell) => {
    if (typeof cell === "object" || cell === undefined) return null;
    const number = numberOf(cell);
    if (Number.isNaN(number)) return answerIn(String(cell), words);
    return words.get(String(number)) ?? (number === 0 || number === 1 ? (Math.abs(number) as Label) : null);
  };
}

/** Lower case, without Markdown, brackets or quotes. */
function plain(text: string): string {
  if (!Number.isNaN(numberOf(text))) return String(numberOf(text));
  return text
    .toLowerCase()
    .replace(/[\s_*`"'“”#[\]()-]+/g, " ")
    .trim();
}

/** Only the first clause decides, and only when it is a known answer and nothing more: "No doubt…" is not a no. */
function answerIn(text: string, words: ReadonlyMap<string, Label>): Label | null {
  const reply = (text.split("</think>").at(-1) ?? "")
    .replace(/^[\s*#]*(final )?(answer|verdict|prediction|result)\**:/i, "")
    .replace(/^[\s*]*(\([12]\)\s*(?=\**(yes|no)\b))?/i, "");
  const whole = words.get(plain(reply));
  if (whole !== undefined) return whole;
  const clause = plain(reply.split(/[.,:;!\n—–]| - | \(/, 1)[0]);
  const answer = words.get(clause) ?? null;
  const takenBack = answer === 1 ? /\bNO\b/.test(reply) : /\bYES\b/.test(reply);
  return takenBack ? null : answer;
}
