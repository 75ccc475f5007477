import type { Input } from "../data/input.js";
import { BracketCount } from "../languages/c/describe-break.js";
import { isC } from "../languages/row-texts.js";
import { runJob, type ThreadOptions } from "../support/pool.js";
import { withRoom } from "../support/with-room.js";
import { borrowedTokens, sequenceKey } from "./code-tokens.js";
import { SKETCH_WORDS, writeSketch } from "./similar-sets.js";

/** What the checks compare of a function. */
export interface Fingerprint {
  tokens: Int32Array;
  sketch: Int32Array;
  /** Equal for the same tokens, and in an unknown language for the same text. Null when there is no code. */
  code: number | null;
  /** True if lexing showed that its brackets match. Few C functions fail this, and only those need a closer look. */
  bracketsMatch: boolean;
}

let tokens: Int32Array = new Int32Array(0);

export function fingerprintBatch(inputs: Input[], keepsTokens: boolean) {
  const offsets = new Uint32Array(inputs.length + 1);
  const keys = new Float64Array(inputs.length);
  const sketches = new Int32Array(SKETCH_WORDS * inputs.length);
  const whole = new Uint8Array(inputs.length);
  inputs.forEach((input, i) => {
    const brackets = isC(input) ? new BracketCount() : undefined;
    const own = borrowedTokens(input, brackets);
    whole[i] = Number(brackets?.fault() === null);
    offsets[i + 1] = offsets[i] + own.length;
    tokens = withRoom(tokens, offsets[i + 1]);
    tokens.set(own, offsets[i]);
    keys[i] = sequenceKey(own);
    writeSketch(own, sketches.subarray(SKETCH_WORDS * i));
  });
  return { tokens: tokens.slice(0, keepsTokens ? offsets[inputs.length] : 0), offsets, keys, sketches, whole };
}

const JOB = { module: import.meta.url, run: fingerprintBatch, sizeOf: ({ func }: Input) => func.length };

/** Without `keepsTokens`, each `tokens` is empty: they take four times the memory of the rest. */
export async function fingerprintsOf(inputs: readonly Input[], { threads }: ThreadOptions, keepsTokens = true) {
  const fingerprints: Fingerprint[] = [];
  for await (const { batch, result } of runJob(JOB, inputs, { threads, shared: keepsTokens })) {
    const { offsets, keys, sketches, whole } = result;
    for (const i of batch.keys()) {
      const tokens = result.tokens.subarray(offsets[i], offsets[i + 1]);
      const sketch = sketches.subarray(SKETCH_WORDS * i, SKETCH_WORDS * (i + 1));
      fingerprints.push({
        tokens,
        sketch,
        code: offsets[i + 1] > offsets[i] ? keys[i] : null,
        bracketsMatch: whole[i] === 1,
      });
    }
  }
  return fingerprints;
}
