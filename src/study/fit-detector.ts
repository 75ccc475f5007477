import { fitBaseline, isBaseline } from "../detectors/linear/baselines.js";
import { saveEncoderFiles, weightsPath } from "../model/prepare-encoder.js";
import type { Logits } from "../records/logits.js";
import type { RunRecord } from "../records/run-record.js";
import type { BaselineSettings, EncoderSettings } from "../records/run-settings.js";
import type { OnProgress } from "../support/progress.js";
import type { Inputs } from "../train/inputs.js";
import type { Reader } from "./readers.js";
import type { StudyData } from "./study-data.js";
import type { Lane } from "./workers.js";

export interface FitOptions {
  data: StudyData;
  /** Where the model goes; null keeps none. */
  modelFolder: string | null;
  onProgress: OnProgress;
}

/** What fitting any detector gives. */
export interface Fitted extends Pick<RunRecord, "modelRevision" | "training" | "device" | "versions"> {
  logits: Record<string, Logits>;
  losses: number[];
}

export async function fitBaselineDetector({ model }: BaselineSettings, options: FitOptions): Promise<Fitted> {
  const { data, modelFolder, onProgress } = options;
  if (!isBaseline(model)) throw new Error(`There is no baseline ${model}.`);
  const baseline = await fitBaseline(model, data.train.rows, data.sets.valid.rows, { onProgress });
  const logits = Object.fromEntries(Object.entries(data.sets).map(([set, file]) => [set, baseline.score(file.rows)]));
  if (modelFolder) await baseline.save(modelFolder);
  return { logits, losses: [], training: null, modelRevision: null, device: "cpu", versions: {} };
}

export async function fitEncoder(
  settings: EncoderSettings,
  options: FitOptions & { reader: Reader; lane: Lane; state: { path: string; everySeconds: number } },
): Promise<Fitted> {
  const { data, modelFolder, onProgress, reader, lane, state } = options;
  const { config, weights, revision } = reader.encoder;
  const train = await reader.labelledInputs(data.train, settings);
  const valid = await reader.labelledInputs(data.sets.valid, settings);
  const sets: Record<string, Inputs> = {};
  for (const [set, file] of Object.entries(data.sets)) sets[set] = await reader.inputs(file, settings);

  const recipe = { settings, train, valid, microBatchTokens: lane.batchTokens, state };
  await lane.worker.run("open", { config, weights, ...settings });
  const training = await lane.worker.run("fineTune", recipe, onProgress);
  const logits: Record<string, Logits> = {};
  for (const [set, inputs] of Object.entries(sets)) {
    logits[set] = await lane.worker.run("score", { inputs, batchTokens: lane.batchTokens }, onProgress);
  }
  if (modelFolder) await lane.worker.run("save", weightsPath(modelFolder));
  await lane.worker.run("close", null);
  if (modelFolder) await saveEncoderFiles(modelFolder, reader.encoder);
  const { losses, ...totals } = training;
  return {
    logits,
    losses,
    training: { ...totals, steps: losses.length, microBatchTokens: lane.batchTokens, threads: lane.device.threads },
    modelRevision: revision,
    device: lane.device.name,
    versions: { torch: lane.worker.engine.torch.version },
  };
}
