import { countOf } from "../audit/distribution.js";
import { perfectDetector } from "../judge/label-noise.js";
import { kappa } from "../metrics/agreement.js";
import { type ByClass, shareInterval } from "../metrics/label-noise.js";
import { type DealtItem, type ReviewDeal, reviewFiles } from "../records/review.js";
import { type Answer, consensusOf, type Judge, panelsOf, readAnswers, readDeal } from "../records/review-answers.js";
import type { Agreement, Noise, ReviewEstimate, Tally, WrongShare } from "../records/review-estimate.js";
import { JUDGE_KINDS } from "../records/review-item.js";
import { FORMAT_VERSION } from "../records/stored-json.js";
import { InputError } from "../support/errors.js";
import { atomicWriteJson } from "../support/files.js";
import { groupBy } from "../support/group-by.js";

export interface EstimateOptions {
  /** The folder that `dealReview` wrote. */
  folder: string;
  /** The files that the judges saved. */
  reviews: string | readonly string[];
}

type ByItem = Map<string, Answer[]>;

/** Estimates the share of wrong labels in each class, and the judges' agreement. It also writes that as `estimate.json`. */
export async function estimateNoise({ folder, reviews }: EstimateOptions): Promise<ReviewEstimate> {
  const deal = await readDeal(folder);
  const answers = await readAnswers(deal, [reviews ?? []].flat());
  if (answers.length === 0) throw new InputError("Name the judges' files with --reviews, or an LLM with --judge.");
  const byItem = groupBy(answers, ({ item }) => item);
  const byJudge = groupBy(answers, ({ judge }) => judge);
  const estimate: ReviewEstimate = {
    formatVersion: FORMAT_VERSION,
    review: deal.review,
    dataset: deal.dataset,
    itemCount: deal.dealtItems.length,
    judges: Array.from(byJudge, ([judge, own]) => ({ ...judge, answered: own.length })),
    noise: panelsOf(answers).map((panel) => noiseOf(deal, panel)),
    agreements: agreementsOf([...byJudge.keys()], byItem),
    differing: deal.dealtItems.flatMap(({ id, split, places, idx, label }) => {
      const own = byItem.get(id)?.map(({ item: _, ...answer }) => answer) ?? [];
      const differ = own.some(({ answer }) => answer !== own[0].answer);
      return differ ? [{ item: id, split, row: places[0].row, idx, label, answers: own }] : [];
    }),
  };
  await atomicWriteJson(reviewFiles(folder).estimate, estimate);
  return estimate;
}

function noiseOf({ dealtItems, files, population }: ReviewDeal, panel: ByItem): Noise {
  const judges = [...new Set([...panel.values()].flat().map(({ judge }) => judge))];
  // The items' order is random, so those up to the last answer are a random sample too.
  const reached = dealtItems.slice(0, dealtItems.findLastIndex(({ id }) => panel.has(id)) + 1);
  const random = reached.filter(({ dealt }) => dealt === "random");
  const sharesOf = (sample: DealtItem[], rows: ByClass) => ({
    vulnerable: wrongShare(
      sample.filter(({ label }) => label === 1),
      panel,
      rows.vulnerable,
    ),
    benign: wrongShare(
      sample.filter(({ label }) => label === 0),
      panel,
      rows.benign,
    ),
  });
  const inFile = (name: string) => random.filter(({ places }) => places.some(({ file }) => file === name));
  const { vulnerable, benign } = sharesOf(random, population);
  return {
    judges: judges.map(({ name }) => name),
    modelLabelled: judges[0].kind === "model",
    vulnerable,
    benign,
    perfect: vulnerable && benign && perfectDetector({ vulnerable, benign }, population),
    suspects: tallyOf(
      dealtItems.filter(({ dealt }) => dealt === "suspect"),
      panel,
    ),
    files: files.map(({ file, hash, ...rows }) => ({ file, hash, ...sharesOf(inFile(file), rows) })),
  };
}

function tallyOf(items: readonly DealtItem[], panel: ByItem): Tally {
  const outcomes = items.filter(({ id }) => panel.has(id)).map(({ id }) => consensusOf(panel.get(id) ?? []));
  const count = (outcome: (typeof outcomes)[number]) => countOf(outcomes, (one) => one === outcome);
  return {
    judged: outcomes.length,
    wrong: count("wrong"),
    cannotTell: count("cannot-tell"),
    disputed: count("disputed"),
  };
}

function wrongShare(sample: readonly DealtItem[], panel: ByItem, population: number): WrongShare | null {
  const tally = tallyOf(sample, panel);
  const { judged, wrong, cannotTell, disputed } = tally;
  if (judged === 0) return null;
  const skipped = sample.length - judged;
  const interval = shareInterval(wrong, judged, population);
  const [, upperBound] = shareInterval(wrong + cannotTell + disputed + skipped, sample.length, population);
  return { population, ...tally, skipped, estimate: wrong / judged, interval, upperBound };
}

function agreementsOf(judges: readonly Judge[], byItem: ByItem): Agreement[] {
  const twos = judges.flatMap((first, place) => judges.slice(place + 1).map((second) => [first, second]));
  const panels = JUDGE_KINDS.map((kind) => judges.filter((judge) => judge.kind === kind));
  return [...twos, ...panels.filter(({ length }) => length > 2)].flatMap((group): Agreement | [] => {
    const shared = [...byItem.values()]
      .map((answers) => group.flatMap((one) => answers.find(({ judge }) => judge === one)?.answer ?? []))
      .filter(({ length }) => length === group.length);
    if (shared.length === 0) return [];
    return {
      judges: group.map(({ name }) => name),
      modelLabelled: group.some(({ kind }) => kind === "model"),
      method: group.length === 2 ? "cohen" : "fleiss",
      items: shared.length,
      same: countOf(shared, (answers) => new Set(answers).size === 1),
      kappa: kappa(shared),
    };
  });
}
