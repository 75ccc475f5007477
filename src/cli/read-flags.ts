import { existsSync } from "node:fs";
import { type Command, Option, type OptionValues } from "commander";
import { INVALID_RULES, MATCH_RULES, type PredictionOptions, SCORE_KINDS } from "../data/predictions/options.js";
import type { ReadOptions } from "../data/read-file.js";
import { splitReading } from "../data/read-options.js";
import { ROLE_HELP } from "../data/roles.js";
import { showProgress } from "./print.js";

/** Adds the flags of every command that reads a dataset. */
export function addReadFlags(command: Command): Command {
  command
    .option("--paired", "take the paired files alone, or read the data as pairs")
    .option(
      "--pair-by <column>",
      "pair the one vulnerable and one benign row that share a value, and leave out the rest",
    )
    .option("--where <condition>", "keep the rows with COLUMN=VALUE or COLUMN!=VALUE; repeat it for more", repeated)
    .option("--language <name>", "the language of the data's code (default: its language column, or C and C++)")
    .option("--vulnerable-labels <values>", "more labels that mean vulnerable, comma-separated", commaList)
    .option("--benign-labels <values>", "more labels that mean benign, comma-separated", commaList)
    .option("--json-rows <path>", "where the rows are in a file that is one JSON object; * stands for every key");
  for (const [role, help] of Object.entries(ROLE_HELP)) command.option(`--${role}-column <name>`, help);
  return command;
}

export function readOptionsFrom(flags: OptionValues): ReadOptions {
  const named = Object.keys(ROLE_HELP).filter((role) => flags[`${role}Column`] !== undefined);
  const columns = Object.fromEntries(named.map((role) => [role, flags[`${role}Column`]]));
  const [reading] = splitReading({ ...flags, columns });
  return { ...reading, paired: flags.paired, onProgress: showProgress };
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
  const { scores, yes, no, answerPattern, invalid, match, labelColumn, jsonRows, ...rest } = flags;
  return {
    scores,
    yes,
    no,
    answerPattern,
    invalid,
    match,
    labelColumn,
    jsonRows,
    columns: { idx: rest.predictionIdxColumn, score: rest.scoreColumn, flag: rest.flagColumn },
  };
}

/** Parses a flag that takes a comma list and may be repeated. A path that exists is one item, whatever commas it has. */
export function commaList(list: string, earlier: string[] = []): string[] {
  return [...earlier, ...(existsSync(list) ? [list] : list.split(",").flatMap((item) => item.trim() || []))];
}

/** Parses a flag that is given once for each value. */
export const repeated = (word: string, earlier: string[] = []) => [...earlier, word];

export const numberFlag = (text: string) => (text.trim() === "" ? Number.NaN : Number(text));
