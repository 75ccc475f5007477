import { z } from "zod";
import { excerptSchema } from "../data/excerpt.js";
import { SPLIT_NAMES } from "../data/row.js";
import { encodingSchema, pairExcerptSchema } from "./excerpt.js";
import { formatVersion } from "./stored-json.js";

/** The checks, in the order in which they run. `src/audit/checks/checks.ts` describes each. */
export const CHECK_NAMES = [
  "duplicate",
  "near-duplicate",
  "label-conflict",
  "shared-commit",
  "cosmetic-fix",
  "tangled-commit",
  "mismatched-pair",
  "broken-function",
  "missing-fix",
] as const;
export type CheckName = (typeof CHECK_NAMES)[number];

const count = z.int().nonnegative();
const rate = z.number().min(0).max(1);
const checkName = z.enum(CHECK_NAMES);
const splitName = z.enum([...SPLIT_NAMES, "all"]);

/** `row` is the place among the file's rows, from 0: its `Row.position`. `file` is a name in `Audit.files`. */
const place = { file: z.string(), row: count };

const rowNameSchema = z.object({
  split: splitName,
  ...place,
  idx: z.string().nullable(),
  label: z.literal([0, 1]),
  /** The same row in the split's other file, when both the full and the paired file hold it. */
  alsoIn: z.object(place).optional(),
});
export type RowName = z.infer<typeof rowNameSchema>;

const findingSchema = z.object({
  check: checkName,
  /** A `leak` joins two splits, and an `overlap` joins one split and the other dataset. */
  scope: z.enum(["leak", "overlap"]).optional(),
  detail: z.string(),
  /** Two near-copies of one commit with opposite labels, which no paired file holds: probably a function and its fix. */
  likelyPair: z.literal(true).optional(),
  rows: z.array(rowNameSchema),
  /** For a missing fix, the pair that shows the fix, with the vulnerable half first. */
  fixRows: z.array(rowNameSchema).optional(),
  /** For an overlap, the rows in `Audit.against.files`. */
  otherRows: z.array(rowNameSchema).optional(),
});
export type Finding = z.infer<typeof findingSchema>;

const fileSchema = z.object({
  split: splitName,
  file: z.string(),
  /** Its `DataFile.sha256`, which identifies it wherever it lies. */
  sha256: z.string(),
  layout: z.string(),
  /** The column that was read for each purpose, such as `func` and `label`. The built-in sample has none. */
  columns: z.record(z.string(), z.string()).optional(),
  paired: z.boolean(),
  rows: count,
  vulnerable: count,
  /** How many rows lack each kind of metadata. */
  missing: z.object({ commit: count, project: count, cwe: count, message: count, date: count }),
});
export type AuditedFile = z.infer<typeof fileSchema>;

const quartiles = { q1: z.number(), median: z.number(), q3: z.number() };

/** Bin i holds the values from `edges[i]` up to `edges[i + 1]`. The last bin holds its upper edge and all beyond. */
const histogramSchema = z.object({ edges: z.array(z.number()), counts: z.array(count) });
export type Histogram = z.infer<typeof histogramSchema>;

const tally = z.object({ rows: count, vulnerable: count });

/** The share of each class's rows. Null for a class without rows. */
const classShares = z.object({ vulnerable: rate.nullable(), benign: rate.nullable() });

const blindPairs = {
  pairs: count,
  /** Pairs whose halves are the same input. */
  identicalPairs: count,
  /** The best pair-correct rate, and accuracy on the pairs, that any model can reach. Null without pairs. */
  pairCorrectCeiling: rate.nullable(),
  accuracyCeiling: rate.nullable(),
};

const truncationSchema = encodingSchema.extend({
  commitContext: z.boolean(),
  /** The share of each class that is cut, which is 0 with windows. */
  cut: classShares,
  ...blindPairs,
  /** `identicalPairs` if each run of whitespace were one space. */
  identicalPairsCollapsed: count,
  bySplit: z.array(z.object({ split: splitName, ...blindPairs })),
});
export type Truncation = z.infer<typeof truncationSchema>;

/** How many tokens a pair's halves share before they differ. A model that reads no further cannot tell them apart. */
const firstChangeSchema = z.object({
  tokenizer: z.string(),
  text: encodingSchema.shape.text,
  commitContext: z.boolean(),
  ...quartiles,
  histogram: histogramSchema,
  /** `positions[k]` is that number for the file's pair k. It is null, and not counted above, if they never differ. */
  files: z.array(z.object({ file: z.string(), positions: z.array(count.nullable()) })),
});
export type FirstChange = z.infer<typeof firstChangeSchema>;

const shortcutSchema = z.object({
  shortcut: z.enum(["length", "formatting", "project", "token", "field", "context"]),
  split: splitName,
  file: z.string(),
  paired: z.boolean(),
  /** Such as `longer means vulnerable`. */
  rule: z.string(),
  /** Where a project or token rule was learnt: a training file, or `file` itself, half to learn and half to score. */
  learntOn: z.string().nullable(),
  /** For a yes-or-no rule this is its balanced accuracy. */
  rocAuc: rate,
  /** More than three standard errors above 0.5. */
  beyondChance: z.boolean(),
});
export type Shortcut = z.infer<typeof shortcutSchema>;

const telltaleSchema = z.object({
  /** In words, such as "`bad` in a name". */
  feature: z.string(),
  kind: z.enum(["token", "name-part", "comment-word", "string-word", "layout"]),
  /** The token, the word in lower case, or the layout feature. With `absent`, its absence marks the class. */
  text: z.string(),
  absent: z.boolean(),
  marks: z.enum(["vulnerable", "benign"]),
  /**
   * The share of each class that has it, in each split's full file or else its paired one. It was found in the first.
   */
  splits: z.partialRecord(splitName, classShares),
  /** The same shares in the searched split, among functions of similar length and the same project. */
  matched: classShares,
  /** Null without a test split besides the one that was searched. */
  inTest: z.enum(["holds", "fades", "unclear"]).nullable(),
  removedByCompact: z.boolean(),
  /** Some weaker features that mark mostly the same rows. */
  alike: z.array(z.string()),
  /** `line` counts from 1 within the function. */
  examples: z.array(z.object({ row: rowNameSchema, line: count, text: z.string() })),
});
export type Telltale = z.infer<typeof telltaleSchema>;

/** A finding with text: `pair` for a finding about one pair, `texts` for a few of its rows, or both for a missing fix. */
const exampleSchema = z.object({
  /** Its place in `Audit.findings`. */
  finding: count,
  pair: pairExcerptSchema.optional(),
  /** `other` marks a row of the dataset that it was compared against. `end` is there where `excerpt` stops short. */
  texts: z.array(
    z.object({ row: rowNameSchema, other: z.boolean(), excerpt: excerptSchema, end: excerptSchema.optional() }),
  ),
  /** For near-copies, the stretches in which the first two of `texts` differ. */
  nearCopy: z
    .object({ hunks: z.array(z.object({ first: excerptSchema, second: excerptSchema })), allChanges: z.boolean() })
    .optional(),
});
export type Example = z.infer<typeof exampleSchema>;

/** The rows of one part of the data that have a counterpart in another part, counted by what they share. */
const sharedRowsSchema = z.object({
  code: tally,
  /** The part of `code` that is the same but for whitespace and comments. */
  exactCode: tally,
  /** Null unless both name their commits. */
  commit: tally.nullable(),
});

/** What a study's extra test file shares with the files that the study trains and validates on. */
const extraOverlapSchema = z.object({
  /** Such as `extra-bigvul-test`. */
  set: z.string(),
  sha256: z.string(),
  /** The hashes of the training file, and then of the validation files. */
  seen: z.array(z.string()),
  of: tally,
  train: sharedRowsSchema,
  valid: sharedRowsSchema,
  /** The rows with a copy or near-copy in either. `rows` lists their places in the file. */
  code: tally,
  rows: z.array(count),
});
export type ExtraOverlap = z.infer<typeof extraOverlapSchema>;

/** How well a rule that looks only at the context tells a pair's halves apart. */
const contextLeanSchema = z.object({
  rule: z.string(),
  /** Whether detectors can see what the rule uses. They never get file names or line numbers. */
  isGiven: z.boolean(),
  /** The pairs that it orders rightly and wrongly. It ties on the rest. */
  right: count,
  wrong: count,
  beyondChance: z.boolean(),
});
export type ContextLean = z.infer<typeof contextLeanSchema>;

const contextSchema = z.object({
  /** The distinct rows of all splits, those that have any context, and its median number of characters. */
  rows: count,
  withContext: count,
  medianSize: z.number(),
  /** The rows that would have conflicting labels but for their context. */
  toldApart: count,
  pairs: count,
  differingPairs: count,
  leans: z.array(contextLeanSchema),
  /** Each validation or test function that stands in a training row's context, with one such row. */
  inTraining: z.array(z.object({ row: rowNameSchema, trainingRow: rowNameSchema })),
});

export const auditSchema = z.object({
  formatVersion,
  name: z.string(),
  synthetic: z.boolean(),
  release: z.string().nullable(),
  files: z.array(fileSchema),
  against: z.object({ name: z.string(), files: z.array(fileSchema) }).nullable(),
  /** The size of each split's full file, or of its paired file if it has no other. */
  splits: z.partialRecord(splitName, tally.extend({ prevalence: rate, pairs: count })),
  /** Whether the splits are in time order, so that none starts before the previous one ends. */
  timeOrder: z
    .object({
      ordered: z.boolean(),
      ranges: z.array(z.object({ split: splitName, first: z.string(), last: z.string() })),
    })
    .nullable(),
  /** For each training file, the imbalance strategies that would be the same run as `baseline`. */
  idleStrategies: z.array(z.object({ file: z.string(), strategies: z.array(z.string()) })),
  similarity: z
    .object({ pairs: count, ...quartiles, above90: rate, above95: rate, histogram: histogramSchema })
    .nullable(),
  fixes: z
    .object({
      pairs: count,
      /**
       * The lines or tokens removed plus those added. `tokens` ignores comments, and is null if no language is known.
       */
      lines: z.object({ ...quartiles, histogram: histogramSchema }),
      tokens: z.object({ ...quartiles, histogram: histogramSchema }).nullable(),
      /** The shares of pairs whose fixed half has more, and fewer, characters. */
      fixLonger: rate,
      fixShorter: rate,
      /** The vulnerable half of each pair whose fix changes constants alone. Such fixes are often real. */
      constantOnly: z.array(rowNameSchema),
    })
    .nullable(),
  /** Those without commit context come first. */
  truncation: z.array(truncationSchema),
  firstChanges: z.array(firstChangeSchema),
  shortcuts: z.array(shortcutSchema),
  telltales: z.array(telltaleSchema).default([]),
  /** Absent for a dataset without context. */
  context: contextSchema.optional(),
  checks: z.array(
    z.object({
      check: checkName,
      heuristic: z.boolean(),
      status: z.enum(["found", "passed", "skipped"]),
      findings: count,
      /** The distinct rows that its findings name, in all and leaving out leaks and overlaps. */
      rows: count,
      rowsBesidesLeaks: count,
    }),
  ),
  /** The rows of `split` with a counterpart in `source`, an earlier split or the `other` dataset, by what they share. */
  leaks: z.array(
    z.object({
      split: splitName,
      source: z.enum([...splitName.options, "other"]),
      /** The distinct rows of `split`, over both its files. */
      of: tally,
      ...sharedRowsSchema.shape,
    }),
  ),
  extraSets: z.array(extraOverlapSchema).default([]),
  /** Each check or measurement that lacked its input. With `partly`, it ran on the other rows. */
  skipped: z.array(z.object({ check: z.string(), reason: z.string(), partly: z.boolean().optional() })),
  findings: z.array(findingSchema),
  examples: z.array(exampleSchema),
  /** Some pairs whose halves are identical once cut to the longest length. The vulnerable row comes first. */
  truncatedExamples: z.array(z.object({ rows: z.array(rowNameSchema), pair: pairExcerptSchema })),
  /** The rows of every such pair in the same split. An audit by an earlier release lacks them. */
  truncatedRows: z.array(z.array(rowNameSchema)).optional(),
});
export type Audit = z.infer<typeof auditSchema>;
