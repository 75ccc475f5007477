import { existsSync } from "node:fs";
import { basename } from "node:path";
import { type Command, Option, type OptionValues } from "commander";
import { z } from "zod";
import { compare, evaluate, evaluateSets } from "../evaluate/evaluate.js";
import type { JudgingOptions } from "../evaluate/load-data.js";
import { judgingSchema } from "../evaluate/load-data.js";
import { studyFiles } from "../records/study-record.js";
import { type EvaluatedJson, evaluatedFrom } from "../report/json.js";
import { checkReportFolder } from "../report/render/write-files.js";
import { evaluationDocument, writeEvaluation, writeEvaluationPage } from "../report/views/evaluation.js";
import { InputError } from "../support/errors.js";
import { groupBy } from "../support/group-by.js";
import { flagName } from "../support/text.js";
import { addHtmlFlag, pageOptions, printResult, showProgress } from "./print.js";
import {
  addPredictionFlags,
  addReadFlags,
  commaList,
  numberFlag,
  predictionOptionsFrom,
  readOptionsFrom,
} from "./read-flags.js";

function optionOf(key: string, field: z.ZodType): Option {
  const { type, description, default: fallback, enum: choices } = z.toJSONSchema(field);
  const option = (value: string) => new Option(`--${flagName(key)} <${value}>`, description).default(fallback);
  if (choices) return option("name").choices(choices.map(String));
  if (type === "string") return option(key === "cutoff" ? "date" : "file");
  return type === "array" ? option("names").argParser(commaList) : option("number").argParser(numberFlag);
}

/** Adds the flags that `evaluate` and `compare` share. */
function addJudgingFlags(command: Command): Command {
  command
    .option("--valid-data <file>", "the labelled validation rows")
    .option(
      "--train-data <file>",
      "the training rows: baselines are fitted on them, and their copies leave the verdicts",
    );
  for (const [key, field] of Object.entries(judgingSchema.shape)) command.addOption(optionOf(key, field));
  command
    .option("--out <folder>", "write the page, figures, LaTeX tables and JSON there")
    .option("--json", "print one JSON document")
    .hook("preAction", () => {
      if (command.opts().out !== undefined) checkReportFolder(command.opts().out);
    });
  return addPredictionFlags(addReadFlags(addHtmlFlag(command)));
}

/** The library checks each value, and ignores the other flags. */
function judgingOptionsFrom(flags: OptionValues): Omit<JudgingOptions, "data"> {
  return { ...flags, read: readOptionsFrom(flags), format: predictionOptionsFrom(flags), onProgress: showProgress };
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

const repeated = (word: string, earlier: string[] = []) => [...earlier, word];

/** `NAME=FILES`, unless the word is a path with an equals sign in it. */
function splitName(word: string): { name?: string; files: string } {
  const [, name, files] = /^([^=]+)=(.*)$/s.exec(word) ?? [];
  return name === undefined || commaList(word).every((file) => existsSync(file)) ? { files: word } : { name, files };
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

async function evaluateFiles(words: string[], flags: OptionValues): Promise<EvaluatedJson> {
  const named = [
    ...groupBy<string, string>(flags.data ?? [], (word) => splitName(word).name ?? splitName(word).files),
  ].map(([name, [word, ...more]]) => {
    if (more.length > 0) throw new InputError(`--data names ${name} twice.`);
    return { name, data: splitName(word).files };
  });
  const data = named.length > 0 ? named : [{ name: "test", data: undefined }];
  // A detector with no name takes that of its first file, with the folder where that alone tells two apart.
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
  const sets = data.map((set) => ({
    ...set,
    detectors: runs
      .filter((run) => run.set === set.name)
      .map((run) => ({ ...run, validPredictions: valid.get(run.name) })),
  }));
  const options = judgingOptionsFrom(flags);
  return sets.length > 1 ? evaluateSets({ ...options, sets }) : evaluate({ ...options, ...sets[0] });
}

export function addEvaluateCommand(program: Command): void {
  const command = program
    .command("evaluate")
    .description("judge any number of detectors by their predictions: one table with intervals, baselines and verdicts")
    .argument(
      "<predictions...>",
      "[NAME=]FILE[,FILE…] for each detector, with one file for each seed; a .sarif file is a tool's findings on what export wrote",
    )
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
