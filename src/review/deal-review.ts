import { stringify } from "csv-stringify/sync";
import { z } from "zod";
import { buildCorpus, type Corpus, type Entry, mainFiles } from "../audit/corpus.js";
import { countOf } from "../audit/distribution.js";
import { hashOfRows } from "../data/hash-rows.js";
import { loadDataset } from "../data/load-dataset.js";
import type { PredictionOptions } from "../data/predictions/options.js";
import type { ReadOptions } from "../data/read-options.js";
import { readPredictions } from "../data/read-predictions.js";
import type { LabelledRow } from "../data/row.js";
import { fillFolder, requireFree } from "../datasets/fill-folder.js";
import { type ReviewDeal, reviewFiles } from "../records/review.js";
import { FORMAT_VERSION } from "../records/stored-json.js";
import { judgingPage } from "../report/render/judging-page.js";
import { parseFlags } from "../settings/setting.js";
import { InputError } from "../support/errors.js";
import { atomicWrite, atomicWriteJson } from "../support/files.js";
import { hashOf } from "../support/hash.js";
import { publicName } from "../support/paths.js";
import type { ThreadOptions } from "../support/pool.js";
import type { OnProgress } from "../support/progress.js";
import { listOf, printable } from "../support/text.js";
import { dealEntries, itemOf } from "./deal-items.js";
import { asLogOdds } from "./doubt.js";
import { findReasons, type Reason, type Scored, suspectsOf } from "./find-suspects.js";

/** Each key is also a flag. */
export const dealingSchema = z.object({
  /** How many rows of each class are drawn for the estimate. Of paired data, that many pairs. By default 100. */
  random: z.int().min(0).default(100).describe("how many rows of each class, or pairs, to draw for the estimate"),
  /** How many of the top suspects are mixed in, for repair. By default 50. */
  suspects: z.int().min(0).default(50).describe("how many of the top suspects to mix in, for repair"),
  /** The seed of the draw and of the items' order. By default 1. */
  seed: z.int().default(1).describe("of the draw and of the items' order"),
  /** Suspects pairs of being reversed even where nothing but length tells which way the dataset's fixes run. */
  doubtShorterFixes: z
    .boolean()
    .optional()
    .describe("suspect reversed pairs even where only length tells a fix's direction"),
  /** Says that data with no splits will never be tested on, so that predictions may choose which of its rows to repair. */
  forTraining: z
    .boolean()
    .optional()
    .describe("data with no splits is for training alone, so predictions may choose its suspects"),
});

export interface DealOptions extends z.input<typeof dealingSchema>, ThreadOptions {
  /** A folder of splits, one file, `primevul` or `sample`. */
  data: string;
  /** A new or empty folder for the review. */
  out: string;
  /** Your own predictions, in place of the baseline's: `SPLIT=FILE` for each of some splits, or a file for data of one. */
  predictions?: string | readonly string[];
  /** How to read the data. */
  read?: ReadOptions;
  /** How to read the predictions. */
  format?: PredictionOptions;
  onProgress?: OnProgress;
}

/** Ranks a dataset's doubtful labels, and writes a page on which to judge a random sample mixed with the top suspects. */
export async function dealReview(options: DealOptions): Promise<ReviewDeal> {
  const dealing = parseFlags(dealingSchema, options);
  await requireFree(options.out);
  const dataset = await loadDataset(options.data, { ...options.read, onProgress: options.onProgress });
  if (dealing.forTraining && !dataset.splits.all)
    throw new InputError(`--for-training is for data with no splits, and ${dataset.name} names its own. Leave it out.`);
  const corpus = await buildCorpus(dataset, { threads: options.threads });
  const given = await readGiven(corpus, options);
  const { reasons, notes } = await findReasons(corpus, given, options);
  // Repairing just the labels that a detector disputes would raise its score on them. So predictions deal training rows only.
  const isTraining = ({ part }: Entry) => part === "train" || (part === "all" && dealing.forTraining);
  const suspects = suspectsOf(reasons);
  const dealable = suspectsOf(reasons.filter(({ entry, isPredicted }) => !isPredicted || isTraining(entry)));
  const dealt = dealEntries(corpus.entries, [...dealable.keys()], dealing);

  const items = dealt.map(([entry], place) => itemOf(entry, `item-${place + 1}`));
  const files = corpus.files.map(({ split, name, data }) => {
    return { split, file: name, hash: hashOfRows(data.rows), ...classSizes(data.rows) };
  });
  const review = `review-${hashOf([files.map(({ hash }) => hash), items]).slice(0, 12)}`;
  const shown = { review, dataset: dataset.name, items };
  const deal: ReviewDeal = {
    formatVersion: FORMAT_VERSION,
    review,
    dataset: dataset.name,
    seed: dealing.seed,
    population: classSizes(corpus.entries.map(({ row }) => row)),
    files,
    suspects: suspects.size,
    withheld: suspects.size - dealable.size,
    notes: [...given.flatMap(({ name, notes }) => notes.map((note) => `${name}: ${note}`)), ...notes],
    dealtItems: dealt.map(([{ row, places }, why], place) => ({
      id: items[place].id,
      dealt: why,
      label: row.label,
      split: places[0].file.split,
      idx: row.idx,
      places: places.map(({ file, row }) => ({ file: file.name, row: row.position })),
    })),
  };
  await fillFolder(options.out, async (folder) => {
    const paths = reviewFiles(folder);
    await atomicWrite(paths.suspects, suspectsCsv(suspects));
    await atomicWrite(paths.page, judgingPage(shown));
    await atomicWriteJson(paths.items, shown);
    await atomicWriteJson(paths.deal, deal);
  });
  return deal;
}

function classSizes(rows: readonly LabelledRow[]) {
  const vulnerable = countOf(rows, ({ label }) => label === 1);
  return { vulnerable, benign: rows.length - vulnerable };
}

/** A split's predictions are of its full file, or of its paired file if it has no other. */
async function readGiven({ files, entries }: Corpus, { predictions = [], format }: DealOptions) {
  const main = mainFiles(files);
  const given: (Scored & { notes: string[] })[] = [];
  for (const word of [predictions].flat()) {
    const named = main.find(({ split }) => word.startsWith(`${split}=`));
    if (!named && main.length > 1) {
      const splits = listOf(
        main.map(({ split }) => split),
        "disjunction",
      );
      throw new InputError(`Say which split ${word} predicts: give --predictions SPLIT=FILE, with ${splits}.`);
    }
    const [file, source] = named ? [named, word.slice(named.split.length + 1)] : [main[0], word];
    const read = await readPredictions(source, file.data, format);
    const own = entries.filter(({ places }) => places[0].file === file);
    given.push({ name: publicName(source, [source]), entries: own, margins: asLogOdds(read), notes: read.notes });
  }
  return given;
}

function suspectsCsv(suspects: Map<Entry, Reason[]>): string {
  const records = Array.from(suspects, ([{ part, row, places }, reasons]) => {
    const texts = reasons.map(({ text }) => text).join("; ");
    return [part, row.position, row.idx, row.label, Number(reasons[0].doubt.toFixed(4)), texts, places[0].file.name];
  });
  const header = ["split", "row", "idx", "label", "doubt", "reasons", "file"];
  return stringify([header, ...records], { escape_formulas: true, cast: { string: printable } });
}
