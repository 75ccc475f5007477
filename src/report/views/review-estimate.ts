import type { ByClass } from "../../metrics/label-noise.js";
import { sum } from "../../metrics/statistics.js";
import type { ModelReview, Noise, NoiseEffect, ReviewEstimate, WrongShare } from "../../records/review-estimate.js";
import { sentences } from "../../support/text.js";
import type { Block, Document } from "../document.js";
import { counted, formatEstimate, formatMetric, formatShare, listOf } from "../format.js";
import { countColumn, numberColumn, shareColumn, tableOf, textColumn } from "../table.js";

const CLASSES = ["vulnerable", "benign"] as const;
const marked = (text: string, modelLabelled: boolean) => (modelLabelled ? `${text} (model-labelled)` : text);
const judgesOf = ({ judges, modelLabelled }: Pick<Noise, "judges" | "modelLabelled">) =>
  marked(listOf(judges), modelLabelled);
const range = ({ interval }: WrongShare) => interval.map(formatShare).join(" to ");

/** An estimate counts no label as wrong that its judges left open, so with any of those it is only a floor. */
const isFloor = (shares: ByClass<WrongShare | null>) =>
  CLASSES.flatMap((name) => shares[name] ?? []).some(({ cannotTell, disputed }) => cannotTell + disputed > 0);

function describeShares(shares: ByClass<WrongShare | null>): string {
  const parts = CLASSES.flatMap((name) => {
    const share = shares[name];
    return share ? `${formatShare(share.estimate)} of the ${name} labels (${range(share)})` : [];
  });
  if (parts.length === 0) return "no random item was judged, so there is no estimate";
  return `${isFloor(shares) ? "at least " : ""}${listOf(parts)} are wrong`;
}

/** A low estimate says little where many items stayed open. */
function describeUndecided(shares: ByClass<WrongShare | null>): string {
  const known = CLASSES.flatMap((name) => (shares[name] ? { ...shares[name], name } : []));
  const open = sum(known.map(({ cannotTell, disputed, skipped }) => cannotTell + disputed + skipped));
  if (open === 0) return "";
  const bounds = known.map(({ upperBound, name }) => `${formatShare(upperBound)} of the ${name}`);
  return ` With the ${counted(open, "undecided label")} of the random sample, up to ${listOf(bounds)} ones could be wrong.`;
}

const describePerfect = ({ f1, rocAuc }: NoiseEffect["perfect"], shares: ByClass<WrongShare | null>) =>
  `a perfect detector would score ${isFloor(shares) ? "at most " : ""}an F1 of ${formatEstimate(f1)} and a ROC-AUC of ${formatEstimate(rocAuc)} against these labels`;

function meaningOf(noise: Noise): string {
  const { perfect, suspects } = noise;
  return sentences([
    perfect &&
      `By ${judgesOf(noise)}, ${describePerfect(perfect, noise)}. ` +
        (perfect.rocAuc.lowerBound > 0.5
          ? `At the upper bounds, those are ${formatMetric(perfect.f1.lowerBound)} and ${formatMetric(perfect.rocAuc.lowerBound)}.`
          : "At the upper bounds, the labels would say nothing: judge more items."),
    suspects.judged > 0 &&
      `${marked(`Of ${counted(suspects.judged, "suspect")}, ${suspects.wrong} had a wrong label`, noise.modelLabelled)}, and ${suspects.cannotTell + suspects.disputed} stayed undecided.`,
  ]).join(" ");
}

/** A row for each class that has a share, in the whole dataset or in each of its files. */
function sharesTable(name: string, parts: (ByClass<WrongShare | null> & { name: string })[], heading: string) {
  const rows = parts.flatMap((part) =>
    CLASSES.flatMap((label) => (part[label] ? { ...part[label], name: part.name, label } : [])),
  );
  return tableOf({ name, names: 2 }, rows, [
    textColumn(heading, ({ name }) => name),
    textColumn("Label", ({ label }) => label),
    countColumn("Judged", ({ judged }) => judged),
    shareColumn("Wrong", ({ estimate }) => estimate),
    textColumn("95% interval", range),
    shareColumn("Cannot tell", ({ cannotTell, judged }) => cannotTell / judged),
    shareColumn("Disputed", ({ disputed, judged }) => disputed / judged),
    shareColumn("Upper bound", ({ upperBound }) => upperBound),
  ]);
}

function describeDifference({ item, split, row, label, answers }: ReviewEstimate["differing"][number]): string {
  const said = answers.map(
    ({ judge, answer, reason }) =>
      `${marked(judge.name, judge.kind === "model")}: ${answer}${reason && `, "${reason}"`}`,
  );
  return `${item}, ${split} row ${row}, labelled ${CLASSES[1 - label]}. ${said.join("; ")}.`;
}

export function estimateDocument({
  dataset,
  itemCount,
  judges,
  noise,
  agreements,
  differing,
}: ReviewEstimate): Document {
  const panels = noise.map((one) => ({ ...one, name: one.modelLabelled ? "model-labelled" : "people" }));
  const files = panels.flatMap(({ files, modelLabelled }) =>
    files.map((one) => ({ ...one, name: marked(one.file, modelLabelled) })),
  );
  const agreement = tableOf({ name: "agreement" }, agreements, [
    textColumn("Agreement of", judgesOf, "prose"),
    countColumn("Items", ({ items }) => items),
    shareColumn("Same answer", ({ same, items }) => same / items),
    numberColumn("Kappa", ({ kappa }) => kappa),
    textColumn("By", ({ method }) => (method === "cohen" ? "Cohen" : "Fleiss")),
  ]);
  const list = sentences([
    'The shares are of the random sample alone. An upper bound is the top of the interval if every label is wrong that was skipped, disputed or answered with "cannot tell".',
    ...judges.map(
      ({ name, answered }) => answered < itemCount && `${name} answered ${answered} of the ${itemCount} items.`,
    ),
    differing.length > 0 && `The judges differ on ${counted(differing.length, "item")}, which --verbose lists.`,
    agreements.length === 0 && "No item has two judges, so nothing shows how reliable the answers are.",
    noise[0].modelLabelled && "No person has checked these answers.",
  ]);
  const summary = [
    { headline: `By ${judgesOf(noise[0])}, ${describeShares(noise[0])} in ${dataset}.${describeUndecided(noise[0])}` },
    sharesTable("noise", panels, "Judges"),
    sentences(noise.map(meaningOf)).map((paragraph) => ({ paragraph })),
    agreement,
    { list, callout: "Keep in mind" },
  ];
  const sections = [
    { title: "Estimate", blocks: summary },
    { title: "Each file", blocks: sharesTable("files", files, "File") },
    {
      title: "Where the judges differ",
      blocks: differing.length > 0 ? { list: differing.map(describeDifference) } : { paragraph: "On no item." },
    },
  ];
  return { summary, sections };
}

/** What `evaluate` says of an estimate of wrong labels, for each set that has one. */
export function noiseEffects(sets: readonly { name: string; labelNoise?: NoiseEffect }[]): Block[] {
  return sets.flatMap(({ name, labelNoise }) =>
    labelNoise
      ? { list: describeEffect(labelNoise), callout: `Wrong labels${sets.length > 1 ? ` in ${name}` : ""}` }
      : [],
  );
}

function describeEffect(effect: NoiseEffect): string[] {
  const { verdicts, rankings, largestFalseLead: lead } = effect;
  const corrected = verdicts.flatMap(({ name, corrected }) =>
    corrected === null ? [] : `${formatEstimate(corrected)} for ${name}`,
  );
  const open = [
    ...verdicts.filter(({ couldChange }) => couldChange).map(({ name }) => `the verdict on ${name}`),
    ...rankings.filter(({ couldChange }) => couldChange).map(({ a, b }) => `the ranking of ${a} and ${b}`),
  ];
  return sentences([
    `${marked("By the review", effect.modelLabelled)}, ${describeShares(effect)}, so ${describePerfect(effect.perfect, effect)}.` +
      describeUndecided(effect) +
      (effect.assumed
        ? " The verdicts rest on only some of the rows that the review drew from, or on others. This assumes that they are as noisy."
        : ""),
    corrected.length > 0 &&
      `If the wrong labels are unrelated to the scores, they narrow each lead and reverse none. Against true labels, the figure behind the verdict would be ${listOf(corrected)}.`,
    `If they lie where they mislead most, and are as many as the upper bounds allow, they can account for ${lead < 1 ? `a lead of ${formatMetric(lead)}, or half that over chance` : "any lead"}. ` +
      (open.length > 0 ? `That could change ${listOf(open)}.` : "That could change no verdict or ranking."),
  ]);
}

export function describeModelReview({ file, itemCount, answered, cut }: ModelReview): string {
  const shortened = cut > 0 ? ` The model saw only the start of ${counted(cut, "item")}.` : "";
  return `${file} holds model-labelled answers to ${answered} of the ${itemCount} items.${shortened}`;
}
