import type { WrongPair } from "../../../records/judgement.js";
import type { Blocks, Entry } from "../../document.js";
import { formatMetric } from "../../format.js";

export type ShownPair = WrongPair & { detector: string; set: string; about?: string[] };

/** With enough digits to tell the two apart. */
function describeScores({ scores }: WrongPair): string {
  if (!scores) return "only the fix is flagged";
  const firstDifferent = Math.ceil(-Math.log10(scores.fixed - scores.vulnerable));
  const format = (score: number) => formatMetric(score, Math.min(Math.max(3, firstDifferent + 1), 9));
  return `vulnerable ${format(scores.vulnerable)}, fix ${format(scores.fixed)}`;
}

function entryOf(pair: ShownPair): Entry {
  const { detector, set, about = [], excerpt, named, responses, vulnerable, fixed } = pair;
  return {
    facets: [detector, set],
    title: `${detector}: ${describeScores(pair)}`,
    subtitle: [`${set} rows ${vulnerable} and ${fixed}`, ...about].join(" · "),
    body: [
      excerpt
        ? { diff: excerpt, named }
        : { paragraph: "This pair's text is not stored. Running the study's command again stores it." },
      responses && [
        { paragraph: "Its answer on the vulnerable function:" },
        { code: responses.vulnerable },
        { paragraph: "Its answer on the fix:" },
        { code: responses.fixed },
      ],
    ],
  };
}

export function wrongPairBlocks(pairs: readonly ShownPair[]): Blocks {
  const paragraph =
    "For each detector, the pairs whose fix most outscores its vulnerable half, with the probability or score that it " +
    "gave each. Where the two are nearly equal, it hardly tells the halves apart. For a detector with flags alone, the " +
    "first pairs that it reverses. Rows count from 0.";
  const entries = pairs.map(entryOf);
  return (
    pairs.length > 0 && [{ paragraph }, { entries, id: "wrong-pair-list", noun: "pairs", facets: ["Detector", "Set"] }]
  );
}
