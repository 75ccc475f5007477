import { basename } from "node:path";
import { type DataFile, type Dataset, type LabelledRow, SPLIT_NAMES, type SplitName } from "../data/row.js";
import type { Language } from "../languages/language.js";
import { languageOf } from "../languages/languages.js";
import { commitKeys } from "../metrics/commit-keys.js";
import type { RowName } from "../records/audit.js";
import { groupBy } from "../support/group-by.js";
import type { ThreadOptions } from "../support/pool.js";
import { comparedInputs } from "./code-tokens.js";
import { type Fingerprint, fingerprintsOf } from "./fingerprints.js";

/** One split of the audited dataset, or the whole of the dataset that it is compared against. */
export type Part = SplitName | "all" | "other";

/** Of two parts that share something, cleaning takes it from the earlier. */
export const PARTS: readonly Part[] = [...SPLIT_NAMES, "all", "other"];

export interface SplitFile {
  split: SplitName | "all";
  name: string;
  data: DataFile;
}

interface Place {
  file: SplitFile;
  row: LabelledRow;
}

/** One function of a split. A paired file is a view of its split, so an entry may lie in both its files. */
export interface Entry extends Fingerprint {
  part: Part;
  /** Its rows: the one in the full file first, then the one in the paired file. */
  places: Place[];
  /** The row at its first place. */
  row: LabelledRow;
  /** Its commit, from either file, with short and long forms of a hash made equal. */
  commit: string | null;
  /** The language in which the checks lex it. Null for an unknown one. */
  language: Language | null;
  partner: Entry | null;
}

export interface Pair {
  file: SplitFile;
  vulnerable: Entry;
  fixed: Entry;
}

export interface Corpus {
  files: SplitFile[];
  /** In the order of `PARTS`. */
  entries: Entry[];
  /** In the order in which their files first name them. */
  pairs: Pair[];
}

export function splitFiles(dataset: Dataset): SplitFile[] {
  return ([...SPLIT_NAMES, "all"] as const).flatMap((split) =>
    [dataset.splits[split]?.full, dataset.splits[split]?.paired].flatMap((data) =>
      data ? [{ split, name: basename(data.path), data }] : [],
    ),
  );
}

export interface CorpusOptions extends ThreadOptions {
  /** Another dataset to look for overlap with. */
  against?: Dataset;
  /** A corpus that has many of the same rows, which need not be lexed again. */
  earlier?: Corpus;
}

export async function buildCorpus(dataset: Dataset, options: CorpusOptions = {}): Promise<Corpus> {
  const files = splitFiles(dataset);
  const otherFiles = options.against ? splitFiles(options.against) : [];
  const entriesIn = await entriesByFile([...files, ...otherFiles], options);
  const own = [...groupBy(files, (file) => file.split).values()].map((views) => joinViews(views, entriesIn));
  const others = [...groupBy(otherFiles, (file) => file.split).values()].map((views) => joinViews(views, entriesIn));
  for (const entry of others.flatMap((split) => split.entries)) entry.part = "other";
  const entries = [...own, ...others].flatMap((split) => split.entries);
  const keyOf = commitKeys(entries.map(({ commit }) => commit));
  for (const entry of entries) entry.commit &&= keyOf(entry.commit);
  return { files, entries, pairs: own.flatMap((split) => split.pairs) };
}

/** An entry for each row of each file. */
async function entriesByFile(files: readonly SplitFile[], options: CorpusOptions): Promise<Map<SplitFile, Entry[]>> {
  const earlier = new Map<LabelledRow, Entry>();
  for (const entry of options.earlier?.entries ?? []) for (const { row } of entry.places) earlier.set(row, entry);
  const places = files.flatMap((file) => file.data.rows.map((row) => ({ file, row })));
  const inputs = comparedInputs(places.map(({ row }) => row));
  const languages = inputs.map(languageOf);
  const isKnown = (i: number) => earlier.get(places[i].row)?.language === languages[i];
  const fresh = await fingerprintsOf(
    inputs.filter((_, i) => !isKnown(i)),
    options,
  );
  let next = 0;
  const entries = places.map((place, i): Entry => {
    const { file, row } = place;
    const { tokens, sketch, code, bracketsMatch } = isKnown(i) ? (earlier.get(row) as Entry) : fresh[next++];
    const [part, commit, language] = [file.split, row.commit, languages[i]];
    return { part, places: [place], row, commit, language, tokens, sketch, code, bracketsMatch, partner: null };
  });
  return groupBy(entries, ({ places }) => places[0].file);
}

/** The entries of one split. A row that is in both its full and its paired file becomes one entry. */
function joinViews(views: readonly SplitFile[], entriesIn: Map<SplitFile, Entry[]>): Pick<Corpus, "entries" | "pairs"> {
  const full = views.find((file) => !file.data.paired);
  const paired = views.find((file) => file.data.paired);
  const entries = (full && entriesIn.get(full)) ?? [];
  if (!paired) return { entries, pairs: [] };

  const repeats = entriesIn.get(paired) ?? [];
  const codes = new Set(repeats.map(({ code }) => code));
  const unclaimed = groupBy(
    entries.filter(({ code }) => codes.has(code)),
    (entry) => entry.code,
  );
  const halves = repeats.map((half) => {
    const twin = claimTwin(unclaimed.get(half.code) ?? [], half.row);
    if (twin) {
      twin.places.push(...half.places);
      twin.commit ??= half.commit;
    } else entries.push(half);
    return twin ?? half;
  });
  const pairs = Array.from(groupBy(halves, ({ places }) => places.at(-1)?.row.pair).values(), (both) => {
    const [fixed, vulnerable] = both.sort((a, b) => a.row.label - b.row.label);
    vulnerable.partner = fixed;
    fixed.partner = vulnerable;
    return { file: paired, vulnerable, fixed };
  });
  return { entries, pairs };
}

/** Removes and returns the candidate that a paired row repeats: same text and label, and the same idx if possible. */
function claimTwin(candidates: Entry[], row: LabelledRow): Entry | undefined {
  const repeats = (entry: Entry) => entry.row.label === row.label && entry.row.func === row.func;
  const sameIdx = candidates.findIndex((entry) => entry.row.idx === row.idx && repeats(entry));
  const at = sameIdx >= 0 ? sameIdx : candidates.findIndex(repeats);
  return at >= 0 ? candidates.splice(at, 1)[0] : undefined;
}

export function inKnownLanguage({ vulnerable, fixed }: Pair): boolean {
  return vulnerable.language !== null && fixed.language !== null;
}

export function ownEntries(corpus: Corpus): Entry[] {
  return corpus.entries.filter((entry) => entry.part !== "other");
}

export function namePlace({ file, row }: Place): RowName {
  return { split: file.split, file: file.name, row: row.position, idx: row.idx, label: row.label };
}

/** Names an entry by its row in the full file, or in the paired file where asked or where it lies there alone. */
export function nameRow(entry: Entry, view: "full" | "paired" = "full"): RowName {
  const [first, second] = view === "full" ? entry.places : entry.places.toReversed();
  const name = namePlace(first);
  return second ? { ...name, alsoIn: { file: second.file.name, row: second.row.position } } : name;
}

/** The file that stands for each split: its full file, or else its paired one. */
export function mainFiles(files: readonly SplitFile[]): SplitFile[] {
  return [...groupBy(files, (file) => file.split).values()].map(([first]) => first);
}
