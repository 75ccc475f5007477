import { withInterval } from "../../../judge/differences.js";
import { directionOf } from "../../../metrics/inference.js";
import { METRICS } from "../../../metrics/metric-table.js";
import { resultNamed } from "../../../records/judgement.js";
import { detectorWords, recipeWords } from "../../../records/run-settings.js";
import { CONTROLS, type ContextChange, type StudyResults } from "../../../records/summary.js";
import { beatsChance } from "../../../records/verdict.js";
import { listOf } from "../../format.js";
import { estimateColumn, type Table, textColumn } from "../../table.js";
import { detectorTable, onVerdictRows, type ShownSet } from "../judgement/shown-set.js";

const CONTROL_WORDS = { none: "no context", shuffled: "shuffled context" };

/** The detectors that read real context, with what it changed on one set. */
function contextRows({ context = [], best }: StudyResults, set: string) {
  return best.flatMap(({ name, model, settings, valid }) => {
    const change = context.find(({ row }) => row === name)?.sets[set];
    const [label, plain] = [recipeWords(settings), detectorWords({ ...settings, context: undefined })];
    return change ? [{ ...change, name, group: model, label, plain, validMcc: valid.mcc.mean ?? -1 }] : [];
  });
}

function outcomeOf(change: ContextChange): string {
  if (change.beatsBoth) return "beats both no context and shuffled context";
  const untested = CONTROLS.find((control) => !change[control] || change[control].reason);
  if (untested) {
    const reason = change[untested]?.reason ?? "there is no such result";
    return `cannot be tested against ${CONTROL_WORDS[untested]}, since ${reason}`;
  }
  const unbeaten = CONTROLS.filter((control) => directionOf(change[control]) <= 0);
  return `does not clearly beat ${listOf(
    unbeaten.map((control) => CONTROL_WORDS[control]),
    "disjunction",
  )}`;
}

/** One sentence on whether real context helps. Of several detectors, it takes the best on validation and counts the rest. */
export function contextFinding(summary: StudyResults, set: string): string | null {
  const rows = contextRows(summary, set).sort((a, b) => b.validMcc - a.validMcc);
  if (rows.length === 0) return null;
  const [first] = rows;
  const figures = CONTROLS.flatMap((control) => {
    const test = first[control];
    return test ? `${withInterval(test)} in ${METRICS[test.metric].label} over ${CONTROL_WORDS[control]}` : [];
  });
  const isGuess = first.beatsBoth && !beatsChance(resultNamed(summary.judgements[set], first.name).verdict);
  const wins = rows.filter(({ beatsBoth }) => beatsBoth).length;
  return (
    `For ${first.plain}${rows.length > 1 ? ", the best on validation" : ""}, real context ${outcomeOf(first)}` +
    `${isGuess ? ", but not chance" : ""}${figures.length > 0 ? `: it gains ${listOf(figures)}` : ""}` +
    `${rows.length > 1 ? `; it beats both for ${wins} of the ${rows.length} detectors` : ""}.`
  );
}

export function contextTable(summary: StudyResults, set: ShownSet): Table | null {
  const rows = contextRows(summary, set.key);
  const about = {
    name: "context",
    title: `What real context changed ${onVerdictRows(set)}`,
    caption:
      "ROC-AUC with real context minus that without, in one configuration; balanced accuracy for yes-or-no answers. The 95% intervals are paired.",
  };
  return detectorTable<(typeof rows)[number]>(set, about, rows, [
    ...CONTROLS.map((control) =>
      estimateColumn<ContextChange>(`Over ${CONTROL_WORDS[control]}`, (row) => row[control]),
    ),
    textColumn("Real context", outcomeOf, "prose"),
  ]);
}
