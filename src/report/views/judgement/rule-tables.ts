import { ratio } from "../../../metrics/confusion.js";
import { METRICS } from "../../../metrics/metric-table.js";
import type { Result, RuleFigures } from "../../../records/judgement.js";
import { capitalised, sentences } from "../../../support/text.js";
import { fileWord } from "../../charts/figure.js";
import type { Blocks } from "../../document.js";
import { counted, formatCount, formatShare } from "../../format.js";
import { countColumn, numberColumn, shareColumn, type Table, tableOf, textColumn } from "../../table.js";
import { OUTCOME_HEADERS, pairColumns } from "./pair-tables.js";
import { captionedForSet, detectorTable, type ResultRow, rowsWithRuns, type ShownSet } from "./shown-set.js";

const ROWS_NAMED = 10;

type Rule = RuleFigures & { rule: string };

/** For an analyser, what its rules found and what it could not parse. */
export function ruleBlocks(set: ShownSet, { name, rules }: Result): Blocks {
  if (!rules) return null;
  const { all, byRule, unparsed } = rules;
  const { rows, vulnerable, pairs } = set.data;
  const more = unparsed.length > ROWS_NAMED ? ", and more that the JSON lists" : "";
  const named = unparsed.slice(0, ROWS_NAMED).map((row) => row + 1);
  const paragraph = sentences([
    `${name} has ${counted(all.findings, "finding")}, in ${formatCount(all.flagged)} of ${counted(rows, "function")}.`,
    all.beforeFix > 0 &&
      `Of the ${formatCount(all.beforeFix)} in vulnerable functions, ${formatShare(all.afterFix / all.beforeFix)} are still there after the fix.`,
    unparsed.length > 0 &&
      `It could not parse ${counted(unparsed.length, "function")}, which ${unparsed.length === 1 ? "counts" : "count"} with whatever it did find ` +
        `(rows ${named.join(", ")}${more}; rows count from 1).`,
  ]).join(" ");
  const caption = sentences([
    `What each rule found. Flagging at random has a precision of ${formatShare(vulnerable / rows)}.`,
    pairs > 0 &&
      '"Still there" is the share of its findings in vulnerable functions that it reports again in their fixes.',
  ]).join(" ");
  const about = { name: `rules-${fileWord(name)}`, title: `The rules of ${name} on ${set.name}`, caption };
  const outcomes = Object.entries(OUTCOME_HEADERS).map(([outcome, header]) =>
    countColumn<Rule>(header, (rule) => rule.pairs?.[outcome as keyof typeof OUTCOME_HEADERS]),
  );
  const table = tableOf<Rule>(about, byRule.length > 0 ? [{ rule: "any rule", ...all }, ...byRule] : [], [
    textColumn("Rule", ({ rule }) => rule),
    countColumn("Findings", ({ findings }) => findings),
    countColumn("Flagged", ({ flagged }) => flagged),
    shareColumn("Precision", ({ precision }) => precision),
    pairs > 0 && shareColumn("Still there", ({ beforeFix, afterFix }) => ratio(afterFix, beforeFix)),
    ...(pairs > 0 ? outcomes : []),
  ]);
  return [{ paragraph }, captionedForSet(set, table)];
}

/** Metrics of the LLMs' and analysers' own flags, before any threshold is tuned. */
export function ownFlagsTable(set: ShownSet): Table | null {
  const about = {
    name: "own-flags",
    title: `By their own flags, on ${set.name}`,
    caption:
      "The other tables choose a threshold on validation data. Here there is none: an LLM flags what it calls vulnerable, and an analyser every function with a finding.",
  };
  const rows = rowsWithRuns(set).filter(({ ownFlags }) => ownFlags);
  return detectorTable<ResultRow>(set, about, rows, [
    ...(["precision", "recall", "f1", "mcc"] as const).map((name) =>
      numberColumn<ResultRow>(capitalised(METRICS[name].label), ({ ownFlags }) => ownFlags?.metrics[name]),
    ),
    ...(set.data.pairs > 0 ? pairColumns<ResultRow>(({ ownFlags }) => ownFlags?.pairs ?? null) : []),
  ]);
}
