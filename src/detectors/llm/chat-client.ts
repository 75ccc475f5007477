import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { APIError } from "openai";
import type { ChatCompletionCreateParamsNonStreaming as Body } from "openai/resources/chat/completions";
import { z } from "zod";
import { InputError, messageOf, RunError } from "../../support/errors.js";
import type { ChatRequest, Reply } from "./chat.js";
import { estimateTokens, sideOf, TOO_LONG } from "./chat.js";
import { connect, keyFor } from "./connect.js";

export interface ClientOptions {
  /** In seconds, for one attempt. */
  timeout: number;
  retries: number;
}

const token = z.object({
  token: z.string(),
  logprob: z
    .number()
    .nullable()
    .transform((value) => value ?? -9999),
});
const completionSchema = z.object({
  model: z.string().nullish(),
  choices: z
    .array(
      z.object({
        message: z.object({ content: z.string().nullish(), refusal: z.string().nullish() }),
        finish_reason: z.string().nullish(),
        logprobs: z
          .object({ content: z.array(token.extend({ top_logprobs: z.array(token).nullish() })).nullish() })
          .nullish(),
      }),
    )
    .min(1),
  usage: z.object({ prompt_tokens: z.number().nullish(), completion_tokens: z.number().nullish() }).nullish(),
});

/** What to send in place of a parameter that a server refuses, by the words of its refusal. */
const FALLBACKS: { refusal: RegExp; parameter: keyof Body; instead(body: Body): Partial<Body> }[] = [
  {
    refusal: /max_tokens.*(max_completion_tokens|not supported|not permitted)|unsupported.*max_tokens/i,
    parameter: "max_tokens",
    instead: (body) => ({ max_tokens: undefined, max_completion_tokens: body.max_tokens }),
  },
  { refusal: /top_logprobs/, parameter: "top_logprobs", instead: () => ({ top_logprobs: 5 }) },
  { refusal: /log.?prob/i, parameter: "logprobs", instead: () => ({ logprobs: undefined, top_logprobs: undefined }) },
  { refusal: /temperature/, parameter: "temperature", instead: () => ({ temperature: undefined }) },
  { refusal: /seed/, parameter: "seed", instead: () => ({ seed: undefined }) },
];

const TOO_LONG_WORDS = /context.(length|size|window)|maximum model length|too (long|many tokens)|tokens? exceeds?/i;
const SPENT_QUOTA = /insufficient_quota|billing|credit_balance/;
const FILTERED = /content_filter|content_policy|invalid_prompt/;
const LONGEST_BACK_OFF_S = 60;
const LONGEST_WAIT_S = 900;

/** The seconds that a server asks for, as a number or a date. */
function askedWait(headers: Headers | undefined): number | null {
  const text = headers?.get("retry-after") || "";
  const seconds = /^[\d.]+$/.test(text) ? Number(text) : (Date.parse(text) - Date.now()) / 1000;
  return Number.isNaN(seconds) ? null : seconds;
}

const faultSchema = z.object({ code: z.unknown().optional() }).loose().nullish();
const hiddenErrorSchema = z.object({
  error: faultSchema,
  choices: z.array(z.object({ error: faultSchema, finish_reason: z.string().nullish() })).nullish(),
});

/** A gateway may have sent the status 200 before its provider failed. That is no answer of the model's. */
function refuseHiddenError(completion: unknown): void {
  const { error: whole, choices } = hiddenErrorSchema.safeParse(completion).data ?? {};
  const reason = choices?.[0]?.finish_reason ?? "";
  const error =
    whole ??
    choices?.[0]?.error ??
    (/^(error|abort)$/.test(reason) && { code: null, message: `The answer ended with "${reason}".` });
  if (error)
    throw APIError.generate(Number(error.code) >= 400 ? Number(error.code) : 502, { error }, undefined, new Headers());
}

/** Asks one OpenAI-compatible server. After a fault that no retry mends, it sends nothing more. */
export class ChatClient {
  /** Whether the server has refused the key or found its quota spent, which holds for any later request too. */
  isLockedOut = false;
  private readonly connection: ReturnType<typeof connect>;
  private readonly fallbacks = new Set<(typeof FALLBACKS)[number]>();
  private readonly halt = new AbortController();
  private hasAnswered = false;
  private trial: Promise<unknown> | null = null;
  private pausedUntil = 0;

  constructor(
    private readonly endpoint: string,
    private readonly options: ClientOptions,
  ) {
    this.connection = connect(endpoint);
    setMaxListeners(0, this.halt.signal);
  }

  close(): Promise<void> {
    return this.connection.close();
  }

  /** Requests go one at a time until one is answered, which proves the key and settles the parameters. */
  async complete(request: ChatRequest): Promise<Reply | typeof TOO_LONG> {
    while (this.trial) await this.trial;
    const reply = this.persist(request).catch((error: unknown) => {
      this.halt.abort(error);
      throw this.halt.signal.reason;
    });
    if (!this.hasAnswered) this.trial = Promise.allSettled([reply]).then(() => (this.trial = null));
    return reply;
  }

  private async persist(request: ChatRequest): Promise<Reply | typeof TOO_LONG> {
    for (let failures = 0; ; ) {
      while (Date.now() < this.pausedUntil) await this.wait(this.pausedUntil - Date.now());
      this.halt.signal.throwIfAborted();
      const body = this.bodyOf(request);
      const signal = AbortSignal.timeout(Math.ceil(1000 * this.options.timeout));
      let completion: unknown;
      try {
        completion = await this.connection.client.chat.completions.create(body, { signal });
        refuseHiddenError(completion);
      } catch (error) {
        const refusal = error instanceof APIError && error.status ? error : null;
        const mended = refusal && this.mend(refusal, body);
        if (mended === "again") continue;
        if (mended) return mended;
        const fault = refusal ? this.quote(refusal) : signal.aborted ? this.lateness() : this.unreachable(error);
        if (failures >= this.options.retries) {
          throw new RunError(`Gave up on ${this.endpoint} after ${failures + 1} attempts: ${fault}`);
        }
        await this.backOff(askedWait(refusal?.headers), failures++);
        continue;
      }
      return this.replyIn(completion, request, body);
    }
  }

  private bodyOf({ model, prompt, maxAnswerTokens, seed }: ChatRequest): Body {
    const decoding =
      seed === undefined ? { temperature: 0, logprobs: true, top_logprobs: 20 } : { temperature: 1, seed };
    // More servers know max_tokens than its successor, and those that do not say so, where the others would ignore it.
    const body: Body = {
      model,
      messages: [{ role: "user", content: prompt }],
      max_tokens: maxAnswerTokens,
      ...decoding,
    };
    for (const { instead } of this.fallbacks) Object.assign(body, instead(body));
    return body;
  }

  /** What a refusal comes to. Null for one that may pass with time. It throws for one that never will. */
  private mend(error: APIError, body: Body): Reply | typeof TOO_LONG | "again" | null {
    const { status = 0, message } = error;
    const kind = `${error.code} ${error.type}`;
    const isSpent = status === 402 || SPENT_QUOTA.test(kind);
    this.isLockedOut ||= isSpent || status === 401;
    if (isSpent) {
      throw new RunError(`The quota at ${this.endpoint} is spent: ${this.quote(error)}`);
    }
    if (status === 408 || status === 409 || status === 429 || status >= 500) return null;
    if (status === 413 || TOO_LONG_WORDS.test(`${kind} ${message}`)) return TOO_LONG;
    if (FILTERED.test(kind)) {
      const usage = { input: 0, output: 0 };
      return { text: this.quote(error), ending: "refused", tokens: null, servedBy: "", without: [], usage };
    }
    // Later on, these words could be those of the code, which some servers quote.
    const fallback = FALLBACKS.find(
      (one) => !this.hasAnswered && !this.fallbacks.has(one) && one.parameter in body && one.refusal.test(message),
    );
    if (fallback && status !== 401) {
      this.fallbacks.add(fallback);
      return "again";
    }
    throw new InputError(`${this.endpoint} ${this.explain(error)}`);
  }

  private explain(error: APIError): string {
    const { status = 0 } = error;
    // The server's own words may quote a part of the key.
    if (status === 401 && keyFor(this.endpoint))
      return "refused the key (401). Set VULNASSAY_API_KEY to one that it takes.";
    if (status === 401) return "wants a key (401). Set VULNASSAY_API_KEY.";
    if (status < 400)
      return `redirects elsewhere (${status}), and code goes only where you say. Give the final --endpoint.`;
    const advice = status === 404 ? " Check the name after llm:, and that --endpoint ends in /v1." : "";
    return `refused the request: ${this.quote(error)}${advice}`;
  }

  /** An error's message, without the key. */
  private quote(error: unknown): string {
    const [key, message] = [keyFor(this.endpoint), messageOf(error)];
    return (key ? message.replaceAll(key, "[key]") : message).replace(/\s+/g, " ").slice(0, 400).replace(/\.?$/, ".");
  }

  private lateness(): string {
    return `no answer came within ${this.options.timeout} s. Raise --timeout, or lower --concurrency.`;
  }

  /** Where no server was ever there, waiting for one would only hide a mistyped address. */
  private unreachable(error: unknown): string {
    let cause = error;
    while (cause instanceof Error && cause.cause) cause = cause.cause;
    const fault = this.quote(cause instanceof AggregateError ? cause.errors[0] : cause);
    if (this.hasAnswered || !/ECONNREFUSED|ENOTFOUND|certificate|SSL|bad port|invalid/i.test(fault)) return fault;
    throw new RunError(`Cannot reach ${this.endpoint}: ${fault} Check --endpoint, and that its server is running.`);
  }

  /** A wait that the server asks for holds every request back. */
  private async backOff(asked: number | null, failures: number): Promise<void> {
    if (asked === null)
      return this.wait(1000 * Math.min(2 ** failures, LONGEST_BACK_OFF_S) * (0.5 + Math.random() / 2));
    if (asked > LONGEST_WAIT_S)
      throw new RunError(`${this.endpoint} asks for a wait of ${Math.ceil(asked / 60)} minutes.`);
    this.pausedUntil = Math.max(this.pausedUntil, Date.now() + 1000 * asked);
  }

  private wait(milliseconds: number): Promise<void> {
    return sleep(milliseconds, undefined, { signal: this.halt.signal });
  }

  private async replyIn(completion: unknown, { model, prompt }: ChatRequest, body: Body): Promise<Reply> {
    const { data } = completionSchema.safeParse(completion);
    if (!data) {
      const sent = this.quote(JSON.stringify(completion));
      throw new RunError(`${this.endpoint} sent no chat completion, but ${sent} Check that --endpoint ends in /v1.`);
    }
    const servedBy = data.model || model;
    if (!this.hasAnswered && !servedBy.includes(model)) await this.refuseImpostor(model, servedBy);
    this.hasAnswered = true;
    const [{ message, finish_reason: reason, logprobs }] = data.choices;
    const text = message.refusal || message.content || "";
    const tokens = logprobs?.content?.map(({ top_logprobs: rivals, ...own }) =>
      rivals && sideOf(own.token) !== null ? { ...own, rivals } : own,
    );
    return {
      text,
      ending: message.refusal || reason === "content_filter" ? "refused" : reason === "length" ? "cut-off" : "whole",
      tokens: tokens?.length ? tokens : null,
      servedBy,
      without: (["temperature", "seed"] as const).filter((name) => name in body && body[name] === undefined),
      usage: {
        input: data.usage?.prompt_tokens ?? estimateTokens(prompt),
        output: data.usage?.completion_tokens ?? estimateTokens(text),
      },
    };
  }

  /** llama.cpp answers to any name with the one model that it has, whose answers would be stored as another's. */
  private async refuseImpostor(model: string, servedBy: string): Promise<void> {
    const listed = await this.connection.client.models.list({ signal: AbortSignal.timeout(10_000) }).catch(() => null);
    if (listed?.data.length !== 1 || listed.data[0].id !== servedBy) return;
    throw new InputError(`${this.endpoint} serves only ${servedBy}, and not ${model}. Give --model llm:${servedBy}.`);
  }
}
