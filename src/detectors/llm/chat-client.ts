import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { APIError } from "openai";
import type { ChatCompletionCreateParamsNonStreaming as Body } from "openai/resources/chat/completions";
import { InputError, messageOf, RunError } from "../../support/errors.js";
import { type ChatRequest, estimateTokens, type Reply, TOO_LONG } from "./chat.js";
import { connect } from "./connect.js";
import { HIDDEN_KEY, hideKey, keyFor } from "./key.js";
import { isFullNameOf } from "./model-name.js";
import { readCompletion } from "./read-completion.js";
import { causeOf, refuseHiddenError } from "./refusals.js";

export interface ClientOptions {
  /** In seconds, for one attempt. */
  timeout: number;
  retries: number;
}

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

/** No filter objects to this prompt, so if it is refused too, the function was not the cause. */
const HARMLESS = "Say OK.";
/** After this many refusals in a row, the account itself may be what is refused. */
const MOST_REFUSALS_IN_A_ROW = 5;
const LONGEST_BACK_OFF_S = 60;
const LONGEST_WAIT_S = 900;

/** The seconds that a server asks for, as a number or a date. */
function askedWait(headers: Headers | undefined): number | null {
  const text = headers?.get("retry-after") || "";
  const seconds = /^[\d.]+$/.test(text) ? Number(text) : (Date.parse(text) - Date.now()) / 1000;
  return Number.isNaN(seconds) ? null : seconds;
}

/** A client for one OpenAI-compatible server. After a fault that retrying cannot fix, it sends nothing more. */
export class ChatClient {
  /** Whether the server has refused the key or the account, which holds for any later request too. */
  isLockedOut = false;
  private readonly connection: ReturnType<typeof connect>;
  private readonly fallbacks = new Set<(typeof FALLBACKS)[number]>();
  private readonly halt = new AbortController();
  private hasAnswered = false;
  private isNameProved = false;
  private refusalsInARow = 0;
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

  /**
   * Requests are sent one at a time until the first answer, which confirms the key, the model's name and the
   * parameters. `onTimeout` is called for each attempt that got no answer but may still be billed.
   */
  async complete(request: ChatRequest, onTimeout: () => void): Promise<Reply | typeof TOO_LONG> {
    while (this.trial) await this.trial;
    const reply = this.persist(request, onTimeout).catch((error: unknown) => {
      this.halt.abort(error);
      throw this.halt.signal.reason;
    });
    if (!this.hasAnswered) this.trial = Promise.allSettled([reply]).then(() => (this.trial = null));
    return reply;
  }

  private async persist(request: ChatRequest, onTimeout: () => void): Promise<Reply | typeof TOO_LONG> {
    for (let failures = 0; ; ) {
      while (Date.now() < this.pausedUntil) await this.wait(this.pausedUntil - Date.now());
      this.halt.signal.throwIfAborted();
      const body = this.bodyOf(request);
      const deadline = new AbortController();
      const { signal } = deadline;
      let completion: unknown;
      try {
        completion = await this.send(body, deadline);
        refuseHiddenError(completion);
      } catch (error) {
        const refusal = error instanceof APIError && error.status ? error : null;
        const repaired = refusal && (await this.repair(refusal, request, body, onTimeout));
        if (repaired === "again") continue;
        if (repaired) return repaired;
        if (!refusal && signal.aborted) onTimeout();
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

  /** The timer of `AbortSignal.timeout` cannot be cleared, and would keep the response in memory until it ran out. */
  private send(body: Body, deadline = new AbortController()): Promise<unknown> {
    const timer = setTimeout(() => deadline.abort(), 1000 * this.options.timeout);
    const completion = this.connection.client.chat.completions.create(body, { signal: deadline.signal });
    return completion.finally(() => clearTimeout(timer));
  }

  private bodyOf({ model, prompt, maxAnswerTokens, seed }: ChatRequest): Body {
    const decoding =
      seed === undefined ? { temperature: 0, logprobs: true, top_logprobs: 20 } : { temperature: 1, seed };
    // max_tokens is tried first. A server that lacks it says so, while one that lacks its successor just ignores that.
    const body: Body = {
      model,
      messages: [{ role: "user", content: prompt }],
      max_tokens: maxAnswerTokens,
      ...decoding,
    };
    for (const { instead } of this.fallbacks) Object.assign(body, instead(body));
    return body;
  }

  /** Decides what to do about a refusal. Null means wait and retry. It throws if no request can ever succeed. */
  private async repair(
    error: APIError,
    request: ChatRequest,
    body: Body,
    onTimeout: () => void,
  ): Promise<Reply | typeof TOO_LONG | "again" | null> {
    const cause = causeOf(error);
    const unanswered = (ending: Reply["ending"], usage: Reply["usage"]): Reply => ({
      text: this.quote(error),
      ending,
      tokens: null,
      servedBy: "",
      without: [],
      usage,
    });
    if (cause === "passing") return null;
    if (cause === "longPrompt") return TOO_LONG;
    if (cause === "filter" && ++this.refusalsInARow < MOST_REFUSALS_IN_A_ROW)
      return unanswered("refused", { input: 0, output: 0 });
    if (cause === "longAnswer")
      return unanswered("cut-off", { input: estimateTokens(request.prompt), output: request.maxAnswerTokens });
    if (cause === "key" || cause === "quota" || cause === "account") throw this.lockOut(cause, error);
    // Fallbacks apply only before the first answer. Later, a server might be quoting these words from the code.
    const fallback = FALLBACKS.find(
      (one) =>
        !this.hasAnswered && !this.fallbacks.has(one) && one.parameter in body && one.refusal.test(error.message),
    );
    if (fallback) {
      this.fallbacks.add(fallback);
      return "again";
    }
    // Servers word refusals differently, so we test whether the input was the cause by sending a harmless one.
    const mayBeInput = cause === "filter" || [400, 403, 422, 451].includes(error.status ?? 0);
    const other =
      mayBeInput && request.prompt !== HARMLESS && (await this.persist({ ...request, prompt: HARMLESS }, onTimeout));
    if (other && other !== TOO_LONG && other.ending !== "refused") return unanswered("refused", other.usage);
    throw new InputError(`${this.endpoint} ${this.explain(error)}`);
  }

  private lockOut(cause: "key" | "quota" | "account", error: APIError): Error {
    this.isLockedOut = true;
    if (cause === "quota") return new RunError(`The quota at ${this.endpoint} is spent: ${this.quote(error)}`);
    if (cause === "account") {
      const code = typeof error.code === "string" ? `${error.code}, ` : "";
      return new RunError(
        `${this.endpoint} has suspended the account: ${this.quote(code + error.message)} Nothing more was sent. ` +
          "Ask the provider to restore access, and then run the command again.",
      );
    }
    return new InputError(
      keyFor(this.endpoint)
        ? `${this.endpoint} refused the key (401). Set VULNASSAY_API_KEY to one that it takes.`
        : `${this.endpoint} wants a key (401). Set VULNASSAY_API_KEY.`,
    );
  }

  private explain(error: APIError): string {
    const { status = 0 } = error;
    if (status < 400)
      return `redirects elsewhere (${status}), and code goes only where you say. Give the final --endpoint.`;
    if (status === 403)
      return `refused the account, whatever the prompt: ${this.quote(error)} Check that the key may use this model.`;
    const advice = status === 404 ? " Check the name after llm:, and that --endpoint ends in /v1." : "";
    return `refused the request: ${this.quote(error)}${advice}`;
  }

  /** An error's message, without the key, even if that is a plain word. */
  private quote(error: unknown): string {
    const key = keyFor(this.endpoint);
    const message = hideKey(key ? messageOf(error).replaceAll(key, HIDDEN_KEY) : messageOf(error), key);
    return message.replace(/\s+/g, " ").slice(0, 400).replace(/\.?$/, ".");
  }

  private lateness(): string {
    return `no answer came within ${this.options.timeout} s. Raise --timeout, or lower --concurrency.`;
  }

  /** Describes a failed connection. If the server has never answered it throws, since the address is probably wrong. */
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

  private async replyIn(completion: unknown, request: ChatRequest, body: Body): Promise<Reply> {
    const reply = readCompletion(completion, request.prompt);
    if (!reply) {
      const sent = this.quote(JSON.stringify(completion));
      const advice = this.hasAnswered ? "" : " Check that --endpoint ends in /v1.";
      throw new RunError(`${this.endpoint} sent no chat completion, but ${sent}${advice}`);
    }
    const { model } = request;
    if (reply.servedBy && !this.isNameProved && !isFullNameOf(model, reply.servedBy))
      await this.requireAlias(request, reply.servedBy);
    this.isNameProved ||= reply.servedBy !== "";
    this.hasAnswered = true;
    this.refusalsInARow = 0;
    const without = (["temperature", "seed"] as const).filter((name) => name in body && body[name] === undefined);
    return { ...reply, without };
  }

  /**
   * Some servers answer to any name with the model that they have loaded. A name is an alias only if the server lists
   * it in place of the model's own, or refuses a name that it does not know.
   */
  private async requireAlias(request: ChatRequest, servedBy: string): Promise<void> {
    const listed = await this.connection.client.models.list({ signal: AbortSignal.timeout(10_000) }).catch(() => null);
    const names = listed?.data.map(({ id }) => String(id)) ?? [];
    if (names.includes(request.model) && !names.some((name) => isFullNameOf(name, servedBy))) return;
    const madeUp = this.bodyOf({ model: "no-such-model", prompt: HARMLESS, maxAnswerTokens: 16 });
    const knowsNames = await this.send(madeUp).then(
      () => false,
      (error: unknown) => error instanceof APIError && causeOf(error) !== "passing" && error.status !== undefined,
    );
    if (knowsNames) return;
    const served = hideKey(servedBy, keyFor(this.endpoint));
    throw new InputError(
      `${this.endpoint} answers with ${served}, and not with ${request.model}. Load that model, or give --model llm:${served}.`,
    );
  }
}
