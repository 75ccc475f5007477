import { z } from "zod";
import { rowsWithCopies } from "../audit/copies.js";
import { cwesOf, textOf } from "../data/field-values.js";
import { checkedLabels } from "../data/labels-in-memory.js";
import { columnsToKeep, withColumns } from "../data/named-columns.js";
import { type PredictionOptions, predictionOptionsSchema } from "../data/predictions/options.js";
import { splitSource } from "../data/predictions/sources.js";
import { readLabels } from "../data/read-file.js";
import { type ReadOptions, readingSchema } from "../data/read-options.js";
import { type DataFile, hasCode, type LabelledRow } from "../data/row.js";
import { takeSample } from "../datasets/take-sample.js";
import { rowsWithoutCwe } from "../detectors/analysers/sarif-cwes.js";
import { fileOfCode } from "../detectors/detector.js";
import { requireDates } from "../judge/parts.js";
import { judgeOptionsSchema } from "../judge/tune.js";
import { auditSchema } from "../records/audit.js";
import { FINDING_KINDS, type FindingKind, isOfKind } from "../records/finding-kinds.js";
import type { FileJudgement } from "../records/judgement.js";
import type { ScoredRows } from "../records/scored-rows.js";
import { rowsWithout, scoredRows, withGroups } from "../records/scored-rows.js";
import { namedColumnsSchema } from "../records/scores.js";
import { columnsSchema } from "../records/table-columns.js";
import { parseFlags } from "../settings/setting.js";
import { InputError, messageOf } from "../support/errors.js";
import { readJson } from "../support/files.js";
import { recordOf } from "../support/group-by.js";
import { THREADS_HELP } from "../support/pool.js";
import type { OnProgress } from "../support/progress.js";
import type { ReaderOptions } from "./answer-reader.js";
import type { FileToRead, Training } from "./training.js";

/** A file with options of its own, each of which replaces that of the shared `read`. */
type DataSource = ReadOptions & { file: string };

/** Labelled rows: a file's path, which may end in `#COLUMN` to name the label, a file that was read, the rows, or their labels. */
export type Data = string | DataSource | DataFile | readonly GivenRow[] | ArrayLike<number>;
type GivenRow = Pick<LabelledRow, "label"> & Partial<LabelledRow>;

/** What `evaluate` and `compare` share, besides their data. Each key is also a flag. */
export const judgingSchema = judgeOptionsSchema.extend({
  ...namedColumnsSchema.shape,
  columns: columnsSchema,
  sample: z
    .int()
    .min(1)
    .optional()
    .describe("judge the sample of the data that predict or export took with this --sample"),
  sampleSeed: z.int().min(0).default(1).describe("the seed of that sample"),
  matchCwe: z.boolean().optional().describe("count only the SARIF findings of a row's own CWE"),
  threads: z.int().min(1).optional().describe(THREADS_HELP),
  /** A review's folder, or its `estimate.json`. The result then says whether wrong labels could change its verdicts. */
  labelNoise: z
    .string()
    .optional()
    .describe("say whether the wrong labels that this review found could change a verdict"),
  without: z.string().optional().describe("leave out the rows that this output of `audit --json` flags"),
  checks: z
    .array(z.enum(FINDING_KINDS))
    .min(1)
    .optional()
    .describe("with --without, the audit's checks to use, or leak or overlap (default: all)"),
});

interface Inputs {
  /** The labelled rows that were predicted. Without them, each predictions file must hold the true labels too. */
  data?: Data;
  /** The labelled rows that fit calibrations and thresholds. */
  validData?: Data;
  /** The rows that the detectors learnt from. The baselines are fitted on them, and their copies leave the verdicts. */
  trainData?: Data;
  /** How to read the data files. */
  read?: ReadOptions;
  /** How to read the predictions. */
  format?: PredictionOptions;
  onProgress?: OnProgress;
}

export type JudgingOptions = z.input<typeof judgingSchema> & Inputs & ReaderOptions;
export type Judging = z.output<typeof judgingSchema> & Omit<Inputs, "data">;

/** The options that belong inside `read` and `format`, although their flags stand beside all the others. */
const NESTED = {
  read: ["paired", ...Object.keys(readingSchema.shape)],
  format: Object.keys(predictionOptionsSchema.shape),
};

/** Left where it is, such an option would do nothing, and the figures would be of other rows or scores. */
function refuseMisplaced(options: Omit<JudgingOptions, "data">): void {
  const nested = { ...options.format, ...options.read };
  for (const [key, value] of Object.entries(options)) {
    if (value === undefined || key in judgingSchema.shape || key in nested) continue;
    const [group] = Object.entries(NESTED).find(([, keys]) => keys.includes(key)) ?? [];
    if (group) throw new InputError(`\`${key}\` belongs inside \`${group}\`: write ${group}: { ${key}: … }.`);
  }
}

/** Checks the options and fills in their defaults. */
export function resolveJudging(options: Omit<JudgingOptions, "data">): Judging {
  refuseMisplaced(options);
  const data = parseFlags(judgingSchema, options);
  if (data.checks && !data.without) throw new InputError("--checks chooses among an audit's findings: add --without.");
  if (data.sample && data.without)
    throw new InputError("--without takes an audit of the whole file, so it cannot go with --sample.");
  const { validData, trainData, read, format, onProgress } = options;
  return { ...data, validData, trainData, read: { onProgress, ...read }, format, onProgress };
}

/** Adds these columns to those that reading a file must keep. */
export function keepingColumns(columns: readonly string[], options: Judging): Judging {
  const metadata = [...(options.read?.metadata ?? []), ...columnsToKeep(columns)];
  return { ...options, read: { ...options.read, metadata } };
}

/** The columns that the test data must have. */
export const namedColumns = ({ sliceBy = [], groupBy = [] }: Judging) => [...sliceBy, ...groupBy];

const isFile = (data: Data) => typeof data === "string" || "file" in data;

function sourceOf(data: string | DataSource, options: Judging): FileToRead {
  if (typeof data === "string") return sourceOf({ file: data }, options);
  const [{ path, column }, read] = [splitSource(data.file), { ...options.read, ...data }];
  return { path, read: { ...read, columns: { ...read.columns, label: column ?? read.columns?.label } } };
}

async function fileOf(data: Data, name: string, options: Judging): Promise<DataFile> {
  if (isFile(data)) {
    const { path, read } = sourceOf(data, options);
    return readLabels(path, read);
  }
  // A caller may have filtered or sorted the rows, and copies are named by position.
  if ("rows" in data) {
    const { rows, whole } = data;
    return {
      ...data,
      rows: rows.map((row, position) => ({ ...row, position })),
      whole: whole && { ...whole, positions: rows.map(({ position }) => whole.positions[position]) },
    };
  }
  const given = Array.from<GivenRow | number>(data).map((row) => (typeof row === "object" ? row : { label: row }));
  const labels = checkedLabels(
    name,
    given.map(({ label }) => label),
  );
  const file = fileOfCode(
    name,
    given.map((row) => ("func" in row && row.func) || ""),
  );
  const rows = given.map((row, position) => {
    const known = Object.fromEntries(Object.entries(row).filter(([, value]) => value !== undefined));
    const own = {
      ...file.rows[position],
      ...("cve" in row && { cves: [String(row.cve)] }),
      ...known,
      label: labels[position],
      position,
    };
    // A table's cells may be numbers, dates or a lone CWE.
    const texts = recordOf(["project", "commit", "date"], (name) => textOf(own[name]));
    return { ...own, ...texts, cwe: cwesOf(String(own.cwe)), fields: Object.keys({ ...known, ...own.metadata }) };
  });
  return { ...file, paired: rows.some(({ pair }) => pair !== null), rows };
}

export interface LoadedData {
  tests: ({ file: DataFile; rows: ScoredRows; leftOut: number[] } & Pick<FileJudgement, "without">)[];
  valid: DataFile | null;
  training: Training | null;
}

export async function loadData(sets: readonly Data[], options: Judging): Promise<LoadedData> {
  const load = async (data: Data, name: string, columns: readonly string[] = []) =>
    withColumns(takeSample(await fileOf(data, name, keepingColumns(columns, options)), options), columns);
  const files: DataFile[] = [];
  for (const data of sets) files.push(await load(data, "the data", namedColumns(options)));
  const valid = options.validData ? await load(options.validData, "the validation data", options.groupBy) : null;
  if (options.cutoff) requireDates(files);
  const coded = [...files, valid].every((file) => !file || hasCode(file));
  const rows = await rowsWithCopies(files, null, valid && coded ? [valid] : [], options);
  const tests: LoadedData["tests"] = [];
  for (const [set, file] of files.entries()) {
    const { without, checks } = options;
    const flagged = without ? await flaggedRows(file, without, checks) : { leftOut: [], without: null };
    const withoutCwe = options.matchCwe ? rowsWithoutCwe(file) : [];
    tests.push({
      file,
      rows: withGroups(rows[set], options),
      ...flagged,
      leftOut: [...flagged.leftOut, ...withoutCwe],
    });
  }
  return { tests, valid, training: null };
}

/** Fits the baselines and finds the copies of training rows, if the options name training data. */
export async function addTraining(data: LoadedData, options: Judging): Promise<void> {
  const { trainData: given } = options;
  if (!given) return;
  // Without validation data, some training rows are used instead, so they need the columns to group by.
  const reading = keepingColumns((!data.valid && options.groupBy) || [], options);
  const source = isFile(given) ? sourceOf(given, reading) : await fileOf(given, "the training data", options);
  const { learnFrom } = await import("./training.js");
  data.training = await learnFrom(
    source,
    data.tests.map(({ file }) => file),
    data.valid,
    options,
  );
  const { copies, facts } = data.training;
  for (const [set, { rows }] of data.tests.entries()) Object.assign(rows, { copies: copies[set], training: facts });
}

/** The rows of `file` that a finding of the chosen checks names. */
async function flaggedRows(file: DataFile, auditPath: string, chosen: readonly FindingKind[] | undefined) {
  const audit = await readJson(auditPath, auditSchema).catch((error: unknown) => {
    const [cause] = messageOf(error).split("\n");
    throw new InputError(`--without takes the output of \`vulnassay audit DATA --json\`. ${cause}`);
  });
  const copies = audit.files.filter(({ sha256, rows }) => sha256 === file.sha256 && rows === file.rows.length);
  if (copies.length === 0) {
    throw new InputError(
      `${auditPath} is not an audit of ${file.path}, or the file has changed or was read with other flags. ` +
        "Run `vulnassay audit DATA --json` on it again.",
    );
  }
  const ran = audit.checks.filter(({ status }) => status !== "skipped").map(({ check }) => check);
  const skipped = chosen?.find((kind) => audit.skipped.some(({ check }) => check === kind));
  if (skipped) throw new InputError(`${auditPath} skipped the check ${skipped}, so it names no rows to leave out.`);

  const checks = [...(chosen ?? ran)];
  const flagged = new Set(
    audit.findings
      .filter((finding) => isOfKind(finding, checks))
      .flatMap(({ rows }) => rows.flatMap((row) => (row.alsoIn ? [row, row.alsoIn] : [row])))
      .filter((place) => copies.some((copy) => copy.file === place.file))
      .map((place) => place.row),
  );
  const leftOut = [...flagged];
  const rows = file.rows.length - rowsWithout(scoredRows(file), leftOut).length;
  if (rows === file.rows.length) {
    throw new InputError(`${auditPath} flags every row of ${file.path}. Choose fewer checks with --checks.`);
  }
  return { leftOut, without: { audit: auditPath, checks, rows } };
}
