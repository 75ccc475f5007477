import { readdirSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { firstFew } from "../../data/formats/source-record.js";
import type { PredictionOptions } from "../../data/predictions/options.js";
import type { DataFile, Row } from "../../data/row.js";
import { functionFileNames } from "../../languages/function-files.js";
import { InputError } from "../../support/errors.js";
import { readJson } from "../../support/files.js";
import { sentences } from "../../support/text.js";
import type { Predicted } from "../detector.js";
import { type Analysis, analysesOf, scoreFindings } from "./findings.js";
import { COMPILER } from "./non-findings.js";
import { ofOwnCwe } from "./sarif-cwes.js";
import { namingOf } from "./sarif-files.js";
import { reportOf, type SarifRun, sarifSchema } from "./sarif-log.js";

const EXTENSION = /\.sarif(?:\.json)?$/i;
/** The name given to a file that belongs to no row. */
const NO_ROW = "/";

function logsAt(path: string): string[] {
  const isFolder = statSync(path, { throwIfNoEntry: false })?.isDirectory();
  const files = isFolder
    ? readdirSync(path, { recursive: true, encoding: "utf8" }).map((name) => join(path, name))
    : [path];
  return files.filter((file) => EXTENSION.test(file)).sort();
}

/** Whether a path is a SARIF log, or a folder with some. */
export function isSarifName(path: string): boolean {
  return logsAt(path).length > 0;
}

/** The logs, each with the names of the rows' files that it is about. */
async function openLogs(paths: readonly string[], data: DataFile<Row>) {
  const logs = [];
  for (const path of paths.flatMap(logsAt)) {
    const runs = await readJson(path, sarifSchema);
    const findings = runs.flatMap((run) => run.findings);
    const files = runs.flatMap((run) => [...run.withResults, ...run.listed, ...run.extracted, ...run.warnedOf]);
    // Such a log may name its file nowhere but in its own name.
    const isBlank = findings.length === 0 && runs.every(({ listed }) => listed.length === 0);
    if (isBlank) files.push(basename(path).replace(EXTENSION, ""));
    logs.push({ path, runs, findings, files, isBlank });
  }
  const naming = namingOf(
    logs.flatMap(({ files }) => files),
    data,
  );
  const namesOf = (files: readonly string[]) => [...new Set(files.flatMap((file) => naming.ofPath.get(file) ?? []))];
  return { logs: logs.map((log) => ({ ...log, about: namesOf(log.files) })), naming, namesOf };
}
type Opened = Awaited<ReturnType<typeof openLogs>>;

/**
 * Whether the logs could be parts of one run: from one tool, and dividing up the files or the rules. Seeds share both.
 */
function couldBeParts({ logs }: Opened): boolean {
  const overlap = (lists: string[][]) => new Set(lists.flat()).size < lists.flat().length;
  const rules = logs.map(({ findings }) => [...new Set(findings.map(({ rule }) => rule))]);
  const tools = new Set(logs.map(({ runs }) => runs[0].tool));
  return tools.size === 1 && !(overlap(logs.map(({ about }) => about)) && overlap(rules));
}

function isLogPerFile({ logs }: Opened): boolean {
  return logs.every(({ about }) => about.length <= 1) && new Set(logs.flatMap(({ about }) => about)).size > 1;
}

/** Whether a list of logs is one run in parts, and not a run each. Folders in a list are always a run each. */
export async function areSarifParts(paths: readonly string[], data: DataFile<Row>): Promise<boolean> {
  if (paths.length < 2 || !paths.every((path) => EXTENSION.test(path))) return false;
  const opened = await openLogs(paths, data);
  const withFindings = opened.logs.filter(({ findings }) => findings.length > 0);
  return couldBeParts(opened) && (isLogPerFile(opened) || withFindings.length > 1);
}

function refuseFaults(opened: Opened, known: ReadonlySet<string>, label: string, data: DataFile<Row>): void {
  const { logs, namesOf } = opened;
  // A compiler reads one file in a run, and says that it failed if that file has an error.
  const hasFailed = (run: SarifRun) =>
    run.saysFailed && (namesOf(run.withResults).length !== 1 || run.withFaults.length === 0);
  for (const { path, runs } of logs) {
    const failed = runs.find(hasFailed)?.tool;
    if (!failed) continue;
    throw new InputError(
      `${path} says that ${failed} failed, so a file with no finding may never have been read. Run it again.`,
    );
  }
  const about = logs.flatMap((log) => log.about);
  const other =
    about.length > 0 ? about.find((name) => !known.has(name)) : logs.flatMap(({ findings }) => findings).at(0)?.file;
  if (other !== undefined) {
    throw new InputError(
      `${label} names the file ${JSON.stringify(other)}, which is not one of ${data.path}. Run the tool on the folder that ` +
        "`vulnassay export` writes from the same --data, with the same --sample and --language and this release. " +
        'For a benchmark\'s own files, give their names in a column "file".',
    );
  }
  if (couldBeParts(opened)) return;
  throw new InputError(
    `The logs in ${label} are not the parts of one run: they are of several tools, or have both files and rules in ` +
      "common. Give each tool as NAME=PATH, and the seeds of one as NAME=PATH,PATH.",
  );
}

/**
 * The files that the tool read, if its log shows that it skipped others. CodeQL lists the files that it read. Clang's
 * analyser writes a run for each file, and none for a file that does not compile.
 */
function filesRead(runs: readonly SarifRun[], { namesOf }: Opened, files: number): string[] {
  const isRunPerFile =
    runs.length > 1 && runs.every((run) => COMPILER.test(run.tool) && namesOf(run.withResults).length <= 1);
  return namesOf(runs.flatMap((run) => (isRunPerFile && runs.length < files ? run.withResults : run.extracted)));
}

/** Where each file has a log of its own, the files that have none. A log that names no file may be that of any. */
function filesWithoutLog(opened: Opened, known: ReadonlySet<string>): Set<string> {
  const { logs } = opened;
  const logged = new Set(logs.flatMap(({ about }) => about));
  const missing = [...known].filter((name) => !logged.has(name));
  const blank = logs.filter(({ isBlank, about }) => isBlank && about.length === 0);
  return new Set(isLogPerFile(opened) && missing.length > blank.length ? missing : []);
}

export interface SarifOptions extends Pick<PredictionOptions, "invalid"> {
  /** Count only the findings of a row's own CWE. */
  matchCwe?: boolean;
}

/** The predictions of one run of a tool, from its logs or a folder of them. */
export async function readSarif(
  given: string | readonly string[],
  data: DataFile<Row>,
  options: SarifOptions = {},
): Promise<Predicted> {
  const paths = [given].flat();
  const label = paths.length > 1 ? `${paths[0]} and ${paths.length - 1} more` : paths[0];
  const opened = await openLogs(paths, data);
  const { logs, naming } = opened;
  const names = naming.ofRow ?? functionFileNames(data.rows);
  const known = new Set(names);
  refuseFaults(opened, known, label, data);

  // A row that has no name cannot have been analysed either.
  const missing = filesWithoutLog(opened, known).add("");
  const unanswered = [...names.keys()].filter((row) => missing.has(names[row]));
  if (unanswered.length > 0 && !options.invalid) {
    const rows = firstFew(unanswered.map((row) => names[row] || `row ${row + 1}, which has no file name`));
    throw new InputError(
      `${label} has no log for ${unanswered.length} of ${names.length} rows: ${rows}. Run the tool on those, and name ` +
        "each log after its file. Or say what such a row counts as with --invalid benign, vulnerable, wrong or omit.",
    );
  }

  const runs = logs.flatMap((log) => log.runs);
  const report = reportOf(runs, (path) => naming.ofPath.get(path) ?? NO_ROW);
  const read = new Set(logs.flatMap((log) => filesRead(log.runs, opened, known.size)));
  const skipped = read.size > 0 ? names.filter((name) => !read.has(name) && !missing.has(name)) : [];
  const all = analysesOf({ ...report, unparsed: [...report.unparsed, ...skipped] }, names);
  const analyses = options.matchCwe ? ofOwnCwe(all, data.rows, label) : all;
  const { lines, ...predicted } = scoreFindings(analyses, data.rows);
  for (const row of unanswered) predicted.scores[row] = Number.NaN;

  const strays = report.findings.filter(({ file }) => file === NO_ROW).length;
  const countOf = (some: Analysis[]) => some.flatMap(({ findings }) => findings).length;
  const notes = sentences([
    logs.length > 1 && `Its ${logs.length} logs were read as the parts of one run.`,
    naming.ofRow && "The tool read the data's own files, so a finding anywhere in a row's file counts for that row.",
    strays > 0 && `Left out, since they name no row's file: ${strays} of its results.`,
    naming.ofPath.size === 0 && "It names no file, so nothing shows that the tool read this data.",
    options.matchCwe &&
      `Of its ${countOf(all)} findings, ${countOf(analyses)} have their row's CWE, and only those count.`,
  ]);
  const origin = {
    file: label,
    kind: predicted.kind,
    matchedBy: "file name",
    columns: {},
    invalid: unanswered.length,
    notes,
  };
  // In the data's own files, lines do not count from the function's start.
  return { ...predicted, ...(!naming.ofRow && { lines }), origin };
}
