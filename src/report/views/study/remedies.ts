import type { RunSettings } from "../../../records/run-settings.js";
import { detectorWords, loraMark, type Remedy, recipeWords, remediesIn } from "../../../records/run-settings.js";
import type { ChosenDetector, RemedyChange, StudyResults } from "../../../records/summary.js";
import { sentences } from "../../../support/text.js";
import { formatP, listOf } from "../../format.js";
import { estimateColumn, numberColumn, type Table, textColumn } from "../../table.js";
import { KIND_LABELS, leadTables } from "../judgement/pair-tables.js";
import { detectorTable, onVerdictRows, type ShownSet } from "../judgement/shown-set.js";

const FIGURE_LABELS: Record<RemedyChange["raised"][number], string> = {
  rocAuc: "ROC-AUC",
  atThreshold: `the length-balanced figure ${KIND_LABELS.atThreshold}`,
  byScore: `the length-balanced figure ${KIND_LABELS.byScore}`,
};

/** What each remedy changed on one set. A label such as `windows on focal` names the remedy and the recipe without it. */
function remedyRows({ remedies, best }: StudyResults, set: string) {
  return remedies.map(({ value, against, sets }) => {
    const { model, settings } = best.find(({ name }) => name === against) as ChosenDetector;
    const label = `${value} on ${recipeWords(settings)}`;
    return { group: model, label, remedy: value, against: detectorWords(settings), ...sets[set] };
  });
}

/** Such as `raised ROC-AUC`. Empty where nothing clearly changed. */
function describeChange(change: RemedyChange): string {
  const changes = (["raised", "lowered"] as const)
    .filter((direction) => change[direction].length > 0)
    .map((direction) => `${direction} ${listOf(change[direction].map((figure) => FIGURE_LABELS[figure]))}`)
    .join(", but ");
  const mayBeLength = change.pairs && change.raised.join() === "rocAuc" && change.lowered.length === 0;
  if (!mayBeLength) return changes;
  return `${changes}, though ${change.pairs?.balanced.atThreshold ? "not clearly beyond length" : "these pairs cannot rule out length"}`;
}

/** Which remedies made a clear difference. */
export function remediesFinding(summary: StudyResults, set: string): string {
  const rows = remedyRows(summary, set);
  if (rows.every(({ rocAuc }) => !rocAuc)) return "The rows lack a class, so no remedy can be judged.";
  const clear = rows.filter(describeChange).map((row) => `${row.remedy} to ${row.against} ${describeChange(row)}`);
  if (clear.length === 0) return "No remedy made a clear difference.";
  const others = clear.length < rows.length ? " Nothing else made a clear difference." : "";
  return `Adding ${clear.join("; adding ")}.${others}`;
}

const DIFFERENCE = "Each figure is the row with the remedy minus the row without, each in its chosen configuration.";

/** What each remedy changed on one set: in ROC-AUC, then on pairs. */
export function remedyTables(summary: StudyResults, set: ShownSet): (Table | null)[] {
  const rows = remedyRows(summary, set.key);
  const title = `What each remedy changed ${onVerdictRows(set)}`;
  const caption = `${DIFFERENCE} The 95% intervals are paired, and the p-values two-sided, after Holm's correction.`;
  const onPairs = rows.flatMap(({ pairs, ...row }) => (pairs ? [{ ...row, leads: pairs }] : []));
  return [
    detectorTable<(typeof rows)[number]>(set, { name: "remedies", title, caption }, rows, [
      estimateColumn("ROC-AUC", ({ rocAuc }) => rocAuc),
      numberColumn("p", ({ rocAuc }) => rocAuc?.adjustedP, formatP),
      textColumn("Clear change", (row) => describeChange(row) || "none", "prose"),
    ]),
    ...leadTables(set, { name: "remedies-pairs", title, caption: DIFFERENCE }, onPairs),
  ];
}

/** What a run with each remedy does. */
const MEANINGS: Record<Remedy, string> = {
  windows: "reads the whole function in overlapping windows",
  compact: "drops comments and collapses whitespace",
  pairwise: "also learns to rank each vulnerable function above its fix",
  lines: "scores each line, and learns to point at those that a fix changes",
  "encoder-only": "starts each input with <encoder-only>",
};

/** A detector's name without its model. A dagger marks one that repeats another's runs. */
export function recipeLabel(settings: RunSettings, repeats: boolean): string {
  return `${recipeWords(settings)}${repeats ? " †" : ""}`;
}

/** The header of the column that tells a model's detectors apart. An LLM's differ by prompt, which is no strategy. */
export function recipeHeader(detectors: readonly { settings: RunSettings }[]): string {
  return detectors.some(({ settings }) => settings.prompt) ? "Variant" : "Strategy";
}

/** For the end of a caption: what the marks in the rows' names mean. */
export function keyNote(detectors: readonly Pick<ChosenDetector, "settings" | "sameAs">[]): string {
  const marks = new Set<string>(detectors.flatMap(({ settings }) => remediesIn(settings)));
  const used = Object.entries(MEANINGS).filter(([remedy]) => marks.has(remedy));
  const ranks = detectors.flatMap(({ settings }) => loraMark(settings).map((mark) => `+${mark}`));
  return sentences([
    ranks.length > 0 &&
      `${listOf(ranks)}: LoRA adapters of that rank are trained, and the model's own weights are frozen.`,
    used.length > 0 && `${used.map(([remedy, meaning]) => `+${remedy} ${meaning}`).join("; ")}.`,
    detectors.some(({ sameAs }) => sameAs) &&
      "† marks the very same runs as an earlier row, trained once and counted once.",
  ]).join(" ");
}
