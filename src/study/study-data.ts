import { basename, dirname, resolve } from "node:path";
import { rowsWithCopies } from "../audit/copies.js";
import { splitFiles } from "../audit/corpus.js";
import type { SeenFiles } from "../audit/extra-overlap.js";
import { checkCommitContext } from "../data/commit-context.js";
import { loadDataset } from "../data/load-dataset.js";
import { columnsToKeep, withColumns } from "../data/named-columns.js";
import { readDataFile } from "../data/read-file.js";
import { type Reading, type ReadOptions, splitReading } from "../data/read-options.js";
import type { DataFile, Dataset, SplitName } from "../data/row.js";
import { sampleDataset } from "../data/sample/sample-dataset.js";
import { type SampleOptions, takeSample } from "../datasets/take-sample.js";
import { requireDates } from "../judge/parts.js";
import { languageOf } from "../languages/languages.js";
import { runIdMarks } from "../records/migrate.js";
import type { InputFile } from "../records/run-record.js";
import { type ScoredRows, scoredRows, withGroups } from "../records/scored-rows.js";
import type { NamedColumns } from "../records/scores.js";
import { isExtraSet, isTestSet, type StudyRecord } from "../records/study-record.js";
import { shellCommand } from "../report/format.js";
import { columnsRead } from "../report/views/columns-read.js";
import { fewOfAClass } from "../report/views/split.js";
import type { Settings } from "../settings/settings.js";
import { InputError } from "../support/errors.js";
import { mapValues } from "../support/group-by.js";
import type { ThreadOptions } from "../support/pool.js";
import { slug } from "../support/text.js";

export interface StudyData {
  dataset: Dataset;
  train: DataFile;
  /** The scored sets: `valid`, `test`, then any others. */
  sets: Record<string, DataFile>;
  rows: Record<string, ScoredRows>;
  /** `train` and each scored set. */
  inputs: Record<string, InputFile>;
  /** How the user said to read the files, with the language in lower case. */
  reading: Reading;
  idMarks: ReturnType<typeof runIdMarks>;
  /** What the user says must go with any result on it. */
  note?: string;
}

type DataSettings = Pick<Settings, "data" | "paired" | "trainSet" | "extraTest" | "commitContext" | "note" | "cutoff"> &
  SampleOptions &
  NamedColumns;

const FILE_NAMES: Record<SplitName, string> = { train: "train", valid: "valid, val or dev", test: "test" };

/** Reads the files that a study trains on and scores, and refuses any that it could not use. */
export async function loadStudyData(settings: DataSettings, given: Omit<ReadOptions, "paired">): Promise<StudyData> {
  const { data, paired, trainSet, sliceBy = [], groupBy = [] } = settings;
  const options = { ...given, metadata: [...(given.metadata ?? []), ...columnsToKeep([...sliceBy, ...groupBy])] };
  const pairedOnly = paired && trainSet !== "full" ? true : undefined;
  const dataset = data
    ? await loadDataset(data, { ...options, paired: pairedOnly })
    : sampleDataset({ metadata: options.metadata });

  const fileOf = (split: SplitName, kind: "full" | "paired" | undefined) => {
    const files = dataset.splits[split];
    const file = kind ? files?.[kind] : (files?.full ?? files?.paired);
    if (file) return file;
    const missing = `${data} has no ${kind ? `${kind} ` : ""}${split} split.`;
    if (Object.keys(dataset.splits).length === 1 && !files) {
      throw new InputError(
        `${missing} A study needs a folder with train, validation and test files. To make one without leaks, run ` +
          `\`${shellCommand(["vulnassay", "split", data ?? "", "--by", splitKeyFor(dataset), "--out", "splits"])}\` ` +
          "with any flags that describe the data, and study that folder.",
      );
    }
    throw new InputError(
      `${missing} A study needs a folder with train, validation and test files, each with its own rows. ` +
        `The ${split} split is the one with ${FILE_NAMES[split]} in its name.`,
    );
  };
  const kind = paired ? "paired" : undefined;
  const train = fileOf("train", trainSet ?? kind);
  const sets: Record<string, DataFile> = { valid: fileOf("valid", kind), test: fileOf("test", kind) };
  for (const split of ["valid", "test"] as const) {
    const view = dataset.splits[split]?.paired;
    if (view && view !== sets[split]) sets[`${split}-paired`] = view;
  }
  for (const path of settings.extraTest ?? []) {
    const name = `extra-${slug(`${basename(dirname(resolve(path)))}-${basename(path).replace(/\..*/, "")}`)}`;
    if (name in sets) throw new InputError(`Two extra test files would both be called ${name}. Rename one.`);
    sets[name] = await readDataFile(path, options);
  }

  for (const [set, file] of Object.entries(sets)) {
    sets[set] = withColumns(takeSample(file, settings), isTestSet(set) ? [...sliceBy, ...groupBy] : groupBy);
  }
  if (settings.cutoff) requireDates(Object.entries(sets).flatMap(([set, file]) => (isTestSet(set) ? file : [])));

  const inputs = mapValues({ train, ...sets }, describeFile);
  requireBothClasses(train, inputs.train, "training");
  requireBothClasses(sets.valid, inputs.valid, "validation");
  if (settings.commitContext) for (const file of [train, ...Object.values(sets)]) checkCommitContext(file);
  return {
    dataset,
    train,
    sets,
    rows: mapValues(sets, (file) => withGroups(scoredRows(file), settings)),
    inputs,
    reading: { ...splitReading(options)[0], language: options.language?.trim().toLowerCase() || undefined },
    idMarks: runIdMarks({ train, ...sets }, options.columns?.func, (row) => languageOf(row)?.name),
    note: settings.note,
  };
}

/** Notes on which columns were read, since a study stores that nowhere, and on splits that are too small. */
export function dataNotes({ train, sets, inputs }: StudyData): string[] {
  const files = [train, ...Object.values(sets)].map(({ path, columns }) => ({ file: basename(path), columns }));
  return [...columnsRead(files), ...fewOfAClass(inputs)];
}

function splitKeyFor(dataset: Dataset): string {
  return splitFiles(dataset).every(({ data }) => data.rows.every(({ date }) => date !== null)) ? "time" : "commit";
}

export function seenFiles({ train, sets }: StudyData): SeenFiles {
  return { train, valid: [sets.valid, sets["valid-paired"] ?? []].flat() };
}

/** The scored sets' rows, with each test set's copies of training rows. For an extra set, validation rows count too. */
export async function checkedRows(data: StudyData, { threads }: ThreadOptions): Promise<StudyData["rows"]> {
  const tests = Object.keys(data.sets).filter(isTestSet);
  const files = tests.map((set) => data.sets[set]);
  const checked = await rowsWithCopies(files, data.train.rows, seenFiles(data).valid, { threads });
  const rows = { ...data.rows };
  for (const [place, set] of tests.entries()) {
    const { copies = [], copiesInValidation = [], training, lineFacts } = checked[place];
    const seen = isExtraSet(set)
      ? { copies: [...new Set([...copies, ...copiesInValidation])] }
      : { copies, copiesInValidation };
    rows[set] = { ...rows[set], ...seen, training, lineFacts };
  }
  return rows;
}

/** What a study's record and a saved model say of the data. */
export function describeData({ dataset: { name, synthetic }, note, inputs }: StudyData): StudyRecord["data"] {
  return { name, synthetic, note, inputs };
}

function describeFile({ path, sha256, rows, paired, sample }: DataFile): InputFile {
  const vulnerable = rows.reduce((count, row) => count + row.label, 0);
  return { file: basename(path), sha256, rows: rows.length, vulnerable, paired, ...(sample && { sample }) };
}

function requireBothClasses({ path }: DataFile, { rows, vulnerable, sample }: InputFile, role: string): void {
  if (vulnerable > 0 && vulnerable < rows) return;
  throw new InputError(
    `The ${role} file ${path} has one class only: all its ${rows} rows are ${vulnerable ? "vulnerable" : "benign"}. ` +
      `It needs both vulnerable and benign functions${sample ? ": raise --sample" : ""}.`,
  );
}
