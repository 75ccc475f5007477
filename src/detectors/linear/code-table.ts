import type { Input } from "../../data/input.js";
import { c } from "../../languages/c/c.js";
import { languageOf } from "../../languages/languages.js";
import { runJob, type ThreadOptions } from "../../support/pool.js";
import { withRoom } from "../../support/with-room.js";
import { CODE_COUNT_NAMES, countCode, type Word } from "./code-counts.js";

/** Lexes each function once, for its counts and its tokens. `columns` are places in the batch's own `words`. */
export function lexBatch(inputs: readonly Input[]) {
  const dictionary = new Map<string, Word>();
  const counts = new Int32Array(inputs.length * CODE_COUNT_NAMES.length);
  const ends = new Uint32Array(inputs.length);
  const [columns, times]: number[][] = [[], []];
  inputs.forEach((input, row) => {
    // C's lexer also serves for an unknown language.
    const own = countCode(input.func, languageOf(input) ?? c, dictionary);
    counts.set(own.counts, row * CODE_COUNT_NAMES.length);
    for (const word of own.words) {
      columns.push(word.place);
      times.push(word.times);
    }
    ends[row] = columns.length;
  });
  return {
    counts,
    ends,
    columns: new Int32Array(columns),
    times: new Int32Array(times),
    words: [...dictionary.keys()],
  };
}

const JOB = { module: import.meta.url, run: lexBatch, sizeOf: ({ func }: Input) => 2 * func.length };

/** All that the baselines read of some functions, besides their lengths. */
export class CodeTable {
  /** [rows, CODE_COUNT_NAMES] */
  counts: Int32Array = new Int32Array(0);
  /** The column of each token, in the order in which they first appear. */
  readonly words = new Map<string, number>();
  /**
   * Row r's entries run from `offsets[r]` up to `offsets[r + 1]`. Each is a token in `columns` and its count in
   * `times`.
   */
  readonly offsets = [0];
  columns: Int32Array = new Int32Array(0);
  times: Int32Array = new Int32Array(0);

  static async of(inputs: readonly Input[], { threads }: ThreadOptions): Promise<CodeTable> {
    const table = new CodeTable();
    const bare = inputs.map(({ func, language }) => ({ func, language }));
    for await (const { result } of runJob(JOB, bare, { threads })) table.add(result);
    return table;
  }

  add(batch: ReturnType<typeof lexBatch>): this {
    const { words, offsets } = this;
    const [counted, start] = [(offsets.length - 1) * CODE_COUNT_NAMES.length, offsets[offsets.length - 1]];
    this.counts = withRoom(this.counts, counted + batch.counts.length);
    this.counts.set(batch.counts, counted);
    const columnOf = batch.words.map((word) => words.get(word) ?? words.set(word, words.size).size - 1);
    this.columns = withRoom(this.columns, start + batch.columns.length);
    for (let at = 0; at < batch.columns.length; at++) this.columns[start + at] = columnOf[batch.columns[at]];
    this.times = withRoom(this.times, start + batch.times.length);
    this.times.set(batch.times, start);
    for (const end of batch.ends) offsets.push(start + end);
    return this;
  }
}
