import type { Difference, Result } from "../records/judgement.js";
import { type Note, notesAt } from "../records/notes.js";
import type { ScoredRows } from "../records/scored-rows.js";
import { groupBy } from "../support/group-by.js";
import { listOf, printable } from "../support/text.js";
import type { Entrants } from "./comparisons.js";
import { UNREAD_DECIDES } from "./differences.js";
import { FEW_UNITS, type TestSet } from "./test-set.js";
import type { JudgeOptions } from "./tune.js";

const count = (rows: number) => rows.toLocaleString("en");

/** Warnings about the test set itself. The last parameter is the part of it that the verdicts rest on. */
export function setWarnings(
  { label, paired, copiesInValidation = [] }: ScoredRows,
  { asked, kept, copies }: { asked: number; kept: number; copies: number | null },
  { facts, units }: TestSet,
): Note[] {
  const afterLeak =
    facts.rows < kept
      ? `. The verdicts rest on ${count(facts.rows)} rows without that leak${facts.pairs > 0 ? ", in whole pairs" : ""}.`
      : ", so a detector can score on them from memory.";
  const tunedOn = copiesInValidation.length;
  return notesAt("warning", {
    "training-copies":
      copies &&
      `${count(copies)} of the ${count(kept)} test functions are also in the data used for training, exactly or nearly${afterLeak}`,
    "validation-copies":
      tunedOn === label.length
        ? "The validation data is the test data, or holds a copy of each row, so whatever was tuned on it looks too good."
        : tunedOn &&
          `${count(tunedOn)} of the ${count(label.length)} test functions are also in the validation data, exactly or nearly, so ` +
            "whatever was tuned on it looks too good there.",
    "omitted-rows":
      kept < asked &&
      `${count(asked - kept)} of the ${count(asked)} rows are left out, since a run left them ` +
        `${paired ? "or their partners " : ""}unanswered or unread. Those may be the hard ones.`,
    "few-units":
      !(facts.vulnerable === 0 || facts.vulnerable === facts.rows) &&
      units.ofRarerClass < FEW_UNITS &&
      `The rarer class lies in only ${units.ofRarerClass} of the ${units.kind}s, so this set can show only large effects.`,
  });
}

/** A note that quotes the ends of a detector's first three unread answers, and says how to have them read. */
function unreadExamples({ name, runs }: Entrants["detectors"][number], decides: boolean): Note[] {
  const run = runs.find(({ unread }) => unread.length > 0);
  const shown = run?.unread.slice(0, 3).map((row) => {
    const text = printable((run.given.test.responses?.[row] ?? "").replace(/\s+/g, " ").trim());
    return `row ${row + 1}, "${text.length > 80 ? "…" : ""}${text.slice(-80)}"`;
  });
  const advice =
    "Give evaluate --read-with llm:NAME --endpoint URL to have an LLM read them, or --answer-pattern if they share a form.";
  const text =
    shown &&
    `${name} has unread answers${decides ? " that could change a verdict" : ""}: ${shown.join("; ")}. ${advice}`;
  return notesAt(decides ? "warning" : "detail", { "unread-answers": text });
}

/** How the detectors were compared, and what could not be judged. */
export function entrantNotes(
  { detectors, contrasts }: Entrants,
  results: readonly Result[],
  differences: readonly Difference[],
  { cutoff, resamples }: JudgeOptions,
): Note[] {
  const namesOf = (some: typeof detectors) => listOf(some.map(({ name }) => name));
  const compared = [...new Set(contrasts.flat())].map((place) => detectors[place]);
  const single = compared.filter(({ runs }) => runs.length === 1);
  const twice = detectors.filter(({ runs }) => runs.length === 2);
  const twoValued = detectors.filter(
    ({ isYesNo, runs }) => isYesNo && runs.some(({ given }) => given.test.kind !== "hard"),
  );
  const untested = differences.filter(({ metric, reason }) => metric === "f1" && reason);
  const hangsOnUnread = ({ name, verdict }: Result) =>
    Boolean(verdict.ifUnread) ||
    differences.some(({ a, b, reason }) => reason === UNREAD_DECIDES && [a, b].includes(name));
  return [
    ...detectors.flatMap((own, place) => unreadExamples(own, hangsOnUnread(results[place]))),
    ...[...groupBy(untested, ({ reason }) => reason)].flatMap(([reason, alike]) => {
      const pairs = alike.map(({ a, b }) => `${a} and ${b}`).join("; ");
      const text = `No p-value is given for F1, MCC or the other metrics of flags between ${pairs}: ${reason}.`;
      return notesAt("detail", { "unlike-thresholds": text });
    }),
    ...notesAt("note", {
      "two-valued-scores":
        twoValued.length > 0 &&
        `The scores of ${namesOf(twoValued)} take only two values, so the higher is taken as yes and the lower as no, whatever the threshold.`,
      "single-runs":
        resamples > 0 &&
        single.length > 0 &&
        `With one run of ${single.length === compared.length ? "each detector" : namesOf(single)}, the intervals leave out how much seeds differ.`,
      "two-runs":
        resamples > 0 &&
        twice.length > 0 &&
        "Two runs say little about how much seeds differ, so their intervals are wide. A third narrows them a lot.",
      "lines-not-judged":
        detectors.some(({ runs }) => runs.some(({ given }) => given.test.lines)) &&
        !results.some(({ lines }) => lines) &&
        "The named lines are not judged on this set: that takes pairs with their code, or the dataset's own flaw lines.",
      "dated-by-cve":
        cutoff &&
        results[0]?.generalisation?.some(({ datedByCve }) => datedByCve) &&
        "Where a row has no date, the year of its CVE stands in. A flaw may become public in a later year than that.",
      "no-dates":
        cutoff && !results.some(({ periods }) => periods) && "This set has no dated rows, so --cutoff cannot part it.",
    }),
  ];
}
