import { halvesOf } from "../data/partners.js";
import type { Row } from "../data/row.js";
import { type Commit, readCommit } from "../git/history.js";
import { ObjectStore } from "../git/object-store.js";
import { isC } from "../languages/row-texts.js";
import type { ContextCounts, Lack } from "../records/context.js";
import { groupBy } from "../support/group-by.js";
import type { OnProgress } from "../support/progress.js";
import { type ContextLimits, chooseContext } from "./choose-context.js";
import { locateFunction } from "./locate-function.js";
import { accountFor, type Outcome } from "./outcomes.js";
import type { Relations } from "./relations.js";
import { revisionsOf } from "./revisions.js";

/** All that is read of a row, which leaves out its label. */
export interface Wanted extends Pick<Row, "func" | "commit" | "file" | "language" | "pair"> {
  repository: string | null;
}

type Options = Required<ContextLimits> & { onProgress?: OnProgress };

/** Each row's context, or why it has none. */
export async function findContexts(
  rows: readonly Wanted[],
  { onProgress, ...limits }: Options,
): Promise<{ outcomes: Outcome[]; counts: ContextCounts }> {
  const outcomes = new Map<Wanted, Outcome>();
  const unparsed = new Set<string>();
  const settle = (row: Wanted, outcome: Outcome) => {
    outcomes.set(row, outcome);
    onProgress?.({ type: "progress", task: "Finding context", done: outcomes.size, total: rows.length, unit: "rows" });
  };
  for (const row of rows) if (!isC(row) || !row.repository) settle(row, isC(row) ? "no-repository" : "other-language");
  const sought = rows.filter((row) => !outcomes.has(row));
  for (const [repository, own] of groupBy(sought, (row) => row.repository as string)) {
    const store = await ObjectStore.open(repository);
    try {
      const visits = await planVisits(store, own, settle);
      const revisions = revisionsOf(
        store,
        visits.flatMap(({ trees }) => trees),
        (path) => unparsed.add(path),
      );
      for (const { trees, rows } of visits) {
        const matches = new Map<Wanted, Match>();
        for (const _ of trees) {
          const relations: Relations | null = (await revisions.next()).value;
          for (const row of rows) matches.set(row, betterMatch(matches.get(row), relations, row, limits));
        }
        for (const [row, { outcome }] of matches) settle(row, outcome);
      }
    } finally {
      await store.close();
    }
  }
  const all = rows.map((row) => outcomes.get(row) as Outcome);
  // Context on one half alone would give the label away.
  for (const halves of halvesOf(rows)) {
    const found = halves.filter((half) => typeof all[half] !== "string");
    if (found.length === 1) all[found[0]] = "other-half";
  }
  return { outcomes: all, counts: accountFor(all, limits, unparsed) };
}

/** For each commit, from the oldest: its rows, and the trees of its first parent and of itself. */
async function planVisits(store: ObjectStore, all: readonly Wanted[], settle: (row: Wanted, lack: Lack) => void) {
  const visits: { commit: Commit; trees: string[]; rows: Wanted[] }[] = [];
  for (const [hash, rows] of groupBy(all, ({ commit }) => /^[\da-f]{4,64}\b/i.exec(commit ?? "")?.[0])) {
    const commit = hash === undefined ? "none" : await readCommit(store, hash);
    if (typeof commit === "string") {
      const lacks = { none: "no-commit", missing: "unknown-commit", ambiguous: "ambiguous-commit" } as const;
      for (const row of rows) settle(row, lacks[commit]);
      continue;
    }
    const parent = commit.parents.length > 0 ? await readCommit(store, commit.parents[0]) : commit;
    // Without the parent, only fixed functions could be found.
    if (typeof parent === "string") for (const row of rows) settle(row, "parent-missing");
    else visits.push({ commit, trees: [parent.tree, commit.tree], rows });
  }
  return visits.sort((a, b) => a.commit.time - b.commit.time);
}

interface Match {
  score: number;
  outcome: Outcome;
}

/**
 * A row takes the revision that matches its text best, and the parent where both do. So a function that the commit
 * leaves alone shares its revision with the vulnerable ones.
 */
function betterMatch(
  earlier: Match | undefined,
  relations: Relations | null,
  row: Wanted,
  limits: Required<ContextLimits>,
): Match {
  if (!relations) return { score: Infinity, outcome: "objects-missing" };
  const { definitions, score } = locateFunction(relations.index, row);
  const [own] = definitions;
  if (earlier && earlier.score > score) return earlier;
  if (definitions.some(({ file }) => file !== own.file)) return { score, outcome: "several-files" };
  if (earlier?.score === score) return earlier;
  return { score, outcome: own ? chooseContext(relations, own, limits) : "not-found" };
}
