import { basename } from "node:path";
import { checkCommitContext, rowTexts } from "../../data/commit-context.js";
import { contextSetting } from "../../data/context.js";
import type { InputRows } from "../../data/input.js";
import type { EncoderConfig } from "../../model/architectures/architecture.js";
import { architectureOf, defaultInputLength } from "../../model/architectures/architectures.js";
import type { PreparedEncoder } from "../../model/prepare-encoder.js";
import {
  adaptersPath,
  paddingToSave,
  prepareEncoder,
  prepareTiny,
  saveEncoderFiles,
  TINY,
  weightsPath,
} from "../../model/prepare-encoder.js";
import { readModelRecord } from "../../records/model-record.js";
import type { InputFile } from "../../records/run-record.js";
import type { EncoderSettings, Precision, StrategyName } from "../../records/run-settings.js";
import {
  encoderSettingsSchema,
  loraMark,
  REMEDY_NAMES,
  remediesIn,
  remediesOf,
  STRATEGY_NAMES,
} from "../../records/run-settings.js";
import { InputError } from "../../support/errors.js";
import type { OnProgress } from "../../support/progress.js";
import { slug, toFlags } from "../../support/text.js";
import type { DeviceInfo } from "../../torch/open-device.js";
import { cutRows, fingerprints, type Inputs, type LabelledInputs, windowsWithTruth } from "../../train/inputs.js";
import { resolveStrategy } from "../../train/strategies.js";
import { type ReadyWorker, Workers } from "../../train/workers.js";
import { type Detector, fromLogits, type SavedModel } from "../detector.js";
import type { Kind, LoadOptions, RunContext } from "../kind.js";
import { cellsOf, fineTunings, pinnedModel, sourceOf } from "./grid.js";
import { InputBuilder, type InputSettings } from "./input-builder.js";
import { withUnreadLines } from "./token-lines.js";

/** How a checkpoint that another tool trained is read. */
function plainInput(config: EncoderConfig): InputSettings {
  return {
    reading: "head",
    text: "raw",
    prefix: "none",
    maxLength: defaultInputLength(config),
    commitContext: false,
    context: "none",
  };
}

/** Whether a checkpoint's labels say that class 0 is the vulnerable one. In all that vulnassay trains, class 1 is. */
function vulnerableComesFirst({ config }: PreparedEncoder): boolean {
  const labels = config.json.id2label as Record<string, unknown> | undefined;
  return /^(vul|insecure|unsafe|defect|bug)/i.test(String(labels?.[0]));
}

/** Scores a file with the encoder that a worker has open. */
async function score(
  { worker, batchTokens }: ReadyWorker,
  config: EncoderConfig,
  file: InputRows,
  inputs: Inputs,
  onProgress?: OnProgress,
) {
  const { logits, lines } = await worker.run("score", { inputs, batchTokens: batchTokens(config) }, onProgress);
  return { logits, ...(lines && { lines: file.rows.map(({ func }, row) => withUnreadLines(lines[row], func)) }) };
}

/** A warning if, in more than a tenth of the pairs, the model reads none of the changed lines. */
function unreadTruth(train: LabelledInputs): string[] {
  if (!train.truth) return [];
  const pairs = train.labels.length / 2;
  const unread = pairs - train.truth.filter((_, row) => windowsWithTruth(train, row).length > 0).length;
  if (unread <= pairs / 10) return [];
  const remedy = train.reading === "head" ? " --reading windows reads whole functions." : "";
  return [
    `In ${unread} of the ${pairs} training pairs no changed line is read, so they add no pointing loss.${remedy}`,
  ];
}

function fineTuning(
  builder: InputBuilder,
  settings: EncoderSettings,
  { worker, state, onProgress }: RunContext,
): Detector {
  const encoder = builder.encoderFor(settings);
  const { config, weights } = encoder;
  let started: ReadyWorker;
  return {
    name: settings.model,
    async open() {
      started = await worker();
      const { seed, precision, lora } = settings;
      await started.worker.run("open", { config, weights, seed, precision, lora });
    },
    async fit(trainFile, validFile) {
      const { worker, device, batchTokens } = started;
      const microBatchTokens = batchTokens(config);
      const train = await builder.trainingInputs(trainFile, settings);
      const valid = await builder.labelledInputs(validFile, settings);
      for (const message of unreadTruth(train)) onProgress({ type: "warning", message });
      const recipe = { settings, train, valid, microBatchTokens, state };
      const { losses, ...totals } = await worker.run("fineTune", recipe, onProgress);
      return {
        losses,
        training: { ...totals, steps: losses.length, microBatchTokens, threads: device.threads },
        architecture: { modelType: config.family, pooling: architectureOf(config).pooling(config) },
        device: device.name,
        versions: { torch: worker.engine.torch.version },
      };
    },
    async predict(file) {
      // Without the messages that it was trained on, it would still give scores, and wrong ones.
      if (settings.commitContext) checkCommitContext(file);
      const scored = await score(started, config, file, await builder.inputs(file, settings), onProgress);
      return { ...scored, ...fromLogits(scored.logits) };
    },
    async save(folder) {
      // A model that started from nothing has no base for adapters to name, so they are added into its weights.
      const adapters = weights ? settings.lora : 0;
      if (adapters) await started.worker.run("saveAdapters", adaptersPath(folder));
      else await started.worker.run("save", weightsPath(folder));
      await saveEncoderFiles(folder, encoder, adapters);
    },
    // After a failure the worker has ended, and holds nothing.
    close: () => (started.worker.isRunning ? started.worker.run("close", null) : undefined),
  };
}

/** Scores in the training precision if the device is fast at it, so that the run's scores are reproduced. */
function scoringPrecision({ name, precision }: DeviceInfo, trainedIn: Precision = "fp32"): Precision {
  return trainedIn === precision || (trainedIn === "fp16" && name.startsWith("cuda")) ? trainedIn : "fp32";
}

function untrained({ name, config }: PreparedEncoder): InputError {
  const withDecoder = String(config.json.architectures) === "T5ForSequenceClassification";
  return new InputError(
    withDecoder
      ? `${name} classifies with T5's decoder, and vulnassay runs the encoder alone. Score with transformers, and evaluate that file.`
      : `${name} has no trained two-class classifier, so its scores would be random. Train it first.`,
  );
}

async function loadNetwork(source: string, options: LoadOptions): Promise<Omit<SavedModel, "context">> {
  const { onProgress } = options;
  const encoder = await prepareEncoder(source, onProgress);
  const { name, config, weights, adapters, folder } = encoder;
  if (!encoder.trained) throw untrained(encoder);
  const record = folder ? await readModelRecord(folder) : null;
  const plain = plainInput(config);
  const usual = { ...plain, reading: options.foreignReading ?? plain.reading, ...record?.settings };
  const names = Object.keys(plain) as (keyof InputSettings)[];
  const changed = names.filter((key) => (options.input[key] ?? usual[key]) !== usual[key]);
  const input: InputSettings = { ...usual, ...Object.fromEntries(changed.map((key) => [key, options.input[key]])) };
  if (record && changed.length > 0) {
    const flags = changed.map((key) => toFlags({ [key]: usual[key] }).join(" ")).join(" and ");
    const message = `${source} was trained with ${flags}. Its saved calibration and threshold were fitted that way, and may not hold for these inputs.`;
    onProgress?.({ type: "warning", message });
  }

  const builder = new InputBuilder(encoder, [input], onProgress);
  const tokensOf = (file: InputRows) =>
    builder.inputs(file, { ...input, objective: config.scoresLines ? "lines" : undefined });
  const workers = new Workers(options, onProgress);
  let opened: Promise<ReadyWorker> | null = null;
  const open = async () => {
    const started = await workers.get(0);
    const asked = options.precision;
    const precision = asked === "auto" ? scoringPrecision(started.device, record?.settings.precision) : asked;
    await started.worker.run("open", { config, weights, adapters, precision, seed: 0, scoringOnly: true });
    return started;
  };
  return {
    name,
    identity: [encoder.revision, { ...input, context: contextSetting(input.context).context }],
    record,
    input,
    asTrained: changed.length === 0,
    fingerprints: async (file) => fingerprints(await tokensOf(file)),
    async predict(file) {
      const inputs = await tokensOf(file);
      // The engine starts only when there is something to score.
      opened ??= open();
      const { logits, ...named } = await score(await opened, config, file, inputs, onProgress);
      const ordered = !record && vulnerableComesFirst(encoder) ? logits.map((_, index) => logits[index ^ 1]) : logits;
      return { ...fromLogits(ordered), ...named, cut: cutRows(inputs) };
    },
    close() {
      opened = null;
      return workers.close();
    },
  };
}

/** The first strategy that does to a training set exactly what `strategy` does. */
export function canonicalStrategy(strategy: StrategyName, { rows, vulnerable }: InputFile): StrategyName {
  const effect = (name: StrategyName) =>
    JSON.stringify(resolveStrategy(name, { benign: rows - vulnerable, vulnerable }));
  return STRATEGY_NAMES.find((name) => effect(name) === effect(strategy)) ?? strategy;
}

/** A transformer that is fine-tuned on the engine. Any name that no other kind takes is a model folder or a hub id. */
export const network: Kind = {
  role: "detector",
  version: 1,
  usesEngine: true,
  readsContext: true,

  takes: () => true,

  async plan(model, grid, lengthOf) {
    return cellsOf(model, { ...grid, maxLength: grid.maxLength ?? [await lengthOf(model)] });
  },

  identify(asked, train) {
    const settings = encoderSettingsSchema.parse(asked);
    settings.strategy = canonicalStrategy(settings.strategy, train);
    const { model, strategy, lr, maxLength, batchSize, epochs, seed, reading, lora } = settings;
    const recipe = `lr${lr.toExponential()}_L${maxLength}_b${batchSize}_e${epochs}`;
    const unused = REMEDY_NAMES.filter((name) => !remediesOf(settings).includes(name));
    const marks = [...loraMark(settings), ...remediesIn(settings)];
    return {
      settings,
      name: [slug(basename(sourceOf(model))), strategy, ...marks, recipe, `seed${seed}`].join("_"),
      unhashed: [...unused, ...(reading === "head" ? ["trainWindows"] : []), ...(lora === 0 ? ["lora"] : [])],
    };
  },

  async prepare(cells, { train, revisions, onProgress }) {
    const [{ model }] = cells;
    const inputs = fineTunings(cells);
    const encoder = await (model === TINY
      ? prepareTiny(rowTexts(train, inputs[0].commitContext))
      : prepareEncoder(pinnedModel(model, revisions), onProgress));
    if (encoder.adapters) {
      throw new InputError(
        `${encoder.name} holds adapters, which predict and scan take. To train, name their base model, with --lora for new ones.`,
      );
    }
    const builder = new InputBuilder(encoder, inputs, onProgress);
    // This throws now if the model could not be saved after training.
    for (const cell of inputs) paddingToSave(builder.encoderFor(cell));
    return {
      revision: encoder.revision,
      inputs: builder,
      detectorOf: (settings, context) => fineTuning(builder, encoderSettingsSchema.parse(settings), context),
    };
  },

  load: loadNetwork,
};
