import { existsSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { InputError, nullIfDamaged } from "../support/errors.js";
import { publicCommand, withoutPaths } from "../support/paths.js";
import type { Audit } from "./audit.js";
import type { CostEstimate } from "./cost-estimate.js";
import { type Encoding, pairExcerptSchema } from "./excerpt.js";
import { migratedStudy } from "./migrate.js";
import { inputFileSchema, type RunState } from "./run-record.js";
import { publicSettings, runSettingsSchema, type StrategyName } from "./run-settings.js";
import type { ScoredRows } from "./scored-rows.js";
import { studyScoringSchema } from "./scores.js";
import { formatVersion, readStored } from "./stored-json.js";
import { columnsSchema } from "./table-columns.js";

/** One cell of the grid. Cells that are provably the same run name the same folder. */
const plannedRunSchema = z.object({
  settings: runSettingsSchema,
  /** Its folder's name under `runs/`. */
  run: z.string().regex(/^\w[\w.+-]*$/),
});
type PlannedRun = z.infer<typeof plannedRunSchema>;

const studyRecordSchema = z.object({
  formatVersion,
  preset: z.string().nullable(),
  /** The command's words that run this study again. */
  command: z.array(z.string()),
  data: z.object({
    name: z.string(),
    synthetic: z.boolean(),
    /** What the user says must go with any result on it. */
    note: z.string().optional(),
    /** `train` and each scored set: `valid`, `test`, `valid-paired`, `test-paired` and `extra-<name>`. */
    inputs: z.record(z.string().regex(/^[\w.-]+$/), inputFileSchema),
  }),
  /** The commit of each hub model, by its id. A resumed study keeps to these. */
  revisions: z.record(z.string(), z.string()).optional(),
  scoring: studyScoringSchema,
  /** The metrics that the user chose for the table to quote. */
  tableColumns: columnsSchema,
  /** The detectors' runs, then the baselines. */
  plan: z.array(plannedRunSchema),
  /** What a reader of the results must know, in sentences. */
  notes: z.array(z.string()),
});
export type StudyRecord = z.infer<typeof studyRecordSchema>;

/** A study's record without absolute paths. */
export function publicStudy(study: StudyRecord): StudyRecord {
  const peers = study.plan.map(({ settings }) => settings);
  return {
    ...study,
    command: publicCommand(study.command),
    plan: study.plan.map(({ settings, run }) => ({ settings: publicSettings(settings, peers), run })),
    notes: study.notes.map((note) => (note === study.data.note ? note : withoutPaths(note))),
  };
}

/** The files of a study's folder. */
export function studyFiles(folder: string) {
  return {
    record: join(folder, "study.json"),
    summary: join(folder, "summary.json"),
    runsCsv: join(folder, "runs.csv"),
    audit: join(folder, "audit.json"),
    slurm: join(folder, "slurm"),
    wrongPairs: join(folder, "wrong-pairs.json"),
    page: join(folder, "report.html"),
    reportFiles: join(folder, "report-files.json"),
    rows: (set: string) => join(folder, "rows", `${set}.json`),
    run: (name: string) => join(folder, "runs", name),
  };
}

export async function readStudyRecord(folder: string): Promise<StudyRecord> {
  const path = studyFiles(folder).record;
  if (!existsSync(folder)) throw new InputError(`There is no folder ${folder}.`);
  if (!existsSync(path)) throw new InputError(`${folder} is not a study's folder: it has no study.json.`);
  return publicStudy(await readStored(path, migratedStudy(studyRecordSchema)));
}

/** What a new command must know of the study that its folder holds. */
export type EarlierStudy = Pick<StudyRecord, "data" | "revisions" | "scoring" | "plan">;

/** Recovers a study's record from its last summary. Null if that is missing or damaged. */
export async function studyInSummary(folder: string): Promise<EarlierStudy | null> {
  const schema = studyRecordSchema.pick({ data: true, scoring: true }).extend({ runs: z.array(plannedRunSchema) });
  const summary = await readStored(studyFiles(folder).summary, migratedStudy(schema)).catch(nullIfDamaged);
  return summary && { data: summary.data, scoring: summary.scoring, plan: summary.runs };
}

export type StudyRun = PlannedRun & RunState;
export type FinishedRun = Extract<StudyRun, { state: "done" }>;

/** A study's saved records, without any predictions. */
export interface SavedStudy {
  folder: string;
  study: StudyRecord;
  rows: Record<string, ScoredRows>;
  audit: Audit | null;
  /** In the order of the plan. */
  runs: StudyRun[];
}

export function isDone(run: StudyRun): run is FinishedRun {
  return run.state === "done";
}

/** The set that calibrates `set`: paired validation for a paired one, where there is such a file. */
export function validationOf(set: string, sets: Record<string, { paired: boolean }>): string {
  return set !== "valid" && sets[set].paired && "valid-paired" in sets ? "valid-paired" : "valid";
}

export function isExtraSet(set: string): boolean {
  return set.startsWith("extra-");
}

export function isTestSet(set: string): boolean {
  return set.startsWith("test") || isExtraSet(set);
}

/** What a dry run reports. */
export interface StudyPlan extends Pick<StudyRecord, "preset" | "data" | "notes"> {
  /** The grid's cells, and how many of them have to be trained. */
  plan: { runs: number; distinct: number };
  /** The values of each axis. */
  grid: Record<string, (string | number)[]>;
  /** The default length of each fine-tuned model. Empty where `maxLength` is given. */
  defaultLengths: PlannedLength[];
  /** Groups of strategies that are one run on this training set. */
  sameStrategies: StrategyName[][];
  baselineNames: string[];
  estimate?: TimeEstimate;
  /** For each run of an LLM. */
  quotes?: CostEstimate[];
}

/** The length that a model reads by default. */
export interface PlannedLength {
  model: string;
  /** Null where its config.json could not be had. */
  maxLength: number | null;
  /** Null without pairs, where all is read in windows, and for a model whose files the plan did not read. */
  cuts: CutPairs | null;
}

/** Counts of the dataset's pairs: all, those with a half that is cut, and those whose halves become identical. */
export interface CutPairs extends Record<"pairs" | "cut" | "identical", number> {
  encoding: Encoding;
}

/** The time of all the distinct runs, from steps measured on this machine. */
interface TimeEstimate {
  seconds: number;
  device: string;
  precision: string;
  jobs: number;
}

/** The text of a pair that a run got wrong, as that run read it. */
const storedPairSchema = z.object({
  run: z.string(),
  /** The hash of the scored file. `vulnerable` is the position there of the pair's vulnerable row. */
  sha256: z.string(),
  vulnerable: z.int(),
  excerpt: pairExcerptSchema,
});
export type StoredPair = z.infer<typeof storedPairSchema>;

const wrongPairsSchema = z.object({ formatVersion, pairs: z.array(storedPairSchema) });

export async function readStoredPairs(folder: string): Promise<StoredPair[]> {
  const path = studyFiles(folder).wrongPairs;
  return existsSync(path) ? (await readStored(path, wrongPairsSchema)).pairs : [];
}
