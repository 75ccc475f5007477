import type { DataFile, Row } from "../data/row.js";
import { renumbered } from "../data/rows/pairing.js";
import { resamplingUnits } from "../metrics/units.js";
import type { Settings } from "../settings/settings.js";
import { groupBy } from "../support/group-by.js";
import { Random } from "../support/random.js";

export const SAMPLE_SETTINGS = ["sample", "sampleSeed"] as const;
export type SampleOptions = Partial<Pick<Settings, (typeof SAMPLE_SETTINGS)[number]>>;

/**
 * Takes whole commits, or else pairs or rows, in a seeded order until it has `sample` pairs (or rows, in an unpaired
 * file). A larger sample holds every smaller one. The rows keep their order, and one without an id gets its position.
 */
export function takeSample<R extends Row>(file: DataFile<R>, { sample, sampleSeed = 1 }: SampleOptions): DataFile<R> {
  const { rows, paired } = file;
  const wanted = (sample ?? Infinity) * (paired ? 2 : 1);
  if (wanted >= rows.length) return file;
  const column = <Key extends keyof Row>(key: Key) => rows.map((row) => row[key]);
  const { ofRow } = resamplingUnits({ label: rows.map(() => 0), pair: column("pair"), commit: column("commit") });
  const taken: number[] = [];
  for (const unit of new Random("sample", sampleSeed).shuffle([
    ...groupBy(rows.keys(), (row) => ofRow[row]).values(),
  ])) {
    if (taken.length < wanted) for (const row of unit) taken.push(row);
  }
  taken.sort((a, b) => a - b);
  const whole = { file: file.whole?.file ?? file, positions: taken.map((row) => file.whole?.positions[row] ?? row) };
  return {
    ...file,
    rows: renumbered(taken.map((row) => rows[row])),
    sample: { of: rows.length, seed: sampleSeed },
    whole,
  };
}
