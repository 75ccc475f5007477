import { groupBy, groupKnown } from "../../support/group-by.js";
import { Random } from "../../support/random.js";
import type { Entry } from "../corpus.js";
import { Groups } from "../groups.js";

/** Lengths in one stratum differ by at most 19%. */
const STRATA_PER_DOUBLING = 4;
/** A project with more than this share of the rows has strata of its own. A smaller one counts as one observation. */
const LARGE_PROJECT = 0.02;
/** Further rows of a stratum's commoner class would add little. */
const MAX_IMBALANCE = 3;
/** Enough to find a feature of 5% of one class and next to none of the other. */
const MAX_ROWS = 4000;
/** A long function takes longer to read than a short one, and counts for no more. */
const STRATUM_CHARACTERS = 250_000;
/** Chains of near-copies may join this share of the rows into one observation, and no more. */
const LARGEST_CHAIN = 0.1;

interface Stratum {
  /** How many of its rows are benign, and vulnerable. */
  sizes: number[];
  /** Mantel and Haenszel's n₀ n₁ / n. */
  weight: number;
}

/** The shares of benign and of vulnerable rows that have a feature, among rows of similar length and project. */
export type Shares = [benign: number, vulnerable: number];

/** A sample in strata of similar length and project, each with both classes. It also knows which rows are dependent. */
export class MatchedSample {
  readonly entries: Entry[] = [];
  /** The sum of the strata's weights. The variance of a gap between shares near p is about p (1 − p) / weight. */
  readonly weight: number;
  private readonly strata: Stratum[] = [];
  private readonly stratumOf: number[] = [];
  private readonly groups: number[][];

  /** `copies` holds the sets of entries that are copies or near-copies. */
  constructor(all: readonly Entry[], copies: readonly (readonly Entry[])[]) {
    const projects = groupKnown(all, ({ row }) => row.project);
    const isLarge = ({ row }: Entry) => (projects.get(row.project)?.length ?? 0) > LARGE_PROJECT * all.length;
    const keyOf = (entry: Entry) =>
      `${Math.floor(STRATA_PER_DOUBLING * Math.log2(entry.row.func.length))} ${isLarge(entry) ? entry.row.project : ""}`;
    const strata = [...groupBy(new Random("telltales").shuffle([...all]), keyOf).values()].map((stratum) => {
      const classes = [0, 1].map((label) => stratum.filter(({ row }) => row.label === label));
      return classes.map((own, label) => own.slice(0, MAX_IMBALANCE * classes[1 - label].length));
    });
    const kept = Math.min(1, MAX_ROWS / strata.flat(2).length);
    for (const classes of strata.filter(([benign]) => benign.length > 0)) {
      const characters = classes.flat().reduce((sum, { row }) => sum + row.func.length, 0);
      const share = Math.min(kept, STRATUM_CHARACTERS / characters);
      const sample = classes.map((own) => own.slice(0, Math.ceil(share * own.length)));
      const [benign, vulnerable] = sample.map(({ length }) => length);
      for (const entry of sample.flat()) {
        this.entries.push(entry);
        this.stratumOf.push(this.strata.length);
      }
      this.strata.push({ sizes: [benign, vulnerable], weight: (benign * vulnerable) / (benign + vulnerable) });
    }
    this.weight = this.strata.reduce((sum, { weight }) => sum + weight, 0);

    const groups = new Groups(this.entries);
    // One value in a whole split is a placeholder.
    if (groupKnown(all, ({ commit }) => commit).size > 1) groups.joinBy("commit");
    groups.joinBy(
      "project",
      this.entries.filter((entry) => !isLarge(entry)),
    );
    for (const alike of copies) groups.join(alike, LARGEST_CHAIN * this.entries.length);
    const placeOf = new Map(this.entries.map((entry, place) => [entry, place]));
    this.groups = groups.list().map((group) => group.flatMap((entry) => placeOf.get(entry) ?? []));
  }

  /** The shares of a feature, given the indexes of the entries that have it. */
  shares(rows: readonly number[]): Shares {
    const shares: Shares = [0, 0];
    for (const place of rows) {
      const { sizes, weight } = this.strata[this.stratumOf[place]];
      const { label } = this.entries[place].row;
      shares[label] += weight / sizes[label] / this.weight;
    }
    // Rounding can carry a sum past 1.
    return [Math.min(1, shares[0]), Math.min(1, shares[1])];
  }

  /**
   * The standard error of the gap between the `shares`. The gap is Σ (y − ȳ)(x − x̄) / weight, with each stratum's own
   * means. Its variance is the larger of two. One is Cochran, Mantel and Haenszel's, for labels shuffled within strata.
   * The other is clustered by group, so that a feature of a few commits or projects cannot be significant.
   */
  standardError(rows: readonly number[]): number {
    const has = new Uint8Array(this.entries.length);
    const means = new Float64Array(this.strata.length);
    const sizeOf = ({ sizes }: Stratum) => sizes[0] + sizes[1];
    for (const place of rows) {
      has[place] = 1;
      means[this.stratumOf[place]] += 1 / sizeOf(this.strata[this.stratumOf[place]]);
    }
    let shuffled = 0;
    this.strata.forEach((stratum, i) => {
      shuffled += (stratum.weight * means[i] * (1 - means[i]) * sizeOf(stratum)) / (sizeOf(stratum) - 1);
    });
    let grouped = 0;
    for (const group of this.groups) {
      let part = 0;
      for (const place of group) {
        const stratum = this.strata[this.stratumOf[place]];
        const residual = this.entries[place].row.label - stratum.sizes[1] / sizeOf(stratum);
        part += residual * (has[place] - means[this.stratumOf[place]]);
      }
      grouped += part ** 2;
    }
    return Math.sqrt(Math.max(shuffled, grouped)) / this.weight;
  }
}
