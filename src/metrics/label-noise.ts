import { logBinomial } from "./distributions.js";
import { ALPHA, type Interval } from "./inference.js";

/** A number for the rows that are labelled vulnerable, and for those labelled benign. */
export type ByClass<Value = number> = Record<"vulnerable" | "benign", Value>;

/**
 * The exact 95% interval for a share of `population` rows, of which a sample without replacement found `hits` in
 * `drawn`. It is no wider than Clopper and Pearson's, and closes to a point once every row is drawn.
 */
export function shareInterval(hits: number, drawn: number, population: number): Interval {
  const fewest = (found: number) => fewestMarked(found, drawn, population) / population;
  // Where nearly every row is drawn, the sample's own share can lie just outside.
  const share = hits / drawn;
  return [Math.min(share, fewest(hits)), Math.max(share, 1 - fewest(drawn - hits))];
}

/** The fewest marked rows with which a sample holds `hits` or more of them in over 2.5% of draws. */
function fewestMarked(hits: number, drawn: number, population: number): number {
  const upperTail = (marked: number) => {
    let tail = 0;
    for (let found = hits; found <= Math.min(drawn, marked); found++) {
      const ways = logBinomial(marked, found) + logBinomial(population - marked, drawn - found);
      tail += Math.exp(ways - logBinomial(population, drawn));
    }
    return tail;
  };
  let [low, high] = [hits, population - (drawn - hits)];
  while (low < high) {
    const middle = Math.floor((low + high) / 2);
    if (upperTail(middle) > ALPHA / 2) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** What a detector that flags just the truly vulnerable rows scores against labels of which these shares are `wrong`. */
export function perfectScores(wrong: ByClass, rows: ByClass): { f1: number; rocAuc: number } {
  const [fn, fp] = [wrong.vulnerable * rows.vulnerable, wrong.benign * rows.benign];
  const tp = rows.vulnerable - fn;
  return { f1: (2 * tp) / (2 * tp + fp + fn), rocAuc: 0.5 + shrinkage(wrong) / 2 };
}

/**
 * Where wrong labels are unrelated to a detector's scores within each true class, its ROC-AUC or balanced accuracy less
 * 0.5 is this multiple of the true one. So is any difference between two detectors.
 */
export const shrinkage = (wrong: ByClass) => 1 - wrong.vulnerable - wrong.benign;

/**
 * Wherever the wrong labels lie, a lead in ROC-AUC or balanced accuracy that is larger than this keeps its sign against
 * the true labels. Over chance, half as much is enough.
 *
 * Both metrics are means over the pairs of one vulnerable and one benign row. The pairs of two rightly labelled rows are
 * a share g of those by the given labels, and t of those by the true ones. A true lead of 0 allows a lead of (1 − t) / t
 * on them, and on the other given pairs it can be 1.
 */
export function largestFalseLead(wrong: ByClass, rows: ByClass): number {
  const [falseAlarms, missed] = [wrong.vulnerable * rows.vulnerable, wrong.benign * rows.benign];
  const [vulnerable, benign] = [rows.vulnerable - falseAlarms, rows.benign - missed];
  const ofGiven = (1 - wrong.vulnerable) * (1 - wrong.benign);
  const ofTrue = (vulnerable * benign) / ((vulnerable + missed) * (benign + falseAlarms));
  return ofTrue > 0.5 ? 1 - ofGiven + (ofGiven * (1 - ofTrue)) / ofTrue : 1;
}
