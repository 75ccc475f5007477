import { basename } from "node:path";
import type { Input } from "../../data/input.js";
import type { DataFile } from "../../data/row.js";
import { standsWithoutAnswers } from "../../records/migrate.js";
import { contextMark } from "../../records/run-settings.js";
import { marginsOf } from "../../records/tuning.js";
import type { Settings } from "../../settings/settings.js";
import { mapConcurrently } from "../../support/concurrently.js";
import { InputError } from "../../support/errors.js";
import { remembered } from "../../support/group-by.js";
import { hashOf } from "../../support/hash.js";
import { publicSlug } from "../../support/paths.js";
import { Random } from "../../support/random.js";
import { slug } from "../../support/text.js";
import type { Detector } from "../detector.js";
import type { Environment, FinishedRun, TrainingFreeKind } from "../kind.js";
import { type Ask, type ChatRequest, estimateTokens, TOO_LONG } from "./chat.js";
import { Endpoint } from "./endpoint.js";
import { checkFlags, describe, type LlmSettings, llmSettingsSchema, PREFIX, plan, planOne } from "./llm-settings.js";
import { examplesFrom, promptFor, shownOf } from "./prompts.js";
import { readReply } from "./read-reply.js";
import { ENDING_MARKS, type RowReply, scoreReplies } from "./score-replies.js";

/** A function that the server finds too long is sent again with this share of its text, down to the shortest. */
const SHRINK = 0.7;
const SHORTEST_CHARS = 200;

const NO_REPLY: RowReply = {
  ...readReply({ text: "", ending: "whole", tokens: null, servedBy: "", without: [], usage: { input: 0, output: 0 } }),
  isCut: false,
  isContextCut: false,
};

function costOf(tokens: { input: number; output: number }, { inputPrice, outputPrice }: Settings): number | null {
  if (inputPrice === undefined && outputPrice === undefined) return null;
  return (tokens.input * (inputPrice ?? 0) + tokens.output * (outputPrice ?? 0)) / 1e6;
}

/** A command resolves its settings once, so all its runs share one endpoint and its token budget. */
const endpoints = new WeakMap<Settings, Endpoint>();

function llmDetector(run: LlmSettings, { settings, onProgress }: Environment) {
  const endpoint = remembered(endpoints, settings, () => new Endpoint(settings));
  const { template, maxChars, maxAnswerTokens, votes, shots, seed = 0 } = run;
  const model = run.model.slice(PREFIX.length);
  let train: DataFile | undefined;
  let examples = "";
  const fit = (file: DataFile) => {
    train = file;
  };

  const requestOf = (row: Input, vote: number, chars = maxChars): ChatRequest => ({
    model,
    prompt: promptFor(template, row, chars, examples),
    maxAnswerTokens,
    seed: votes > 1 ? new Random("vote", seed, vote).int(2 ** 31) : undefined,
  });

  /** Draws the few-shot examples. Returns the distinct questions, and for each row the indexes of its own. */
  const questionsOn = (rows: readonly Input[]) => {
    if (train) examples = examplesFrom(train, shots, seed, rows);
    const places = new Map<string, number>();
    const questions: { row: Input; vote: number }[] = [];
    const ofRow = rows.map((row) =>
      Array.from({ length: votes }, (_, vote) =>
        remembered(places, hashOf(requestOf(row, vote)), () => questions.push({ row, vote }) - 1),
      ),
    );
    return { questions, ofRow };
  };

  /**
   * Asks about a function, and shortens it while the server finds it too long. Null if even the shortest is refused.
   */
  const answer = async (row: Input, vote: number, ask: Ask) => {
    for (let chars = maxChars; ; ) {
      const { length, isCut, isContextCut } = shownOf(row, chars);
      const reply = await ask(requestOf(row, vote, chars));
      if (reply !== TOO_LONG) return { ...readReply(reply), isCut, isContextCut };
      if (length < SHORTEST_CHARS) return null;
      // The function is cut only once all of its context has gone.
      chars = Math.max(Math.floor(SHRINK * length), length > row.func.length ? row.func.length : 0);
    }
  };

  const answerAll = (questions: ReturnType<typeof questionsOn>["questions"]): Promise<RowReply[]> =>
    endpoint.turn(model, async (ask) => {
      const before = { ...endpoint.spent };
      let [done, kept] = [0, 0];
      try {
        return await mapConcurrently(questions, settings.concurrency, async ({ row, vote }) => {
          const answered = await answer(row, vote, ask);
          if (!answered) {
            throw new InputError(
              `${model} has no room for even ${SHORTEST_CHARS} characters of code beside the prompt and its answer. Lower ` +
                `--max-answer-tokens from ${maxAnswerTokens}${shots > 0 ? " or --shots" : ""}, or give the server a longer context.`,
            );
          }
          if (answered.isAnswer) kept++;
          onProgress?.({
            type: "progress",
            task: `Asking ${model}`,
            done: ++done,
            total: questions.length,
            unit: "answers",
          });
          return answered;
        });
      } finally {
        const [bought, input, output] = (["requests", "input", "output"] as const).map(
          (part) => endpoint.spent[part] - before[part],
        );
        const cost = costOf({ input, output }, settings);
        const message =
          `${kept} of ${questions.length} answers of ${model} are stored in ${endpoint.folderOf(model)}. ${bought} new ` +
          `requests took ${input} tokens in and ${output} out${cost === null ? "" : `, at a cost of ${cost.toFixed(2)}`}.`;
        if (done > 0) onProgress?.({ type: "note", message });
      }
    });

  /** Whether the stored answers no longer give a run's scores, or lack one that is worth asking for. It sends nothing. */
  const isStale = async ({ record, rows, scores, responses }: FinishedRun): Promise<boolean> => {
    const { questions, ofRow } = questionsOn(rows);
    const found = await mapConcurrently(questions, settings.concurrency, ({ row, vote }) =>
      answer(row, vote, async (request) => (await endpoint.stored(request)) ?? TOO_LONG),
    );
    if (standsWithoutAnswers(record) && !found.some(Boolean)) return false;
    const now = scoreReplies(
      ofRow.map((places) => places.map((place) => found[place] ?? NO_REPLY)),
      run,
    );
    const scoresNow = now.kind === "probability" ? marginsOf(now) : now.scores;
    return ofRow.some((places, row) => {
      if (places.every((place) => !found[place])) return !responses[row]?.endsWith(ENDING_MARKS.refused);
      return !Object.is(Math.fround(scoresNow[row]), Math.fround(scores[row]));
    });
  };

  const detector = {
    name: run.model,
    identity: { ...run, prompt: undefined, method: llm.version },
    asksOnce: true,
    fit: shots > 0 ? fit : undefined,
    async predict({ rows }) {
      const { questions, ofRow } = questionsOn(rows);
      const answers = await answerAll(questions);
      return scoreReplies(
        ofRow.map((places) => places.map((place) => answers[place])),
        run,
      );
    },
    fingerprints: async ({ rows }) => rows.map((row) => hashOf(promptFor(template, row, maxChars))),
    async estimateCost({ rows }) {
      const recipe = [run.prompt, ...contextMark(run)].join(" +");
      const estimate = {
        name: `${run.model} ${recipe}${run.seed === undefined ? "" : `, seed ${seed}`}`,
        stored: 0,
        requests: 0,
        inputTokens: 0,
      };
      for (const { row, vote } of questionsOn(rows).questions) {
        const request = requestOf(row, vote);
        const isStored = (await endpoint.stored(request)) !== null;
        estimate[isStored ? "stored" : "requests"]++;
        if (!isStored) estimate.inputTokens += estimateTokens(request.prompt);
      }
      const mostOutputTokens = estimate.requests * maxAnswerTokens;
      const [leastCost, mostCost] = [estimate.requests, mostOutputTokens].map((output) =>
        costOf({ input: estimate.inputTokens, output }, settings),
      );
      return { ...estimate, mostOutputTokens, leastCost, mostCost };
    },
  } satisfies Detector;
  return { detector, isStale };
}

/** A model behind an OpenAI-compatible chat API. */
export const llm: TrainingFreeKind = {
  role: "detector",
  version: 1,
  isTrainingFree: true,
  readsContext: true,
  takes: (model) => model.startsWith(PREFIX),
  checkFlags,
  plan,
  planOne,
  describe,

  identify(settings) {
    const { model, prompt, seed } = llmSettingsSchema.parse(settings);
    const name = [publicSlug(model), slug(basename(prompt)), seed === undefined ? [] : `seed${seed}`].flat().join("_");
    return { settings, name, unhashed: ["prompt"] };
  },

  estimateCost(run, settings, train, inputs) {
    const { detector } = llmDetector(llmSettingsSchema.parse(run), { settings });
    detector.fit?.(train);
    return detector.estimateCost(inputs);
  },

  isStale(run, settings, train, finished) {
    const { detector, isStale } = llmDetector(llmSettingsSchema.parse(run), { settings });
    detector.fit?.(train);
    return isStale(finished);
  },

  prepare: async (_, options) => ({
    revision: null,
    detectorOf: (run, { onProgress }) => llmDetector(llmSettingsSchema.parse(run), { ...options, onProgress }).detector,
  }),
};
