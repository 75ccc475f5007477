import { chooseThreshold } from "../judge/tune.js";
import type { RunRecord } from "../records/run-record.js";
import { isTestSet, validationOf } from "../records/study-record.js";
import { AT_ONE_HALF, type Tuning } from "../records/tuning.js";
import { mapValues } from "../support/group-by.js";
import { figuresOn, judgeOn, type PredictedRun, type ScoredSets } from "./judge-runs.js";

/**
 * One set in the paper's four views, {raw, calibrated} × {0.5, τ*}. Scores on any scale have no probabilities of their
 * own, so their raw views are calibrated too.
 */
function scoresOn(set: string, sets: ScoredSets, { tunings, predictions }: PredictedRun & Pick<RunRecord, "tunings">) {
  const { rows, scoring } = sets;
  const fittedOn = validationOf(set, rows);
  const [tuned, valid] = [tunings[fittedOn], predictions[fittedOn]];
  const calibration = valid.kind === "any-scale" ? tuned.calibration : null;
  const view = (tuning: Tuning) => {
    const run = { predictions, tunings: { [fittedOn]: tuning } };
    const { metrics, undefinedMetrics, confusion, pairs } = figuresOn(set, sets, run);
    return { threshold: tuning.threshold, metrics, undefinedMetrics, confusion, pairs };
  };
  const entrant = { name: set, role: "detector", runs: [{ predictions, tunings }] } as const;
  const onPairs = rows[set].paired && isTestSet(set) ? judgeOn(set, sets, [entrant]).detectors[0] : null;
  return {
    fittedOn,
    ...tuned,
    views: {
      raw: view({ ...AT_ONE_HALF, calibration }),
      rawTuned: view({ calibration, ...chooseThreshold(rows[fittedOn].label, valid, calibration, scoring) }),
      calibrated: view({ ...AT_ONE_HALF, calibration: tuned.calibration }),
      calibratedTuned: view(tuned),
    },
    beyondLength: onPairs?.beyondLength ?? undefined,
  };
}

/** What `run.json` holds: the record, and figures that are there for people and are never read back. */
export function runJson(
  { format1: _, ...record }: RunRecord,
  rows: ScoredSets["rows"],
  predictions: PredictedRun["predictions"],
) {
  const { scoring, tunings } = record;
  const sets = mapValues(rows, (_, set) => scoresOn(set, { rows, scoring }, { tunings, predictions }));
  const anyScale = predictions.valid.kind === "any-scale";
  return { ...record, ...(anyScale && { anyScale }), scores: { options: scoring, sets } };
}

export type RunJson = ReturnType<typeof runJson>;
