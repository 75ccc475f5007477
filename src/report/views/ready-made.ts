import type { RunRecord } from "../../records/run-record.js";
import type { Quote } from "../../records/study-record.js";
import { groupBy } from "../../support/group-by.js";
import { sentences } from "../../support/text.js";
import { counted, listOf } from "../format.js";
import { bullets, paragraphs, textTable } from "../render/text.js";

/** What a dry run says of the requests to an LLM. */
export function quotesText(quotes: readonly Quote[]): string {
  const total = (key: Exclude<keyof Quote, "name">) => quotes.reduce((sum, quote) => sum + (quote[key] ?? 0), 0);
  const count = (value: number) => value.toLocaleString("en");
  const rows = quotes.map(({ name, requests, stored, inputTokens, mostOutputTokens }) => [
    name,
    ...[requests, stored, inputTokens, mostOutputTokens].map(count),
  ]);
  const cost =
    quotes[0].leastCost === null
      ? "Add --input-price and --output-price for the cost."
      : `That costs from ${total("leastCost").toFixed(2)}, if each answer is one word, to ${total("mostCost").toFixed(2)}, if each takes all of --max-answer-tokens.`;
  return paragraphs(
    `It would send ${counted(total("requests"), "request")}, with about ${counted(total("inputTokens"), "input token")}.`,
    textTable(["LLM and prompt", "requests", "stored already", "input tokens", "output tokens, at most"], rows, 1),
    bullets([cost, "Input tokens are estimated, at three characters each."]),
  );
}

function llmSentence(model: string, records: readonly RunRecord[]): string {
  const all = records.map(({ settings }) => settings);
  const [{ votes = 1, maxChars = 0, maxAnswerTokens = 0 }] = all;
  const prompts = all.map(
    ({ prompt, shots }) => `"${prompt}"${shots ? ` (with ${shots} examples from the training set)` : ""}`,
  );
  const scoring =
    votes > 1
      ? `We sampled ${votes} answers at temperature 1, and took the share of YES as the score.`
      : records.every(({ hardLabels }) => hardLabels)
        ? "We asked for temperature 0, and took its verdict as a flag."
        : "We asked for temperature 0, and took the log-odds of YES against NO as the score.";
  return (
    `We asked ${model} about each function, with the prompt${new Set(prompts).size > 1 ? "s" : ""} ${listOf(prompts)}, at most ` +
    `${counted(maxChars, "character")} of code and ${counted(maxAnswerTokens, "token")} for an answer. ${scoring}`
  );
}

/** How the detectors that needed no training were run, for a paper's methods section. */
export function readyMadeSentences(records: readonly RunRecord[]): string[] {
  return sentences(
    [...groupBy(records, ({ settings }) => settings.model)].map(([model, own]) => {
      const [{ settings, modelRevision }] = own;
      if (settings.kind === "llm") return llmSentence(model, own);
      if (settings.kind === "program")
        return `We gave the program ${model} each function's code alone, in an order that follows from the code.`;
      return (
        settings.kind === "analyser" &&
        `We ran ${modelRevision} on each function as a file of its own, and took the severity of its worst finding as the score.`
      );
    }),
  );
}
