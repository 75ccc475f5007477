import type { Audit, CheckName, Shortcut } from "../../../records/audit.js";
import { groupBy } from "../../../support/group-by.js";
import { counted, formatMetric, formatShare } from "../../format.js";
import { telltaleHeadlines } from "./telltales.js";
import type { Headline } from "./truncation.js";
import { TIERS, truncationHeadlines } from "./truncation.js";

/** A weaker shortcut is in the audit's record but not in its summary. */
const NOTABLE_ROC_AUC = 0.6;

/** One sentence for each of the audit's results, worst first, saying what it means for a detector's scores. */
export function auditStatements(audit: Audit): string[] {
  return [leaks, timeOrder, shortcuts, telltaleHeadlines, truncationHeadlines, findings, pairs, strategies]
    .flatMap((describe) => describe(audit))
    .sort((a, b) => TIERS.indexOf(a.tier) - TIERS.indexOf(b.tier) || b.weight - a.weight)
    .map(({ text }) => text);
}

/** The dataset's own leaks, then those of a study's extra test sets. */
export function allLeaks({ leaks, extraSets }: Audit) {
  const extras = extraSets.flatMap((extra) =>
    (["train", "valid"] as const).map((source) => ({ split: extra.set, source, of: extra.of, ...extra[source] })),
  );
  return [...leaks, ...extras];
}

function leaks(audit: Audit): Headline[] {
  return [...groupBy(allLeaks(audit), ({ split, source }) => `${split} ${source === "other"}`).values()].flatMap(
    (group) => {
      const { split, of } = group[0];
      const parts = group.flatMap(({ source, code, commit }) => {
        const where = source === "other" ? audit.against?.name : source;
        const share = ({ rows, vulnerable }: typeof code) =>
          `${rows.toLocaleString("en")} (${formatShare(rows / of.rows)}, ${vulnerable} vulnerable)`;
        return [
          ...(code.rows > 0 ? [`${share(code)} with a copy or near-copy in ${where}`] : []),
          ...(commit?.rows ? [`${share(commit)} with a commit that is also in ${where}`] : []),
        ];
      });
      if (parts.length === 0) return [];
      const leaked = Math.max(...group.flatMap(({ code, commit }) => [code.rows, commit?.rows ?? 0]));
      const kind = group[0].source === "other" ? "Overlap" : "Leak";
      const rows = split === "all" ? "Rows" : `Rows of ${split}`;
      const text = `${kind}. ${rows}: ${parts.join("; ")}. A model can score on them from memory.`;
      return [{ tier: "inflates", weight: Number(split !== "valid") + leaked / of.rows, text }];
    },
  );
}

function timeOrder({ timeOrder }: Audit): Headline[] {
  if (!timeOrder || timeOrder.ordered) return [];
  const text =
    "The splits are not in time order, so a model may learn from code that is newer than what it is tested on.";
  return [{ tier: "inflates", weight: 0, text }];
}

const SHORTCUT_MEANINGS: Record<Shortcut["shortcut"], string> = {
  length: "A model must beat it",
  formatting: "A model can read the label from the layout",
  project: "A model can score by recognising the project",
  token: "A model must beat it",
  field: "Such fields must stay out of a model's input",
};

/** Each shortcut at its strongest in the last split that shows it. */
function shortcuts(audit: Audit): Headline[] {
  const notable = audit.shortcuts.filter(({ beyondChance, rocAuc }) => beyondChance && rocAuc >= NOTABLE_ROC_AUC);
  return [...groupBy(notable, ({ shortcut }) => shortcut).values()].map((group) => {
    const last = group.filter(({ split }) => split === group[group.length - 1].split);
    const { shortcut, rule, rocAuc, split, paired } = last.reduce((a, b) => (b.rocAuc > a.rocAuc ? b : a));
    const where = `${paired ? "the pairs of " : ""}${split === "all" ? "this file" : split}`;
    const text = `Shortcut: "${rule}" has ROC-AUC ${formatMetric(rocAuc)} on ${where}. ${SHORTCUT_MEANINGS[shortcut]}.`;
    return { tier: "inflates", weight: 2 * rocAuc - 1, text };
  });
}

const FINDING_TEXTS: Record<CheckName, ((findings: number, rows: string) => string) | null> = {
  duplicate: (_, rows) => `${rows} repeat code within their split, which then counts more than once.`,
  "near-duplicate": (_, rows) =>
    `${rows} have a near-copy within their split, so it holds less than its size suggests.`,
  "label-conflict": (_, rows) => `${rows} hold code that has both labels, so some of those labels are wrong.`,
  "shared-commit": null,
  "cosmetic-fix": (pairs) => `In ${counted(pairs, "pair")} the fix looks cosmetic, so the label is doubtful`,
  "tangled-commit": (commits, rows) =>
    `${rows} come from ${counted(commits, "commit")} with many vulnerable functions; some may be bystanders`,
  "mismatched-pair": (pairs) =>
    `In ${counted(pairs, "pair")} the halves look like different functions, not flaw and fix`,
  "broken-function": (_, rows) => `Empty, cut off or unbalanced: ${rows}, where a model may learn the damage`,
};

function findings(audit: Audit): Headline[] {
  const total = Object.values(audit.splits).reduce((sum, split) => sum + split.rows, 0);
  return audit.checks.flatMap(({ check, heuristic, findings, rowsBesidesLeaks: rows }) => {
    const text = rows > 0 && FINDING_TEXTS[check]?.(findings, counted(rows, "row"));
    if (!text) return [];
    return [{ tier: "blurs", weight: rows / total, text: heuristic ? `${text} (heuristic).` : text }];
  });
}

function pairs({ similarity, fixes }: Audit): Headline[] {
  if (!similarity || !fixes) return [];
  const size = `${counted(fixes.lines.median, "line")}${fixes.tokens ? `, ${counted(fixes.tokens.median, "token")}` : ""}`;
  const signal = `Pairs have similarity ${formatMetric(similarity.median)}, so the label rests on a fix of ${size} (medians).`;
  const headlines: Headline[] = [{ tier: "informs", weight: 1, text: signal }];
  const share = Math.max(fixes.fixLonger, fixes.fixShorter);
  if (share < NOTABLE_ROC_AUC) return headlines;
  const side = share === fixes.fixLonger ? "longer" : "shorter";
  const text = `The fix is the ${side} half in ${formatShare(share)} of pairs, so length alone ranks that many right.`;
  return [...headlines, { tier: "inflates", weight: 2 * share - 1, text }];
}

function strategies({ idleStrategies }: Audit): Headline[] {
  return idleStrategies
    .filter(({ strategies }) => strategies.length > 0)
    .map(({ file, strategies }) => ({
      tier: "informs",
      weight: 0,
      text: `On ${file}, ${strategies.join(", ")} do nothing.`,
    }));
}
