import { inputsOf } from "../data/input.js";
import { type IdentifiedRun, kindOfRun } from "../detectors/kinds.js";
import { readAllPredictions } from "../records/run-predictions.js";
import { readRun } from "../records/run-record.js";
import type { Settings } from "../settings/settings.js";
import type { SharedContext } from "./execute-run.js";
import { isFinished, setResultsAside, whileClaimed } from "./run-folder.js";

/**
 * Reopens a finished run if the stored answers that it rests on have changed. Its results are set aside and not
 * deleted, since they were paid for and the server may be gone.
 */
export async function reopenIfStale(
  folder: string,
  { id, name, settings: run }: IdentifiedRun,
  { data, settings, onProgress }: SharedContext & { settings: Settings },
): Promise<void> {
  const { isStale } = kindOfRun(run);
  if (!isStale || !isFinished(folder)) return;
  await whileClaimed(folder, async () => {
    const found = await readRun(folder);
    if (found.state !== "done" || found.record.id !== id) return;
    const predictions = await readAllPredictions(folder, found.record, data.rows);
    const sets = Object.keys(data.sets);
    const finished = {
      record: found.record,
      rows: sets.flatMap((set) => inputsOf(data.sets[set], run)),
      scores: sets.flatMap((set) => [...predictions[set].scores]),
      responses: sets.flatMap((set) => predictions[set].responses ?? []),
    };
    if (!(await isStale(run, settings, data.train, finished))) return;
    const aside = await setResultsAside(folder);
    const message = `The stored answers of ${name} are missing, have changed or are now read otherwise, so it is done again. Its results are set aside in ${aside}.`;
    onProgress?.({ type: "note", message });
  });
}
