import type { StrategyName } from "./run-settings.js";
import type { StudyRecord } from "./study-record.js";

/** What a dry run reports. */
export interface StudyPlan extends Pick<StudyRecord, "preset" | "data" | "notes"> {
  /** The grid's cells, and how many of them have to be trained. */
  plan: { runs: number; distinct: number };
  /** The values of each axis. */
  grid: Record<string, (string | number)[]>;
  /** Groups of strategies that are one run on this training set. */
  sameStrategies: StrategyName[][];
  baselineNames: string[];
  estimate?: Estimate;
}

/** The time of all the distinct runs, from steps measured on this machine. */
export interface Estimate {
  seconds: number;
  device: string;
  precision: string;
  jobs: number;
}
