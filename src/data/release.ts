import { type Dataset, SPLIT_NAMES, type Split, type SplitName } from "./row.js";

interface Release {
  name: string;
  /** Each file's rows and, where one is on record, its SHA-256. */
  files: Record<SplitName, Record<keyof Split, { rows: number; sha256?: string }>>;
}

const RELEASES: readonly Release[] = [
  {
    name: "PrimeVul v0.1",
    files: {
      train: {
        full: { rows: 175_797, sha256: "5cadee7f3383124cc26ef6e67c8dd76c321e5461c94bef399a2f03a28767e6f5" },
        paired: { rows: 7578, sha256: "1b2853c09ac10b5b60d8e995cbf4461b65414dcf90e0cc5086b788caeae1aaaa" },
      },
      valid: {
        full: { rows: 23_948, sha256: "7f0b4d05b063c20d5cf57478128538b8c0c36354e8def7f2d4febe6773b9dc7c" },
        paired: { rows: 960, sha256: "14516b7168e8d158e1e9fbeb163b655dd704eafd82c734e86cddc84c564b4285" },
      },
      test: {
        full: { rows: 24_788, sha256: "c9dcab5ee897da36eccf0dbb3b510de2dab66a7dec681af29a7a28c8a53331c4" },
        paired: { rows: 870, sha256: "384758c25142b640f1768bb0d334c43f315c580022ae94973c66e77128fb3821" },
      },
    },
  },
  {
    name: "PrimeVul's original release",
    files: {
      train: { full: { rows: 184_427 }, paired: { rows: 8708 } },
      valid: { full: { rows: 25_430 }, paired: { rows: 1124 } },
      test: { full: { rows: 25_911 }, paired: { rows: 1128 } },
    },
  },
];

/** Names the PrimeVul release that every file of a dataset matches, and says when only the row counts do. */
export function releaseOf(dataset: Dataset): string | null {
  if (dataset.synthetic || dataset.splits.all) return null;
  for (const { name, files } of RELEASES) {
    const comparisons = SPLIT_NAMES.flatMap((split) =>
      (["full", "paired"] as const).flatMap((view) => {
        const file = dataset.splits[split]?.[view];
        return file ? [{ file, known: files[split][view] }] : [];
      }),
    );
    if (comparisons.length === 0) return null;
    if (comparisons.every(({ file, known }) => file.sha256 === known.sha256)) return name;
    if (comparisons.every(({ file, known }) => file.layout === "primevul" && file.rows.length === known.rows)) {
      return `${name}, by row counts only`;
    }
  }
  return null;
}
