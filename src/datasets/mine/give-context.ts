import type { ContextLimits } from "../../context/choose-context.js";
import { findContexts } from "../../context/find-contexts.js";
import { itemsOf } from "../../context/outcomes.js";
import type { MinedRow, MineManifest } from "../../records/mine.js";
import type { OnProgress } from "../../support/progress.js";

interface Options extends Required<ContextLimits> {
  repository: string;
  onProgress?: OnProgress;
}

/** Sets the context of each row, and so of the pairs' halves, which are among the rows. */
export async function giveContext(
  { rows, pairs }: { rows: readonly MinedRow[]; pairs: readonly MinedRow[][] },
  { repository, ...options }: Options,
): Promise<MineManifest["context"]> {
  const pairOf = new Map(pairs.flatMap((halves, pair) => halves.map((half) => [half, pair])));
  const wanted = rows.map((row) => ({
    func: row.func,
    language: row.language,
    file: row.file_name,
    pair: pairOf.get(row) ?? null,
    repository,
    commit: row.commit_id,
  }));
  const { outcomes, counts } = await findContexts(wanted, options);
  for (const [place, row] of rows.entries()) row.context = itemsOf(outcomes[place]);
  const without = outcomes.flatMap((reason, row) => (typeof reason === "string" ? { idx: rows[row].idx, reason } : []));
  return { ...counts, without };
}
