import { languageOf } from "../languages/languages.js";
import type { Audit, Example } from "../records/audit.js";
import { groupBy } from "../support/group-by.js";
import { CHECKS } from "./checks/checks.js";
import { type Entry, nameRow, type Pair } from "./corpus.js";
import { type LoadedEncoding, longestHead, tokensRead } from "./encodings.js";
import { excerptChanges, excerptOf, pairExcerpt } from "./pair-excerpt.js";
import type { CheckedFinding } from "./run-checks.js";
import { firstChangeOf } from "./truncation.js";

const EXAMPLES_PER_KIND = 20;
const ROWS_PER_EXAMPLE = 3;
const END_CHARACTERS = 1000;

/** At most `count` items, evenly spaced, since files are often sorted. */
export function evenSample<T>(items: readonly T[], count: number): readonly T[] {
  if (items.length <= count) return items;
  return Array.from({ length: count }, (_, i) => items[Math.floor((i * items.length) / count)]);
}

function excerptOfPair({ vulnerable, fixed }: Pair, encodings: readonly LoadedEncoding[]) {
  return pairExcerpt(vulnerable.row.func, fixed.row.func, encodings, "", languageOf(vulnerable.row));
}

/** The text of a few findings of each check, within the splits and between each two. */
export async function findingExamples(
  findings: readonly CheckedFinding[],
  encodings: readonly LoadedEncoding[],
): Promise<Example[]> {
  const examples: Example[] = [];
  for (const ofKind of groupBy(findings.keys(), (i) => `${findings[i].check} ${findings[i].between}`).values()) {
    for (const finding of evenSample(ofKind, EXAMPLES_PER_KIND)) {
      const { pair, lackedFix, entries, check } = findings[finding];
      if (pair) examples.push({ finding, pair: await excerptOfPair(pair, encodings), texts: [] });
      else if (lackedFix)
        examples.push({ finding, pair: await excerptOfPair(lackedFix, []), texts: entries.map(textOf) });
      else if (CHECKS[check].shows === "difference") examples.push({ finding, ...nearCopiesOf(findings[finding]) });
      else examples.push({ finding, texts: mostVaried(entries).map(textOf) });
    }
  }
  return examples;
}

/** One entry of each part and label comes before a second of any. */
function mostVaried(entries: readonly Entry[]): Entry[] {
  const byPart = [...groupBy(entries, (entry) => entry.part).values()];
  const byLabel = [...groupBy(entries, (entry) => entry.row.label).values()];
  return [...new Set([...[...byPart, ...byLabel].map(([first]) => first), ...entries])].slice(0, ROWS_PER_EXAMPLE);
}

/** A group may be a chain of near-copies. So the second text shown resembles the first directly, across any leak. */
function nearCopiesOf({ check, entries, between }: CheckedFinding): Omit<Example, "finding"> {
  const [first, ...rest] = entries;
  const second =
    rest.find((entry) => (!between || entry.part !== first.part) && CHECKS[check].copies?.(first, entry)) ?? rest[0];
  const { hunks, allChanges } = excerptChanges(first.row.func, second.row.func);
  return {
    texts: [...new Set([first, second, ...mostVaried(entries)])].slice(0, ROWS_PER_EXAMPLE).map(textOf),
    nearCopy: { hunks: hunks.map(({ vulnerable, fixed }) => ({ first: vulnerable, second: fixed })), allChanges },
  };
}

function textOf(entry: Entry): Example["texts"][number] {
  const { func } = entry.row;
  const excerpt = excerptOf(func);
  const end = excerpt.text.length < func.length && excerptOf(func, [func.length - END_CHARACTERS, func.length]);
  return { row: nameRow(entry), other: entry.part === "other", excerpt, ...(end && { end }) };
}

/** Pairs whose fix lies past the end of `longestHead`, in the last split that has any: the rows of all, and the code of some. */
export async function truncatedPairs(
  pairs: readonly Pair[],
  firstChanges: Audit["firstChanges"],
  encodings: readonly LoadedEncoding[],
): Promise<Pick<Audit, "truncatedRows" | "truncatedExamples">> {
  const head = longestHead(encodings);
  if (!head) return { truncatedRows: [], truncatedExamples: [] };
  const changes = firstChangeOf({ firstChanges }, { ...head.encoding, commitContext: false });
  const positions = changes?.files.flatMap((file) => file.positions) ?? [];
  const unseen = pairs.filter((_, i) => (positions[i] ?? 0) >= tokensRead(head));
  const lastSplit = unseen.filter((pair) => pair.file === unseen.at(-1)?.file);
  const rowsOf = ({ vulnerable, fixed }: Pair) => [vulnerable, fixed].map((half) => nameRow(half, "paired"));
  const truncatedExamples: Audit["truncatedExamples"] = [];
  for (const pair of evenSample(lastSplit, EXAMPLES_PER_KIND))
    truncatedExamples.push({ rows: rowsOf(pair), pair: await excerptOfPair(pair, encodings) });
  return { truncatedRows: lastSplit.map(rowsOf), truncatedExamples };
}
