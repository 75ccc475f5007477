import { sameCode } from "../../audit/checks/check.js";
import { findNearCopies } from "../../audit/checks/near-copies.js";
import type { Corpus, Entry } from "../../audit/corpus.js";
import { type Group, Groups, valuesOf } from "../../audit/groups.js";
import { runChecks } from "../../audit/run-checks.js";
import { valueKey } from "../../data/field-values.js";
import { cellIn, valuesIn } from "../../data/named-columns.js";
import { SPLIT_NAMES, type SplitName } from "../../data/row.js";
import { listColumns } from "../../data/table/columns.js";
import { type DroppedRow, SPLIT_KEYS, type SplitKey } from "../../records/split-manifest.js";
import { InputError } from "../../support/errors.js";
import { groupBy, recordOf } from "../../support/group-by.js";
import type { OnProgress } from "../../support/progress.js";
import { Random } from "../../support/random.js";
import { dealAtRandom, dealByTime } from "./deal-groups.js";

type Drops = Map<Entry, Pick<DroppedRow, "because" | "keptIn">>;

export interface SplitPlan {
  splits: Record<SplitName, Entry[]>;
  dropped: Drops;
}

export interface SplitRules {
  by: SplitKey;
  /** The shares of train, valid and test, which sum to 1. */
  wanted: readonly number[];
  seed: number;
  onProgress?: OnProgress;
}

/**
 * Copies stop merging groups at this share of the smallest split, since chains of copies can link most of a dataset.
 */
const LARGEST_GROUP = 0.25;

/** The field that a row needs. A row without a commit needs none: it is a commit of its own. */
const NEEDS: Record<SplitKey, "date" | "project" | undefined> = { time: "date", project: "project" };

/**
 * Joins the entries that share a value of a column, and returns the vulnerable groups that have no value. A benign
 * group without one can go anywhere, since many datasets give only vulnerable rows a CWE.
 */
function joinByColumn(groups: Groups, { entries }: Corpus, column: string): Group[] {
  const named = entries.flatMap((entry) =>
    entry.places.flatMap(({ row }) => valuesIn(cellIn(row, column)).map((value) => ({ entry, value }))),
  );
  if (named.length === 0) {
    const present = new Set(entries.flatMap(({ row }) => row.fields));
    if (present.has(column) && !entries[0].row.metadata)
      throw new InputError(`To split by ${JSON.stringify(column)}, set \`metadata\` to a list with it on reading.`);
    throw new InputError(
      `No row has a ${JSON.stringify(column)}. --by takes ${SPLIT_KEYS.join(", ")} or a column. ${listColumns([...present])}.`,
    );
  }
  for (const alike of groupBy(named, ({ value }) => valueKey(value)).values())
    groups.join(alike.map(({ entry }) => entry));
  const hasValue = new Set(named.map(({ entry }) => entry));
  return groups
    .list()
    .filter((group) => group.some(({ row }) => row.label) && !group.some((entry) => hasValue.has(entry)));
}

/** Gives each entry a split or a reason to drop it. It overwrites the entries' `part`. */
export function planSplit(corpus: Corpus, { by, wanted, seed, onProgress }: SplitRules): SplitPlan {
  const dropped: Drops = new Map();
  const drop = (groups: Group[], because: DroppedRow["because"]) => {
    for (const entry of groups.flat()) dropped.set(entry, { because });
  };
  const groups = new Groups(corpus.entries);
  groups.joinBy("commit");
  if (by === "project") groups.joinBy("project");
  if (!SPLIT_KEYS.includes(by)) drop(joinByColumn(groups, corpus, by), "no-value");
  const field = NEEDS[by];
  if (field) {
    drop(
      groups.list().filter((group) => group.every((entry) => valuesOf(entry, field).length === 0)),
      `no-${field}`,
    );
    if (dropped.size === corpus.entries.length) {
      throw new InputError(
        `No row has a ${field}${by === "time" ? " such as 2024-01-31" : ""}, which --by ${by} needs. ` +
          `Name its column with --${field}-column, or use --by commit.`,
      );
    }
  }
  const usable = () => groups.list().filter(([entry]) => !dropped.has(entry));

  let dealt: Group[][];
  if (by === "time") {
    const byTime = dealByTime(usable(), wanted);
    drop(byTime.straddling, "straddles-border");
    dealt = byTime.dealt;
  } else {
    const entries = corpus.entries.filter((entry) => !dropped.has(entry));
    for (const entry of entries) entry.part = "all";
    const near = findNearCopies(entries).map((finding) => finding.entries);
    for (const copies of [...near, ...sameCode(entries)].sort((a, b) => b.length - a.length)) {
      groups.join(copies, LARGEST_GROUP * Math.min(...wanted) * entries.length);
    }
    dealt = dealAtRandom(usable(), wanted, new Random("split", seed));
  }
  SPLIT_NAMES.forEach((split, i) => {
    for (const entry of dealt[i].flat()) entry.part = split;
  });

  // The order in which an audit reads the written files: its search for near-copies depends on it.
  const inPairedOnly = (entry: Entry) => Number(entry.places[0].file.data.paired);
  const ordered = corpus.entries.toSorted((a, b) => inPairedOnly(a) - inPairedOnly(b));
  for (;;) {
    const splits = recordOf(SPLIT_NAMES, (split) => ordered.filter((one) => one.part === split && !dropped.has(one)));
    const before = dropped.size;
    dropLeaks({ ...corpus, entries: Object.values(splits).flat() }, dropped, onProgress);
    if (dropped.size === before) return { splits, dropped };
  }
}

/**
 * For each leak that an audit would find, drops the rows in the earlier split, with the other halves of their pairs. A
 * leak into rows that were just dropped waits for the next round, when it may be gone.
 */
function dropLeaks(corpus: Corpus, dropped: Drops, onProgress?: OnProgress): void {
  const { findings } = runChecks(corpus, ["duplicate", "near-duplicate"], onProgress);
  for (const keptIn of ["test", "valid"] as const) {
    const leaks = findings.filter(({ between }) => between?.[1] === keptIn);
    for (const { check, entries } of leaks) {
      if (entries.some((entry) => entry.part === keptIn && dropped.has(entry))) continue;
      for (const entry of entries.filter(({ part }) => part !== keptIn)) {
        if (!dropped.get(entry)?.keptIn) {
          dropped.set(entry, { because: check === "duplicate" ? "copy" : "near-copy", keptIn });
        }
        if (entry.partner && !dropped.has(entry.partner)) dropped.set(entry.partner, { because: "other-half" });
      }
    }
  }
}
