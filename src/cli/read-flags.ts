import { existsSync } from "node:fs";
import { type Command, Option, type OptionValues } from "commander";
import type { ColumnChoices } from "../data/layouts.js";
import { INVALID_RULES, MATCH_RULES, type PredictionOptions, SCORE_KINDS } from "../data/predictions/options.js";
import type { ReadOptions } from "../data/read-file.js";
import { showProgress } from "./print.js";

const COLUMN_HELP: Record<keyof ColumnChoices, string> = {
  func: "the function's code",
  label: "the label, 1 for vulnerable",
  idx: "the row's id",
  before: "a pair's vulnerable code",
  after: "a pair's fixed code",
  commit: "the commit",
  project: "the project",
  cwe: "the CWE",
  message: "the commit message",
  date: "the date",
  language: "the code's language",
};

/** Adds the flags of every command that reads a dataset. */
export function addReadFlags(command: Command): Command {
  command.option("--paired", "take the paired files alone, or read the data as pairs");
  command.option("--language <name>", "the language of the data's code (default: its language column, or C and C++)");
  for (const [role, help] of Object.entries(COLUMN_HELP)) command.option(`--${role}-column <name>`, help);
  return command;
}

export function readOptionsFrom(flags: OptionValues): ReadOptions {
  const named = Object.keys(COLUMN_HELP).filter((role) => flags[`${role}Column`] !== undefined);
  const columns = Object.fromEntries(named.map((role) => [role, flags[`${role}Column`]]));
  return {
    paired: flags.paired,
    columns,
    ...(flags.language && { language: flags.language }),
    onProgress: showProgress,
  };
}

/** Adds the flags of every command that reads a predictions file. */
export function addPredictionFlags(command: Command): Command {
  const options = [
    new Option("--scores <kind>", "what the values are, where they don't show it").choices(SCORE_KINDS),
    new Option("--yes <words>", "more answers that mean vulnerable, comma-separated").argParser(commaList),
    new Option("--no <words>", "more answers that mean benign, comma-separated").argParser(commaList),
    new Option("--answer-pattern <regex>", "where an answer gives its verdict: the first group of the last match"),
    new Option("--invalid <rule>", "what an unanswered or missing row counts as (default: an error)").choices(
      INVALID_RULES,
    ),
    new Option("--match <rule>", "how rows are matched (default: idx where there is one)").choices(MATCH_RULES),
    new Option("--score-column <name>", "the score, by name, by number from 1 or by a dotted path"),
    new Option("--flag-column <name>", "the detector's own 0 or 1, or its answer in words"),
    new Option("--prediction-idx-column <name>", "the row's id"),
  ];
  for (const option of options) command.addOption(option);
  return command;
}

export function predictionOptionsFrom(flags: OptionValues): PredictionOptions {
  const { scores, yes, no, answerPattern, invalid, match, labelColumn, ...rest } = flags;
  return {
    scores,
    yes,
    no,
    answerPattern,
    invalid,
    match,
    labelColumn,
    columns: { idx: rest.predictionIdxColumn, score: rest.scoreColumn, flag: rest.flagColumn },
  };
}

/** Parses a flag that takes a comma list and may be repeated. A path that exists is one item, whatever commas it has. */
export function commaList(list: string, earlier: string[] = []): string[] {
  return [...earlier, ...(existsSync(list) ? [list] : list.split(",").flatMap((item) => item.trim() || []))];
}

export const numberFlag = (text: string) => (text.trim() === "" ? Number.NaN : Number(text));
