import type { Flip, Probe, RewriteName } from "../../records/probe.js";
import { sentences } from "../../support/text.js";
import type { Blocks, Entry } from "../document.js";
import { counted, formatApart } from "../format.js";

const REWRITE_WORDS: Record<RewriteName, string> = {
  reformat: "Lays the code out anew, and changes only its whitespace.",
  "drop-comments": "Removes the comments.",
  "add-comment": "Opens the body with a comment that claims nothing about the code.",
  "rename-locals": "Gives the parameters and local variables meaningless names.",
  "rename-function": "Gives the function a meaningless name.",
  "dead-code-start": "Adds a few lines that never run, near the start of the body.",
  "dead-code-middle": "Adds a few lines that never run, in the middle of the body.",
  "dead-code-end": "Adds a few lines that never run, near the end of the body.",
};

/** What each of a probe's rewrites does. */
export function rewriteFacts({ rewrites }: Probe): Blocks {
  const facts = rewrites.map(({ name }) => [name, REWRITE_WORDS[name]] as const);
  return facts.length > 0 && [{ heading: "What each rewrite does" }, { facts }];
}

function flipEntry(name: RewriteName, { row, idx, raised, scores, changes }: Flip): Entry {
  const [before, after] = raised ? ["not flagged", "flagged"] : ["flagged", "not flagged"];
  const [from, to] = scores ? formatApart(scores.before, scores.after).map((score) => ` (${score})`) : ["", ""];
  return {
    facets: [name, after],
    title: `${name}: ${before}${from} before, ${after}${to} after`,
    subtitle: sentences([`row ${row + 1}`, idx !== null && `idx ${idx}`]).join(" · "),
    body: [
      { paragraph: REWRITE_WORDS[name] },
      { diff: { ...changes, stops: [] }, sides: ["original", "rewritten function"] },
    ],
  };
}

/** The functions whose flag a rewrite changed, each with both answers and a diff. */
export function flipBlocks({ rewrites }: Probe): Blocks {
  // JSON that an earlier release wrote has no `flips`.
  const listed = rewrites.filter(({ flips }) => flips).sort((a, b) => b.flipped - a.flipped);
  const entries = listed.flatMap(({ name, flips }) => flips.map((flip) => flipEntry(name, flip)));
  const list = listed
    .filter(({ flipped, flips }) => flips.length < flipped)
    .map(
      ({ name, flipped, flips }) =>
        `${name} flipped ${counted(flipped, "function")}, of which ${flips.length} are listed.`,
    );
  const paragraph =
    "A rewrite changed the detector's flag on each of these functions. Any scores are in brackets, and each rewrite's " +
    "largest changes come first. Open a function to see what the rewrite did. The file's rows count from 1.";
  return (
    entries.length > 0 && [
      { paragraph },
      { list, small: true },
      { entries, id: "flips", noun: "functions", facets: ["Rewrite", "After"] },
    ]
  );
}
