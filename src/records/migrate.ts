// All knowledge of format 1 lives here. Its files are never rewritten, but are brought up to date as they are read.
import { existsSync } from "node:fs";
import { open } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { z } from "zod";
import type { Predictions } from "../data/predictions/options.js";
import { remarksFrom, rowRemarksSchema } from "../data/predictions/remarks.js";
import type { DataFile, Row } from "../data/row.js";
import { nameKey } from "../data/table/columns.js";
import { measure } from "../metrics/measure.js";
import { DamageError } from "../support/errors.js";
import { readJson } from "../support/files.js";
import { mapValues } from "../support/group-by.js";
import type { Audit } from "./audit.js";
import { margins, readLogits } from "./logits.js";
import { type Note, notesAt } from "./notes.js";
import type { RunSettings } from "./run-settings.js";
import { verifyFile } from "./stored-json.js";
import { AT_ONE_HALF, applyTuning } from "./tuning.js";

/** Wraps a schema so that it also reads format 1. `step` gets the fields in `shape`, and returns those to change. */
function fromFormat1<Shape extends z.ZodRawShape>(shape: Shape, step: (old: z.output<z.ZodObject<Shape>>) => object) {
  const old = z.looseObject({ ...shape, formatVersion: z.literal(1) });
  return <Schema extends z.ZodType>(schema: Schema) =>
    z.preprocess((json) => {
      const { data } = old.safeParse(json);
      return data ? { ...data, ...step(data as z.output<z.ZodObject<Shape>>) } : json;
    }, schema);
}

/** Thresholds were once sought only on the grid, and never among the scores. */
const scoring = z.looseObject({ thresholds: z.string().default("grid"), calibration: z.string() });
const tuning = { cutoff: z.number().nullable().default(null) };
const checksums = z.record(z.string(), z.string()).optional();

/** Adds the study's scoring to its stored command, since the defaults have changed since it was recorded. */
export const migratedStudy = fromFormat1(
  { scoring, command: z.array(z.string()).default([]) },
  ({ scoring, command }) => {
    const unsaid = (["calibration", "thresholds"] as const).filter((name) => !command.includes(`--${name}`));
    return { command: [...command, ...unsaid.flatMap((name) => [`--${name}`, scoring[name]])] };
  },
);

const metrics = z.record(z.string(), z.number().nullable());
const view = z.object({ metrics });
const setScores = z.looseObject({
  ...tuning,
  fittedOn: z.string(),
  views: z.object({ raw: view, calibratedTuned: view }),
});

/** What it takes to read the predictions of a run that has only its logits and answers. */
export const format1RunSchema = z.object({
  kind: z.enum(["hard", "any-scale", "logit"]),
  /** Each set's metrics before calibration. They stand in for checksums, where a run has none. */
  rawMetrics: z.record(z.string(), metrics),
});

/** Drops the checksum of an adapter's config. In format 1 it covered the base model's path, which users may change. */
const withoutAdapterConfig = (all: Record<string, string> = {}) =>
  Object.entries(all).filter(([name]) => basename(name) !== "adapter_config.json");

export const migratedRun = fromFormat1(
  {
    scores: z.object({ options: scoring, sets: z.record(z.string(), setScores) }),
    hardLabels: z.boolean().default(false),
    anyScale: z.boolean().optional(),
    checksums,
  },
  ({ scores: { options, sets }, hardLabels, anyScale, checksums }) => ({
    scoring: options,
    tunings: Object.fromEntries(Object.entries(sets).filter(([set, { fittedOn }]) => set === fittedOn)),
    validMcc: sets.valid?.views.calibratedTuned.metrics.mcc,
    checksums: Object.fromEntries(withoutAdapterConfig(checksums)),
    format1: {
      kind: hardLabels ? "hard" : anyScale ? "any-scale" : "logit",
      rawMetrics: mapValues(sets, ({ views }) => views.raw.metrics),
    },
  }),
);

const answerSchema = rowRemarksSchema.extend({ flag: z.number().nullish() });

/** Reads a format 1 run's predictions: the scores from its logits, and any flags and remarks from its answers. */
export async function readFormat1Predictions(
  paths: { logits: string; answers: string },
  { kind, rawMetrics }: z.infer<typeof format1RunSchema>,
  checksums: Record<string, string>,
  { set, rows, labels }: { set: string; rows: number; labels?: readonly number[] },
): Promise<Predictions> {
  const [ofLogits, ofAnswers] = [paths.logits, paths.answers].map((path) => checksums[basename(path)]);
  if (ofLogits) await verifyFile(paths.logits, ofLogits);
  const predictions = { kind, scores: margins(await readLogits(paths.logits, rows)), flags: null };
  if (!ofLogits && labels && !givesMetrics(predictions, labels, rawMetrics[set])) {
    throw new DamageError(paths.logits, "it no longer gives the figures that run.json recorded");
  }
  if (!ofAnswers) return predictions;
  await verifyFile(paths.answers, ofAnswers);
  const read: z.infer<typeof answerSchema>[] = [];
  for await (const line of (await open(paths.answers)).readLines()) read.push(answerSchema.parse(JSON.parse(line)));
  const hasFlags = read.some(({ flag }) => flag !== undefined);
  const flags = hasFlags ? Uint8Array.from(read, ({ flag }) => flag ?? 0) : null;
  return { ...predictions, ...remarksFrom(read), flags };
}

/** Whether predictions give the recorded metrics. Brier notices any changed probability, and ROC-AUC extreme ones. */
function givesMetrics(predictions: Predictions, labels: readonly number[], recorded: z.infer<typeof metrics>): boolean {
  if (predictions.scores.some(Number.isNaN)) return false;
  const now = measure({ labels: Uint8Array.from(labels), pairs: [] }, applyTuning(predictions, AT_ONE_HALF), 0);
  return (["brier", "rocAuc", "accuracy"] as const).every(
    (name) => Math.abs((now[name] ?? 0) - (recorded[name] ?? 0)) < 1e-12,
  );
}

const WEIGHT_FILES = ["model.safetensors", "adapter_model.safetensors"];
const verdict = z.looseObject({ length: z.unknown().default(null) });

/**
 * A format 1 model stored only its weights' checksum. The others come from its run's record, if that is still there.
 */
export async function migratedModel(folder: string) {
  const runSchema = z.object({ id: z.string(), checksums });
  const run = await readJson(join(dirname(folder), "run.json"), runSchema).catch(() => null);
  const measured = z.looseObject({ verdict, pairedVerdict: verdict.nullable() }).optional();
  return fromFormat1({ ...tuning, measured, runId: z.string(), weightsChecksum: z.string().optional() }, (old) => {
    const ofRun = withoutAdapterConfig(run?.id === old.runId ? run.checksums : {})
      .filter(([name]) => dirname(name) === "model")
      .map(([name, checksum]) => [basename(name), checksum]);
    const weights = WEIGHT_FILES.find((name) => existsSync(join(folder, name))) ?? WEIGHT_FILES[0];
    return {
      checksums: { ...Object.fromEntries(ofRun), ...(old.weightsChecksum && { [weights]: old.weightsChecksum }) },
    };
  });
}

/** An older baseline without `readsLanguages` was fitted on all code read as C, so it must still read code that way. */
export const migratedBaseline = fromFormat1({ readsLanguages: z.boolean().optional() }, ({ readsLanguages }) => ({
  language: readsLanguages ? undefined : "c",
}));

/** Finds a test set's copies of training rows in the study's audit, for older studies whose rows do not list them. */
export function copiesInAudit(
  { files, findings, extraSets }: Audit,
  set: string,
  { train, [set]: own }: Record<string, { file: string; sha256: string }>,
): number[] | undefined {
  if (!set.startsWith("test"))
    return extraSets.find(({ sha256, seen }) => sha256 === own.sha256 && seen[0] === train.sha256)?.rows;
  if (![train, own].every((input) => files.some(({ sha256 }) => sha256 === input.sha256))) return undefined;
  const leaks = findings.filter(({ check, scope }) => scope === "leak" && check.endsWith("duplicate"));
  const copies = leaks.flatMap(({ rows }) => {
    const rowsOf = (split: string, { file }: typeof own) =>
      rows.filter((row) => row.split === split).flatMap((row) => [row, row.alsoIn].filter((at) => at?.file === file));
    return rowsOf("train", train).length > 0 ? rowsOf("test", own).flatMap((place) => place?.row ?? []) : [];
  });
  return [...new Set(copies)];
}

/** Turns the plain sentences of an older evaluation into notes with codes. */
export function messagesOf({ notes, data }: { notes: string[]; data: { warnings: string[] } }): Note[] {
  const notesOf = (level: Note["level"], texts: string[]) => texts.flatMap((text) => notesAt(level, { uncoded: text }));
  return [...notesOf("warning", data.warnings), ...notesOf("note", notes)];
}

/**
 * Extra values for a run's id. They mark the cases in which an earlier release read other text from the same bytes, so
 * that its runs are not reused. `languageOf` is undefined for a language that vulnassay does not read.
 */
export function runIdMarks(
  files: Record<string, DataFile>,
  codeColumn: string | undefined,
  languageOf: (row: Row) => string | undefined,
): (settings: RunSettings) => object {
  const languages = new Set(Object.values(files).flatMap(({ rows }) => [...new Set(rows.map(languageOf))]));
  languages.delete("c");
  const processed = Object.keys(codeColumn ? {} : files).filter((set) => {
    const { columns, rows } = files[set];
    return (
      nameKey(columns?.func ?? "") === nameKey("processed_func") &&
      rows[0].fields.map(nameKey).includes(nameKey("func_before"))
    );
  });
  return ({ text, kind, model }) => ({
    compactsOnlyC: (languages.size > 0 && text === "compact") || undefined,
    readsLanguages:
      ([...languages].some(Boolean) && (text === "compact" || (kind === "baseline" && model !== "length"))) ||
      undefined,
    processed: processed.length > 0 ? processed : undefined,
  });
}

/** A saved model's identity, in the form that it had in format 1. It is part of run ids, which must not change. */
export function modelIdentity(own: unknown, record: { checksums: Record<string, string> } | null): unknown {
  const weightsChecksum = WEIGHT_FILES.map((name) => record?.checksums[name]).find(Boolean);
  const identity = [
    own,
    record && { ...record, formatVersion: 1, checksums: undefined, budgets: undefined, weightsChecksum },
  ];
  return JSON.parse(JSON.stringify(identity, (key, value) => (key === "lora" && value === 0 ? undefined : value)));
}

/** Ignores a reply marked `isCut`. Older releases stored the answer to a shortened prompt under the whole one too. */
export function migratedReply<Schema extends z.ZodType>(schema: Schema) {
  return z.preprocess((json) => (z.object({ isCut: z.literal(true) }).safeParse(json).success ? null : json), schema);
}

/**
 * Whether an LLM's run counts as finished even without its stored answers. Format 1 runs do, and are not paid again.
 */
export function standsWithoutAnswers({ format1 }: { format1?: unknown }): boolean {
  return format1 !== undefined;
}
