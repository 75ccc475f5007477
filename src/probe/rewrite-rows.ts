import { partnersOf } from "../data/partners.js";
import type { DataFile, Row } from "../data/row.js";
import { languageOf } from "../languages/languages.js";
import { Choices } from "../languages/rewrite.js";
import type { ChangeName, Coverage } from "../records/probe.js";
import type { OnProgress } from "../support/progress.js";

/** The data under one rewrite. */
export interface Version {
  name: ChangeName;
  coverage: Coverage;
  /** The new text of each row that has one, by rising position. */
  texts: Map<number, string>;
}

const REPORT_EVERY = 256;

/** Applies each rewrite, alone, to each row. Only the placebo, which is for vulnerable halves, is told more than the code. */
export async function rewriteRows(
  { rows }: Pick<DataFile<Row>, "rows">,
  names: readonly ChangeName[],
  seed: number,
  onProgress?: OnProgress,
): Promise<Version[]> {
  const versions = names.map(
    (name): Version => ({ name, coverage: { rows: 0, rewritten: 0, unsafe: 0, unsupported: 0 }, texts: new Map() }),
  );
  const report = (done: number) =>
    onProgress?.({ type: "progress", task: "Rewriting", done, total: rows.length, unit: "rows" });
  const partners = partnersOf(rows.map(({ pair }) => pair));
  for (const [position, row] of rows.entries()) {
    if (position % REPORT_EVERY === 0) report(position);
    const partner = partners[position];
    const fix = row.label === 1 && partner !== null ? rows[partner].func : undefined;
    const choices = new Choices(seed, row.func);
    const known = languageOf(row)?.rewrites ?? [];
    for (const { name, coverage, texts } of versions) {
      if (name === "placebo" && fix === undefined) continue;
      const rewrite = known.find((candidate) => candidate.name === name);
      const text = await rewrite?.apply(row.func, choices, name === "placebo" ? fix : undefined);
      coverage.rows++;
      if (text === undefined) coverage.unsupported++;
      else if (text === null) coverage.unsafe++;
      else if (text !== row.func) coverage.rewritten = texts.set(position, text).size;
    }
  }
  report(rows.length);
  return versions;
}
