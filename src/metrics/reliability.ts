const BINS = 15;

export interface ReliabilityBin {
  /** It holds the probabilities from bin/15 up to (bin + 1)/15. */
  bin: number;
  rows: number;
  meanProbability: number;
  shareVulnerable: number;
}

/** The bins that hold a row, of 15 equal ones. */
export function reliabilityBins(labels: ArrayLike<number>, probabilities: Float64Array): ReliabilityBin[] {
  const bins = Array.from({ length: BINS }, (_, bin) => ({ bin, rows: 0, probability: 0, vulnerable: 0 }));
  probabilities.forEach((probability, row) => {
    const sums = bins[Math.min(Math.floor(BINS * probability), BINS - 1)];
    sums.rows++;
    sums.probability += probability;
    sums.vulnerable += labels[row];
  });
  return bins
    .filter(({ rows }) => rows > 0)
    .map(({ bin, rows, probability, vulnerable }) => ({
      bin,
      rows,
      meanProbability: probability / rows,
      shareVulnerable: vulnerable / rows,
    }));
}

/** Expected calibration error: the size-weighted mean over bins of |mean p − share vulnerable|. */
export function ece(labels: ArrayLike<number>, probabilities: Float64Array): number {
  const gaps = reliabilityBins(labels, probabilities).map(
    (bin) => bin.rows * Math.abs(bin.meanProbability - bin.shareVulnerable),
  );
  return gaps.reduce((sum, gap) => sum + gap, 0) / labels.length;
}

/** ECE of the predicted class: its confidence max(p, 1 − p) against how often it is right. */
export function eceTopLabel(labels: ArrayLike<number>, probabilities: Float64Array): number {
  const right = probabilities.map((p, row) => (p >= 0.5 ? labels[row] : 1 - labels[row]));
  const confidences = probabilities.map((p) => Math.max(p, 1 - p));
  return ece(right, confidences);
}

/** The mean of (p − y)². */
export function brier(labels: ArrayLike<number>, probabilities: Float64Array): number {
  return probabilities.reduce((sum, p, row) => sum + (p - labels[row]) ** 2, 0) / labels.length;
}

/** 1 − Brier / (the Brier of always answering the prevalence). */
export function brierSkill(score: number, prevalence: number): number | null {
  return prevalence === 0 || prevalence === 1 ? null : 1 - score / (prevalence * (1 - prevalence));
}
