export { type CompareOptions, type Comparison, compare } from "./evaluate/compare.js";
export { type EvaluateOptions, type Evaluation, evaluate } from "./evaluate/evaluate.js";
export { summarizeStudy } from "./evaluate/summarize-study.js";
export type { Verdict } from "./records/judgement.js";
export type { Metrics } from "./records/scores.js";
export type { Summary } from "./records/summary.js";
export { InputError, RunError } from "./support/errors.js";
export type { OnProgress, ProgressEvent } from "./support/progress.js";
