import { z } from "zod";
import { allWith, count, listOf, numeric, studyExecution, studyOnly, text } from "./setting.js";

const price = numeric(z.number().nonnegative()).optional();

const ASKING = allWith(studyOnly, {
  endpoint: {
    schema: text.optional(),
    value: "url",
    help: "the OpenAI-compatible API of llm:NAME, such as http://127.0.0.1:8080/v1; any key goes in VULNASSAY_API_KEY",
  },
  prompt: {
    schema: listOf(text).default(["answer"]),
    value: "name",
    help: "answer, steps, few-shot, lines, or a template file with {code} in it",
    axis: true,
  },
  shots: {
    schema: numeric(z.int().min(2).multipleOf(2, "expected an even number")).default(4),
    value: "count",
    help: "how many training functions a prompt with examples shows, half of them vulnerable",
  },
  votes: {
    schema: count(1).default(1),
    value: "count",
    help: "above 1, sample this many answers and score by their share of YES",
  },
  maxChars: {
    schema: count(200).default(40_000),
    value: "count",
    help: "the most of a function and its context that a prompt holds",
  },
  maxAnswerTokens: {
    schema: count(1).default(4096),
    value: "count",
    help: "the longest answer, with its thinking; one that is cut off is unanswered",
  },
  rules: { schema: text.optional(), value: "path", help: "semgrep's rules: a file or a folder" },
});

const FIXES = {
  fixedPairs: {
    schema: text.optional(),
    value: "path",
    help: "the pairs that known-fixes learns: a paired file, or a folder that mine wrote",
  },
} as const;

const PACING = allWith(studyExecution, {
  concurrency: { schema: count(1).default(8), value: "count", help: "requests at once" },
  timeout: {
    schema: numeric(z.number().positive().max(1e6)).default(600),
    value: "seconds",
    help: "how long to wait for a request, for a program's next answer, or for an analyser's batch of files",
  },
  retries: { schema: count(0).default(7), value: "count", help: "how often a request that failed is sent again" },
  tokenBudget: {
    schema: count(1).optional(),
    value: "tokens",
    help: "stop before this command has used more tokens, in and out",
  },
  inputPrice: { schema: price, value: "price", help: "of a million input tokens, to tell the cost" },
  outputPrice: { schema: price, value: "price", help: "of a million output tokens" },
});

/** The settings of the detectors that need no training. */
export const TRAINING_FREE_SETTINGS = { ...ASKING, ...FIXES, ...PACING };

export const TRAINING_FREE_NAMES = Object.keys(TRAINING_FREE_SETTINGS) as (keyof typeof TRAINING_FREE_SETTINGS)[];

/** The settings of an LLM that reads answers or judges labels. */
export const READER_SETTINGS = [
  "endpoint",
  "tokenBudget",
  "maxChars",
  "maxAnswerTokens",
  "concurrency",
  "timeout",
  "retries",
] as const;
