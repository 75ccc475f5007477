import { z } from "zod";
import { linesOf } from "../data/changed-lines.js";
import type { Input } from "../data/input.js";
import { InputError, RunError } from "../support/errors.js";
import type { OnProgress } from "../support/progress.js";
import { runChild } from "./child.js";
import type { Predicted } from "./detector.js";
import type { TrainingFreeKind } from "./kind.js";

const PREFIX = "run:";

/** A null score or flag leaves the function unanswered. */
const answerSchema = z
  .object({
    id: z.union([z.string(), z.int()]).transform(String),
    score: z.number().nullish(),
    flag: z.union([z.boolean(), z.literal([0, 1])]).nullish(),
    lines: z.array(z.int().positive()).nullish(),
  })
  .refine(({ score, flag }) => score !== undefined || flag !== undefined);
type Answer = z.infer<typeof answerSchema>;

/** Splits a command at spaces, except inside quotes. No other character is special, since no shell is used. */
function wordsOf(model: string): string[] {
  const words = model.slice(PREFIX.length).match(/(?:[^\s"']|"[^"]*"|'[^']*')+|\S/g) ?? [];
  if (words.length === 0 || words.some((word) => /^["']$/.test(word))) {
    throw new InputError(
      `Give a program after ${PREFIX}, and close every quote, as in --model '${PREFIX}python detect.py'.`,
    );
  }
  return words.map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, "$1$2"));
}

function parseAnswer(line: string, name: string): Answer {
  try {
    return answerSchema.parse(JSON.parse(line));
  } catch {
    throw new RunError(
      `${name} wrote a line that is no answer: ${line.slice(0, 200)}\nEach must be JSON with the "id" and a finite "score" or ` +
        'a "flag" of true or false. Any "lines" count from 1. Print other things to the standard error.',
    );
  }
}

/** The ids are the rows' indexes, which reveal nothing since `ask` has sorted the rows by hash. */
async function askProgram(
  name: string,
  rows: readonly Input[],
  timeout: number,
  onProgress?: OnProgress,
): Promise<Answer[]> {
  const words = wordsOf(name);
  const waiting = new Map(rows.map((_, place) => [String(place), place]));
  const answers = new Array<Answer>(rows.length);
  function* input() {
    for (const [place, { func, language = "c", context }] of rows.entries())
      yield `${JSON.stringify({ id: String(place), func, language, context })}\n`;
  }
  const onLine = (line: string) => {
    const answer = parseAnswer(line, name);
    const place = waiting.get(answer.id);
    if (place === undefined) {
      throw new RunError(
        `${name} gave an extra answer: the id ${JSON.stringify(answer.id)} was not asked, or is answered twice.`,
      );
    }
    const { length } = linesOf(rows[place].func);
    if (answer.lines?.some((named) => named > length)) {
      throw new RunError(
        `${name} named a line beyond the ${length} of function ${answer.id}. Count from 1 within the function.`,
      );
    }
    waiting.delete(answer.id);
    answers[place] = answer;
    onProgress?.({
      type: "progress",
      task: `Asking ${name}`,
      done: rows.length - waiting.size,
      total: rows.length,
      unit: "rows",
    });
  };
  const ifMissing = `Cannot start ${name}: there is no program ${words[0]}. Name one on PATH, or give its path, as in ./detect.`;
  await runChild(words, { name, ifMissing, timeout, grace: 300, input: input(), onLine });
  if (waiting.size === 0) return answers;
  throw new RunError(
    `${name} ended with ${waiting.size} of ${rows.length} answers missing, first that of id "${[...waiting.keys()][0]}". ` +
      'To leave a function unanswered, write "score": null.',
  );
}

function scoreAnswers(name: string, answers: readonly Answer[]): Predicted {
  const isAnswered = ({ score, flag }: Answer) => (score ?? flag ?? null) !== null;
  const [hasScores, hasFlags] = (["score", "flag"] as const).map((key) => {
    const lacking = answers.filter(isAnswered).map((answer) => (answer[key] ?? null) === null);
    if (new Set(lacking).size < 2) return lacking[0] === false;
    throw new RunError(`${name} gave a "${key}" in some answers and none in others. Give every answer one form.`);
  });
  const scores = Float64Array.from(answers, ({ score, flag }) => Number(score ?? flag ?? Number.NaN));
  const isFlag = (score: number) => score === 0 || score === 1 || Number.isNaN(score);
  const scale = scores.some((score) => score < 0 || score > 1) ? "any-scale" : "probability";
  return {
    kind: !hasScores || (!hasFlags && scores.every(isFlag)) ? "hard" : scale,
    scores,
    flags: hasFlags ? Uint8Array.from(answers, ({ flag }) => Number(flag ?? 0)) : null,
    lines: answers.some(({ lines }) => lines) ? answers.map(({ lines }) => lines ?? []) : undefined,
  };
}

/** A user's program, which reads and writes JSON lines. Nothing tells whether it has changed, so a study always runs it. */
export const program: TrainingFreeKind = {
  role: "detector",
  version: 1,
  isTrainingFree: true,
  readsContext: true,
  takes: (model) => model.startsWith(PREFIX),
  describe: (records) =>
    `We gave the program ${records[0].settings.model} each function's code${records.some(({ settings }) => settings.context) ? "" : " alone"}, in an order that follows from the code.`,
  plan(model) {
    wordsOf(model);
    return [{ kind: "program", model }];
  },
  prepare: async ([{ model }], { settings }) => ({
    revision: null,
    unversioned: true,
    detectorOf: (_, { onProgress }) => ({
      name: model,
      asksOnce: true,
      predict: async ({ rows }) => scoreAnswers(model, await askProgram(model, rows, settings.timeout, onProgress)),
    }),
  }),
};
