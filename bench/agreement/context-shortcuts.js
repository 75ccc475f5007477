// Is a program that guesses from the form of the context at chance on pairs, or else does the audit name its shortcut?
// Each guesser is judged on what a detector is given, and on the file itself, which also has files and line numbers.
// usage: npm run bench -- agreement/context-shortcuts PAIRED_FILE
import { auditDataset, evaluate, loadDataset, loadModel, readDataFile } from "../../dist/index.js";
import { target } from "../harness.js";

const [data] = process.argv.slice(2);
if (!data) throw new Error("Usage: npm run bench -- agreement/context-shortcuts PAIRED_FILE");

const total = (context, term) => context.reduce((sum, item, place) => sum + term(item, place), 0);
const SIZE = /(longer|shorter) context|(more|fewer) definitions|(having|no) context/;

/** Each with the words by which the audit would name it. */
const GUESSERS = {
  characters: [SIZE, (context) => total(context, ({ text }) => text.length)],
  definitions: [SIZE, (context) => context.length],
  "first name's letter": [/order/, ([first]) => first?.name.charCodeAt(0) ?? 0],
  "first caller's place": [
    /order|definitions/,
    (context) => context.findIndex(({ relation }) => relation === "caller"),
  ],
  "last definition's length": [/order/, (context) => context.at(-1)?.text.length ?? 0],
  "number of files": [/file names|definitions/, (context) => new Set(context.map(({ file }) => file)).size],
  "first file's name": [/file names/, ([first]) => first?.file?.length ?? 0],
  "sum of line numbers": [/line numbers/, (context) => total(context, ({ line = 0 }) => line)],
};

const { rows } = await readDataFile(data, { paired: true });
const audit = await auditDataset(await loadDataset(data, { paired: true }));
const named = [...audit.shortcuts, ...audit.context.leans].filter(({ beyondChance }) => beyondChance);
console.log(`The audit names: ${named.map(({ rule }) => rule).join("; ") || "nothing"}`);

/** A two-sided sign test at 5%, on the pairs whose halves score differently. */
function onPairs(scores) {
  const signs = rows.flatMap(({ label }, row) => (label ? Math.sign(scores[row] - scores[row ^ 1]) : []));
  const [higher, lower] = [1, -1].map((sign) => signs.filter((one) => one === sign).length);
  return { higher, lower, atChance: Math.abs(higher - lower) - 1 <= 1.96 * Math.sqrt(higher + lower) };
}

for (const [name, [words, guess]] of Object.entries(GUESSERS)) {
  const predict = ({ rows }) => rows.map(({ context = [] }) => guess(context));
  const given = async (context) => {
    const model = await loadModel({ name, scores: "any-scale", predict }, { context });
    return (await model.predict({ rows })).scores;
  };
  const views = { real: await given("real"), shuffled: await given("shuffled"), "the file": predict({ rows }) };
  for (const [view, scores] of Object.entries(views)) {
    const { higher, lower, atChance } = onPairs(scores);
    const options = { data, read: { paired: true }, format: { scores: "any-scale" }, threshold: 0, resamples: 500 };
    const { metrics, verdict } = await evaluate({ ...options, predictions: scores });
    const isNamed = named.some(({ rule }) => words.test(rule));
    const figure = `${name}, ${view}: ROC-AUC ${metrics.rocAuc.toFixed(3)} (${verdict.level}), vulnerable half higher in ${higher}, lower in ${lower}`;
    target(
      `${figure}${isNamed ? ", named" : ""}`,
      "chance, or named",
      (atChance && ["chance", "collapsed"].includes(verdict.level)) || isNamed,
    );
  }
}
