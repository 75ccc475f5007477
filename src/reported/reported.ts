import { z } from "zod";
import { quoted } from "../data/formats/source-record.js";
import type { ReadOptions } from "../data/read-options.js";
import { givenSet, sizeSchema } from "../evaluate/given-set.js";
import type { Data } from "../evaluate/load-data.js";
import type { Confusion } from "../metrics/confusion.js";
import type { Measurement } from "../records/figures.js";
import type { SetFacts } from "../records/judgement.js";
import { notesAt } from "../records/notes.js";
import type { Reference, Reported } from "../records/reported.js";
import { FIGURE_NAMES, FIGURES, type FigureName, isPairOutcome, PAIR_OUTCOMES } from "../records/reported-figures.js";
import { parseFlags } from "../settings/setting.js";
import { InputError } from "../support/errors.js";
import { recordOf } from "../support/group-by.js";
import type { OnProgress } from "../support/progress.js";
import { listOf } from "../support/text.js";
import { checkFigures } from "./check-figures.js";
import { KNOWN_FIGURES, type PrintedRow, readFigures, readTable } from "./read-figures.js";

/** Each key is also a flag. */
export const reportedSchema = sizeSchema.extend({
  means: z.boolean().optional().describe("the figures are means over seeds or folds, which need not fit one matrix"),
  digits: z
    .int()
    .min(1)
    .max(15)
    .optional()
    .describe("the places that figures had as shares, where their last zeros were lost"),
  limit: z.int().min(0).default(10_000).describe("how many matrices to list; the count and the ranges cover all"),
});

export interface ReportedOptions extends z.input<typeof reportedSchema> {
  /** One detector's figures by name, a list of those, or the path of a table. A string keeps its last zeros, and may end in `%`. */
  figures: string | Record<string, string | number | null> | Record<string, string | number | null>[];
  /** The test set, in place of its size. */
  data?: Data;
  /** The rows that the baselines are fitted on. */
  trainData?: Data;
  /** The rows that the baselines' thresholds are chosen on. */
  validData?: Data;
  /** How to read the data files. */
  read?: ReadOptions;
  onProgress?: OnProgress;
}

/** `outcomes` are the shares of P-C, P-V, P-B and P-R. */
function reference(name: string, counts: Confusion | null, outcomes: readonly number[]): Reference {
  const value = (figure: FigureName) =>
    isPairOutcome(figure) ? outcomes[PAIR_OUTCOMES.indexOf(figure)] : counts && FIGURES[figure].formula?.(counts);
  return { name, figures: recordOf(FIGURE_NAMES, (figure) => value(figure) ?? null) };
}

function referencesOf(
  { rows, vulnerable, pairs }: Reported["data"],
  shorter: SetFacts["shorterIsVulnerable"],
  baselines: readonly (Measurement & { name: string })[],
): Reference[] {
  const flagging = (share: number) => {
    const [tp, fp] = [share * vulnerable, share * (rows - vulnerable)];
    return { tp, fp, fn: vulnerable - tp, tn: rows - vulnerable - fp };
  };
  return [
    reference("flag-everything", flagging(1), pairs > 0 ? [0, 1, 0, 0] : []),
    reference("coin flips", flagging(0.5), pairs > 0 ? [0.25, 0.25, 0.25, 0.25] : []),
    ...(shorter ? [reference("the shorter half", null, [shorter.right])] : []),
    ...baselines.map(({ name, confusion, pairs: own }) => {
      const outcomes =
        own && [own.correct, own.bothVulnerable, own.bothBenign, own.reversed].map((count) => count / own.count);
      return reference(name, confusion, outcomes ?? []);
    }),
  ];
}

/** Names the rows whose figure, allowing for its rounding, may be no higher than the best reference's. */
function noHigher(name: FigureName, rows: readonly PrintedRow[], references: readonly Reference[]) {
  const [best] = references.toSorted((a, b) => (b.figures[name] ?? 0) - (a.figures[name] ?? 0));
  const mark = best.figures[name] ?? 0;
  const behind = rows.filter(({ figures }) =>
    figures.some((own) => own.name === name && own.value - own.step / 2 <= mark),
  );
  const who = behind.length === rows.length ? "" : ` for ${listOf(behind.map((row) => row.name))}`;
  return (
    behind.length > 0 && `${FIGURES[name].label} is no higher than the ${mark.toFixed(3)} of "${best.name}"${who}.`
  );
}

/** Finds every confusion matrix that gives a paper's rounded figures on its test set, or the figures that clash. */
export async function reported(options: ReportedOptions): Promise<Reported> {
  const { figures, data, trainData, validData } = options;
  const flags = parseFlags(reportedSchema, options);
  if (trainData ? !data : validData) throw new InputError("The baselines need both --data and --train-data.");
  const table =
    typeof figures === "string" ? await readTable(figures) : [figures].flat().map((fields) => ({ fields, place: "" }));
  const { size: whole, set, ...given } = await givenSet(options);
  const { rows, unchecked } = readFigures(table, whole.pairs, flags.digits);
  const isAllOfPairs = rows.every((row) => row.figures.every(({ name }) => isPairOutcome(name)));
  const size = isAllOfPairs ? { ...whole, rows: 2 * whole.pairs, vulnerable: whole.pairs } : whole;
  const results = rows.map((row) => checkFigures(row, size, flags));
  const references = referencesOf(size, set?.facts.shorterIsVulnerable ?? null, await given.measureBaselines());
  const verdicts = results.map(({ consistent }) => consistent);
  // A row that fits no matrix may be from another set, on which the references would have other figures too.
  const comparable = rows.filter((_, row) => verdicts[row] !== false);
  const pairsBehind = noHigher("pairCorrect", comparable, references);
  const messages = [
    ...notesAt("warning", {
      "f1-no-higher": noHigher("f1", comparable, references),
      "pair-correct-no-higher":
        pairsBehind && `${pairsBehind} P-C alone says little: what counts is how far it exceeds P-R.`,
      "not-checked":
        unchecked.length > 0 &&
        `Not checked: ${listOf(unchecked.map((name) => quoted(name.trim())))}. Only ${KNOWN_FIGURES} are.`,
    }),
    ...notesAt("note", {
      "usual-causes":
        verdicts.includes(false) &&
        "Figures often fit no matrix for plain reasons: they are means over seeds or folds (add --means), some rows were left out, or they come from different sets. Another reading may fit by coincidence.",
      means:
        results.some(({ means }) => means) &&
        "Means over seeds or folds need not fit one matrix. Where one fits, it describes a single run with the same figures.",
    }),
    ...given.messages,
  ];
  return {
    ...(results.length === 1 && results[0]),
    consistent: verdicts.includes(false) ? false : verdicts.includes(null) ? null : true,
    data: size,
    results,
    references,
    messages,
  };
}
