import type { Truth } from "../metrics/bootstrap.js";
import type { OwnFlags } from "../records/judgement.js";
import { untuned } from "../records/tuning.js";
import { recordOf } from "../support/group-by.js";
import { meanPairs, measure, metricSpreads } from "./measure.js";
import type { JudgeOptions, Run, TunedRun } from "./tune.js";
import { outputsAt, outputsUnder } from "./tune.js";

const FLAG_METRICS = ["precision", "recall", "falsePositiveRate", "f1", "mcc"] as const;

interface Judged {
  /** The labels of all the set's rows, the rows that are judged, and their truth. */
  labels: readonly number[];
  kept: readonly number[];
  truth: Truth;
}

/** Papers report an LLM's own YES, and engineers see every finding. Undefined unless a threshold took their place. */
export function judgeOwnFlags(
  { labels, kept, truth }: Judged,
  runs: readonly Run[],
  tuned: readonly TunedRun[],
  options: JudgeOptions,
): OwnFlags | undefined {
  const speaks = runs.length > 0 && runs.every(({ test }) => test.flags && (test.responses ?? test.findings));
  if (!speaks || tuned.every(({ tuning }) => tuning.thresholdSource === "file")) return undefined;
  const measured = runs.map(({ test }) =>
    measure(truth, outputsAt(outputsUnder(test, untuned(test), labels, options.invalid), kept), options.fprBudget),
  );
  const spreads = metricSpreads(measured.map(({ metrics }) => metrics));
  return {
    metrics: recordOf(FLAG_METRICS, (name) => spreads[name].mean),
    pairs: meanPairs(measured.map(({ pairs }) => pairs)),
  };
}
