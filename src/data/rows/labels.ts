import { InputError, MissingFlagsError } from "../../support/errors.js";
import { shellWord } from "../../support/text.js";
import { hasValue, isMinusOne, labelOf, valueKey } from "../field-values.js";
import { firstFew, quoted } from "../formats/source-record.js";
import type { Reading } from "../read-options.js";
import type { Label } from "../row.js";

export interface LabelRules extends Pick<Reading, "vulnerableLabels" | "benignLabels"> {
  /** Whether a row may have no label. */
  optional: boolean;
  /** In a file of results, the truth is read as the answers are, and `--yes` and `--no` add words for both. */
  answerOf?: (cell: unknown) => Label | null;
}

interface Seen {
  cell: unknown;
  label: Label | null;
  /** Where the value first occurs. */
  path: string;
  place: string;
  count: number;
}

/** A column with more distinct values than this cannot hold classes. */
const MOST_CLASSES = 200;

/** Reads the labels of all the parts of one file, and at their end refuses any whose meaning is in doubt. */
export class Labels {
  private readonly seen = new Map<unknown, Seen>();
  private readonly words: Map<string, Label>;
  private column = "";

  constructor(private readonly rules: LabelRules) {
    const meaning = (label: Label, words: readonly string[] = []) =>
      words.map((word) => [valueKey(word), label] as const);
    this.words = new Map([...meaning(1, rules.vulnerableLabels), ...meaning(0, rules.benignLabels)]);
  }

  /** The label that a cell means, or null if it is unknown. So is -1, whose meaning depends on the other labels. */
  meaningOf(cell: unknown): Label | null {
    return this.words.get(valueKey(cell)) ?? this.rules.answerOf?.(cell) ?? labelOf(cell);
  }

  read(cell: unknown, column: string, path: string, place: string): Label | null {
    const key = typeof cell === "object" ? valueKey(cell) : cell;
    const seen = this.seen.get(key) ?? { cell, label: this.meaningOf(cell), path, place, count: 0 };
    this.column = column;
    this.seen.set(key, seen);
    seen.count++;
    if (seen.label === null && this.seen.size > MOST_CLASSES) this.settle();
    return seen.label ?? (!this.rules.optional && isMinusOne(cell) ? 0 : null);
  }

  settle(): void {
    const all = [...this.seen.values()];
    const isBenign = ({ cell }: Seen) =>
      isMinusOne(cell) && all.some(({ label }) => label === 1) && !all.some(({ label }) => label === 0);
    const isAbsent = ({ cell }: Seen) => this.rules.optional && (isMinusOne(cell) || !hasValue(cell));
    const unknown = all.filter((seen) => seen.label === null && !isBenign(seen) && !isAbsent(seen));
    if (unknown.length > 0) throw this.refusal(all, unknown);
    const turned = all.find(
      ({ cell, label }) => labelOf(cell) === 1 - Number(label) && !this.words.has(valueKey(cell)),
    );
    if (!turned) return;
    throw new InputError(
      `${turned.path}: --yes and --no turn round the answer ${quoted(turned.cell)}, which is also a true label in ${quoted(this.column)}. ` +
        "Say what the true labels mean with --vulnerable-labels and --benign-labels.",
    );
  }

  private refusal(all: Seen[], unknown: Seen[]): InputError {
    const [{ cell, path, place }] = unknown;
    const column = this.column.trim();
    const [yes, no] = this.rules.answerOf ? ["--yes", "--no"] : ["--vulnerable-labels", "--benign-labels"];
    const counts = firstFew(
      all.map(({ cell, count }) => `${hasValue(cell) ? quoted(cell) : "none"} (${count})`),
      10,
    );
    const found = !hasValue(cell)
      ? "is missing"
      : `is ${quoted(cell)}, which could mean ${isMinusOne(cell) ? "benign or unlabelled" : "either class"}`;
    const start = `${path}, ${place}: the label ${quoted(column)} ${found}. Its values, with their rows: ${counts}.\n`;
    const values = [...new Set(unknown.map((seen) => valueKey(seen.cell)))];
    const advice = `${start}Say what they mean with ${yes} and ${no}, or leave rows out with --where.`;
    const [hasBenign, hasVulnerable] = [0, 1].map((label) => all.some((seen) => seen.label === label));
    if (!hasBenign || all.length > MOST_CLASSES) return new InputError(advice);
    // Beside both classes, a word is more likely to be "unknown" than a third class.
    const areFlaws = unknown.every(
      ({ cell }) => hasValue(cell) && !isMinusOne(cell) && (!hasVulnerable || /^(cwe\W*)?\d/.test(valueKey(cell))),
    );
    const flags = areFlaws
      ? [[yes, values.join(",")] as const]
      : values.map((value) => ["--where", `${column}!=${value}`] as const);
    const offer = areFlaws ? "If each is a kind of flaw" : "If those rows have no label";
    return new MissingFlagsError(`${advice} ${offer}, pass ${flags.flat().map(shellWord).join(" ")}.`, flags, path);
  }
}
