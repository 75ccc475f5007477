import { CHECKS } from "../../../audit/checks/checks.js";
import type { Audit, Shortcut } from "../../../records/audit.js";
import { groupBy } from "../../../support/group-by.js";
import { agreeing } from "../../../support/text.js";
import { counted, formatCount, formatMetric, formatShare, listOf } from "../../format.js";
import { link } from "../../inline.js";
import { contextStatements } from "./context.js";
import { findingsId, sharedId } from "./findings.js";
import { telltaleStatements } from "./telltales.js";
import { truncationStatements } from "./truncation.js";
import { ofSplit, quoting, type Statement, sentence, TIERS } from "./wording.js";

/** A weaker shortcut is in the audit's record but not in its summary. */
const NOTABLE_ROC_AUC = 0.6;
/** A leak of this share of the test functions, or of the vulnerable ones, can move a score by a point. */
export const NOTABLE_SHARE = 0.01;
/** With doubts about this share of the labels, a detector that is right can look wrong. */
const MANY_DOUBTS = 0.2;
/** On 100 vulnerable functions, recall is known to about ±0.1, and on 30 to about ±0.2. */
const FEW_VULNERABLE = { caution: 100, limit: 30 };

/** A statement for each of the audit's results, worst first. */
export function auditStatements(audit: Audit): Statement[] {
  return [
    leaks,
    timeOrder,
    shortcuts,
    telltaleStatements,
    truncationStatements,
    testSize,
    findings,
    pairs,
    contextStatements,
    strategies,
  ]
    .flatMap((describe) => describe(audit))
    .sort((a, b) => TIERS.indexOf(a.tier) - TIERS.indexOf(b.tier) || b.weight - a.weight);
}

/** The dataset's own leaks, then those of a study's extra test sets. */
export function allLeaks({ leaks, extraSets }: Audit) {
  const extras = extraSets.flatMap((extra) =>
    (["train", "valid"] as const).map((source) => ({ split: extra.set, source, of: extra.of, ...extra[source] })),
  );
  return [...leaks, ...extras];
}

function harmOf(split: string, source: string): string {
  if (source === "other") return "A model that was trained there can score on them from memory.";
  if (source === "valid") return "Settings that are chosen on validation then partly fit the test.";
  return split === "valid"
    ? "Validation then favours a model that memorises."
    : "A model can score on them from memory.";
}

/** Says how many of `all` leaked functions are exact copies, since a reader would take them all to be. */
function copyWords(all: number, exact: number, where: string): { fact: string; noun: string } {
  const have = agreeing(all, "has", "have");
  if (exact === 0) return { fact: `${have} a near-copy in ${where} (no exact copy)`, noun: "a near-copy" };
  if (exact === all) return { fact: `${have} an exact copy in ${where}`, noun: "an exact copy" };
  const [exactly, nearly] = [exact, all - exact].map((count) => formatCount(count));
  return { fact: `are also in ${where} (${exactly} exactly, ${nearly} nearly)`, noun: "a copy or near-copy" };
}

function leaks(audit: Audit): Statement[] {
  return allLeaks(audit).flatMap(({ split, source, of, code, exactCode, commit }) => {
    const commits = commit?.rows ?? 0;
    const first = code.rows || commits;
    if (first === 0) return [];
    const where = source === "other" ? `${audit.against?.name}` : `the ${ofSplit(source, "data")}`;
    const isExtra = audit.extraSets.some(({ set }) => set === split);
    const idOf = (what: "code" | "commit") => (isExtra ? "table-audit-leaks" : sharedId(what, split, source));
    const all = isExtra
      ? `${counted(of.rows, "function")} of an extra test set`
      : counted(of.rows, ofSplit(split, "function"));
    // A paired file may hold functions that its split's full file lacks.
    const both =
      !isExtra && of.rows !== audit.splits[split as keyof Audit["splits"]]?.rows
        ? " (in the full and the paired file)"
        : "";
    const subject = link(`${formatCount(first)} of the ${all}${both}`, idOf(code.rows ? "code" : "commit"));
    const share = agreeing(commits, "shares a commit", "share a commit");
    const copies = copyWords(code.rows, exactCode.rows, where);
    const fact = sentence`${subject} ${code.rows ? copies.fact : `${share} with ${where}`}`;
    const also =
      code.rows && commits ? sentence`, and ${link(`${formatCount(commits)} ${share}`, idOf("commit"))} with it` : [];
    const harm = code.rows
      ? harmOf(split, source)
      : "One commit's functions are often alike, which can flatter a model.";
    const weight = Math.max(code.rows / of.rows, commits / of.rows, code.vulnerable / (of.vulnerable || 1));
    const reachesTest = split === "test" && source === "train";
    const inflates = reachesTest || source === "other";
    const cause =
      weight >= NOTABLE_SHARE &&
      (reachesTest ? "leaked test functions" : source === "other" && `its overlap with ${where}`);
    const brief = `${counted(first, ofSplit(split, "function"))} with ${code.rows ? copies.noun : "a commit"} in ${where}`;
    const text = sentence`${fact}${also}. ${harm}`;
    return { tier: inflates ? "inflates" : "blurs", weight: Number(inflates) + weight, text, cause, brief };
  });
}

function timeOrder({ timeOrder }: Audit): Statement[] {
  if (!timeOrder || timeOrder.ordered) return [];
  const text = sentence`The splits are ${link("not in time order", "table-audit-dates")}, so a model may learn from code that is newer than what it is tested on.`;
  return [{ tier: "blurs", weight: 1, text, brief: "splits that are not in time order" }];
}

const SHORTCUTS: Record<Shortcut["shortcut"], { cause: string; meaning: string }> = {
  length: { cause: "function length", meaning: "A detector must beat that." },
  formatting: { cause: "the code's layout", meaning: "A model can read the label from the layout." },
  project: { cause: "recognising the project", meaning: "A model can score by recognising the project." },
  token: { cause: "a single token", meaning: "A detector must beat that." },
  field: { cause: "a metadata column", meaning: "Keep such columns out of a model's input." },
  context: { cause: "the form of the context", meaning: "A detector that reads context must beat that." },
};

/** The id of a shortcut's row in its table. */
export function shortcutId({ shortcut, split, paired }: Shortcut): string {
  return `shortcut-${shortcut}-${split}${paired ? "-paired" : ""}`;
}

/** Each shortcut at its strongest in the last split that shows it. */
function shortcuts(audit: Audit): Statement[] {
  const notable = audit.shortcuts.filter(({ beyondChance, rocAuc }) => beyondChance && rocAuc >= NOTABLE_ROC_AUC);
  return [...groupBy(notable, ({ shortcut }) => shortcut).values()].map((group) => {
    const last = group.filter(({ split }) => split === group[group.length - 1].split);
    const best = last.reduce((a, b) => (b.rocAuc > a.rocAuc ? b : a));
    const { cause, meaning } = SHORTCUTS[best.shortcut];
    const rule = link(sentence`"${quoting(best.rule)}"`, shortcutId(best));
    const where = ofSplit(best.split, best.paired ? "pairs" : "functions");
    const text = sentence`The rule ${rule} reaches a ROC-AUC of ${formatMetric(best.rocAuc)} on the ${where}, where chance is 0.5. ${meaning}`;
    // A shortcut that the scored split lacks can mislead a model, but cannot raise its score.
    const isScored = best.split === Object.keys(audit.splits).at(-1);
    const brief = `a shortcut through ${cause}`;
    const weight = 2 * best.rocAuc - 1;
    return { tier: isScored ? "inflates" : "blurs", weight, text, cause: isScored && cause, brief };
  });
}

/** The split that a detector would be scored on. */
export function scoredSplit({ splits }: Audit) {
  const [split = "all", counts] = Object.entries(splits).at(-1) ?? [];
  return { split, rows: counts?.rows ?? 0, vulnerable: counts?.vulnerable ?? 0 };
}

function testSize(audit: Audit): Statement[] {
  const { split, rows, vulnerable } = scoredSplit(audit);
  const [count, label] = vulnerable <= rows / 2 ? [vulnerable, "vulnerable"] : [rows - vulnerable, "benign"];
  if (count === 0 || count >= FEW_VULNERABLE.caution) return [];
  const few = `only ${counted(count, `${label} ${ofSplit(split, "function")}`)}`;
  const text = `There ${agreeing(count, "is", "are")} ${few}, so only a large difference between detectors will show.`;
  const limit = count < FEW_VULNERABLE.limit && `it has ${few}`;
  return [{ tier: "caps", weight: NOTABLE_SHARE, text, limit, brief: `few ${label} ${ofSplit(split, "functions")}` }];
}

/** A function and its fix are near-copies by design, so they do not count as a lack of variety. */
function likelyPairWords(rows: number, pairs: number): { text: string; brief: string } {
  const others = rows - 2 * pairs;
  const halves = others > 0 ? `${(2 * pairs).toLocaleString("en")} of them` : "they";
  const rest = others > 0 ? ` The other ${formatCount(others)} make the split less varied.` : "";
  return {
    text: `have a near-copy in their own split, but ${halves} are probably ${counted(pairs, "pair")} of a function and its fix: they share a commit and have opposite labels.${rest}`,
    brief: `with a near-copy in their split (${counted(pairs, "probable pair")} among them)`,
  };
}

function findings(audit: Audit): Statement[] {
  const total = Object.values(audit.splits).reduce((sum, split) => sum + split.rows, 0);
  return audit.checks.flatMap(({ check, findings, rowsBesidesLeaks: rows }) => {
    const { unit, summary, doubtsLabels } = CHECKS[check];
    if (!summary || rows === 0) return [];
    const count = unit === "pair" ? findings : rows;
    const subject = counted(count, unit === "pair" ? unit : "function");
    const pairs = audit.findings.filter((finding) => finding.check === check && finding.likelyPair).length;
    const said = pairs > 0 ? likelyPairWords(rows, pairs) : { text: summary.text(count), brief: summary.brief };
    const text = sentence`${link(subject, findingsId(check))} ${said.text}`;
    const limit = doubtsLabels === true && rows >= MANY_DOUBTS * total && "many of its labels are in doubt";
    return { tier: "blurs", weight: rows / total, text, limit, brief: `${subject} ${said.brief}` };
  });
}

function pairs({ similarity, fixes, shortcuts }: Audit): Statement[] {
  if (!similarity || !fixes) return [];
  const size = `${counted(fixes.lines.median, "line")}${fixes.tokens ? ` (${counted(fixes.tokens.median, "token")})` : ""}`;
  const alike = link(`a similarity of ${formatMetric(similarity.median)}`, "figure-pair-similarity");
  const signal = sentence`The median fix changes ${size}. The median pair has ${alike}, where 1 is the same text.`;
  const statements: Statement[] = [{ tier: "informs", weight: 1, text: signal }];
  const share = Math.max(fixes.fixLonger, fixes.fixShorter);
  // Beyond chance by three standard errors, as a shortcut must be.
  if (share < NOTABLE_ROC_AUC || share - 0.5 < 1.5 / Math.sqrt(fixes.pairs)) return statements;
  const side = share === fixes.fixLonger ? "longer" : "shorter";
  // The share is easily misread as a classifier's accuracy, so what length earns on single functions stands beside it.
  const alone = shortcuts.findLast(({ shortcut, paired }) => shortcut === "length" && paired);
  const weak = alone && alone.rocAuc < NOTABLE_ROC_AUC;
  const contrast = weak
    ? `, not ROC-AUC: there length gets ${formatMetric(alone.rocAuc)} on the ${ofSplit(alone.split, "pairs")}`
    : "";
  const text = `In ${formatShare(share)} of the dataset's pairs the fix is the ${side} half. That shows only with both halves side by side, so it flatters pair figures such as pair ranking${contrast}.`;
  const cause = `the length of fixes (in pair figures${weak ? ", not ROC-AUC" : ""})`;
  const brief = `fixes that are mostly ${side}`;
  return [...statements, { tier: "inflates", weight: 2 * share - 1, text, cause, brief }];
}

function strategies({ idleStrategies }: Audit): Statement[] {
  return idleStrategies.flatMap(({ file, strategies }) => {
    if (strategies.length === 0) return [];
    const isBalanced = strategies.includes("class-weights");
    const idle = listOf([...(isBalanced ? ["class weights"] : []), "resampling"]);
    const state = isBalanced ? "is balanced" : "is at least a quarter vulnerable";
    return { tier: "informs", weight: 0, text: `${file} ${state}, so ${idle} would change nothing.` };
  });
}
