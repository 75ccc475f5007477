import type { Definition } from "./context.js";
import type { ColumnChoices } from "./roles.js";

export type Label = 0 | 1;

/** One function of a dataset. */
export interface Row {
  /** Its place among its file's rows, from 0. Predictions follow this order. */
  position: number;
  /** The place of its record among the file's records, from 0. A record may hold both halves of a pair. */
  record?: number;
  /** The dataset's own id, exactly as written. Ids may repeat. */
  idx: string | null;
  /** The function's text, unaltered. */
  func: string;
  /** 1 is vulnerable; null in an unlabelled file. */
  label: Label | null;
  /** A number that it shares with the other half of its pair, which `partnersOf` finds. */
  pair: number | null;
  commit: string | null;
  project: string | null;
  /** Each as `CWE-787`. */
  cwe: readonly string[];
  /** The advisories that its dataset names, such as `CVE-2014-0160`. */
  cves?: readonly string[];
  /** The advisory's description, where its dataset has one. */
  advisory?: string;
  /** The commit message. */
  message: string | null;
  /** ISO 8601. */
  date: string | null;
  /** In lower case, where the row or the user states it. Without it the code is taken for C or C++. */
  language?: string;
  /** The name or path of its source file, where the dataset states it. */
  file?: string;
  /** A vulnerable row's flaw lines as the dataset states them, from 1 and in rising order. `trueLines` reads them. */
  lines?: readonly number[];
  /** A vulnerable row's text after its fix, where a file that is not paired holds it. */
  fix?: string;
  /** The definitions that stand beside it in its revision, nearest first. Empty where none were found. */
  context?: readonly Definition[];
  /** The cells of the columns that `ReadOptions.metadata` names, under those names. An empty cell is null. */
  metadata?: Record<string, string | null>;
  /** The names of the source record's fields that hold a value. Rows with the same fields share one array. */
  fields: readonly string[];
}

export interface LabelledRow extends Row {
  label: Label;
}

export interface DataFile<R extends Row = LabelledRow> {
  /** Where it was read from; a bare name for the built-in sample. */
  path: string;
  /** The files behind it where there are several, such as numbered shards. `path` is then a pattern with a `*`. */
  parts?: string[];
  /** SHA-256 of the file's bytes, after gunzip. Where rows were left out on reading, a hash of that and the kept rows' places. */
  sha256: string;
  /** Whose column names it has, such as `primevul` or `bigvul`. */
  layout: string;
  /** The column that was read for each purpose, as the file spells it, or by its number where it has no header. */
  columns?: ColumnChoices;
  paired: boolean;
  /** Where the rows are a sample: how many the file has, and the seed that drew them. */
  sample?: { of: number; seed: number };
  /** Sentences that count the rows which `where` and `pairBy` left out. */
  leftOut?: string[];
  /** Where the rows are only some of the file's: all of them, and the positions of these. */
  whole?: { file: DataFile<Row>; positions: readonly number[] };
  rows: R[];
}

/** False for labels alone, whose rows have an empty function. */
export const hasCode = ({ rows }: DataFile) => rows.some(({ func }) => func !== "");

export const SPLIT_NAMES = ["train", "valid", "test"] as const;
export type SplitName = (typeof SPLIT_NAMES)[number];

/** A split has a full file, a paired file that is a view of it, or both. */
export interface Split {
  full?: DataFile;
  paired?: DataFile;
}

export interface Dataset {
  /** The folder's or file's name, `primevul`, or a built-in sample's. */
  name: string;
  /** True for the built-in sample alone. */
  synthetic: boolean;
  /** One unsplit file is the split its name says, else `all`. */
  splits: Partial<Record<SplitName | "all", Split>>;
}
