import type { LabelledRow } from "../../data/row.js";
import { rocAuc } from "../../metrics/ranking.js";
import type { Shortcut } from "../../records/audit.js";
import { groupBy, remembered } from "../../support/group-by.js";
import { mix } from "../code-tokens.js";
import type { Corpus, SplitFile } from "../corpus.js";
import { countOf } from "../distribution.js";
import { contextRules } from "./context-traits.js";
import type { Example, Rule } from "./rules.js";
import { FORMATTING_RULES, fieldRules, LENGTH_RULES, learnProjectRule, learnTokenRule } from "./rules.js";

/** Fixed rules. They are so few that the best can be chosen on the same rows that it is scored on. */
const FIXED = [
  ["length", () => LENGTH_RULES],
  ["formatting", () => FORMATTING_RULES],
  ["field", (examples: Example[]) => [...fieldRules(examples), ...contextRules(examples, false)]],
  ["context", (examples: Example[]) => contextRules(examples, true)],
] as const;
/** Learnt rules. Each is chosen among thousands, so it is scored on rows that played no part in the choice. */
const LEARNT = [
  ["project", learnProjectRule],
  ["token", learnTokenRule],
] as const;

const STANDARD_ERRORS = 3;
const NO_TOKENS = new Int32Array(0);

type Scored = Pick<Shortcut, "rule" | "rocAuc" | "beyondChance">;

/** How well each shortcut predicts the label in each file. */
export function measureShortcuts(corpus: Corpus): Shortcut[] {
  const examples = examplesByFile(corpus);
  const shortcuts: Shortcut[] = [];
  const learnt = new Map<readonly Example[], (Rule | null)[]>();
  for (const [file, own] of examples) {
    const add = (shortcut: Shortcut["shortcut"], scored: Scored | null, learntOn: string | null) => {
      const about = { split: file.split, file: file.name, paired: file.data.paired };
      if (scored) shortcuts.push({ shortcut, ...about, learntOn, ...scored });
    };
    for (const [shortcut, rulesFor] of FIXED) {
      for (const scored of bestRules(rulesFor(own), own)) add(shortcut, scored, null);
    }
    const trainingFile = trainingFileFor(file, corpus.files);
    const [learnOn, scoreOn] = trainingFile ? [examples.get(trainingFile) ?? [], own] : halves(own);
    const rules = remembered(learnt, learnOn, () => LEARNT.map(([, learn]) => learn(learnOn)));
    for (const [i, rule] of rules.entries()) {
      add(LEARNT[i][0], rule && scoreRule(rule, scoreOn, false), (trainingFile ?? file).name);
    }
  }
  return shortcuts;
}

function examplesByFile({ files, entries }: Corpus): Map<SplitFile, Example[]> {
  const examples = new Map(files.map((file): [SplitFile, Example[]] => [file, []]));
  for (const { places, tokens, language } of entries) {
    for (const { file, row } of places)
      examples.get(file)?.push({ row, language, tokens: language ? tokens : NO_TOKENS });
  }
  return examples;
}

function trainingFileFor(file: SplitFile, files: readonly SplitFile[]): SplitFile | undefined {
  const training = file.split === "train" ? [] : files.filter((other) => other.split === "train");
  return training.find((other) => other.data.paired === file.data.paired) ?? training[0];
}

/** Splits a file in two, to learn and to score. Pairs stay whole, or one half would teach the other's opposite. */
function halves(examples: readonly Example[]): Example[][] {
  return [0, 1].map((side) => examples.filter(({ row }) => (mix(1 + (row.pair ?? row.position)) & 1) === side));
}

/** The best rule, then every other that is beyond chance. */
function bestRules(rules: readonly Rule[], examples: readonly Example[]): Scored[] {
  const scored = rules.flatMap((rule) => scoreRule(rule, examples, true) ?? []);
  return scored.sort((a, b) => b.rocAuc - a.rocAuc).filter(({ beyondChance }, rank) => rank === 0 || beyondChance);
}

/** Null with one class. */
function scoreRule(rule: Rule, examples: readonly Example[], mayReverse: boolean): Scored | null {
  const labels = examples.map(({ row }) => row.label);
  const scores = examples.map(rule.score);
  const area = rocAuc(labels, scores);
  if (area === null) return null;
  const reversed = mayReverse && area < 0.5;
  const oriented = reversed ? 1 - area : area;
  const standardError = chanceError(
    examples.map(({ row }) => row),
    scores,
  );
  return {
    rule: `${reversed ? rule.low : rule.high} means vulnerable`,
    rocAuc: oriented,
    beyondChance: oriented - 0.5 > STANDARD_ERRORS * standardError,
  };
}

/**
 * The standard error of ROC-AUC under chance. For unpaired rows its square is at most (n + 1) / (12 n₀ n₁).
 * For k pairs, chance swaps labels within a pair, which gives √(Σ d²) / 2k², where d is the gap between its two ranks.
 */
export function chanceError(rows: readonly Pick<LabelledRow, "label" | "pair">[], scores: readonly number[]): number {
  const vulnerable = countOf(rows, ({ label }) => label === 1);
  if (rows.some(({ pair }) => pair === null)) {
    return Math.sqrt((rows.length + 1) / (12 * vulnerable * (rows.length - vulnerable)));
  }
  const rankOf = midranks(scores);
  let squares = 0;
  for (const [first, second] of groupBy([...rows.keys()], (index) => rows[index].pair).values()) {
    squares += (rankOf(scores[first]) - rankOf(scores[second])) ** 2;
  }
  return Math.sqrt(squares) / (2 * vulnerable ** 2);
}

export function midranks(scores: readonly number[]): (score: number) => number {
  const sorted = Float64Array.from(scores).sort();
  const last = new Map(Array.from(sorted, (score, rank) => [score, rank]));
  const first = new Map(Array.from(sorted, (score, rank) => [score, rank] as const).reverse());
  return (score) => ((first.get(score) ?? 0) + (last.get(score) ?? 0)) / 2;
}
