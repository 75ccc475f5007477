import type { Judgement, Result } from "../../../records/judgement.js";
import { detectorName, detectorWords, type RunSettings } from "../../../records/run-settings.js";
import { isExtraSet, type StudyRecord } from "../../../records/study-record.js";
import type { ChosenDetector, StudyResults } from "../../../records/summary.js";
import { capitalised, sentences } from "../../../support/text.js";
import type { Blocks } from "../../document.js";
import { formatCount } from "../../format.js";
import { link, plainText, type Text } from "../../inline.js";
import { reasonOf, verdictClause, verdictGroups, warningsOn } from "../judgement/answer.js";
import { verdictFigure } from "../judgement/sections.js";
import { type ShownSet, setName } from "../judgement/shown-set.js";
import { askedTables, furtherFindings, summaryCautions, summaryTable } from "../judgement/summary.js";
import { contextFinding } from "./context.js";
import { BEST_RUN, drawnSeed } from "./grid.js";
import { keyNote, recipeHeader, recipeLabel, remediesFinding } from "./remedies.js";

const AUDIT_CAUTIONS = { page: 3, terminal: 1 };
const FAILURES_SHOWN = 5;

type Named = Pick<ChosenDetector, "settings" | "sameAs">;

/** What people call the detector that the records know by this name. */
export function shownName(detectors: readonly { settings: RunSettings }[], name: string): string {
  const detector = detectors.find(({ settings }) => detectorName(settings) === name);
  return detector ? detectorWords(detector.settings) : name;
}

/** A study's or a run's judgements, with the sets and the detectors under the names that people read. */
export function shownSets(
  data: StudyRecord["data"],
  judgements: Record<string, Judgement>,
  detectors: readonly Named[],
): ShownSet[] {
  const renamed = <Item extends { name: string }>(item: Item) => ({ ...item, name: shownName(detectors, item.name) });
  return Object.entries(judgements).map(([key, judgement]) => ({
    ...judgement,
    detectors: judgement.detectors.map(renamed),
    curves: judgement.curves.map(renamed),
    differences: judgement.differences.map((one) => ({
      ...one,
      a: shownName(detectors, one.a),
      b: shownName(detectors, one.b),
    })),
    key,
    name: setName(key, data.inputs),
    main: key === "test",
    synthetic: data.synthetic && !isExtraSet(key),
    cautions: sentences([keyNote(detectors), !isExtraSet(key) && data.note]),
    limits: sentences([
      data.inputs[key].sample && `These rows are a sample of ${formatCount(data.inputs[key].sample.of)}.`,
      detectors.some(({ settings }) => settings.commitContext) &&
        "+context reads the fix's commit message, which does not exist at detection time.",
    ]),
  }));
}

export function studySets({ data, best, judgements, plan, curves, tableColumns }: StudyResults): ShownSet[] {
  const drawnSeeds = new Map(best.map((detector) => [detectorWords(detector.settings), drawnSeed(detector, curves)]));
  const labels = best.map(({ name, model, settings, sameAs }) => ({
    name: shownName(best, sameAs ?? name),
    group: model,
    label: recipeLabel(settings, sameAs !== null),
    repeats: sameAs !== null,
  }));
  const unfinished =
    plan.done < plan.distinct && `Only ${plan.done} of the study's ${plan.distinct} runs have finished.`;
  return shownSets(data, judgements, best).map((set) => ({
    ...set,
    labels,
    drawnSeeds,
    tableColumns,
    recipeHeader: recipeHeader(best),
    limits: sentences([unfinished, ...set.limits]),
  }));
}

/** The detectors by validation MCC, highest first, without those that repeat another's runs. Test labels play no part. */
export function byValidation(detectors: readonly ChosenDetector[]): ChosenDetector[] {
  const mcc = (detector: ChosenDetector) => detector.valid.mcc.mean ?? -1;
  return detectors.filter((detector) => !detector.sameAs).sort((a, b) => mcc(b) - mcc(a));
}

/** The baseline that the verdicts compare with. If no verdict names one, it is the best in validation ROC-AUC. */
export function rivalOf({ runs }: StudyResults, { detectors }: Judgement): string | undefined {
  const fitted = runs.filter(({ role, valid }) => role === "baseline" && valid);
  const [best] = fitted.sort((a, b) => (b.valid?.rocAuc ?? 0) - (a.valid?.rocAuc ?? 0));
  return sentences(detectors.map(({ verdict }) => verdict.baseline?.name)).at(0) ?? best?.settings.model;
}

function resultsNamed({ detectors, baselines }: Judgement, name: string | undefined): Result[] {
  return [...detectors, ...baselines].filter((result) => result.name === name);
}

/** What the page's verdict and the terminal's summary both say. */
function answerOf(summary: StudyResults, [main]: readonly ShownSet[]) {
  const { best, plan, runs } = summary;
  const noun = best.every(({ strategy }) => strategy) ? "fine-tuned detector" : "detector";
  const ranked = byValidation(best).flatMap(({ settings }) => resultsNamed(main, detectorWords(settings)));
  const clause = verdictClause(ranked, noun);
  const found = plan.done < plan.distinct ? `So far, ${clause}` : ranked.length === 1 ? clause : capitalised(clause);
  const nothing = plan.runs === 0 ? "Only the baselines were run" : "No run of the grid has finished";
  const headline = `${ranked.length > 0 ? found : nothing}.`;
  const failed = runs.filter(({ state, repeat }) => state === "failed" && !repeat);
  const failures = sentences([
    ...failed.slice(0, FAILURES_SHOWN).map(({ run, cause }) => `${run} failed: ${cause}`),
    failed.length > FAILURES_SHOWN && `runs.csv lists all ${failed.length} failed runs.`,
  ]);
  return { noun, ranked, headline, failures };
}

/** The top of the page. `limits` are what the audit says of the data, worst first. */
export function verdictBlocks(summary: StudyResults, sets: readonly ShownSet[], limits: readonly Text[]): Blocks {
  const [main, ...others] = sets;
  const { noun, ranked, headline, failures } = answerOf(summary, sets);
  const winner = ranked.find(({ verdict }) => verdict.level === "better-than-baselines");
  const reasons =
    ranked.length > 0
      ? [
          verdictGroups(ranked),
          reasonOf(ranked[0], ["The best detector on validation is ", link(ranked[0].name, BEST_RUN), "."]),
          winner && winner !== ranked[0] && reasonOf(winner, `One that beats the baselines is ${winner.name}.`),
          others.map((set) => ({ paragraph: `On ${set.name}, ${verdictClause(set.detectors, noun)}.` })),
        ]
      : sets.map((set) =>
          resultsNamed(set, rivalOf(summary, set)).map((rival) =>
            reasonOf(rival, `The best baseline on validation is ${rival.name}. On ${set.name}:`),
          ),
        );
  const remedies =
    summary.remedies.length > 0 &&
    sets.map((set) => ({ lead: `Remedies on ${set.name}.`, paragraph: remediesFinding(summary, set.key) }));
  const context =
    summary.context &&
    sets.map((set) => ({ lead: `Context on ${set.name}.`, paragraph: `${contextFinding(summary, set.key)}` }));
  const keepInMind = { list: [...summary.notes, ...failures, ...warningsOn(main)], callout: "Keep in mind" };
  return [
    { columns: [[{ headline }, reasons, remedies, context, keepInMind], verdictFigure(main)] },
    limits.length > 0 && [
      { lead: "What the data can tell.", paragraph: "The worst of its audit:" },
      { list: limits.slice(0, AUDIT_CAUTIONS.page) },
    ],
  ];
}

/** The summary for a terminal. On every set but the first, its table has only the detector that was best on validation. */
export function summaryBlocks(summary: StudyResults, sets: readonly ShownSet[], limits: readonly Text[]): Blocks {
  const [main, ...others] = sets;
  const { noun, ranked, headline, failures } = answerOf(summary, sets);
  const [best] = ranked.length > 0 ? ranked : resultsNamed(main, rivalOf(summary, main));
  const own = sets.filter(({ key }) => !isExtraSet(key));
  const differing = others.filter(({ detectors }) => verdictClause(detectors, noun) !== verdictClause(ranked, noun));
  const paragraph = sentences([
    best && ranked.length !== 1 && `The best on validation is ${best.name}.`,
    best?.verdict.reason,
    ...differing.map(({ name, detectors }) => ranked.length > 1 && `On ${name}, ${verdictClause(detectors, noun)}.`),
    contextFinding(summary, main.key),
    ...furtherFindings(own),
    ...own.map(({ name, key }) => summary.remedies.length > 0 && `On ${name}: ${remediesFinding(summary, key)}`),
  ]);
  const list = [...summary.notes, ...summaryCautions(sets, limits.slice(0, AUDIT_CAUTIONS.terminal).map(plainText))];
  return [
    { headline },
    { paragraph: paragraph.join(" ") },
    summaryTable(sets, ({ name, repeats }) => name === best?.name && !repeats),
    askedTables(sets),
    { list: sentences([keyNote(summary.best), ...failures]) },
    { list, callout: "Keep in mind" },
  ];
}
