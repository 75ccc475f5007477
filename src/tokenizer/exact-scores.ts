/** A larger power of ten is not an exact double, and a larger integer does not fit the tokenizer core's 64 bits. */
const [MAX_POWER, MAX_DIGITS] = [22, 2 ** 64];

/**
 * The core reads a number as digits / 10^power, rounding twice, so it may miss a Unigram's score by its last bit. That
 * decides between splits of equal score, such as `00 0` and `0 00`. This finds digits that give the score exactly.
 */
function exactLiteral(score: number): string {
  for (let power = 0; power <= MAX_POWER; power++) {
    const scale = Number(`1e${power}`);
    const digits = Math.round(score * scale);
    if (Math.abs(digits) < MAX_DIGITS && digits / scale === score) return `${BigInt(digits)}e-${power}`;
  }
  return JSON.stringify(score);
}

/** `json` with a Unigram's `vocab` written so that the core reads the very scores that Python would hand it. */
export function withExactScores(json: string, vocab: readonly [token: string, score: number][]): string {
  const entries = vocab.map(([token, score]) => `[${JSON.stringify(token)},${exactLiteral(score)}]`);
  return json.replace(JSON.stringify(vocab), () => `[${entries}]`);
}
