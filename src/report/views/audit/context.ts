import type { Audit, ContextLean } from "../../../records/audit.js";
import { groupBy } from "../../../support/group-by.js";
import { agreeing } from "../../../support/text.js";
import { counted } from "../../format.js";
import { link } from "../../inline.js";
import { countColumn, type Table, tableOf, textColumn } from "../../table.js";
import { ofSplit, type Statement, sentence } from "./wording.js";

const number = (count: number) => Math.round(count).toLocaleString("en");

function leanStatement({ rule, isGiven, right, wrong }: ContextLean, pairs: number): Statement {
  const harm = isGiven
    ? "That flatters the pair figures of a detector that reads real context, and shuffled context does not control for it."
    : "Keep files and line numbers out of a model's input, as vulnassay does.";
  const text = sentence`Side by side, the rule ${link(`"${rule}"`, "table-audit-context")} orders ${number(right)} of the ${counted(pairs, "pair")} rightly and ${number(wrong)} wrongly. ${harm}`;
  const what = isGiven ? "the form of the context" : "the context's files or line numbers";
  const cause = isGiven && `${what} (in pair figures)`;
  return {
    tier: isGiven ? "inflates" : "blurs",
    weight: (right - wrong) / pairs,
    text,
    cause,
    brief: `a shortcut through ${what}`,
  };
}

export function contextStatements({ context, splits }: Audit): Statement[] {
  if (!context) return [];
  const { rows, withContext, medianSize, toldApart, pairs, differingPairs, leans, inTraining } = context;
  const inPairs = `${number(differingPairs)} of the ${counted(pairs, "pair")} ${agreeing(differingPairs, "differs", "differ")} in context`;
  const text = `${number(withContext)} of the ${counted(rows, "function")} have context, with a median of ${counted(Math.round(medianSize), "character")}.${pairs > 0 ? ` ${inPairs}.` : ""}`;
  const statements: Statement[] = [{ tier: "informs", weight: 1, text, brief: pairs > 0 ? inPairs : undefined }];
  const strongest = leans
    .filter(({ beyondChance }) => beyondChance)
    .sort((a, b) => b.right - b.wrong - (a.right - a.wrong));
  for (const [lean] of groupBy(strongest, ({ isGiven }) => isGiven).values())
    statements.push(leanStatement(lean, pairs));
  if (toldApart > 0) {
    const some = counted(toldApart, "function");
    const text = `${some} ${agreeing(toldApart, "differs", "differ")} only in context from one with the opposite label. To a detector that reads no context, those labels conflict.`;
    statements.push({ tier: "caps", weight: toldApart / rows, text, brief: `${some} told apart by context alone` });
  }
  for (const [split, { length }] of groupBy(inTraining, ({ row }) => row.split)) {
    const some = counted(length, ofSplit(split, "function"));
    const text = sentence`${link(some, "table-audit-in-context")} ${agreeing(length, "stands", "stand")} in the context of a training row. A model that is trained with context has read that code, though not its label.`;
    statements.push({
      tier: "blurs",
      weight: length / (splits[split]?.rows ?? rows),
      text,
      brief: `${some} in a training row's context`,
    });
  }
  return statements;
}

const ROWS_SHOWN = 50;

export function contextTables({ context }: Audit): (Table | null)[] {
  if (!context) return [];
  const leans = {
    name: "audit-context",
    title: "Shortcuts through the context, on pairs",
    caption: "How many pairs each rule orders rightly and wrongly, with both halves side by side.",
  };
  const seen = {
    name: "audit-in-context",
    title: "Functions that stand in a training row's context",
    caption: `Rows count from 1. At most ${ROWS_SHOWN} are shown, and the JSON has all.`,
  };
  return [
    tableOf(leans, context.leans, [
      textColumn("Rule", ({ rule }) => rule),
      countColumn("Right", ({ right }) => right),
      countColumn("Wrong", ({ wrong }) => wrong),
      textColumn("Beyond chance", ({ beyondChance }) => (beyondChance ? "yes" : "no")),
    ]),
    tableOf(seen, context.inTraining.slice(0, ROWS_SHOWN), [
      textColumn("Function", ({ row }) => `${row.file}, row ${row.row + 1}`),
      textColumn("In the context of", ({ trainingRow }) => `${trainingRow.file}, row ${trainingRow.row + 1}`),
    ]),
  ];
}
