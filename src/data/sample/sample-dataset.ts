import { InputError } from "../../support/errors.js";
import { recordOf } from "../../support/group-by.js";
import { hashOf } from "../../support/hash.js";
import { Random } from "../../support/random.js";
import { textOf } from "../field-values.js";
import { type DataFile, type Dataset, type Label, type LabelledRow, SPLIT_NAMES, type SplitName } from "../row.js";
import { columnNamed, type Fields, listColumns } from "../table/columns.js";
import { primevulRecord } from "../write-rows.js";
import { BUG_KINDS } from "./bugs.js";
import { BUG_IN_CONTEXT, contextOf } from "./context-bugs.js";
import { SHAPES } from "./shapes.js";
import { type CodeStyle, writeFunction } from "./write-function.js";

const COMMITS: Readonly<Record<SplitName, number>> = { train: 286, valid: 77, test: 121 };

/** With the pair, a commit has seven rows, so one row in seven is vulnerable. */
const UNCHANGED_PER_COMMIT = 5;

const PROJECTS: readonly (CodeStyle & { name: string })[] = [
  { name: "sample-proxy", indent: "    ", beforeBrace: "\n" },
  { name: "sample-codec", indent: "  ", beforeBrace: " " },
  { name: "sample-shell", indent: "    ", beforeBrace: " " },
  { name: "sample-store", indent: "  ", beforeBrace: "\n" },
];

const FIELDS = ["idx", "func", "target", "project", "commit_id", "commit_message", "commit_date", "cwe"];
const FIRST_DAY = Date.UTC(2020, 0, 1);
const DAY_MS = 86_400_000;

type DraftRow = Omit<LabelledRow, "position" | "pair">;

interface Commit {
  /** The vulnerable function, then its fix. */
  pair: DraftRow[];
  unchanged: DraftRow[];
}

/** What the splits of one sample share. */
interface History {
  random: Random;
  /** Every text so far, so that none is used twice. */
  texts: Set<string>;
  commits: number;
  isLong: IsLong;
  /** Whether the bugs lie in the functions' context. */
  inContext: boolean;
}

/** Whether the next function is a long one. `hasBug` is true for a vulnerable function, whose fix is as long. */
type IsLong = (hasBug: boolean) => boolean;

/** All rows of a commit have its metadata, and all commits have the same labels, so metadata cannot leak them. */
function drawCommit(history: History, split: SplitName): Commit {
  const { random, texts, inContext } = history;
  const kinds = inContext ? [BUG_IN_CONTEXT] : BUG_KINDS;
  const number = history.commits++;
  const kind = kinds[number % kinds.length];
  const project = random.pick(PROJECTS);
  const metadata = {
    idx: null,
    commit: hashOf([number, random.uint32()]).slice(0, 40),
    project: project.name,
    cwe: [kind.cwe],
    message: `${random.pick(["Fix", "Avoid", "Prevent"])} ${kind.summary}`,
    date: new Date(FIRST_DAY + number * DAY_MS).toISOString(),
    fields: FIELDS,
  };
  const row = (func: string, label: Label): DraftRow => ({
    ...metadata,
    func,
    label,
    ...(inContext && { context: contextOf(func, label) }),
  });
  const drawNew = (ofKind: typeof kind, hasBug = false) => {
    const long = history.isLong(hasBug);
    for (;;) {
      const drawn = writeFunction(random, random.pick(SHAPES[split]), ofKind, project, long);
      if (texts.has(drawn.vulnerable) || texts.has(drawn.fixed)) continue;
      texts.add(drawn.vulnerable).add(drawn.fixed);
      return drawn;
    }
  };
  const { vulnerable, fixed } = drawNew(kind, true);
  return {
    pair: [row(vulnerable, 1), row(fixed, 0)],
    unchanged: Array.from({ length: UNCHANGED_PER_COMMIT }, () => row(drawNew(random.pick(kinds)).fixed, 0)),
  };
}

function dataFile(path: string, paired: boolean, drafts: readonly DraftRow[], metadata?: readonly string[]): DataFile {
  const rows = drafts.map((draft, position) => ({ ...draft, position, pair: paired ? position >> 1 : null }));
  const cellOf = (fields: Fields, name: string) => {
    const column = columnNamed(FIELDS, name);
    if (column === undefined)
      throw new InputError(`${path} has no column ${JSON.stringify(name)}. ${listColumns(FIELDS)}.`);
    return textOf(fields[column]);
  };
  const withMetadata = metadata?.length
    ? rows.map((row) => ({ ...row, metadata: recordOf(metadata, (name) => cellOf(primevulRecord(row), name)) }))
    : rows;
  return { path, sha256: hashOf(rows), layout: "primevul", paired, rows: withMetadata };
}

/** The names by which commands know the sample. */
export function isSampleName(name: string): boolean {
  return ["sample", "sample-long", "sample-context"].includes(name);
}

type SampleDatasetOptions = { seed?: number; long?: boolean; context?: boolean; metadata?: readonly string[] };

/**
 * The built-in synthetic dataset: short C functions with planted bugs, their fixes and other safe functions.
 * The splits share the kinds of bug, but not the shapes of the functions around them.
 * With `long`, every bug lies past its function's first 64 tokens. With `context`, it lies in a callee or a macro.
 */
export function sampleDataset({
  seed = 1,
  long = false,
  context = false,
  metadata,
}: SampleDatasetOptions = {}): Dataset {
  return drawSample(context ? "sample-context" : long ? "sample-long" : "sample", seed, () => long, metadata, context);
}

export function drawSample(
  name: string,
  seed: number,
  isLong: IsLong,
  metadata?: readonly string[],
  inContext = false,
): Dataset {
  const history: History = { random: new Random("sample", seed), texts: new Set(), commits: 0, isLong, inContext };
  const splits: Dataset["splits"] = {};
  let nextIdx = 0;
  for (const split of SPLIT_NAMES) {
    const commits = history.random.shuffle(Array.from({ length: COMMITS[split] }, () => drawCommit(history, split)));
    const all = history.random.shuffle(commits.flatMap(({ pair, unchanged }) => [...pair, ...unchanged]));
    for (const row of all) row.idx = String(nextIdx++);
    const pairs = commits.flatMap(({ pair }) => pair);
    splits[split] = {
      full: dataFile(`${name}_${split}`, false, all, metadata),
      paired: dataFile(`${name}_${split}_paired`, true, pairs, metadata),
    };
  }
  return { name, synthetic: true, splits };
}
