import type { Summary } from "../../records/summary.js";
import type { Figure } from "../figures/figure.js";
import { describeBudget, describeResampling, describeRows } from "../format-metric.js";
import { callout, paragraph, smallPrint } from "../page/elements.js";
import { type Html, html } from "../page/html.js";
import type { Block } from "../page/render-page.js";
import { wrongPairsHtml } from "../page/wrong-pairs-html.js";
import { remediesFinding, remedyRows } from "../remedies-text.js";
import { warningNotes } from "../summary-text.js";
import type { Table } from "../tables/table.js";
import { lengthFindingOn } from "./entrants.js";
import { effectFigures, lossFigures, mccFigure } from "./grid-figures.js";
import { chosenTable, runsTable } from "./grid-tables.js";
import { publishedTable } from "./published-table.js";
import { remedyTables } from "./remedy-tables.js";
import {
  beyondLengthTables,
  fullThresholdTable,
  overBaselinesTable,
  pairsTable,
  resultsTable,
  verdictsTable,
} from "./result-tables.js";
import { curveFigures, pairsFigure, rocAucFigure } from "./set-figures.js";
import type { StudyView } from "./study-view.js";

function setTitle(set: string): string {
  if (set === "test") return "The test set";
  return set === "test-paired" ? "The paired test set" : `Another test set: ${set}`;
}

function setBlocks(summary: Summary, set: string): Block[] {
  const basis = summary.sets[set];
  const main = set === "test";
  const synthetic = summary.data.synthetic && !set.startsWith("extra-");
  // Tables and figures leave the page, so they carry what must not be lost.
  const cautions = set.startsWith("extra-") ? basis.warnings : [summary.data.note ?? []].flat();
  const own = <T extends Table | Figure>(item: T | null) =>
    item && {
      ...item,
      synthetic,
      caption: [item.caption, ...cautions].join(" "),
      name: main ? item.name : `${item.name}.${set}`,
    };
  const judged = [
    ...summary.best.filter((row) => !row.sameAs),
    ...summary.baselines.filter((row) => row.runs.length > 0),
  ];
  const curves = curveFigures(summary, set);
  const lengthFinding = lengthFindingOn(summary, set);
  const remedies = remedyRows(summary, set);
  const seeded = summary.best.some((row) => row.seeds.length > 1);
  return [
    html`<h3 id="set-${set}">${setTitle(set)}</h3>`,
    paragraph(
      `${summary.data.inputs[basis.partOf ?? set].file}: ${describeRows(basis)}. Calibration and thresholds come from ${basis.fittedOn}.`,
    ),
    own(resultsTable(summary, set)),
    callout("Warnings", [...basis.warnings, ...warningNotes(judged.map(({ name, sets }) => ({ ...sets[set], name })))]),
    own(verdictsTable(summary, set)),
    own(overBaselinesTable(summary, set)),
    smallPrint([
      `${describeResampling(basis)}${seeded ? " and of the seeds" : ""}.`,
      describeBudget(basis),
      ...(seeded ? ["Each curve below is of one run: its row's median in validation MCC."] : []),
    ]),
    main && publishedTable(summary),
    own(pairsTable(summary, set)),
    own(fullThresholdTable(summary, set)),
    lengthFinding !== null && paragraph(lengthFinding),
    ...beyondLengthTables(summary, set).map(own),
    remedies.length > 0 && paragraph(html`<b>Did the remedies help?</b> ${remediesFinding(remedies)}`),
    ...remedyTables(summary, set).map(own),
    { columns: [main ? null : rocAucFigure(summary, set), pairsFigure(summary, set), ...curves].map(own) },
  ];
}

function wrongPairs({ summary, rows, storedPairs }: StudyView): Html | null {
  const pairs = summary.curves.flatMap(({ name, run, sets }) =>
    Object.entries(sets).flatMap(([set, curves]) =>
      curves.wrongPairs.map((pair) => {
        const { idx, project, cwe } = rows[set];
        const halves = [pair.vulnerable, pair.fixed];
        const ids = halves.flatMap((row) => idx[row] ?? []);
        const { sha256 } = summary.data.inputs[set];
        const stored = storedPairs.find(
          (one) => one.run === run && one.sha256 === sha256 && one.vulnerable === pair.vulnerable,
        );
        const metadata = new Set(halves.flatMap((row) => [project[row] ?? [], cwe[row]].flat()));
        const about = [...(ids.length > 0 ? [`idx ${ids.join(", ")}`] : []), ...metadata];
        return { ...pair, detector: name, set, about, excerpt: stored?.excerpt };
      }),
    ),
  );
  return wrongPairsHtml(pairs);
}

export function resultsSection(view: StudyView): Block[] {
  const { summary } = view;
  const sets = Object.keys(summary.sets);
  const pairs = wrongPairs(view);
  const trained = summary.best.length > 0;
  const link = (id: string, text: string) => html`<a href="#${id}">${text}</a>`;
  return [
    html`<nav>${[
      sets.map((set) => link(`set-${set}`, setTitle(set))),
      pairs && link("wrong-pairs", "Wrong pairs"),
      trained && link("training", "Training"),
      link("runs", "All runs"),
    ]}</nav>`,
    ...sets.flatMap((set) => setBlocks(summary, set)),
    pairs,
    trained && html`<h3 id="training">Training and hyperparameters</h3>`,
    chosenTable(summary),
    { columns: [mccFigure(summary), ...effectFigures(summary), ...lossFigures(summary)] },
    html`<h3 id="runs">All runs</h3>`,
    runsTable(summary),
  ];
}
