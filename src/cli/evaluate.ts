import { existsSync } from "node:fs";
import { basename } from "node:path";
import type { Command, OptionValues } from "commander";
import type { PredictionOptions } from "../data/predictions/options.js";
import { splitSource } from "../data/predictions/sources.js";
import type { ReadOptions } from "../data/read-options.js";
import { type Config, readConfig } from "../evaluate/config-file.js";
import { compare, evaluate, evaluateSets, type SetsOptions } from "../evaluate/evaluate.js";
import type { JudgingOptions } from "../evaluate/load-data.js";
import { judgingSchema } from "../evaluate/load-data.js";
import { studyFiles } from "../records/study-record.js";
import { type EvaluatedJson, evaluatedFrom } from "../report/json.js";
import { checkReportFolder } from "../report/render/write-files.js";
import { evaluationDocument, writeEvaluation, writeEvaluationPage } from "../report/views/evaluation.js";
import { READER_SETTINGS } from "../settings/training-free-settings.js";
import { InputError } from "../support/errors.js";
import { groupBy } from "../support/group-by.js";
import { addHtmlFlag, pageOptions, printResult, showProgress } from "./print.js";
import {
  addPredictionFlags,
  addReadFlags,
  commaList,
  predictionOptionsFrom,
  readOptionsFrom,
  repeated,
} from "./read-flags.js";
import { addSchemaFlags } from "./schema-flags.js";
import { addSettingFlags } from "./setting-flags.js";

/** Adds the flags that `evaluate` and `compare` share. */
function addJudgingFlags(command: Command): Command {
  command
    .option("--valid-data <file>", "the labelled validation rows")
    .option(
      "--train-data <file>",
      "the training rows: baselines are fitted on them, and their copies leave the verdicts",
    );
  addSchemaFlags(command, judgingSchema);
  command
    .option("--out <folder>", "write the page, figures, LaTeX tables and JSON there")
    .option("--json", "print one JSON document")
    .hook("preAction", () => {
      if (command.opts().out !== undefined) checkReportFolder(command.opts().out);
    });
  command.option("--read-with <llm:name>", "an LLM to read the answers that the rule leaves unread; needs --endpoint");
  addSettingFlags(command, READER_SETTINGS, { readsData: false });
  return addPredictionFlags(addReadFlags(addHtmlFlag(command)));
}

/** The options that were given a value. */
function given<Options extends object>(options: Options): Partial<Options> {
  return Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined)) as Partial<Options>;
}

/** Refuses a flag for an option that the config sets on a single file, since the file's own would override it. */
function refuseClash(flags: { columns?: object }, sources: readonly (object | undefined)[]): void {
  const keys = Object.keys(given({ ...flags, columns: Object.values(flags.columns ?? {}).find(Boolean) }));
  const clash = keys.find((key) => sources.some((own) => own && key in own));
  if (clash)
    throw new InputError(
      `--config gives a file its own "${clash}", so the flag for that would not reach it. Set it there.`,
    );
}

/** The flags as the library's options, overriding the config's. The library checks each value, and ignores the rest. */
function judgingOptionsFrom(flags: OptionValues, config: Config = {}): Omit<JudgingOptions, "data"> {
  const over = <Options extends { columns?: object }>(base: Options | undefined, own: Options) => ({
    ...base,
    ...given(own),
    columns: { ...base?.columns, ...given(own.columns ?? {}) },
  });
  const [readFlags, formatFlags] = [readOptionsFrom(flags), predictionOptionsFrom(flags)];
  const sets = config.sets ?? [config];
  refuseClash(readFlags, [config.validData, config.trainData, ...sets.map(({ data }) => data)]);
  refuseClash(
    formatFlags,
    sets.flatMap(({ detectors = [] }) => detectors.map(({ format }) => format)),
  );
  const [read, format] = [
    over<ReadOptions>(config.read, readFlags),
    over<PredictionOptions>(config.format, formatFlags),
  ];
  return { ...config, ...flags, read, format, onProgress: showProgress };
}

async function show(result: EvaluatedJson, flags: OptionValues): Promise<void> {
  const page = flags.out ? studyFiles(flags.out).page : flags.html;
  printResult(
    { ...result, judgement: undefined },
    flags,
    () => evaluationDocument(evaluatedFrom(result)),
    page && `Open ${page} for the full report.`,
  );
  if (flags.html) await writeEvaluationPage(flags.html, result, pageOptions());
  if (flags.out) await writeEvaluation(flags.out, result, pageOptions());
}

/** `NAME=FILES`, unless the word is a path with an equals sign in it. */
function splitName(word: string): { name?: string; files: string } {
  const [, name, files] = /^([^=]+)=(.*)$/s.exec(word) ?? [];
  return name === undefined || commaList(word).every((file) => existsSync(splitSource(file).path))
    ? { files: word }
    : { name, files };
}

/** The files under each name. Words with one name add up, so a shell's `ours=seed{1,2}.txt` works. */
function filesByName(words: readonly string[], fallback: (files: string[]) => string): Map<string, string[]> {
  const byName = new Map<string, string[]>();
  for (const { name, files } of words.map(splitName)) {
    const list = commaList(files);
    const key = name ?? fallback(list);
    byName.set(key, [...(byName.get(key) ?? []), ...list]);
  }
  return byName;
}

/** The test sets, each with its detectors, as the arguments and flags name them. */
function setsIn(words: string[], flags: OptionValues): SetsOptions["sets"] {
  const named = [
    ...groupBy<string, string>(flags.data ?? [], (word) => splitName(word).name ?? splitName(word).files),
  ].map(([name, [word, ...more]]) => {
    if (more.length > 0) throw new InputError(`--data names ${name} twice.`);
    return { name, data: splitName(word).files };
  });
  const data = named.length > 0 ? named : [{ name: "test", data: undefined }];
  // An unnamed detector is named after its first file, with the folder if two files have the same name.
  const paths = [...new Set(words.map((word) => commaList(splitName(word).files)[0] ?? ""))];
  const nameOf = ([file = ""]: string[]) =>
    paths.filter((path) => basename(path) === basename(file)).length > 1 ? file : basename(file);
  const runs = [...filesByName(words, nameOf)].map(([key, predictions]) => {
    const set = data.find(({ name }) => key.endsWith(`@${name}`))?.name;
    if (set === undefined && data.length > 1) {
      throw new InputError(
        `With several --data, say which set ${key} is of: give --data SET=FILE, and predictions as NAME@SET=FILE.`,
      );
    }
    return { name: set === undefined ? key : key.slice(0, -set.length - 1), set: set ?? data[0].name, predictions };
  });
  const names = [...new Set(runs.map(({ name }) => name))];
  const valid = filesByName(flags.validPredictions ?? [], () => {
    if (names.length > 1)
      throw new InputError("With several detectors, give --valid-predictions as NAME=FILE[,FILE…].");
    return names[0];
  });
  const stray = [...valid.keys()].find((name) => !names.includes(name));
  if (stray !== undefined)
    throw new InputError(`--valid-predictions names "${stray}", but the detectors are ${names.join(", ")}.`);
  return data.map((set) => ({
    ...set,
    detectors: runs
      .filter((run) => run.set === set.name)
      .map((run) => ({ ...run, validPredictions: valid.get(run.name) })),
  }));
}

async function evaluateFiles(words: string[], flags: OptionValues): Promise<EvaluatedJson> {
  const config = flags.config === undefined ? {} : await readConfig(flags.config);
  const named = setsIn(words, flags);
  if (config.sets ? words.length > 0 || flags.data : named.length > 1 && config.detectors) {
    throw new InputError(
      `With several test sets, name all sets and detectors in ${flags.config}, or all in the command.`,
    );
  }
  const sets =
    config.sets ??
    named.map(({ name, data = config.data, detectors }) => ({
      name,
      data,
      detectors: [...(config.detectors ?? []), ...detectors],
    }));
  if (words.length === 0 && !flags.config)
    throw new InputError("Name a file of predictions, as in `vulnassay evaluate predictions.txt --data test.jsonl`.");
  const options = judgingOptionsFrom(flags, config);
  return sets.length > 1 ? evaluateSets({ ...options, sets }) : evaluate({ ...options, ...sets[0] });
}

export function addEvaluateCommand(program: Command): void {
  const command = program
    .command("evaluate")
    .description("judge any number of detectors by their predictions: one table with intervals, baselines and verdicts")
    .argument(
      "[predictions...]",
      "[NAME=]FILE[,FILE…] for each detector, with one file for each seed. FILE#COLUMN reads that column, and a * in it makes each column that matches a seed. A .sarif file, or a folder of them, is a tool's findings",
    )
    .option("--config <file>", "a YAML file of the library's options, in which each file can have its own")
    .option(
      "--data <file>",
      "the labelled rows that were predicted, unless the predictions hold the true labels; for several sets, repeat SET=FILE and give NAME@SET=FILE",
      repeated,
    )
    .option(
      "--valid-predictions <files>",
      "[NAME=]FILE[,FILE…]: a detector's predictions for --valid-data; repeat it for each",
      repeated,
    );
  addJudgingFlags(command).action(async (words: string[], flags: OptionValues) =>
    show(await evaluateFiles(words, flags), flags),
  );
}

export function addCompareCommand(program: Command): void {
  const command = program
    .command("compare")
    .description("is A really better than B? It is evaluate of two detectors")
    .argument("<a>", "a predictions file, or a comma-separated group with one for each seed", commaList)
    .argument("<b>", "the same for the other detector", commaList)
    .option("--data <file>", "the labelled rows that were predicted, unless the predictions hold the true labels")
    .option("--valid-a <files>", "A's predictions for --valid-data, in the same order", commaList)
    .option("--valid-b <files>", "B's predictions for --valid-data, in the same order", commaList);
  addJudgingFlags(command).action(async (a: string[], b: string[], flags: OptionValues) => {
    const { data, validA, validB } = flags;
    await show(await compare({ ...judgingOptionsFrom(flags), data, a, b, validA, validB }), flags);
  });
}
