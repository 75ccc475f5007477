import { directionOf } from "../../evaluate/verdict.js";
import type { Verdict } from "../../records/judgement.js";
import type { BestRow, Summary, TableRow } from "../../records/summary.js";
import { groupBy } from "../../support/group-by.js";
import { auditStatements } from "../audit-statements.js";
import { counted } from "../format-metric.js";
import { badge, bulletList, callout, headline, paragraph } from "../page/elements.js";
import { type Content, type Html, html } from "../page/html.js";
import type { Block } from "../page/render-page.js";
import { remediesFinding, remedyRows } from "../remedies-text.js";
import { byValidation, hasRemedies, lengthFindingOn, rivalOf } from "./entrants.js";
import { rocAucFigure } from "./set-figures.js";
import type { StudyView } from "./study-view.js";

const AUDIT_STATEMENTS = 3;
const NAMES_LISTED = 6;
/** With this many rows, the figure leaves room for the cautions beside it. */
const TALL_FIGURE_ROWS = 12;

/** What the best verdict among distinct detectors says of them all. */
function finding(verdicts: readonly Verdict[]): string {
  const count = (level: Verdict["level"]) => verdicts.filter((verdict) => verdict.level === level).length;
  const total = verdicts.length;
  const beat = (winners: number, what: string) => {
    if (total === 1) return `the fine-tuned detector beats ${what}`;
    const all = total === 2 ? "both" : `all ${total}`;
    return `${winners === total ? all : `${winners} of ${total}`} fine-tuned detectors ${winners === 1 ? "beats" : "beat"} ${what}`;
  };
  if (count("better-than-baselines") > 0) return beat(count("better-than-baselines"), "the baselines");
  if (count("better-than-chance") > 0) return beat(count("better-than-chance"), "chance");
  const behind = verdicts.filter(({ level }) => level === "not-better-than-baseline");
  if (behind.length > 0) {
    const worse = behind.every(({ baseline }) => directionOf(baseline) < 0);
    return `${beat(behind.length, "chance")}, ${worse ? "but a simple baseline does better" : "with no clear lead over a simple baseline"}`;
  }
  if (count("chance") > 0) return "no fine-tuned detector is distinguishable from chance";
  if (count("undetermined") > 0) return "there is no verdict, since all rows have one label";
  return "fine-tuning collapsed: every function gets the same score";
}

function studyHeadline({ best, plan }: Summary): string {
  if (plan.runs === 0) return "Only the baselines were run.";
  if (best.length === 0) return "No fine-tuning run has finished.";
  const text = finding(byValidation(best).map(({ verdict }) => verdict));
  return plan.done < plan.distinct ? `So far, ${text}.` : `${text[0].toUpperCase()}${text.slice(1)}.`;
}

/** Which detectors got which verdict, where they differ. */
function tally(rows: readonly BestRow[]): Html[] {
  const groups = [...groupBy(rows, ({ verdict }) => verdict.level).values()];
  const names = (group: BestRow[]) =>
    group.length > NAMES_LISTED ? counted(group.length, "detector") : group.map(({ name }) => name).join(", ");
  return groups.length > 1 ? groups.map((group) => paragraph(html`${badge(group[0].verdict)}: ${names(group)}`)) : [];
}

function reason(lead: string, { name, sets }: TableRow, set = "test"): Html {
  const { verdict } = sets[set];
  return paragraph(html`${lead} <b>${name}</b>. On ${set}: ${badge(verdict)}. ${verdict.reason}`);
}

function baselineReasons(summary: Summary): Content {
  return Object.keys(summary.sets).map((set) => {
    const rival = rivalOf(summary, set);
    return rival && reason("The best baseline on validation is", rival, set);
  });
}

function detectorReasons({ best, sets }: Summary): Content {
  const ranked = byValidation(best);
  const winner = ranked.find(({ verdict }) => verdict.level === "better-than-baselines");
  const repeats = best.length - ranked.length;
  const otherSets = Object.keys(sets).filter((set) => set !== "test");
  return [
    tally(ranked),
    reason("The best detector on validation is", ranked[0]),
    winner && winner !== ranked[0] && reason("One that beats the baselines is", winner),
    otherSets.map((set) =>
      paragraph(
        html`On <a href="#set-${set}">${set}</a>, ${finding(ranked.map((row) => row.sets[set].verdict))}. ${sets[set].warnings.join(" ")}`,
      ),
    ),
    repeats > 0 && paragraph(`${repeats} of the ${best.length} fine-tuned rows repeat another's runs, and count once.`),
  ];
}

/** On each set: did the remedies help, and is any row ahead of length? */
function remedyFindings(summary: Summary): Content {
  return Object.keys(summary.sets).map((set) => {
    const remedies = remedyRows(summary, set);
    const findings = [remedies.length > 0 && remediesFinding(remedies), lengthFindingOn(summary, set)].filter(Boolean);
    return (
      findings.length > 0 && paragraph(html`<b>Remedies on <a href="#set-${set}">${set}</a>.</b> ${findings.join(" ")}`)
    );
  });
}

function cautions({ summary, audit }: StudyView): Html {
  const [leader] = byValidation(summary.best);
  const warnings = leader?.sets.test.warnings ?? [];
  const limits = audit ? auditStatements(audit).slice(0, AUDIT_STATEMENTS) : [];
  return html`${[
    callout("Keep in mind", [
      ...summary.notes,
      ...(warnings.length > 0 ? [`${leader.name}: ${warnings.join(" ")}`] : []),
    ]),
    limits.length > 0 && html`<p><b>What the data can tell.</b> The worst of <a href="#dataset">its audit</a>:</p>`,
    bulletList(limits),
  ]}`;
}

export function verdictSection(view: StudyView): Block[] {
  const { summary } = view;
  const reasons = summary.best.length > 0 ? detectorReasons(summary) : baselineReasons(summary);
  const beside = summary.best.length >= TALL_FIGURE_ROWS;
  const lead = html`<div>${[headline(studyHeadline(summary)), reasons, beside && cautions(view)]}</div>`;
  return [
    { columns: [lead, rocAucFigure(summary, "test")] },
    hasRemedies(summary) && html`${remedyFindings(summary)}`,
    !beside && cautions(view),
  ];
}
