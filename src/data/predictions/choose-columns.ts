import { InputError } from "../../support/errors.js";
import { hasValue, labelOf } from "../field-values.js";
import { firstFew, isObject, quoted } from "../formats/source-record.js";
import { PREDICTION_NAMES as NAMES, PREDICTED_NAMES } from "../roles.js";
import type { Label } from "../row.js";
import { INDEX_NAME, nameKey } from "../table/columns.js";
import { missingColumns } from "../table/missing-columns.js";
import { answersOf, followThreshold, holdsScores, isFraction, numberOf } from "./cells.js";
import { keysOf } from "./match-rows.js";
import { type Column, findAll, type PredictionTable, pick } from "./prediction-table.js";

const NAMED_KINDS = ["probability", "logit", "any-scale"] as const;

/** The columns that hold the prediction. */
export interface Roles {
  /** The score of "vulnerable". A cell may be a list: `[score]`, or `[benign, vulnerable]`. */
  score?: Column;
  flag?: Column;
  /** What the score's name says it is. */
  kind?: (typeof NAMED_KINDS)[number];
  /** True where the flag's column was chosen by its values alone, and not by a known name. */
  unsure?: boolean;
}

/** The data's labels, and its column names by `nameKey`. `fields` is null if the predictions are in the data's file. */
type Truth = { labels: Label[]; fields: ReadonlySet<string> | null };

const isShare = (cell: unknown) => !(numberOf(cell) > 1);
const holdsValues = ({ name, cells }: Column) => !INDEX_NAME.test(name) && cells.some(hasValue);

/** Picks the column for a role from the first group that has any. Refuses if two columns in that group differ. */
export function soleColumn({ path, answerOf }: PredictionTable, role: "score" | "flag" | "label", groups: Column[][]) {
  const columns = groups.find((group) => group.length > 0) ?? [];
  const reading = ({ cells }: Column) => JSON.stringify(role === "score" ? cells : answersOf(cells, answerOf));
  if (columns.length < 2 || new Set(columns.map(reading)).size < 2) return columns.at(0);
  const names = columns.map(({ name }) => quoted(name)).join(" and ");
  throw new InputError(
    `${path}: columns ${names} could each be the ${role}. Choose with --${role}-column${role === "label" ? "" : `, or give each as ${path}#COLUMN`}.`,
  );
}

/** Finds the column of ids. Without a header it is the first of several, unless that holds fractions or labels. */
export function findIds(table: PredictionTable): Column | undefined {
  const { ids, answerOf, options } = table;
  if (options.columns?.idx !== undefined) return pick(table, options.columns.idx);
  const several = table.columns.filter(holdsValues).filter((_, __, filled) => filled.length > 1);
  const column = (table.named ? findAll(table, NAMES.idx) : several).at(0);
  if (!column || [options.columns?.score, options.columns?.flag].some((name) => pick(table, name) === column)) return;
  if (table.named) return column;
  const keys = keysOf(column);
  if (keys.every((key) => ids.has(key)) && new Set(keys).size === ids.size) return column;
  // A spreadsheet's `1,200` is then refused as an unknown id, and never read as the score 1.2.
  const unknown = keys.filter((key) => !ids.has(key) && !ids.has(key.replace(/[.,](?=\d{3}\b)/g, "")));
  const labels = !holdsScores(keys, answerOf) && keys.some((key) => answerOf(key) !== null);
  return labels || unknown.some(isFraction) ? undefined : column;
}

/** Finds the score and the flag. The rows of `table` must be in the data's order, with its column of ids blanked. */
export function chooseRoles(table: PredictionTable, truth: Truth): Roles {
  const { path, named, options } = table;
  const label = findAll(table, options.labelColumn && (named || !truth.fields) ? [options.labelColumn] : []).at(0);
  const [score, flag] = [pick(table, options.columns?.score), pick(table, options.columns?.flag)];
  if (label && [score?.name, flag?.name].includes(label.name) && isTruth(table, label, truth)) {
    throw new InputError(`${path}: column ${quoted(label.name)} is the label, so it cannot be the prediction.`);
  }
  let roles: Roles = score || flag ? { score, flag } : findRoles(table, truth, label);
  // Whole numbers such as 0, 1 and 2 pass for labels, until the user says that they are scores.
  const counts = options.scores === "probability" || roles.flag?.cells.some((cell) => numberOf(cell) > 1);
  if (!flag && !roles.score && counts && options.scores && options.scores !== "hard") roles = { score: roles.flag };
  const copies = findAll(table, [...NAMES.truth, ...(score || flag ? [] : NAMES.label)]).concat(label ?? []);
  for (const copy of new Set(copies)) if (copy !== roles.score && copy !== roles.flag) checkCopy(table, copy, truth);
  const says = (kind: (typeof NAMED_KINDS)[number]) =>
    findAll(table, NAMES[kind]).some((column) => column === roles.score);
  return { ...roles, kind: roles.kind ?? NAMED_KINDS.find(says) };
}

function isTruth({ answerOf }: PredictionTable, { cells }: Column, { labels }: Truth): boolean {
  if (isFraction(cells[0])) return false;
  return answersOf(cells, answerOf).every((answer, i) => answer === labels[i] || cells[i] === undefined);
}

function findRoles(table: PredictionTable, truth: Truth, label: Column | undefined): Roles {
  const { named, answerOf } = table;
  // BigVul and the files made from it keep the CVE's severity as `Score`.
  const rated = (c: Column) => findAll(table, ["cve_id"]).length > 0 && c.name === "Score" && !c.cells.every(isShare);
  const isDataColumn = (c: Column) =>
    c.name === label?.name || (named && (truth.fields?.has(nameKey(c.name)) ?? rated(c)));
  const own = (names: readonly string[]) => findAll(table, names).filter((column) => !isDataColumn(column));
  const isScore = ({ cells }: Column) => holdsScores(cells, answerOf);
  const rest = table.columns.filter((c) => holdsValues(c) && !isDataColumn(c) && !own(NAMES.truth).includes(c));
  const [said, texts] = [own(NAMES.answer), own(NAMES.response).filter((c) => !c.cells.some(isObject))];
  const logits = bothClasses([...own(NAMES.benignLogit).slice(0, 1), ...own(NAMES.vulnerableLogit)]);
  const byName = [
    logits,
    ...[NAMES.logit, NAMES.probability, NAMES["any-scale"], NAMES.score].map(own),
    said.filter(isScore),
  ];
  const score = soleColumn(
    table,
    "score",
    named ? [...byName, said.length ? [] : texts.filter(isScore)] : [byShape(table)],
  );

  // Some files keep the truth under these names. A column of them that equals the labels is taken for it.
  const truths = (named ? own([...NAMES.label, "answer", "output"]) : rest).filter((c) => isTruth(table, c, truth));
  const isFree = (c: Column) =>
    c !== score &&
    !truths.includes(c) &&
    !isScore(c) &&
    !(score && table.format.type === "npy" && !table.columns.includes(score));
  const worded = table.options.answerPattern ? [texts, said] : [said, texts];
  // Beside a column of an unknown name, `label` is more likely to be that column's truth.
  const groups = named ? [...worded, score || rest.length === 1 ? own(NAMES.label) : []] : [rest];
  const answering = groups.map((group) => group.filter((c) => isFree(c) && c.cells.some((v) => answerOf(v) !== null)));
  let flag = soleColumn(table, "flag", [...answering, score ? [] : groups.flat().filter(isFree)]);
  // A column that equals the labels may still be a perfect detector's flags: if the scores separate the classes, or if
  // there are no scores.
  if (!score || (!named && followThreshold(score.cells.map(numberOf), truth.labels))) {
    flag ??= truths.find((column) => !named || (truth.fields && worded.flat().includes(column)));
  }
  const shared = findAll(table, [...PREDICTED_NAMES, ...NAMES.label]).filter(
    (column) => isDataColumn(column) && (truth.fields || rated(column)),
  );
  const unread = (why: string) => (column: Column) => `Column ${quoted(column.name)} was not read: it ${why}.`;
  const copied = truths.filter((column) => column !== flag);
  const skipped = [...shared.map(unread("is the data's own")), ...copied.map(unread("looks like the truth"))];
  table.notes.push(...skipped);
  const unsure = !worded.flat().some((column) => column === flag);
  if (score || flag) return { score, flag, kind: logits.length > 0 ? "logit" : undefined, unsure };
  const problem = ["no column is known to hold predictions.", ...skipped].join(" ").slice(0, -1);
  const taken = [label, ...findAll(table, NAMES.truth), ...truths].map((column) => column?.name);
  throw missingColumns(table, problem, [["--score-column"], ["--flag-column"]], taken);
}

function byShape({ columns, format, answerOf }: PredictionTable): Column[] {
  const rest = columns.filter(holdsValues);
  const scores = rest.filter(({ cells }) => holdsScores(cells, answerOf));
  // PrimeVul's id, flag and score, with no score on any row.
  if (scores.length === 0 && rest.length === 1 && rest[0].name === "2" && columns.at(-1)?.name === "3")
    return columns.slice(-1);
  // An array holds both classes if its first column is all zeros, as a baseline's logits are, or its rows sum to 1.
  const isClass = (cell: unknown, i: number) => cell === 0 || numberOf(cell) + numberOf(rest[1]?.cells[i]) === 1;
  if (format.type === "npy" && rest.length === 2 && rest[0].cells.every(isClass)) return bothClasses(rest);
  if (scores.length !== 2 || !scores.every(({ cells }) => cells.some(isFraction))) return scores;
  const [a, b] = scores.map(({ cells }) => cells.map(numberOf));
  const isLogitOf = (z: number[], p: number[]) => z.every((v, i) => !(Math.abs(1 / (1 + Math.exp(-v)) - p[i]) > 0.006));
  return isLogitOf(a, b) || isLogitOf(b, a) ? scores : bothClasses(scores);
}

function bothClasses([benign, vulnerable]: Column[]): Column[] {
  const cells = vulnerable?.cells.map((cell, i) => [benign.cells[i], cell]);
  return cells ? [{ name: `${benign.name} and ${vulnerable.name}`, cells }] : [];
}

/** Compares a file's own copy of the labels with the data's. If they differ, its rows are probably not the data's. */
function checkCopy(
  { path, places, options, notes, answerOf }: PredictionTable,
  { name, cells }: Column,
  truth: Truth,
): void {
  const labels = answersOf(cells, answerOf);
  const differing =
    truth.fields && firstFew(places.filter((_, i) => (labelOf(cells[i]) ?? labels[i]) === 1 - truth.labels[i]));
  const finding = `${quoted(name)} differs from the data's label at ${differing}`;
  if (differing) notes.push(`${finding}. The data's labels were used.`);
  if (!differing || options.match) return;
  throw new InputError(
    `${path}: ${finding}, so the rows may be other ones, or in another order. If they do match, say how with ` +
      "--match idx or --match position. If it is the prediction, name it with --flag-column, and a score with --score-column.",
  );
}
