import { splitFiles } from "../audit/corpus.js";
import { tokensRead } from "../audit/encodings.js";
import { halvesOf } from "../data/partners.js";
import type { Dataset } from "../data/row.js";
import type { DefaultLength } from "../detectors/network/default-length.js";
import type { FineTuning } from "../detectors/network/grid.js";
import { textsAs } from "../languages/row-texts.js";
import { encodingSchema } from "../records/excerpt.js";
import type { CutPairs, PlannedLength } from "../records/study-record.js";
import { counted, describeInput, formatShare } from "../report/format.js";
import { commonPrefix } from "../support/edit-distance.js";
import type { OnProgress } from "../support/progress.js";
import { tokenize } from "../tokenizer/tokenize.js";
import { loadTokenizer } from "../tokenizer/tokenizer.js";

/**
 * Counts the pairs that a model's default length cuts, in the first of its `cells` that reads only the head. Null
 * without such a cell, pairs or a tokenizer. The texts are tokenized whole, so that the audit finds them in the cache.
 */
export async function cutPairs(
  { folder }: DefaultLength,
  cells: readonly FineTuning[],
  dataset: Dataset,
  onProgress?: OnProgress,
): Promise<CutPairs | null> {
  const cell = cells.find(({ reading }) => reading === "head");
  const paired = splitFiles(dataset).filter(({ data }) => data.paired);
  if (!folder || !cell || paired.length === 0) return null;
  const tokenizer = await loadTokenizer(folder);
  const encoding = encodingSchema.parse({ ...cell, tokenizer: cell.model });
  const read = tokensRead({ encoding, tokenizer });
  const counts = { encoding, pairs: 0, cut: 0, identical: 0 };
  for (const { data } of paired) {
    const { ids, offsets } = await tokenize(tokenizer, textsAs(data, cell), { onProgress });
    for (const halves of halvesOf(data.rows)) {
      const [a, b] = halves.map((row) => ids.subarray(offsets[row], offsets[row + 1]));
      const longest = Math.max(a.length, b.length);
      counts.pairs++;
      if (longest > read) counts.cut++;
      if (commonPrefix(a, b) >= Math.min(longest, read)) counts.identical++;
    }
  }
  return counts;
}

export function cutPairsNote({ model, cuts }: PlannedLength): string | null {
  if (!cuts) return null;
  const { encoding, pairs, cut, identical } = cuts;
  const part = (count: number) => `${count.toLocaleString("en")} (${formatShare(count / pairs)})`;
  return (
    `${model} ${describeInput(encoding)}, its default: of ${counted(pairs, "pair")}, ${part(cut)} ` +
    `${cut === 1 ? "has" : "have"} a half that is cut, and ${part(identical)} ${identical === 1 ? "is" : "are"} the same input twice.`
  );
}
