import { fineTunings } from "../../../detectors/network/grid.js";
import { METRICS } from "../../../metrics/metric-table.js";
import { sum } from "../../../metrics/statistics.js";
import { type Judgement, resultNamed } from "../../../records/judgement.js";
import type { RunRecord } from "../../../records/run-record.js";
import { detectorWords, recipeName } from "../../../records/run-settings.js";
import type { SavedStudy, StoredPair, StudyRecord } from "../../../records/study-record.js";
import { isDone, validationOf } from "../../../records/study-record.js";
import type { StudyResults } from "../../../records/summary.js";
import { groupBy } from "../../../support/group-by.js";
import { sentences } from "../../../support/text.js";
import { fileWord } from "../../charts/figure.js";
import { withCweName } from "../../cwe-names.js";
import { type Blocks, commandBlocks, type Document, type Page } from "../../document.js";
import { counted, formatDuration } from "../../format.js";
import type { Table } from "../../table.js";
import { auditCautions } from "../audit/answer.js";
import { auditBlocks } from "../audit/audit-document.js";
import { describeTuning, judgedSections, judgedSummary } from "../evaluation.js";
import { warningsOn } from "../judgement/answer.js";
import { rocFigure } from "../judgement/curve-figures.js";
import { pairColumns } from "../judgement/pair-tables.js";
import { datasetsTable } from "../judgement/result-tables.js";
import { bySet, detailBlocks, drawnCurves, figureBlocks, resultBlocks } from "../judgement/sections.js";
import type { ResultRow, ShownSet } from "../judgement/shown-set.js";
import {
  captionedForSet,
  decisive,
  detectorTable,
  onVerdictRows,
  rowsWithRuns,
  setName,
} from "../judgement/shown-set.js";
import { sliceTables } from "../judgement/slice-tables.js";
import { type ShownPair, wrongPairBlocks } from "../judgement/wrong-pairs.js";
import { methodsText } from "../methods.js";
import { contextTable } from "./context.js";
import { chosenTable, effectFigures, lossFigures, mccFigure, runsBlocks } from "./grid.js";
import { PAPER, publishedTable } from "./published-table.js";
import { remedyTables } from "./remedies.js";
import { byValidation, rivalOf, shownName, shownSets, studySets, summaryBlocks, verdictBlocks } from "./verdict.js";

/** What a study's report shows besides its summary. */
export type Stored = SavedStudy & { pairs: StoredPair[] };

function setBlocks(summary: StudyResults, set: ShownSet): Blocks {
  const { scoring, data } = summary;
  const calibration = scoring.calibration === "platt" ? "Platt scaling" : "a temperature";
  const paragraph =
    `The file is ${data.inputs[set.key].file}. Each detector is shown in its configuration with the best validation MCC, calibrated by ${calibration} ` +
    `and flagged at the threshold with the best ${METRICS[scoring.thresholdRule].label} on ${setName(validationOf(set.key, data.inputs), data.inputs)}.`;
  return [
    { lead: `On ${set.name}.`, paragraph },
    !set.main && { list: warningsOn(set), callout: "Warnings" },
    resultBlocks(set),
    remedyTables(summary, set),
    contextTable(summary, set),
  ];
}

function fullThresholdTable(set: ShownSet): Table | null {
  const pairsOf = (row: ResultRow) => decisive(row).pairsAtFullThreshold ?? null;
  const about = {
    name: "pairs-at-full-threshold",
    title: `Pair outcomes ${onVerdictRows(set)}, at the full set's threshold`,
    caption: "The same pairs, calibrated and flagged as the full validation set says.",
  };
  return detectorTable(set, about, rowsWithRuns(set).filter(pairsOf), pairColumns(pairsOf));
}

/** The curves of each model's best detector and of the best baseline, and the paper's Figures 4 and 5. */
function studyFigures(summary: StudyResults, set: ShownSet): Blocks {
  const rival = rivalOf(summary, set);
  const leaders = [...groupBy(byValidation(summary.best), ({ model }) => model).values()].map(([{ settings }]) =>
    detectorWords(settings),
  );
  if (leaders.length === 0)
    return figureBlocks(set, [...new Set(sentences([rival, ...set.curves.map(({ name }) => name)]))]);
  const roc = [...groupBy(summary.best, ({ model }) => model)].flatMap(([model, detectors]) => {
    const plain = detectors.find(({ settings }) => recipeName(settings) === "baseline");
    const [best] = byValidation(detectors.filter((detector) => detector !== plain));
    const drawn = drawnCurves(
      set,
      sentences([plain?.sameAs ?? plain?.name, best?.name, rival]).map((name) => shownName(summary.best, name)),
    );
    const figure = rocFigure(drawn);
    const caption = `${plain && best ? "No rebalancing against the best other detector on validation. " : ""}${figure.caption}`;
    return drawn.length > 0
      ? [{ ...figure, name: `roc-${fileWord(model)}`, title: `ROC curves of ${model}`, caption }]
      : [];
  });
  return figureBlocks(set, sentences([...leaders, rival]), roc);
}

function wrongPairs({ curves, judgements, data, best }: StudyResults, { rows, pairs }: Stored): ShownPair[] {
  return curves.flatMap(({ name, run }) =>
    Object.entries(judgements).flatMap(([set, judgement]) =>
      resultNamed(judgement, name).wrongPairs.map((pair) => {
        const { idx, project, cwe } = rows[set];
        const halves = [pair.vulnerable, pair.fixed];
        const ids = halves.flatMap((row) => idx[row] ?? []);
        const { sha256 } = data.inputs[set];
        const stored = pairs.find(
          (one) => one.run === run && one.sha256 === sha256 && one.vulnerable === pair.vulnerable,
        );
        const metadata = new Set(halves.flatMap((row) => [project[row] ?? [], cwe[row].map(withCweName)].flat()));
        const about = sentences([ids.length > 0 && `idx ${ids.join(", ")}`, ...metadata]);
        const [detector, excerpt] = [shownName(best, name), stored?.excerpt];
        return { ...pair, detector, set: setName(set, data.inputs), about, excerpt };
      }),
    ),
  );
}

function reproduceBlocks(summary: StudyResults, sets: readonly ShownSet[], { study, runs }: Stored): Blocks {
  const records = [...new Map(runs.filter(isDone).map(({ run, record }) => [run, record])).values()];
  const named = records.flatMap(({ settings, modelRevision, versions, device, training }) => [
    ...(modelRevision ? [[settings.model, `revision ${modelRevision}`]] : []),
    ...Object.entries(versions),
    ...(training ? [["device", device]] : []),
  ]);
  const seconds = sum(records.map((record) => record.seconds));
  const finishes = records.map(({ finishedAt }) => finishedAt);
  const last = finishes.sort().at(-1);
  const facts = [
    ...Object.entries(summary.data.inputs).map(
      ([set, { file, sha256 }]) => [set, `${file}, SHA-256 ${sha256}`] as const,
    ),
    ...[...groupBy(named, ([name]) => name)].map(
      ([name, pairs]) => [name, [...new Set(pairs.map(([, value]) => value))].join("; ")] as const,
    ),
  ];
  if (last) facts.push(["runs", `${formatDuration(seconds)} in all, the last finished on ${last.slice(0, 10)}`]);
  return [
    commandBlocks(study, "This command runs the study again. With --out and its folder, it runs only what is missing."),
    { paragraph: '"vulnassay report FOLDER" rebuilds this page from the study\'s folder alone.' },
    { heading: "Methods" },
    { paragraph: methodsText(summary, sets, records), file: "methods" },
    { heading: "Inputs and versions" },
    { facts },
    {
      list: [`The protocol follows ${PAPER}. VD-S and the pair outcomes are those of PrimeVul, by Ding et al.`],
      small: true,
    },
  ];
}

function subtitleOf({ plan, preset, data, ...summary }: StudyResults): string {
  const { runs, distinct, done, failed, pending } = plan;
  const models = new Set(summary.runs.filter(({ role }) => role === "detector").map(({ settings }) => settings.model));
  return sentences([
    runs === 0 ? "Baselines alone" : `${counted(runs, "run")} of ${[...models].join(", ")}`,
    distinct < runs && `${distinct} distinct`,
    done < distinct && `${done} finished, ${failed} failed, ${pending} to go`,
    preset && `the ${preset} preset`,
    data.synthetic && "synthetic data",
  ]).join(" · ");
}

/** A study's page. Without the records `stored` in its folder, it has only the summary, the verdict and the results. */
export function studyDocument(summary: StudyResults, stored?: Stored): Page {
  const { data, best } = summary;
  const sets = studySets(summary);
  const audit = stored?.audit;
  const limits = audit ? auditCautions(audit, summary.data.inputs, summary.runs) : [];
  const sections: Document["sections"] = [
    { title: "Verdict", blocks: verdictBlocks(summary, sets, limits) },
    {
      title: "Results",
      blocks: [datasetsTable(sets), sets.map((set) => setBlocks(summary, set)), chosenTable(summary)],
    },
  ];
  if (stored) {
    const noAudit = { paragraph: "The study's folder holds no audit. Running the study's command again makes one." };
    const details = sets.map((set) => [detailBlocks(set), fullThresholdTable(set)]);
    const further: Document["sections"] = [
      { title: "Details", blocks: [captionedForSet(sets[0], publishedTable(summary)), details] },
      { title: "Figures", blocks: bySet(sets, (set) => studyFigures(summary, set)) },
      { title: "Slices", blocks: sets.map(sliceTables) },
      { title: "Wrong pairs", blocks: wrongPairBlocks(wrongPairs(summary, stored)) },
      {
        title: "Runs",
        blocks: [
          { columns: [mccFigure(summary), ...effectFigures(summary), ...lossFigures(summary)] },
          runsBlocks(summary, byValidation(best).at(0)),
        ],
      },
      { title: "Dataset", blocks: stored.audit ? auditBlocks(stored.audit) : noAudit },
      { title: "Reproduce", blocks: reproduceBlocks(summary, sets, stored) },
    ];
    sections.push(...further.map((section) => ({ ...section, folded: true })));
  }
  return {
    kind: "study",
    title: `Study of ${data.name}`,
    subtitle: subtitleOf(summary),
    synthetic: data.synthetic,
    summary: summaryBlocks(summary, sets, limits),
    sections,
  };
}

/** One run of `train`, judged as `evaluate` would. */
export function runDocument(
  run: RunRecord & { data: StudyRecord["data"]; judgements: Record<string, Judgement> },
): Document {
  const { settings, training, device, seconds, tunings, scoring, data } = run;
  const [cell] = fineTunings([settings]);
  const recipe = sentences([
    cell && `lr ${cell.lr.toExponential()}, length ${cell.maxLength}`,
    cell?.reading === "windows" && `up to ${counted(cell.trainWindows, "window")} a row in training`,
    cell && `batch ${cell.batchSize}, ${counted(cell.epochs, "epoch")}, seed ${cell.seed}`,
    training && `${counted(training.steps, "step")} on ${counted(training.rows, "row")}`,
    `${formatDuration(seconds)} on ${device}${cell ? ` in ${cell.precision}` : ""}.`,
  ]);
  const facts = Object.entries(tunings).map(([set, tuning]): [string, string] => [
    `Fitted on ${setName(set, data.inputs)}`,
    describeTuning({ ...tuning, thresholdSource: "validation" }, scoring),
  ]);
  const notes = sentences([
    data.synthetic && "The data is synthetic: these results say nothing about real code.",
    settings.commitContext && "The model read the fix's commit message, which does not exist at detection time.",
  ]);
  const title = detectorWords(settings);
  const inputs = [{ facts: [[title, recipe.join(", ")] as const, ...facts] }, { list: notes }];
  const sets = shownSets(data, run.judgements, [{ settings, sameAs: null }]);
  const summary = judgedSummary(sets, sentences([data.note, ...notes]));
  return { summary, sections: judgedSections(sets, inputs) };
}
