import { firstFew } from "../../data/formats/source-record.js";
import type { ContextCounts, ContextResult, Lack } from "../../records/context.js";
import { groupBy } from "../../support/group-by.js";
import { counted, sentences } from "../../support/text.js";
import type { Document } from "../document.js";
import { countTable } from "../table.js";

const LACK_WORDS: Record<Lack, string> = {
  "other-language": "it is not in C or C++",
  "no-repository": "its project has no clone",
  "no-commit": "it names no commit by its hash",
  "unknown-commit": "the clone has no such commit",
  "ambiguous-commit": "its short hash fits several objects",
  "parent-missing": "its commit's parent is missing, as from a shallow clone",
  "objects-missing": "some source files are missing, as from a partial clone",
  "not-found": "its text is in neither the commit nor its parent",
  "several-files": "its text stands in several files, and no file name picks one",
  "other-half": "the other half of its pair has none",
};

const shown = (count: number | null) => count?.toLocaleString("en", { maximumFractionDigits: 0 });

/** What `context` and `mine --context` both say. */
export function contextAccount(counts: ContextCounts) {
  const { rows, found, lacking, cut, medianItems, medianCharacters, contextSize, names, unparsedFiles } = counts;
  return {
    headline: `Found the context of ${shown(found)} of ${counted(rows, "function")}.`,
    table: found < rows && countTable(["Functions", "Without context because"], lacking, LACK_WORDS),
    cautions: sentences([
      found > 0 &&
        `The median context has ${counted(medianItems ?? 0, "definition")} and ${shown(medianCharacters)} characters.`,
      cut > 0 && `For ${counted(cut, "function")}, not all fitted within --context-size ${contextSize}.`,
      found > 0 &&
        `Of the names that the functions use, ${shown(names.resolved)} were resolved, ${shown(names.ambiguous)} are ` +
          `ambiguous, and ${shown(names.unknown)} are unknown, as those of a library are.`,
      unparsedFiles.length > 0 && `These files could not be parsed: ${firstFew(unparsedFiles)}.`,
    ]),
  };
}

export function contextDocument(result: ContextResult, out: string): Document {
  const { headline, table, cautions } = contextAccount(result);
  const { classes, without, leftOut } = result;
  const { vulnerable, benign } = classes;
  const uncloned = [
    ...groupBy(
      without.filter(({ reason }) => reason === "no-repository"),
      ({ project }) => project,
    ),
  ]
    .sort(([, a], [, b]) => b.length - a.length)
    .map(([project, rows]) => `${project ?? "no project"} (${shown(rows.length)})`);
  const list = sentences([
    vulnerable.found * benign.rows !== benign.found * vulnerable.rows &&
      `Context was found for ${shown(vulnerable.found)} of ${shown(vulnerable.rows)} vulnerable and ${shown(benign.found)} ` +
        `of ${shown(benign.rows)} benign functions. Run audit to see whether that gives the label away.`,
    uncloned.length > 0 && `Rows that lack a clone in --repos: ${firstFew(uncloned)}.`,
    ...cautions,
    ...leftOut,
  ]);
  const blocks = [{ headline: `${headline} Wrote ${out}.` }, table, { list, callout: "Keep in mind" }];
  return { summary: blocks, sections: [{ title: "Context", blocks }] };
}
