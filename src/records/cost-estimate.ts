/** What asking an LLM about some functions would take. */
export interface CostEstimate {
  name: string;
  /** The answers that would be asked for, and those that are stored already. */
  requests: number;
  stored: number;
  /** An estimate. */
  inputTokens: number;
  mostOutputTokens: number;
  /** With answers of one token, and with the longest. Null without prices. */
  leastCost: number | null;
  mostCost: number | null;
}
