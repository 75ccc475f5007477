import { z } from "zod";
import { CONTEXT_MODES } from "../data/context.js";
import { PAPER_STRATEGIES, PRECISIONS, REMEDIES, STRATEGY_NAMES } from "../records/run-settings.js";
import { namedColumnsSchema, studyScoringSchema } from "../records/scores.js";
import { columnsSchema } from "../records/table-columns.js";
import { allWith, axis, count, listOf, numeric, type Setting, studyExecution, text, word } from "./setting.js";
import { SLURM_SETTINGS } from "./slurm-settings.js";
import { TRAINING_FREE_SETTINGS } from "./training-free-settings.js";

const scoring = studyScoringSchema.shape;
const choice = <Schema extends z.ZodDefault<z.ZodEnum>>(schema: Schema, value: string) => ({
  schema,
  value,
  help: `${schema.description}: ${schema.unwrap().options.join(", ")}`,
});
const share = (schema: z.ZodOptional<z.ZodNumber>) => ({
  schema: numeric(schema.unwrap()).optional(),
  value: "share",
  help: `${schema.description}`,
});
const columns = ({ description }: z.ZodType) =>
  ({ schema: listOf(word).optional(), value: "columns", help: `${description}`, list: true, studyOnly: true }) as const;

const AXES = allWith(axis, {
  model: {
    schema: listOf(text).optional(),
    value: "model",
    help: "codebert, graphcodebert, unixcoder, modernbert, codet5, tiny, a hub id or a folder; lines, length, metrics, tokens; llm:NAME, flawfinder, cppcheck, semgrep or 'run:PROGRAM ARG…' (default: codebert; tiny on the sample)",
  },
  strategy: {
    schema: listOf(z.enum(STRATEGY_NAMES)).default([...PAPER_STRATEGIES]),
    value: "name",
    help: "how to handle class imbalance: baseline (no rebalancing), class-weights, undersample, oversample or focal; or gce for noisy labels",
    defaultHelp: "all but gce",
  },
  reading: {
    schema: listOf(z.enum(REMEDIES.reading)).default(["head"]),
    value: "way",
    help: "head, a function's first tokens, or windows, which cover all of it",
  },
  context: {
    schema: listOf(z.enum(CONTEXT_MODES)).default(["none"]),
    value: "which",
    help: "what a detector reads beside a function: none, its real context, or shuffled, which is another function's",
  },
  trainWindows: {
    schema: listOf(count(1)).default([8]),
    value: "count",
    help: "the most windows of a row in one training step; scoring reads them all",
  },
  text: {
    schema: listOf(z.enum(REMEDIES.text)).default(["raw"]),
    value: "form",
    help: "raw, or compact: no comments, and whitespace collapsed",
  },
  objective: {
    schema: listOf(z.enum(REMEDIES.objective)).default(["pointwise"]),
    value: "name",
    help: "pointwise; pairwise, which also ranks a function above its fix; or lines, which points at what the fix changes",
  },
  prefix: {
    schema: listOf(z.enum(REMEDIES.prefix)).default(["none"]),
    value: "name",
    help: "none, or encoder-only, which UniXcoder's authors put before the text",
  },
  lora: {
    schema: listOf(count(0)).default([0]),
    value: "rank",
    help: "train low-rank adapters of this rank and freeze the model; 0 trains all its weights",
  },
  lr: {
    schema: listOf(numeric(z.number().positive())).optional(),
    value: "rate",
    help: "the peak learning rate (default: 2e-5; 2e-4 with --lora; 2e-3 for tiny)",
  },
  maxLength: {
    schema: listOf(count(3)).optional(),
    value: "tokens",
    help: "the input's length",
    defaultHelp: "each model's own: 512 for RoBERTa, BERT and T5, up to 8192 for ModernBERT and decoders",
  },
  batchSize: { schema: listOf(count(1)).default([16]), value: "rows", help: "rows per optimizer step" },
  epochs: {
    schema: listOf(numeric(z.int().min(1).max(100_000, "the limit is 100,000 epochs"))).default([5]),
    value: "count",
    help: "passes over the training rows",
  },
  warmupSteps: {
    schema: listOf(count(0)).default([0]),
    value: "count",
    help: "steps over which the rate rises from 0",
  },
  seed: { schema: listOf(count(0)).default([1, 2, 3]), value: "number", help: "the random seed" },
});

/** Every setting of `study` and `train`. The key `maxLength` is the flag `--max-length` and the file key `max-length`. */
export const SETTINGS = {
  preset: {
    schema: z.enum(["paper", "primevul", "modern"]).optional(),
    value: "name",
    help: "the grid to start from: paper, primevul (its own recipe), or modern (ModernBERT and CodeT5 beside UniXcoder)",
    studyOnly: true,
  },
  data: {
    schema: text.optional(),
    value: "folder",
    help: "a folder of splits, primevul for the hub's copy, sample-long or sample-context (default: the built-in synthetic sample)",
  },
  paired: { schema: z.boolean().optional(), help: "use the paired files alone" },
  trainSet: {
    schema: z.enum(["full", "paired"]).optional(),
    value: "file",
    help: "choose the training file separately: full, paired",
  },
  extraTest: { schema: listOf(text).optional(), value: "files", help: "further labelled files to score", list: true },
  sample: {
    schema: count(1).optional(),
    value: "count",
    help: "score a seeded sample of this many pairs, or functions of a file without pairs, in whole commits",
    studyOnly: true,
  },
  sampleSeed: { schema: count(0).default(1), value: "number", help: "the seed of that sample", studyOnly: true },
  ...AXES,
  oneFactor: {
    schema: z.boolean().default(false),
    help: "an ablation: start from each list's first value, and change one setting at a time, for each model, context and seed",
    studyOnly: true,
  },
  keepEpoch: {
    schema: z.enum(["last", "best-f1"]).default("last"),
    value: "rule",
    help: "which epoch's model is scored: last, or best-f1 on validation",
  },
  commitContext: {
    schema: z.boolean().default(false),
    help: "put the commit message before each function; it comes from the fix, so results are marked",
  },
  precision: {
    schema: z.enum(["auto", ...PRECISIONS]).default("auto"),
    value: "type",
    help: "fp32, bf16 or fp16; auto takes the device's fastest",
  },
  thresholdRule: choice(scoring.thresholdRule, "rule"),
  thresholds: choice(scoring.thresholds, "where"),
  calibration: choice(scoring.calibration, "method"),
  fprBudget: {
    schema: numeric(scoring.fprBudget.unwrap()).default(scoring.fprBudget.parse(undefined)),
    value: "rate",
    help: `${scoring.fprBudget.description}`,
  },
  effort: share(scoring.effort),
  prevalence: share(scoring.prevalence),
  invalid: {
    schema: scoring.invalid,
    value: "rule",
    help: "what a row that a detector leaves unanswered counts as: benign, vulnerable, wrong",
    defaultHelp: "benign",
    studyOnly: true,
  },
  cutoff: { schema: scoring.cutoff, value: "date", help: `${scoring.cutoff.description}`, studyOnly: true },
  sliceBy: columns(namedColumnsSchema.shape.sliceBy),
  groupBy: columns(namedColumnsSchema.shape.groupBy),
  note: {
    schema: text.optional(),
    value: "text",
    help: "what a reader of the results must know, such as where the labels come from",
  },
  // The library's `columns` already names the data's columns.
  tableColumns: {
    schema: columnsSchema,
    alias: "columns",
    value: "names",
    help: `${columnsSchema.description}`,
    list: true,
    studyOnly: true,
  },
  out: {
    schema: text.optional(),
    value: "folder",
    help: "where results go (default: under results/)",
    execution: true,
  },
  device: {
    schema: listOf(text.regex(/^(auto|cpu|mps|cuda(:\d+)?)$/, "expected auto, cpu, mps, cuda or cuda:N")).default([
      "auto",
    ]),
    value: "device",
    help: "auto, cpu, mps, cuda or cuda:N",
    studyHelp: "a study runs on each of a comma list at once",
    list: true,
    execution: true,
  },
  jobs: {
    schema: count(1).optional(),
    value: "count",
    help: "runs at once, spread over the devices (default: one on each; for tiny, one a core, up to 4)",
    ...studyExecution,
  },
  threads: {
    schema: count(1).optional(),
    value: "count",
    help: "CPU threads of each run (default: the cores, shared among the jobs)",
    execution: true,
  },
  microBatchTokens: {
    schema: count(1).optional(),
    value: "tokens",
    help: "split a batch past this size and add up its gradients, to save memory (default: 4096 on a CPU, else 8192; less for large models)",
    execution: true,
  },
  saveEvery: {
    schema: numeric(z.number().nonnegative()).default(600),
    value: "seconds",
    help: "how often a run saves the state that it resumes from",
    execution: true,
  },
  shard: {
    schema: text
      .regex(/^\d+\/[1-9]\d*$/, "expected i/n, such as 1/4")
      .refine((shard) => Number(shard.split("/")[0]) <= Number(shard.split("/")[1]), "i is greater than n")
      .optional(),
    value: "i/n",
    help: "do the i-th of n shares of the runs; count from 0 or from 1, since n/n is 0/n",
    ...studyExecution,
  },
  replace: {
    schema: z.boolean().default(false),
    help: "accept a grid that leaves out runs finished in this folder; they stay, but leave its summary",
    ...studyExecution,
  },
  keepModels: {
    schema: z.enum(["none", "best", "all"]).default("none"),
    value: "which",
    help: "the weights to keep: none, all, or best, each model's with the highest validation MCC",
    ...studyExecution,
  },
  ...TRAINING_FREE_SETTINGS,
  ...SLURM_SETTINGS,
} as const satisfies Record<string, Setting>;

export type SettingName = keyof typeof SETTINGS;
export type Settings = { [Name in SettingName]: z.output<(typeof SETTINGS)[Name]["schema"]> };

type OneOrMany<Value> = Value extends readonly (infer Item)[] ? Item | readonly Item[] : Value;
/** Settings as a caller gives them. */
export type GivenSettings = { [Name in SettingName]?: OneOrMany<Settings[Name]> };

export const SETTING_ENTRIES = Object.entries(SETTINGS) as [SettingName, Setting][];
