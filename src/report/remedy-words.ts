import { REMEDIES, REMEDY_NAMES, type Remedies, type RemedyName } from "../records/run-settings.js";

/** What a run with each remedy does. */
const MEANINGS: Record<RemedyName, string> = {
  reading: "reads the whole function in overlapping windows",
  text: "drops comments and collapses whitespace",
  objective: "also learns to rank each vulnerable function above its fix",
  prefix: "starts each input with <encoder-only>",
};

/** The remedies that any of the runs has. */
export function remediesUsed(runs: readonly Remedies[]): RemedyName[] {
  return REMEDY_NAMES.filter((name) => runs.some((run) => run[name] !== REMEDIES[name][0]));
}

/** Explains the marks in the runs' names. Empty where there are none. */
export function remedyKey(runs: readonly Remedies[]): string {
  const marks = remediesUsed(runs).map((name) => `+${REMEDIES[name][1]} ${MEANINGS[name]}`);
  return marks.length > 0 ? `${marks.join("; ")}.` : "";
}
