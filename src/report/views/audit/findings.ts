import { CHECKS } from "../../../audit/checks/checks.js";
import type { Audit, CheckName, Example, Finding, RowName } from "../../../records/audit.js";
import { type Excerpt, type PairExcerpt, wayOf } from "../../../records/excerpt.js";
import { groupBy } from "../../../support/group-by.js";
import { capitalised, type MaybeText, sentences } from "../../../support/text.js";
import type { Block, Blocks, Entry } from "../../document.js";
import { counted, formatCount, listOf } from "../../format.js";
import { ofSplit } from "./wording.js";

/** How many findings of a kind are listed without code. A large dataset has far more findings than a page can hold. */
const LISTED_WITHOUT_CODE = 100;
const LISTED_IN_TERMINAL = 3;
const ROWS_IN_TERMINAL = 12;
const LAST_LINES = 12;

/** The id of the list of a check's findings within a split. */
export const findingsId = (check: CheckName) => `findings-${check}`;

/** The id of the list of what a split shares with an earlier one, or with the `other` dataset. */
export const sharedId = (what: "code" | "commit", split: string, source: string) =>
  `findings-${what}-${split}-${source}`;

export const UNREAD_FIXES_ID = "findings-unread-fixes";

/** People count rows from 1. */
export function rowLabel({ file, row, idx, label }: RowName): string {
  return `${file} row ${row + 1} (${idx === null ? "" : `idx ${idx}, `}${label ? "vulnerable" : "benign"})`;
}

function rowList(rows: readonly RowName[], where = "", most = Infinity): string {
  const more = rows.length > most ? `, and ${counted(rows.length - most, "other row")}` : "";
  return `${where}${rows.slice(0, most).map(rowLabel).join(", ")}${more}`;
}

/** Such as `Train row 4 and test row 9`. */
function titleOf(rows: readonly RowName[]): string {
  const firsts = rows.length > 2 ? [...groupBy(rows, ({ split }) => split).values()].map(([first]) => first) : rows;
  const names = firsts.map(({ split, row }) => `${split === "all" ? "" : `${split} `}row ${row + 1}`);
  const more = rows.length - firsts.length;
  return capitalised(listOf([...names, ...(more > 0 ? [`${formatCount(more)} more`] : [])]));
}

/** Marks where reading stops only at the longest length of each way of reading: a mark for every tokenizer at every length would bury the diff. */
function pairDiff(pair: PairExcerpt): Block {
  const stops = [...groupBy(pair.stops, wayOf).values()].flatMap((alike) => {
    const longest = Math.max(...alike.map(({ maxLength }) => maxLength));
    return alike.filter(({ maxLength }) => maxLength === longest);
  });
  return { diff: { ...pair, stops } };
}

const codeOf = (text: string): Block => ({ code: text.replaceAll("\r\n", "\n") });
const textLabel = ({ row, other }: Example["texts"][number]) =>
  `${rowLabel(row)}${other ? " of the other dataset" : ""}`;

/** The last lines of a function, where a break mostly shows. */
function endBlocks({ text, line }: Excerpt): Blocks {
  const lines = text.trimEnd().split("\n");
  const first = line + Math.max(0, lines.length - LAST_LINES);
  return first > 1 && [{ paragraph: `Its end, from line ${first}:` }, codeOf(lines.slice(-LAST_LINES).join("\n"))];
}

function textBlocks(shown: Example["texts"][number], endFirst: boolean): Blocks {
  const { excerpt, end } = shown;
  const { text, totalLength } = excerpt;
  const isCut = text.length < totalLength;
  const part = isCut ? `, the first ${formatCount(text.length)} of its ${counted(totalLength, "character")}` : "";
  const ending = isCut ? end && endBlocks(end) : endFirst && endBlocks(excerpt);
  const start = [{ paragraph: `${textLabel(shown)}${part}:` }, codeOf(text)];
  return endFirst ? [ending, start] : [start, ending];
}

function exampleBlocks({ pair, nearCopy, texts }: Example, check: CheckName): Blocks {
  if (pair) return [pairDiff(pair), texts.map((text) => textBlocks(text, false))];
  if (!nearCopy) return texts.map((text) => textBlocks(text, CHECKS[check].shows === "end"));
  const hunks = nearCopy.hunks.map(({ first, second }) => ({ vulnerable: first, fixed: second }));
  return [
    { paragraph: `How ${textLabel(texts[0])} differs from ${textLabel(texts[1])}:` },
    { diff: { ...nearCopy, hunks, stops: [] }, sides: ["first", "second"] },
  ];
}

function findingEntry({ check, detail, rows, otherRows, fixRows }: Finding, example: Example | undefined): Entry {
  const named = sentences([
    rowList(rows),
    otherRows && rowList(otherRows, "In the other dataset: "),
    fixRows && rowList(fixRows, "The fix: "),
  ]);
  return {
    facets: [example ? "shown" : "not stored"],
    title: titleOf(rows),
    subtitle: detail,
    lacksCode: !example,
    body: [{ list: named, small: true }, example && exampleBlocks(example, check)],
  };
}

/** The list that a finding stands in. A leak's rows begin with those of the earlier split. */
function listFor({ check, scope, rows }: Finding, against = "the other dataset") {
  if (!scope) return { id: findingsId(check), heading: CHECKS[check].heading, place: "within a split" };
  const [split, source] = scope === "leak" ? [rows[rows.length - 1].split, rows[0].split] : [rows[0].split, "other"];
  const where = source === "other" ? against : `the ${ofSplit(source, "data")}`;
  const what = CHECKS[check].leaks ?? "code";
  const shared = what === "code" ? "are also in" : "share a commit with";
  return {
    id: sharedId(what, split, source),
    heading: capitalised(`${ofSplit(split, "functions")} that ${shared} ${where}`),
    place: `between the ${ofSplit(split, "data")} and ${where}`,
  };
}

/** For each check whose findings stand in several lists, how those add up to its totals. */
export function findingSums({ checks, findings, against }: Audit): string[] {
  const named = (some: readonly Finding[]) => some.reduce((sum, { rows }) => sum + rows.length, 0);
  return checks.flatMap(({ check, rows }) => {
    const own = findings.filter((finding) => finding.check === check);
    const lists = [...groupBy(own, (finding) => listFor(finding, against?.name).place)];
    if (lists.length < 2) return [];
    const parts = lists.map(
      ([place, some]) => `${formatCount(some.length)} ${place} (${counted(named(some), "function")})`,
    );
    const repeats =
      named(own) > rows
        ? ` Together they name ${counted(named(own), "row")} but ${counted(rows, "different function")}, since a function can be in several findings.`
        : "";
    return `The ${counted(own.length, `${check} finding`)} are ${listOf(parts)}.${repeats}`;
  });
}

/** Such as `9 functions (5 training and 4 test)`. A function that a full and a paired file both hold counts once. */
function functionsIn(findings: readonly Finding[]): string {
  const keyOf = (name: RowName) => [name, name.alsoIn ?? name].map(({ file, row }) => `${row} ${file}`).sort()[0];
  const rows = new Map(findings.flatMap(({ rows }) => rows).map((name) => [keyOf(name), name]));
  const splits = [...groupBy(rows.values(), ({ split }) => split)];
  const parts = splits.map(([split, { length }]) => `${formatCount(length)} ${ofSplit(split, "")}`);
  return `${counted(rows.size, "function")}${parts.length > 1 ? ` (${listOf(parts)})` : ""}`;
}

/** What a terminal shows of a list: the rows of its first few findings. */
function firstRows(findings: readonly Pick<Finding, "rows" | "otherRows">[]): string[] {
  const named = findings.slice(0, LISTED_IN_TERMINAL).map(({ rows, otherRows }) => {
    const others = otherRows ? rowList(otherRows, "; in the other dataset: ", ROWS_IN_TERMINAL) : "";
    return rowList(rows, "", ROWS_IN_TERMINAL) + others;
  });
  const more = findings.length - named.length;
  return more > 0 ? [...named, `and ${formatCount(more)} more, whose rows --json names`] : named;
}

/** Says how much of what was found a list holds, unless it holds all with their code. */
function listingNote(all: number, listed: number, withCode: number): MaybeText {
  const shown = listed < all ? `only ${listed} of the ${formatCount(all)}` : `all ${all}`;
  const code = withCode > 0 ? `, beginning with a sample of ${withCode} whose code it shows` : "";
  return withCode < all && `The HTML page lists ${shown}${code}. The audit's JSON names the rows of all.`;
}

function foundSentence(findings: readonly Finding[]): string {
  const kinds = findings.map(({ check }) => check);
  const noun = CHECKS[kinds[0]].unit;
  const checks = new Set(kinds).size > 1 ? "checks" : "check";
  const functions = noun === "function" ? "" : `, with ${functionsIn(findings)}`;
  return `The ${listOf(kinds)} ${checks} found ${counted(findings.length, noun)}${functions}.`;
}

function unreadFixBlocks({ truncatedExamples, truncatedRows = [] }: Audit): Blocks {
  const withCode = new Set(truncatedExamples.map(({ rows }) => rows[0].row));
  const others = truncatedRows.filter(([{ row }]) => !withCode.has(row)).map((rows) => ({ rows, pair: null }));
  const all = [...truncatedExamples, ...others];
  const entries = all.slice(0, withCode.size + LISTED_WITHOUT_CODE).map(({ rows, pair }) => ({
    facets: [pair ? "shown" : "not stored"],
    title: titleOf(rows),
    subtitle: "the model sees the same input twice",
    lacksCode: !pair,
    body: [{ list: [rowList(rows)], small: true as const }, pair && pairDiff(pair)],
  }));
  const note = sentences([
    "These are from the last split that has any.",
    listingNote(all.length, entries.length, withCode.size),
    'The table "What a token limit cuts off" counts those of all splits.',
  ]);
  return (
    entries.length > 0 && [
      { heading: "Pairs whose fix lies past the token limit", id: UNREAD_FIXES_ID },
      { paragraph: note.join(" ") },
      { entries, id: `${UNREAD_FIXES_ID}-list`, noun: "pairs", facets: ["Code"], brief: firstRows(all) },
    ]
  );
}

/** A list for each kind of finding, leaks first. */
export function findingBlocks(audit: Audit): Blocks {
  const { findings, examples, against } = audit;
  const exampleOf = new Map(examples.map((example) => [example.finding, example]));
  const leaksFirst = [...findings.keys()].sort((a, b) => Number(!findings[a].scope) - Number(!findings[b].scope));
  const lists = [...groupBy(leaksFirst, (place) => listFor(findings[place]).id)].map(([id, places]) => {
    const withCode = places.filter((place) => exampleOf.has(place));
    const listed = [...withCode, ...places.filter((place) => !exampleOf.has(place)).slice(0, LISTED_WITHOUT_CODE)];
    const entries = listed.map((place) => findingEntry(findings[place], exampleOf.get(place)));
    const own = places.map((place) => findings[place]);
    return [
      { heading: listFor(findings[places[0]], against?.name).heading, id },
      { paragraph: sentences([foundSentence(own), listingNote(own.length, listed.length, withCode.length)]).join(" ") },
      { entries, id: `${id}-list`, noun: "findings", facets: ["Code"], brief: firstRows(own) },
    ];
  });
  const counting = {
    paragraph:
      "Rows count from 1 here. They count from 0 in the audit's JSON, which --json prints and a study saves as audit.json.",
  };
  return [findings.length > 0 && counting, lists, unreadFixBlocks(audit)];
}
