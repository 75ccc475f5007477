import { dirname, join } from "node:path";
import { BASELINE_NAMES } from "../detectors/linear/baselines.js";
import { testSet } from "../evaluate/basis.js";
import { type Judged, judge } from "../evaluate/judge.js";
import { tunedAnswers, validationOf } from "../evaluate/score-run.js";
import { flagsAt } from "../metrics/confusion.js";
import { rocAuc } from "../metrics/ranking.js";
import { bootstrapOptionsSchema } from "../records/judgement.js";
import { type Logits, margins, readLogits } from "../records/logits.js";
import type { MeasuredFigures } from "../records/model-record.js";
import { type RunRecord, runFiles } from "../records/run-record.js";
import type { RunSettings } from "../records/run-settings.js";
import type { OnProgress } from "../support/progress.js";
import { fitBaselineDetector } from "./fit-detector.js";
import { identify } from "./identity.js";
import { isFinished } from "./run-folder.js";
import type { StudyData } from "./study-data.js";

export interface MeasureOptions {
  /** The run's. */
  folder: string;
  data: StudyData;
  onProgress?: OnProgress;
}

type LogitsBySet = Record<string, Logits>;

/** The figures that travel with a saved model: those of its test file, and its verdict against the baselines. */
export async function measureModel(
  record: RunRecord,
  logits: LogitsBySet,
  options: MeasureOptions,
): Promise<MeasuredFigures> {
  const { dataset, rows, inputs } = options.data;
  const rivals = new Map<string, LogitsBySet>();
  for (const name of rivalsOf(record.settings)) rivals.set(name, await baselineLogits(name, options));

  const judgeOn = (set: string): Judged => {
    const valid = validationOf(set, rows);
    const merit = (scored: LogitsBySet) => rocAuc(rows[valid].label, margins(scored[valid])) ?? 0;
    const [[name, best]] = [...rivals].sort(([, a], [, b]) => merit(b) - merit(a));
    const detector = { name: record.id, runs: [tunedAnswers(margins(logits[set]), record.scores.sets.valid)] };
    // A verdict compares rankings, so the rival's flags play no part.
    const rivalScores = margins(best[set]);
    const rival = { name, runs: [{ scores: rivalScores, probabilities: null, flags: flagsAt(rivalScores, 0) }] };
    const basis = { ...bootstrapOptionsSchema.parse({}), ...record.scores.options };
    return judge(testSet(rows[set], basis), { detectors: [detector], baselines: [], rival }).detectors[0];
  };

  const { metrics, intervals, verdict } = judgeOn("test");
  return {
    data: dataset.name,
    synthetic: dataset.synthetic,
    ...inputs.test,
    precision: metrics.precision,
    recall: metrics.recall,
    falsePositiveRate: metrics.falsePositiveRate,
    intervals: { precision: intervals.precision, recall: intervals.recall },
    verdict,
    pairedVerdict: "test-paired" in rows ? judgeOn("test-paired").verdict : null,
  };
}

/** A baseline must beat the others. `length` is its own rival, since being as good as length is no success. */
function rivalsOf({ kind, model }: RunSettings): readonly string[] {
  if (kind === "encoder") return BASELINE_NAMES;
  return model === "length" ? [model] : BASELINE_NAMES.filter((name) => name !== model);
}

const fitted = new WeakMap<StudyData, Map<string, Promise<LogitsBySet>>>();

/** From the baseline's finished run beside this one, as in a study. Else it is fitted, once for a command. */
async function baselineLogits(
  model: string,
  { folder, data, onProgress = () => {} }: MeasureOptions,
): Promise<LogitsBySet> {
  const settings = { kind: "baseline", model } as const;
  const sibling = join(dirname(folder), identify(settings, null, data).name);
  if (isFinished(sibling)) {
    const read = async (set: string) => [set, await readLogits(runFiles(sibling).logits(set))] as const;
    // A damaged baseline must not cost a trained model.
    const saved = await Promise.all(Object.keys(data.sets).map(read)).catch(() => null);
    if (saved) return Object.fromEntries(saved);
  }
  const known = fitted.get(data) ?? new Map<string, Promise<LogitsBySet>>();
  const logits =
    known.get(model) ??
    fitBaselineDetector(settings, { data, modelFolder: null, onProgress }).then((fit) => fit.logits);
  fitted.set(data, known.set(model, logits));
  return logits;
}
