import type { Summary } from "../../records/summary.js";
import { auditBlocks } from "../audit/audit-page.js";
import { counted } from "../format-metric.js";
import { paragraph } from "../page/elements.js";
import type { Page } from "../page/render-page.js";
import { gridOf } from "./grid-tables.js";
import { reproduceSection } from "./reproduce-section.js";
import { resultsSection } from "./results-section.js";
import type { StudyView } from "./study-view.js";
import { verdictSection } from "./verdict-section.js";

function subtitleOf(summary: Summary): string {
  const { runs, distinct, done, failed, pending } = summary.plan;
  const models = [...new Set(gridOf(summary).map(({ model }) => model))];
  return [
    runs === 0 ? "Baselines alone" : `${counted(runs, "run")} of ${models.join(", ")}`,
    distinct < runs && `${distinct} distinct`,
    done < distinct && `${done} finished, ${failed} failed, ${pending} to go`,
    summary.preset && `the ${summary.preset} preset`,
    summary.data.synthetic && "synthetic data",
  ]
    .filter(Boolean)
    .join(" · ");
}

export function studyPage(view: StudyView): Page {
  const { summary, audit } = view;
  const noAudit = paragraph("The study's folder holds no audit. Running the study's command again makes one.");
  return {
    kind: "study",
    title: `Study of ${summary.data.name}`,
    subtitle: subtitleOf(summary),
    synthetic: summary.data.synthetic,
    sections: [
      { title: "Verdict", blocks: verdictSection(view) },
      { title: "Results", blocks: resultsSection(view) },
      { title: "Dataset", blocks: audit ? auditBlocks(audit) : [noAudit] },
      { title: "Reproduce", blocks: reproduceSection(view) },
    ],
  };
}
