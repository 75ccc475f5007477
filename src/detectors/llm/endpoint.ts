import { join } from "node:path";
import { migratedReply } from "../../records/migrate.js";
import type { Settings } from "../../settings/settings.js";
import { InputError, RunError } from "../../support/errors.js";
import { atomicWrite, cacheFolder, readJson } from "../../support/files.js";
import { remembered } from "../../support/group-by.js";
import { hashOf } from "../../support/hash.js";
import { publicSlug } from "../../support/paths.js";
import { type Ask, type ChatRequest, type Reply, replySchema, TOO_LONG } from "./chat.js";
import type { ChatClient } from "./chat-client.js";
import { hideKey, keyFor } from "./key.js";
import { areOneModel } from "./model-name.js";
import { isAnswer } from "./read-reply.js";
import { cutCheck, mustBeCut } from "./silent-cut.js";

/** What a chat template adds to a prompt, at most. */
const TEMPLATE_TOKENS = 100;

/** `--endpoint` in the one form that its spellings share. */
export function endpointOf({ endpoint }: Pick<Settings, "endpoint">, model: string): string {
  if (!endpoint)
    throw new InputError(`${model} needs --endpoint, the URL of its API, such as http://127.0.0.1:8080/v1.`);
  const url = URL.canParse(endpoint) ? new URL(endpoint) : null;
  // These messages leave the URL out, since it may hold a key.
  if (!url || !/^https?:$/.test(url.protocol))
    throw new InputError("--endpoint takes a URL that starts with http:// or https://.");
  if (url.username || url.password || url.search || url.hash) {
    throw new InputError(
      "--endpoint goes into records, so it may hold no password or query. Set the key in VULNASSAY_API_KEY.",
    );
  }
  return url.href.replace(/(\/chat\/completions)?\/*$/, "");
}

/** The endpoint of one command, with its stored answers and the token budget that all its runs share. */
export class Endpoint {
  /** The requests and tokens that this command has paid for. */
  readonly spent = { requests: 0, input: 0, output: 0 };
  /** The most that the requests which timed out may have cost. */
  private timedOut = 0;
  /** Some servers let thinking run past the limit on an answer. */
  private longestAnswer = 0;
  /** What the server first called each model. */
  private readonly servedBy = new Map<string, string>();
  /** The most tokens that each request under way can cost. */
  private readonly underWay = new Map<Promise<unknown>, number>();
  /** A refused key or account, or a spent quota or budget, after which no run sends anything. */
  private lockOut: unknown;
  private lastTurn: Promise<unknown> = Promise.resolve();

  constructor(private readonly settings: Pick<Settings, "endpoint" | "timeout" | "retries" | "tokenBudget">) {}

  folderOf(model: string): string {
    return cacheFolder(
      "answers",
      `${publicSlug(model)}-${hashOf([endpointOf(this.settings, model), model]).slice(0, 12)}`,
    );
  }

  private pathOf(request: ChatRequest): string {
    return join(this.folderOf(request.model), `${hashOf(request).slice(0, 32)}.json`);
  }

  /** A file that is damaged, or that holds no answer to this whole prompt, counts as none. */
  async stored(request: ChatRequest): Promise<Reply | null> {
    const found = await readJson(this.pathOf(request), migratedReply(replySchema)).catch(() => null);
    const reply = found && this.withoutKey(found, request);
    return reply && isAnswer(reply) && !mustBeCut(request.prompt, reply.usage.input) ? reply : null;
  }

  private withoutKey(reply: Reply, { model }: ChatRequest): Reply {
    const key = keyFor(endpointOf(this.settings, model));
    if (!key) return reply;
    const spelt = reply.tokens?.map(({ token }) => token).join("") ?? "";
    const rivals = reply.tokens?.filter(({ rivals }) => rivals).flatMap(({ rivals = [] }) => rivals) ?? [];
    const texts = [spelt, rivals.map(({ token }) => token).join(" ")];
    const tokens = texts.every((text) => hideKey(text, key) === text) ? reply.tokens : null;
    return { ...reply, text: hideKey(reply.text, key), servedBy: hideKey(reply.servedBy, key), tokens };
  }

  /**
   * Calls `work` with a function that gets a model's replies. Each new reply is stored if it answers the whole prompt.
   * Runs take turns, so that `--concurrency` holds for the whole command.
   */
  turn<Result>(model: string, work: (ask: Ask) => Promise<Result>) {
    const result = this.lastTurn.then(async () => {
      let client: Promise<ChatClient> | undefined;
      const buy: Ask = async (request) => {
        client ??= this.open(model);
        return this.buy(await client, request);
      };
      const wasCut = cutCheck(buy);
      try {
        return await work(async (request) => {
          const stored = await this.stored(request);
          const reply = stored ?? (await buy(request));
          if (reply === TOO_LONG) return reply;
          this.requireOneModel(model, reply);
          if (stored) return stored;
          if (await wasCut(request, reply)) return TOO_LONG;
          if (isAnswer(reply)) await atomicWrite(this.pathOf(request), JSON.stringify(reply));
          return reply;
        });
      } finally {
        await client?.then((opened) => opened.close()).catch(() => {});
      }
    });
    this.lastTurn = result.catch(() => {});
    return result;
  }

  private async open(model: string): Promise<ChatClient> {
    const endpoint = endpointOf(this.settings, model);
    // This also shows that answers can be stored, before any is paid for.
    await atomicWrite(join(this.folderOf(model), "about.txt"), `Answers of ${model} at ${endpoint}\n`);
    // The client library takes a tenth of a second to load, and most commands never need it.
    const { ChatClient } = await import("./chat-client.js");
    return new ChatClient(endpoint, this.settings);
  }

  private requireOneModel(model: string, { servedBy }: Reply): void {
    if (!servedBy) return;
    const first = remembered(this.servedBy, model, () => servedBy);
    if (areOneModel(first, servedBy)) return;
    throw new RunError(
      `Both ${first} and ${servedBy} have answered as ${model}. Have the server keep to one model. If the name ` +
        `now stands for another, delete the earlier answers in ${this.folderOf(model)}.`,
    );
  }

  private async buy(client: ChatClient, request: ChatRequest): Promise<Reply | typeof TOO_LONG> {
    while (!this.lockOut && this.underWay.size > 0 && !this.mayJoin(request)) {
      await Promise.race(this.underWay.keys()).catch(() => {});
    }
    const most = this.mostFor(request);
    if (!this.canAfford(most)) this.lockOut ??= this.budgetSpent(most);
    if (this.lockOut) throw this.lockOut;
    const onTimeout = () => {
      this.timedOut += most;
      if (!this.canAfford(0)) throw this.budgetSpent(most);
    };
    const bought: Promise<Reply | typeof TOO_LONG> = client
      .complete(request, onTimeout)
      .then((reply) => {
        if (reply === TOO_LONG) return reply;
        this.spent.requests++;
        this.spent.input += reply.usage.input;
        this.spent.output += reply.usage.output;
        this.longestAnswer = Math.max(this.longestAnswer, reply.usage.output);
        return this.withoutKey(reply, request);
      })
      .catch((error: unknown) => {
        if (client.isLockedOut) this.lockOut ??= error;
        throw error;
      })
      .finally(() => this.underWay.delete(bought));
    this.underWay.set(bought, most);
    return bought;
  }

  /** The most tokens that a request can cost, since no token is shorter than a byte. */
  private mostFor({ prompt, maxAnswerTokens }: ChatRequest): number {
    return Buffer.byteLength(prompt) + TEMPLATE_TOKENS + Math.max(maxAnswerTokens, this.longestAnswer);
  }

  /** Whether a request may start beside those under way. The first must finish alone, to show what answers cost. */
  private mayJoin(request: ChatRequest): boolean {
    return this.spent.requests > 0 && this.canAfford(this.mostFor(request));
  }

  private get used(): number {
    return this.spent.input + this.spent.output + this.timedOut;
  }

  private canAfford(tokens: number): boolean {
    const promised = [...this.underWay.values()].reduce((sum, most) => sum + most, tokens);
    return this.used + promised <= (this.settings.tokenBudget ?? Infinity);
  }

  private budgetSpent(most: number): RunError {
    const [budget, used, next] = [this.settings.tokenBudget ?? 0, this.used, most].map((tokens) =>
      tokens.toLocaleString("en"),
    );
    const advice =
      most > (this.settings.tokenBudget ?? 0)
        ? "Raise the budget, or lower --max-answer-tokens or --max-chars."
        : "Run the command again to spend as many more.";
    return new RunError(
      `Stopped within --token-budget ${budget}: ${used} tokens are used, and the next request could take ${next}. ${advice}`,
    );
  }
}
