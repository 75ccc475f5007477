/** The ROC curve in counts, from flagging nothing to flagging everything. Tied scores move together. */
export interface RocCounts {
  tp: Int32Array;
  fp: Int32Array;
}

export interface RocCurve extends RocCounts {
  /** Point i flags the scores of at least `thresholds[i]`; the first is Infinity. */
  thresholds: Float64Array;
}

function sortedScores(labels: ArrayLike<number>, scores: ArrayLike<number>, label: number): Float64Array {
  const chosen = new Float64Array(labels.length);
  let count = 0;
  for (let row = 0; row < labels.length; row++) {
    if (Number.isNaN(scores[row])) throw new RangeError(`rocCurve: the score of row ${row} is NaN`);
    if (labels[row] === label) chosen[count++] = scores[row];
  }
  return chosen.subarray(0, count).sort().reverse();
}

export function rocCurve(labels: ArrayLike<number>, scores: ArrayLike<number>): RocCurve {
  const [negatives, positives] = [0, 1].map((label) => sortedScores(labels, scores, label));
  const thresholds = new Float64Array(labels.length + 1).fill(Infinity);
  const tp = new Int32Array(labels.length + 1);
  const fp = new Int32Array(labels.length + 1);
  let points = 1;
  for (let p = 0, n = 0; p < positives.length || n < negatives.length; points++) {
    const score = Math.max(positives[p] ?? -Infinity, negatives[n] ?? -Infinity);
    while (p < positives.length && positives[p] === score) p++;
    while (n < negatives.length && negatives[n] === score) n++;
    thresholds[points] = score;
    tp[points] = p;
    fp[points] = n;
  }
  return { thresholds: thresholds.subarray(0, points), tp: tp.subarray(0, points), fp: fp.subarray(0, points) };
}

export function classSizes({ tp, fp }: RocCounts): { positives: number; negatives: number } {
  return { positives: tp[tp.length - 1], negatives: fp[fp.length - 1] };
}

export function hasBothClasses(curve: RocCounts): boolean {
  const { positives, negatives } = classSizes(curve);
  return positives > 0 && negatives > 0;
}

export function areaUnder(curve: RocCounts): number | null {
  if (!hasBothClasses(curve)) return null;
  const { tp, fp } = curve;
  const { positives, negatives } = classSizes(curve);
  let area = 0;
  for (let i = 1; i < tp.length; i++) area += (fp[i] - fp[i - 1]) * (tp[i] + tp[i - 1]);
  return area / (2 * positives * negatives);
}

/** The chance that a vulnerable row outscores a benign one, with a tie as a half; null with one class. */
export function rocAuc(labels: ArrayLike<number>, scores: ArrayLike<number>): number | null {
  return areaUnder(rocCurve(labels, scores));
}

/** Σ (recallᵢ − recallᵢ₋₁) · precisionᵢ */
export function averagePrecision(curve: RocCounts): number | null {
  if (!hasBothClasses(curve)) return null;
  const { tp, fp } = curve;
  let sum = 0;
  for (let i = 1; i < tp.length; i++) sum += ((tp[i] - tp[i - 1]) * tp[i]) / (tp[i] + fp[i] || 1);
  return sum / classSizes(curve).positives;
}

/** The most false positives whose rate is within the budget. */
export function allowedFalsePositives(negatives: number, budget: number): number {
  const nearest = Math.round(negatives * budget);
  return nearest / negatives > budget ? nearest - 1 : nearest;
}

/** The last point whose false-positive rate is within the budget. */
export function pointWithin(curve: RocCounts, budget: number): number {
  const allowed = allowedFalsePositives(classSizes(curve).negatives, budget);
  let point = 0;
  while (point + 1 < curve.fp.length && curve.fp[point + 1] <= allowed) point++;
  return point;
}

function missRate(curve: RocCounts, point: number): number | null {
  return hasBothClasses(curve) ? 1 - curve.tp[point] / classSizes(curve).positives : null;
}

/** VD-S: the miss rate at the highest recall within a false-positive budget. */
export function vdScore(curve: RocCounts, budget: number): number | null {
  return missRate(curve, pointWithin(curve, budget));
}

/** VD-S on the points that scikit-learn's `roc_curve` keeps: it drops one that lies between two equal steps. */
export function vdScoreOfficial(curve: RocCounts, budget: number): number | null {
  const betweenEqualSteps = (i: number) =>
    i > 1 && i < curve.tp.length - 1 && [curve.tp, curve.fp].every((at) => at[i + 1] - at[i] === at[i] - at[i - 1]);
  let point = pointWithin(curve, budget);
  while (betweenEqualSteps(point)) point--;
  return missRate(curve, point);
}
