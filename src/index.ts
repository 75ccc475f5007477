export { type AuditOptions, auditDataset } from "./audit/audit-dataset.js";
export { loadTokenizers } from "./audit/encodings.js";
export { addContext, type ContextOptions } from "./context/add-context.js";
export type { ContextItem, ContextMode, Definition } from "./data/context.js";
export type { Input, InputRows } from "./data/input.js";
export { loadDataset } from "./data/load-dataset.js";
export type { Predictions } from "./data/predictions/options.js";
export { type ReadOptions, readDataFile, readRows } from "./data/read-file.js";
export { type PredictionOptions, readPredictions } from "./data/read-predictions.js";
export type { DataFile, Dataset, LabelledRow, Row } from "./data/row.js";
export { sampleDataset } from "./data/sample/sample-dataset.js";
export { writePredictions } from "./data/write-predictions.js";
export { type CleanOptions, cleanDataset } from "./datasets/clean-dataset.js";
export { type ExportOptions, type ExportResult, exportFunctions } from "./datasets/export-functions.js";
export { type MineOptions, mineRepository } from "./datasets/mine/mine-repository.js";
export { type SplitOptions, splitDataset } from "./datasets/split/split-dataset.js";
export { type Example, writeExample } from "./datasets/write-example.js";
export type { Detector, Prediction, SavedModel } from "./detectors/detector.js";
export { type Baseline, type BaselineName, fitBaseline, loadBaseline } from "./detectors/linear/baselines.js";
export { loadModel } from "./detectors/load-model.js";
export {
  type CompareOptions,
  compare,
  type EvaluateOptions,
  evaluate,
  evaluateSets,
  type SetsOptions,
  type TableOptions,
} from "./evaluate/evaluate.js";
export { type MetricsOptions, metrics } from "./evaluate/metrics.js";
export type { Metrics } from "./metrics/metric-table.js";
export { type PowerOptions, power } from "./power/power.js";
export { type ProbeOptions, probe, writeRewrites } from "./probe/probe.js";
export type { Audit, Finding } from "./records/audit.js";
export type { CleanManifest } from "./records/clean-manifest.js";
export type { ContextResult } from "./records/context.js";
export type { CostEstimate, CostEstimate as Quote } from "./records/cost-estimate.js";
export type { Failure, FindingKind, GateKind } from "./records/finding-kinds.js";
export { failingFindings } from "./records/finding-kinds.js";
export type { Difference, Result } from "./records/judgement.js";
export type { LineResult } from "./records/lines.js";
export type { MinedRow, MineManifest } from "./records/mine.js";
export type { Note } from "./records/notes.js";
export type { Power } from "./records/power.js";
export type { Probe } from "./records/probe.js";
export type { Reported } from "./records/reported.js";
export type { ReviewDeal } from "./records/review.js";
export type { ModelReview, ReviewEstimate } from "./records/review-estimate.js";
export type { RankedFunction, Scan } from "./records/scan.js";
export type { SplitManifest } from "./records/split-manifest.js";
export type { StudyPlan } from "./records/study-record.js";
export type { Verdict } from "./records/verdict.js";
export type { PageOptions } from "./report/document.js";
export type {
  Comparison,
  Evaluation,
  FileJudgementJson as FileJudgement,
  JudgedStudy,
  JudgementJson as Judgement,
  Summary,
} from "./report/json.js";
export { writeAuditPage } from "./report/views/audit/audit-document.js";
export {
  writeEvaluation,
  writeEvaluationPage,
} from "./report/views/evaluation.js";
export { type FormatTableOptions, formatTable } from "./report/views/format-table.js";
export { writeProbePage } from "./report/views/probe.js";
export { formatScan, type ScanFormat, writeScan, writeScanPage } from "./report/views/scan.js";
export { type ReportedOptions, reported } from "./reported/reported.js";
export { type DealOptions, dealReview } from "./review/deal-review.js";
export { type EstimateOptions, estimateNoise } from "./review/estimate-noise.js";
export { type JudgeOptions, judgeReview } from "./review/judge-review.js";
export { quoteScan, type ScanOptions, scan } from "./scan/scan.js";
export { estimateStudy } from "./study/estimate.js";
export { reportStudy } from "./study/finish-study.js";
export type { BestModel } from "./study/keep-models.js";
export { planStudy, type StudyOptions } from "./study/plan.js";
export { type PredictOptions, type PredictResult, predict, quotePredict } from "./study/predict.js";
export type { RunJson as RunRecord } from "./study/run-json.js";
export { runStudy, type StudyResult } from "./study/run-study.js";
export { type SetupOptions, type SetupResult, setup } from "./study/setup.js";
export { planSubmission, type Submission, type SubmissionPlan, submitStudy } from "./study/slurm/submit-study.js";
export { type RunStatus, type StudyStatus, studyStatus } from "./study/study-status.js";
export { summarizeStudy } from "./study/summarize-study.js";
export { type TrainOptions, type TrainResult, trainDetector } from "./study/train-detector.js";
export { InputError, RunError } from "./support/errors.js";
export type { OnProgress, ProgressEvent } from "./support/progress.js";
