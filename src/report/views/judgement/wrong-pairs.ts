import type { Pair } from "../../../metrics/pairs.js";
import type { WrongPair } from "../../../records/judgement.js";
import { sentences } from "../../../support/text.js";
import type { Blocks, Document, Entry } from "../../document.js";
import { counted, formatApart, formatCount } from "../../format.js";
import type { ShownSet } from "./shown-set.js";

export type ShownPair = WrongPair & { detector: string; set: string; about?: string[] };

function describeScores({ scores }: WrongPair): string {
  if (!scores) return "only the fix is flagged";
  const [vulnerable, fixed] = formatApart(scores.vulnerable, scores.fixed);
  return `vulnerable ${vulnerable}, fix ${fixed}`;
}

function describePlace(set: string, { vulnerable, fixed }: Pair): string {
  return `row ${vulnerable + 1} and row ${fixed + 1} of ${set}`;
}

function entryOf(pair: ShownPair): Entry {
  const { detector, set, about = [], excerpt, named, responses } = pair;
  return {
    facets: [detector, set],
    title: `${detector}: ${describeScores(pair)}`,
    subtitle: [describePlace(set, pair), ...about].join(" · "),
    lacksCode: !excerpt,
    body: [
      excerpt
        ? { diff: excerpt, named }
        : { paragraph: "This pair's text is not stored. Running the study's command again stores it." },
      // An answer that is a bare number says no more than the title does.
      responses &&
        Object.values(responses).some((answer) => Number.isNaN(Number(answer))) && [
          { paragraph: "Its answer on the vulnerable function:" },
          { code: responses.vulnerable },
          { paragraph: "Its answer on the fix:" },
          { code: responses.fixed },
        ],
    ],
  };
}

/** The pairs whose fix a detector suspects more. `counts` are sentences on how many there are in all. */
export function wrongPairBlocks(pairs: readonly ShownPair[], counts: readonly string[] = []): Blocks {
  const paragraph = sentences([
    "A pair is a vulnerable function and its fix. In these, the detector suspects the fix more than the flaw.",
    pairs.some(({ scores }) => scores) &&
      "Where it gives scores, its worst few are listed. If the two scores are nearly equal, it hardly tells the functions apart.",
    "Open a pair to see what the fix changed. Rows count from 1.",
  ]).join(" ");
  const entries = pairs.map(entryOf);
  return (
    pairs.length > 0 && [
      { paragraph },
      { list: counts },
      { entries, id: "wrong-pair-list", noun: "pairs", facets: ["Detector", "Set"] },
    ]
  );
}

/** How many pairs each detector without scores reverses, and how many of them are listed. */
function reversedCounts(set: ShownSet): string[] {
  return set.detectors.flatMap(({ name, wrongPairs, runs: [{ pairs }], runs }) => {
    if (!pairs || wrongPairs[0]?.scores !== null) return [];
    const listed = wrongPairs.length === pairs.reversed ? "All are" : `Of those, ${wrongPairs.length} are`;
    const who = runs.length > 1 ? `the first run of ${name}` : name;
    return `On ${set.name}, ${who} flags only the fix in ${formatCount(pairs.reversed)} of ${counted(pairs.count, "pair")}. ${listed} listed here.`;
  });
}

function describeFlags([vulnerable, fixed]: readonly boolean[]): string {
  if (vulnerable === fixed) return fixed ? "flags both" : "flags neither";
  return fixed ? "flags only the fix" : "flags only the vulnerable function";
}

function differingPairBlocks({ name: set, detectors, differingPairs, data }: ShownSet, place: number): Blocks {
  if (!differingPairs) return null;
  const { counts, pairs } = differingPairs;
  const [a, b] = detectors.map(({ name }) => name);
  const total = counts.a + counts.b + counts.neither;
  const paragraph = sentences([
    `On ${set}, ${a} and ${b} flag ${formatCount(total)} of the ${counted(data.pairs, "pair")} differently.`,
    total > 0 &&
      `Of those, ${a} has ${formatCount(counts.a)} correct, ${b} has ${formatCount(counts.b)} correct, and both get the other ${formatCount(counts.neither)} wrong. ` +
        "A pair is correct when only its vulnerable function is flagged.",
    pairs.length < total && `The list has ${pairs.length} of them, the first of each kind.`,
    detectors.some(({ runs }) => runs.length > 1) && "These are the flags of each detector's first run.",
    detectors.some(({ unansweredPairs }) => unansweredPairs > 0) &&
      "Pairs with an unanswered function are not compared.",
  ]).join(" ");
  const entries = pairs.map((pair): Entry => {
    const { correct, flagged, excerpt } = pair;
    return {
      facets: [{ a, b, neither: "neither" }[correct]],
      title: `${a} ${describeFlags(flagged[0])}; ${b} ${describeFlags(flagged[1])}`,
      subtitle: describePlace(set, pair),
      body: excerpt && { diff: excerpt },
    };
  });
  return [{ paragraph }, { entries, id: `differing-pairs-${place + 1}`, noun: "pairs", facets: ["Correct"] }];
}

/** The sections of an evaluation that show single pairs. */
export function pairSections(sets: readonly ShownSet[]): Document["sections"] {
  const wrong = sets.flatMap(({ name: set, detectors }) =>
    detectors.flatMap(({ name, wrongPairs }) => wrongPairs.map((pair) => ({ ...pair, detector: name, set }))),
  );
  return [
    { title: "Where they differ", blocks: sets.map(differingPairBlocks) },
    { title: "Wrong pairs", blocks: wrongPairBlocks(wrong, sets.flatMap(reversedCounts)) },
  ];
}
