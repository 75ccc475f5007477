import type { Predictions } from "../data/predictions/options.js";
import { commitKeys } from "../metrics/commit-keys.js";
import { mean, sum } from "../metrics/statistics.js";
import { notesAt } from "../records/notes.js";
import { onlyRows, rowsWithout, type ScoredRows } from "../records/scored-rows.js";
import { InputError } from "../support/errors.js";
import { groupBy, groupKnown, mapValues } from "../support/group-by.js";
import { counted, listOf } from "../support/text.js";
import { type Entrant, judge, type RowsToJudge } from "./judge.js";
import type { JudgeOptions } from "./tune.js";

export const SIZE_BASELINE = "size";

/** The rows of each group, and the groups as the rows of a set. */
interface Grouped {
  members: number[][];
  rows: ScoredRows;
}

/** The name of each row's group, or null if the row lacks a value. Both halves of a pair get the same name. */
function groupNames({ groupBy: columns = {}, pair, label }: ScoredRows): (string | null)[] {
  const keyed = Object.entries(columns).map(([name, cells]) => {
    const keyOf = /^commit/i.test(name) ? commitKeys(cells) : (cell: string) => cell;
    return cells.map((cell) => cell && keyOf(cell));
  });
  const own = label.map((_, row) =>
    keyed.every((cells) => cells[row]) ? keyed.map((cells) => cells[row]).join(", ") : null,
  );
  const ofPair = groupKnown(own.keys(), (row) => (own[row] === null ? null : pair[row]));
  return own.map((name, row) => own[ofPair.get(pair[row])?.[0] ?? row] ?? name);
}

/** A group is vulnerable if any of its rows is. Among pairs, a group's flawed halves and its fixes form a pair of groups. */
function grouped(file: ScoredRows, leftOut: readonly number[] = []): Grouped {
  const names = groupNames(file);
  const byName = groupKnown(rowsWithout(file, leftOut), (row) => names[row]);
  const groups = [...byName.values()].flatMap((rows, place) => {
    const isPaired = rows.every((row) => file.pair[row] !== null);
    const versions = isPaired ? [...groupBy(rows, (row) => file.label[row]).values()] : [rows];
    return versions.map((members) => ({ members, pair: isPaired ? place : null }));
  });
  const members = groups.map((group) => group.members);
  const over = <Cell, Value>(column: readonly Cell[], merge: (cells: Cell[]) => Value) =>
    members.map((rows) => merge(rows.map((row) => column[row])));
  const known = (cells: (string | null)[]) => [...new Set(cells)].filter((cell) => cell !== null).sort();
  const shared = (cells: (string | null)[]) => (known(cells).length === 1 ? known(cells)[0] : null);
  const holding = (rows?: readonly number[]) => {
    const marked = new Set(rows);
    return rows && [...members.keys()].filter((group) => members[group].some((row) => marked.has(row)));
  };
  // A group's first vulnerable row gives it its label, and the commit that it is resampled with.
  const leaders = members.map((rows) => rows.find((row) => file.label[row]) ?? rows[0]);
  const rows = {
    ...onlyRows(file, leaders),
    idx: leaders.map((row) => names[row]),
    pair: groups.map(({ pair }) => pair),
    project: over(file.project, shared),
    cwe: over(file.cwe, (lists) => known(lists.flat())),
    date: file.date && over(file.date, (dates) => known(dates).at(-1) ?? null),
    length: over(file.length, sum),
    lineCounts: file.lineCounts && over(file.lineCounts, sum),
    metadata: file.metadata && mapValues(file.metadata, (column) => over(column, shared)),
    copies: holding(file.copies),
    copiesInValidation: holding(file.copiesInValidation),
  };
  return { members, rows };
}

/**
 * Each group's highest score. One unanswered row makes its group unanswered, except under `--invalid benign`, where
 * that row cannot be the highest.
 */
function highest({ kind, scores, flags }: Predictions, { members }: Grouped, { invalid }: JudgeOptions): Predictions {
  const top = (rows: number[]) => {
    const all = rows.map((row) => scores[row]);
    const answered = all.filter((score) => !Number.isNaN(score));
    return (invalid === "benign" && answered.length > 0 ? answered : all).reduce((a, b) => Math.max(a, b));
  };
  const isFlagged = (rows: number[]) => Number(rows.some((row) => flags?.[row] && !Number.isNaN(scores[row])));
  return { kind, scores: Float64Array.from(members, top), flags: flags && Uint8Array.from(members, isFlagged) };
}

/** The size baseline. A larger group is likelier to hold a vulnerable row, and to get a high score by luck. */
function bySize({ members }: Grouped): Predictions {
  const sizes = members.map(({ length }) => length);
  const usual = mean(sizes);
  return {
    kind: "any-scale",
    scores: Float64Array.from(sizes, Math.log),
    flags: Uint8Array.from(sizes, (size) => +(size > usual)),
  };
}

/** What a reader must know of how the groups were made. */
function groupNotes({ test: file, leftOut = [] }: RowsToJudge, by: string[], { members }: Grouped) {
  const inGroups = members.flat().length;
  const blank = rowsWithout(file, leftOut).length - inGroups;
  const isMixed = (rows: number[]) =>
    [file.project, file.commit].some((column) => groupKnown(rows, (row) => column[row]).size > 1);
  const mixed = by.some((name) => /file|path/i.test(name)) ? members.filter(isMixed).length : 0;
  return notesAt("warning", {
    groups: `Each row or function here is a group by ${listOf(by)}, of ${counted(inGroups, "function")} in all. A group has its highest score, and is vulnerable if any of its functions is.`,
    "no-group":
      blank > 0 && `Left out, since they have no ${listOf(by, "disjunction")}: ${counted(blank, "function")}.`,
    "mixed-groups":
      mixed > 0 &&
      `Files of one name from several projects or commits are joined in ${counted(mixed, "group")}. Add project or commit to --group-by to keep them apart.`,
  });
}

/** Like `judge`, but if the rows have a `groupBy` it judges their groups, and tunes thresholds on groups too. */
export const judgeGroups: typeof judge = (given, entrants, options) => {
  if (!given.test.groupBy) return judge(given, entrants, options);
  const by = Object.keys(given.test.groupBy);
  const [test, valid] = [grouped(given.test, given.leftOut), given.valid ? grouped(given.valid) : undefined];
  for (const [set, groups] of Object.entries({ test, validation: valid })) {
    if (!groups || new Set(groups.rows.label).size === 2) continue;
    const [rows, advice] =
      set === "test"
        ? ["test rows", `Add a column for smaller groups, as in --group-by ${by},COLUMN`]
        : ["validation rows, or the training rows that stand in for them,", "Give other validation data"];
    const kind = groups.rows.label[0] ? "without" : "with";
    throw new InputError(`By ${listOf(by)}, the ${rows} form no group ${kind} a vulnerable row. ${advice}.`);
  }
  const ofGroups: Entrant[] = entrants.map((entrant) => ({
    ...entrant,
    runs: entrant.runs.map((run) => ({
      origin: run.origin,
      test: highest(run.test, test, options),
      valid: valid && run.valid && highest(run.valid, valid, options),
    })),
  }));
  ofGroups.push({
    name: SIZE_BASELINE,
    role: "baseline",
    runs: [{ test: bySize(test), valid: valid && bySize(valid) }],
  });
  const rows = { test: test.rows, valid: valid?.rows ?? null, contrasts: given.contrasts };
  const judged = judge(rows, ofGroups, { ...options, groupBy: by });
  const hidesRows =
    options.invalid === "benign" &&
    entrants.some(({ runs }) => runs.some((run) => run.test.scores.includes(Number.NaN)));
  judged.judgement.messages.unshift(
    ...groupNotes(given, by, test),
    ...notesAt("warning", {
      "unanswered-in-groups": hidesRows && "A group counts as unanswered only if all its functions are.",
    }),
  );
  return judged;
};
