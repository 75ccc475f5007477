import { basename, join } from "node:path";
import { KIND_WORDS } from "../../data/predictions/options.js";
import { whichIsBetter } from "../../judge/differences.js";
import { isCloseCall } from "../../metrics/inference.js";
import { METRICS } from "../../metrics/metric-table.js";
import type { Evaluated, FileJudgement, Result, RunResult } from "../../records/judgement.js";
import { isAdvice, textsAt } from "../../records/notes.js";
import type { ScoringOptions } from "../../records/scores.js";
import type { Tuning } from "../../records/tuning.js";
import { atomicWriteJson } from "../../support/files.js";
import { capitalised, type MaybeText, sentences } from "../../support/text.js";
import { version } from "../../support/version.js";
import {
  type Block,
  type Blocks,
  type ColumnOptions,
  checkColumns,
  commandBlocks,
  type Document,
  type Page,
  type PageOptions,
} from "../document.js";
import { counted, describeRows, formatCalibration, formatThreshold, listOf, sharedRemarks } from "../format.js";
import { type EvaluatedJson, evaluatedFrom } from "../json.js";
import { checkReportFolder, writeJudgedRows, writePage, writeReport } from "../render/write-files.js";
import { columnsRead } from "./columns-read.js";
import { clearDifferences, reasonOf, verdictClause, warningsOn } from "./judgement/answer.js";
import { judgingSentences } from "./judgement/methods.js";
import { datasetsTable } from "./judgement/result-tables.js";
import { bySet, detailBlocks, figureBlocks, resultBlocks, verdictFigure } from "./judgement/sections.js";
import type { ShownSet } from "./judgement/shown-set.js";
import { sliceTables } from "./judgement/slice-tables.js";
import { askedTables, furtherFindings, summaryCautions, summaryTable } from "./judgement/summary.js";
import { pairSections } from "./judgement/wrong-pairs.js";
import { noiseEffects } from "./review-estimate.js";

/** One detector's verdict, which of two is better, or what the verdicts of more come to. */
function answerOn([set, ...others]: readonly ShownSet[]): [headline: string, reason: string] {
  const { name, detectors } = set;
  const [a, b] = detectors;
  const ofTwo = detectors.length === 2 && set.differences.some(({ p }) => p !== null) && whichIsBetter(set);
  const tie = ofTwo && !ofTwo.better && `the data cannot tell whether ${a.name} or ${b.name} is better`;
  const isClose = set.differences.some((one) => one.decides && isCloseCall(one));
  const clause = ofTwo ? tie || `${ofTwo.label}${isClose ? ", and it is a close call" : ""}` : verdictClause(detectors);
  const opensWithName = ofTwo ? !tie : !b;
  const headline = others.length > 0 ? `On ${name}, ${clause}.` : `${opensWithName ? clause : capitalised(clause)}.`;
  return [headline, ofTwo ? ofTwo.reason : b ? (clearDifferences(set) ?? "") : a.verdict.reason];
}

/** What a terminal shows of `evaluate`, `compare` and `train`. `notes` and `advice` are the command's own cautions. */
export function judgedSummary(sets: readonly ShownSet[], notes: readonly string[], advice: string[] = []): Blocks {
  const [headline, reason] = answerOn(sets);
  const paragraph = sentences([reason, ...furtherFindings(sets)]);
  return [
    { headline },
    { paragraph: paragraph.join(" ") },
    summaryTable(sets),
    askedTables(sets),
    { list: [...new Set([...summaryCautions(sets, notes), ...advice])], callout: "Keep in mind" },
  ];
}

/** The sections that `evaluate`, `compare` and `train` share. `opening` stands before the verdict. */
export function judgedSections(sets: readonly ShownSet[], inputs: Blocks, opening?: Blocks): Document["sections"] {
  const [main, ...others] = sets;
  const warnings = sets.flatMap((set) =>
    warningsOn(set).map((text) => (sets.length > 1 ? `${set.name}: ${text}` : text)),
  );
  const elsewhere = others.map((set) =>
    set.detectors.length > 1
      ? { paragraph: `On ${set.name}, ${verdictClause(set.detectors)}.` }
      : reasonOf(set.detectors[0], `On ${set.name}:`),
  );
  const [headline, paragraph] = answerOn(sets);
  const each = main.detectors.length > 1 && main.detectors.map((result) => reasonOf(result));
  const lead = [opening, { headline }, { paragraph }, each, elsewhere];
  return [
    {
      title: "Verdict",
      blocks: { columns: [[lead, { list: warnings, callout: "Keep in mind" }], verdictFigure(main)] },
    },
    { title: "Results", blocks: [datasetsTable(sets), bySet(sets, resultBlocks)] },
    { title: "Slices", blocks: sliceTables(main) },
    { title: "Inputs", blocks: inputs },
    { title: "Details", blocks: [sets.map(detailBlocks), others.map(sliceTables)], folded: true },
    { title: "Figures", blocks: bySet(sets, figureBlocks) },
    ...pairSections(sets),
  ];
}

/** Where a run's flags came from. */
export function describeTuning(
  { calibration, threshold, cutoff, thresholdSource }: Tuning & Pick<RunResult, "thresholdSource">,
  scoring: ScoringOptions,
): string {
  const source = {
    option: `Flagged at ${cutoff === null ? "p" : "a score"} ≥ ${threshold}, from --threshold.`,
    validation: `Flagged at p ≥ ${formatThreshold(threshold)}, the best ${METRICS[scoring.thresholdRule].label} on validation.`,
    file: "The flags are the detector's own.",
    default: `Flagged at p ≥ ${threshold}, the default.`,
  }[thresholdSource];
  return calibration ? `p is calibrated on validation by ${formatCalibration(calibration)}. ${source}` : source;
}

const COLUMN_ROLES = { score: "the score", flag: "the flag", lines: "the lines", label: "the truth", idx: "the id" };

function describeColumns(columns: Partial<Record<string, string>>): string {
  const spelled = (name: string) =>
    /^\d+( and \d+)?$/.test(name) ? name.replace(/\d+/g, "#$&") : JSON.stringify(name);
  const read = Object.entries(COLUMN_ROLES).flatMap(([role, words]) =>
    columns[role] === undefined ? [] : `${spelled(columns[role])} as ${words}`,
  );
  return read.length > 0 ? `Columns read: ${listOf(read)}.` : "";
}

/** How a run's file was read, and where its flags came from. */
function describeReading(run: RunResult, scoring: ScoringOptions, inShort = false): string {
  const { predictions: origin, thresholdSource } = run;
  const tuned = inShort && thresholdSource === "validation";
  return sentences([
    origin && `${capitalised(KIND_WORDS[origin.kind])} matched by ${origin.matchedBy}.`,
    origin && !inShort && describeColumns(origin.columns),
    tuned ? "The threshold was tuned on validation." : describeTuning(run, scoring),
  ]).join(" ");
}

function describeRun(run: RunResult, scoring: ScoringOptions): string {
  const { predictions: origin } = run;
  return sentences([
    origin && `${origin.file}.`,
    describeReading(run, scoring),
    origin?.invalid && `${counted(origin.invalid, "row")} unanswered or unread.`,
    ...(origin?.notes ?? []),
  ]).join(" ");
}

function leftOut({ without }: FileJudgement): MaybeText {
  return without && `Left out: ${counted(without.rows, "row")} flagged for ${without.checks.join(", ")}.`;
}

function inputFacts(set: FileJudgement): Block {
  const { data, detectors, scoring } = set;
  const runs = detectors.flatMap(({ name, runs }) =>
    runs.map((run, place) => {
      const label = name === basename(run.predictions?.file ?? "") ? "Predictions" : name;
      return [runs.length > 1 ? `${label}, run ${place + 1}` : label, describeRun(run, scoring)] as const;
    }),
  );
  const about = sentences([`${data.file}, ${describeRows(data)}.`, leftOut(set), ...columnsRead([data])]);
  return { facts: [["Data", about.join(" ")], ...runs] };
}

/** What a terminal shows of `evaluate` and `compare`. It ends with how the files were read, and which columns. */
function evaluationSummary(sets: readonly (FileJudgement & ShownSet)[], files: MaybeText): Blocks {
  const runs = sets.flatMap(({ detectors, scoring }) =>
    detectors.flatMap(({ name, runs }) => runs.map((run) => ({ name, run, scoring }))),
  );
  const names = new Set(runs.map(({ name }) => name));
  const ofRuns = (remarksOn: (run: RunResult, scoring: ScoringOptions) => MaybeText[]) => {
    const all = runs.flatMap(({ name, run, scoring }) =>
      sentences(remarksOn(run, scoring)).map((text) => ({ name, text })),
    );
    return sharedRemarks(all, names.size).map(({ text, names }) => (names ? `${names}: ${text}` : text));
  };
  const messages = sets.flatMap(({ messages }) => messages);
  const counting = textsAt(
    messages.filter((note) => !isAdvice(note)),
    "note",
  );
  const notes = sentences([
    ...sets.map(leftOut),
    ...counting,
    ...ofRuns(({ predictions }) => predictions?.notes ?? []),
  ]);
  const reading = sentences([files, ...ofRuns((run, scoring) => [describeReading(run, scoring, true)])]);
  const columns = ofRuns(({ predictions }) => [predictions && describeColumns(predictions.columns)]);
  return [
    judgedSummary(sets, notes, textsAt(messages.filter(isAdvice), "note")),
    noiseEffects(sets),
    { list: sentences([...reading, [...columns, ...columnsRead(sets.map(({ data }) => data))].join(" ")]) },
  ];
}

/** `compare` calls its detectors A and B. */
function whichFiles({ detectors }: FileJudgement): string {
  const files = ({ runs }: Result) => listOf(runs.map(({ predictions }) => predictions?.file ?? "given in code"));
  return detectors.map((result) => `${result.name} is ${files(result)}.`).join(" ");
}

export function evaluatedSets({ sets }: Evaluated): (FileJudgement & ShownSet)[] {
  return Object.entries(sets).map(([name, set], place) => ({
    ...set,
    name,
    key: name,
    main: place === 0,
    cautions: [],
    limits: sentences([leftOut(set)]),
  }));
}

export function evaluationDocument(result: Evaluated, options: PageOptions & ColumnOptions = {}): Page {
  const columns = checkColumns(options);
  const sets = evaluatedSets(result).map((set) => ({ ...set, tableColumns: columns ?? set.tableColumns }));
  const names = [...new Set(sets.flatMap(({ detectors }) => detectors.map(({ name }) => name)))];
  const runs = sets[0].detectors.map(({ name, runs }) => `${counted(runs.length, "run")} of ${name}`);
  const methods = [
    `We evaluated ${listOf(runs)}.`,
    ...judgingSentences(sets),
    `We judged the predictions with vulnassay ${version}.`,
  ];
  const hashes = sets.map(({ name, data }) => [`SHA-256 of ${name}`, data.sha256] as const);
  const reproduce: Blocks = [
    commandBlocks(options),
    { heading: "Methods" },
    { paragraph: methods.join(" "), file: "methods" },
    { facts: [...hashes, ["Seed of the resampling", `${sets[0].data.seed}`]] },
  ];
  const files = result.command === "compare" && whichFiles(sets[0]);
  const [verdict, ...rest] = judgedSections(sets, sets.map(inputFacts), files !== false && { paragraph: files });
  return {
    kind: result.command,
    title: names.length > 3 ? `Evaluation of ${names.length} detectors` : `Evaluation of ${listOf(names)}`,
    subtitle: sets.map(({ name, data }) => `On ${name} · ${describeRows(data)}`).join(" · "),
    summary: evaluationSummary(sets, files),
    sections: [
      { ...verdict, blocks: [verdict.blocks, noiseEffects(sets)] },
      ...rest,
      { title: "Reproduce", blocks: reproduce },
    ],
  };
}

/** Writes an evaluation or a comparison as one self-contained page. It replaces no file but an earlier page. */
export function writeEvaluationPage(
  path: string,
  json: EvaluatedJson,
  options?: PageOptions & ColumnOptions,
): Promise<void> {
  return writePage(path, evaluationDocument(evaluatedFrom(json), options));
}

/** Writes the page, its figures and tables, its JSON and its rows, into a new folder or one with an earlier evaluation. */
export async function writeEvaluation(
  folder: string,
  json: EvaluatedJson,
  options?: PageOptions & ColumnOptions,
): Promise<void> {
  checkReportFolder(folder);
  const result = evaluatedFrom(json);
  await writeReport(folder, evaluationDocument(result, options));
  await atomicWriteJson(join(folder, "evaluation.json"), { ...json, judgement: undefined });
  await writeJudgedRows(folder, result);
}
