import type { Audit, Example, Finding, RowName } from "../../../records/audit.js";
import type { PairExcerpt } from "../../../records/excerpt.js";
import { wayOf } from "../../../records/excerpt.js";
import { groupBy } from "../../../support/group-by.js";
import type { Block, Blocks, Entry } from "../../document.js";
import { counted } from "../../format.js";

/** Of each kind, besides those with text. A large dataset has far more findings than a page can hold. */
const LISTED = 100;
const ROWS_NAMED = 12;

export function rowLabel({ file, row, idx, label }: RowName): string {
  return `${file} row ${row} (${idx === null ? "" : `idx ${idx}, `}${label ? "vulnerable" : "benign"})`;
}

function rowList(rows: readonly RowName[], where = ""): string {
  const more = rows.length > ROWS_NAMED ? `, and ${counted(rows.length - ROWS_NAMED, "other row")}` : "";
  return `${where}${rows.slice(0, ROWS_NAMED).map(rowLabel).join(", ")}${more}`;
}

function brief(rows: readonly RowName[]): string {
  const splits = [...new Set(rows.map(({ split }) => split))];
  return `${counted(rows.length, "row")} of ${splits.join(" and ")}, from row ${rows[0].row}`;
}

/** Marks only the longest of like encodings: a mark for every tokenizer at every length would bury the diff. */
function pairDiff(pair: PairExcerpt): Block {
  const stops = [...groupBy(pair.stops, wayOf).values()].flatMap((alike) => {
    const longest = Math.max(...alike.map(({ maxLength }) => maxLength));
    return alike.filter(({ maxLength }) => maxLength === longest);
  });
  return { diff: { ...pair, stops } };
}

function textBlocks({ texts }: Example): Blocks {
  return texts.map(({ row, other, excerpt: { text, totalLength } }) => {
    const cut = text.length < totalLength ? `, the first ${text.length} of ${totalLength} characters` : "";
    return [
      { paragraph: `${other ? "In the other dataset: " : ""}${rowLabel(row)}${cut}` },
      { code: text.replaceAll("\r\n", "\n") },
    ];
  });
}

function findingEntry({ check, scope, detail, rows, otherRows }: Finding, example: Example | undefined): Entry {
  const kind = scope ? `${check} (${scope})` : check;
  const named = [rowList(rows), ...(otherRows ? [rowList(otherRows, "In the other dataset: ")] : [])];
  return {
    facets: [kind, example ? "shown" : "not stored"],
    title: kind,
    subtitle: `${detail} · ${brief(rows)}`,
    body: [{ list: named, small: true }, example && (example.pair ? pairDiff(example.pair) : textBlocks(example))],
  };
}

function truncatedEntry({ rows, pair }: Audit["truncatedExamples"][number]): Entry {
  return {
    facets: ["fix past the window", "shown"],
    title: "fix past the window",
    subtitle: `Both halves are the same input · ${brief(rows)}`,
    body: [{ list: [rowList(rows)], small: true }, pairDiff(pair)],
  };
}

export function findingBlocks({ findings, examples, truncatedExamples }: Audit): Blocks {
  const exampleOf = new Map(examples.map((example) => [example.finding, example]));
  const byKind = groupBy(findings.keys(), (i) => `${findings[i].check} ${findings[i].scope}`);
  const withText = [...exampleOf].map(([i, example]) => findingEntry(findings[i], example));
  const others = [...byKind.values()]
    .flatMap((places) => places.filter((i) => !exampleOf.has(i)).slice(0, LISTED))
    .map((i) => findingEntry(findings[i], undefined));
  const entries = [...withText, ...truncatedExamples.map(truncatedEntry), ...others];
  if (entries.length === 0) return null;
  const listed = withText.length + others.length;
  const part =
    listed < findings.length
      ? ` Of ${counted(findings.length, "finding")}, ${listed} are listed; the audit's JSON has them all.`
      : "";
  const intro = `A few findings of each kind come first, with their code. Rows count from 0.${part}`;
  return [
    { heading: "Findings" },
    { paragraph: intro },
    { entries, id: "findings", noun: "findings", facets: ["Kind", "Code"] },
  ];
}
