import type { Verdict } from "../../records/judgement.js";
import type { BestRow, Summary } from "../../records/summary.js";
import { groupBy } from "../../support/group-by.js";
import { auditStatements } from "../audit-statements.js";
import { counted } from "../format-metric.js";
import { badge, bulletList, callout, headline, paragraph } from "../page/elements.js";
import { type Html, html } from "../page/html.js";
import type { Block } from "../page/render-page.js";
import { byValidation, rivalOf } from "./entrants.js";
import { rocAucFigure } from "./set-figures.js";
import type { StudyView } from "./study-view.js";

const AUDIT_STATEMENTS = 3;
const NAMES_LISTED = 6;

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
  if (count("not-better-than-baseline") > 0)
    return `${beat(count("not-better-than-baseline"), "chance")}, but not the best simple baseline`;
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
function tally(rows: readonly BestRow[]): Html | null {
  const groups = [...groupBy(rows, ({ verdict }) => verdict.level).values()];
  if (groups.length < 2) return null;
  const names = (group: BestRow[]) =>
    group.length > NAMES_LISTED ? counted(group.length, "detector") : group.map(({ name }) => name).join(", ");
  return bulletList(groups.map((group) => html`${badge(group[0].verdict)}: ${names(group)}`));
}

function reasons(summary: Summary): Html {
  const ranked = byValidation(summary.best);
  const leader = ranked[0] ?? rivalOf(summary, "test");
  if (!leader) return paragraph("No baseline has finished either.");
  const onSet = (set: string) => {
    const { verdict } = leader.sets[set];
    return paragraph(html`On <b>${set}</b>: ${badge(verdict)}. ${verdict.reason}`);
  };
  const [test, ...others] = Object.keys(summary.sets);
  const otherFinding = (set: string) =>
    ranked.length > 0
      ? paragraph(html`On <a href="#set-${set}">${set}</a>, ${finding(ranked.map((row) => row.sets[set].verdict))}.`)
      : onSet(set);
  const repeats = summary.best.length - ranked.length;
  return html`${[
    tally(ranked),
    paragraph(html`The best ${ranked.length > 0 ? "detector" : "baseline"} on validation is <b>${leader.name}</b>.`),
    onSet(test),
    others.map(otherFinding),
    repeats > 0 &&
      paragraph(
        `Of the table's ${summary.best.length} fine-tuned rows, ${repeats} repeat another's runs and count once.`,
      ),
  ]}`;
}

export function verdictSection({ summary, audit }: StudyView): Block[] {
  const [leader] = byValidation(summary.best);
  const warnings = leader?.sets.test.warnings.map((warning) => `${leader.name}: ${warning}`) ?? [];
  const lead = html`<div>${[headline(studyHeadline(summary)), reasons(summary)]}</div>`;
  const limits = audit ? auditStatements(audit).slice(0, AUDIT_STATEMENTS) : [];
  return [
    { columns: [lead, rocAucFigure(summary, "test")] },
    callout("Keep in mind", [...summary.notes, ...warnings]),
    limits.length > 0 && html`<p><b>What the data can tell.</b> The worst of <a href="#dataset">its audit</a>:</p>`,
    bulletList(limits),
  ];
}
