import type { Curves } from "../../records/curves.js";
import type { PairExcerpt } from "../../records/excerpt.js";
import { formatMetric } from "../format-metric.js";
import { diffHtml } from "./diff-html.js";
import { browser, heading, paragraph } from "./elements.js";
import { type Html, html } from "./html.js";

type WrongPair = Curves["wrongPairs"][number] & {
  detector: string;
  /** The scored set, where there are several. */
  set?: string;
  /** Such as its project and CWE. */
  about?: string[];
  excerpt: PairExcerpt | undefined;
};

function probabilities({ vulnerableProbability, fixedProbability }: WrongPair): string {
  const firstDifferent = Math.ceil(-Math.log10(fixedProbability - vulnerableProbability));
  const digits = Math.min(Math.max(3, firstDifferent + 1), 9);
  return `vulnerable ${formatMetric(vulnerableProbability, digits)}, fix ${formatMetric(fixedProbability, digits)}`;
}

export function wrongPairsHtml(pairs: readonly WrongPair[]): Html | null {
  if (pairs.length === 0) return null;
  const entries = pairs.map((pair) => ({
    facets: [pair.detector, pair.set ?? ""],
    title: `${pair.detector}: ${probabilities(pair)}`,
    subtitle: [`${pair.set ?? ""} rows ${pair.vulnerable} and ${pair.fixed}`.trim(), ...(pair.about ?? [])].join(" · "),
    body: pair.excerpt
      ? diffHtml(pair.excerpt)
      : paragraph("This pair's text is not stored. Running the study's command again stores it."),
  }));
  const intro =
    "For each detector, the pairs whose fix most outscores its vulnerable half, with the probability that it gave " +
    "each. Where the two are nearly equal, it hardly tells the halves apart. Rows count from 0.";
  return html`<div id="wrong-pairs">
    ${[heading("Confidently wrong pairs"), paragraph(intro), browser("pairs", ["Detector", "Set"], entries)]}
  </div>`;
}
