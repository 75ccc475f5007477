import type { CostEstimate } from "../../records/cost-estimate.js";
import { counted, formatCount } from "../format.js";
import { bullets, paragraphs, textTable } from "../render/text.js";

/** What a dry run says of the requests to an LLM. */
export function costEstimateText(estimates: readonly CostEstimate[]): string {
  const total = (key: Exclude<keyof CostEstimate, "name">) =>
    estimates.reduce((sum, estimate) => sum + (estimate[key] ?? 0), 0);
  const count = (value: number) => formatCount(value);
  const rows = estimates.map(({ name, requests, stored, inputTokens, mostOutputTokens }) => [
    name,
    ...[requests, stored, inputTokens, mostOutputTokens].map(count),
  ]);
  const cost =
    estimates[0].leastCost === null
      ? "Add --input-price and --output-price for the cost."
      : `That costs from ${total("leastCost").toFixed(2)}, if each answer is one word, to ${total("mostCost").toFixed(2)}, if each takes all of --max-answer-tokens.`;
  return paragraphs(
    `It would send ${counted(total("requests"), "request")}, with about ${counted(total("inputTokens"), "input token")}.`,
    textTable(["LLM and prompt", "requests", "stored already", "input tokens", "output tokens, at most"], rows, 1),
    bullets([cost, "Input tokens are estimated, at three characters each."]),
  );
}
