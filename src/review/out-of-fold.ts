import { sameCode } from "../audit/checks/check.js";
import { findNearCopies } from "../audit/checks/near-copies.js";
import { mix } from "../audit/code-tokens.js";
import type { Entry, Pair } from "../audit/corpus.js";
import { Groups } from "../audit/groups.js";
import { CodeTable } from "../detectors/linear/code-table.js";
import { fitFeatures, matrixOf } from "../detectors/linear/features.js";
import { decisionFunction, FIT } from "../detectors/linear/logistic-regression.js";
import { type SparseMatrix, sharedMatrix } from "../detectors/linear/sparse-matrix.js";
import { isConstant } from "../metrics/calibration.js";
import { remembered } from "../support/group-by.js";
import { runTask, type ThreadOptions } from "../support/pool.js";
import { Random } from "../support/random.js";

const FOLDS = 5;
/** The inverse strength of the penalty. */
const C = 3;

/** Each entry's fold. Pairs, commits and copies stay in one, so that no row is predicted from its own label. */
export function foldsOf(entries: readonly Entry[]): Map<Entry, number> {
  const groups = new Groups(entries);
  for (const copies of sameCode(entries)) groups.join(copies);
  // A chain of near-copies, or a placeholder for a commit, could otherwise join most of the data.
  const limit = entries.length / FOLDS;
  groups.joinBy("commit", entries, limit);
  for (const finding of findNearCopies(entries)) groups.join(finding.entries, limit);
  const folds = new Map<Entry, number>();
  for (const [place, group] of new Random("folds").shuffle(groups.list()).entries())
    for (const entry of group) folds.set(entry, place % FOLDS);
  return folds;
}

/** Each entry's log-odds of being vulnerable, by the `tokens` baseline as fitted on the other folds. */
export async function predictRows(entries: readonly Entry[], folds: Map<Entry, number>, options: ThreadOptions) {
  const rows = entries.map(({ row }) => row);
  const code = { rows, table: await CodeTable.of(rows, options) };
  const x = matrixOf(fitFeatures({ countNames: ["characters"], tokens: true }, code), code);
  const examples = entries.map((entry) => ({ label: entry.row.label, fold: folds.get(entry) }));
  return outOfFold(x, examples, options);
}

/** For each pair, the log-odds that its change runs the way that the other folds' fixes do. */
export async function predictDirections(pairs: readonly Pair[], folds: Map<Entry, number>, options: ThreadOptions) {
  // Every second pair is shown turned round, as an example of the other class.
  const examples = pairs.map(({ fixed }, place) => ({ label: place % 2, fold: folds.get(fixed) }));
  const changes = pairs.map(({ vulnerable, fixed }, place) =>
    examples[place].label ? tokenChange(vulnerable, fixed) : tokenChange(fixed, vulnerable),
  );
  const margins = await outOfFold(matrixOfChanges(changes), examples, options);
  return margins.map((margin, place) => (examples[place].label ? margin : -margin));
}

/** How many more times each token, and each two in a row, occur in `after`. */
function tokenChange(before: Entry, after: Entry): [feature: number, change: number][] {
  const changes = new Map<number, number>();
  const count = ({ tokens }: Entry, step: number) => {
    for (const [at, token] of tokens.entries())
      for (const feature of [token, mix(token) + (tokens[at + 1] ?? 0)])
        changes.set(feature, (changes.get(feature) ?? 0) + step);
  };
  count(before, -1);
  count(after, 1);
  return [...changes].filter(([, change]) => change !== 0);
}

/** A row holds the signs of its changes at unit length, so that the size of a fix counts for nothing. */
function matrixOfChanges(changes: readonly (readonly [number, number])[][]): SparseMatrix {
  const columns = new Map<number, number>();
  const x = sharedMatrix(changes.length, 0, changes.flat().length);
  let end = 0;
  for (const [row, own] of changes.entries()) {
    for (const [feature, change] of own) {
      x.columns[end] = remembered(columns, feature, () => columns.size);
      x.values[end++] = Math.sign(change) / Math.sqrt(own.length);
    }
    x.offsets[row + 1] = end;
  }
  return { ...x, width: columns.size };
}

/** Each row's log-odds by a logistic regression on the other folds. NaN where those lack a class. */
async function outOfFold(x: SparseMatrix, examples: { label: number; fold?: number }[], options: ThreadOptions) {
  const margins = new Float64Array(examples.length).fill(Number.NaN);
  for (let fold = 0; fold < FOLDS; fold++) {
    const others = [...examples.keys()].filter((row) => examples[row].fold !== fold);
    const labels = Uint8Array.from(others, (row) => examples[row].label);
    if (isConstant(labels)) continue;
    const problem = { x: rowsOf(x, others), labels, c: C };
    const weights = await runTask(FIT, problem, { ...options, size: 20 * x.values.length });
    for (const [row, margin] of decisionFunction(x, weights).entries())
      if (examples[row].fold === fold) margins[row] = margin;
  }
  return margins;
}

function rowsOf(x: SparseMatrix, rows: readonly number[]): SparseMatrix {
  const part = sharedMatrix(rows.length, x.width, x.values.length);
  for (const [place, row] of rows.entries()) {
    const [start, end] = [x.offsets[row], x.offsets[row + 1]];
    part.columns.set(x.columns.subarray(start, end), part.offsets[place]);
    part.values.set(x.values.subarray(start, end), part.offsets[place]);
    part.offsets[place + 1] = part.offsets[place] + end - start;
  }
  return part;
}
