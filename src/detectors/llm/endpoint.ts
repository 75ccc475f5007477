import { join } from "node:path";
import type { Settings } from "../../settings/settings.js";
import { InputError, RunError } from "../../support/errors.js";
import { atomicWrite, cacheFolder, readJson } from "../../support/files.js";
import { hashOf } from "../../support/hash.js";
import { publicSlug } from "../../support/paths.js";
import type { ChatRequest, Reply } from "./chat.js";
import { replySchema, TOO_LONG } from "./chat.js";
import type { ChatClient } from "./chat-client.js";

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
  /** Of the answers that this command has paid for. */
  readonly spent = { requests: 0, input: 0, output: 0 };
  /** The most tokens that each request under way can cost. */
  private readonly underWay = new Map<Promise<unknown>, number>();
  /** A refused key, or a spent quota or budget, after which no run sends anything. */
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

  /** A file that is damaged counts as none. */
  stored(request: ChatRequest): Promise<Reply | null> {
    return readJson(this.pathOf(request), replySchema).catch(() => null);
  }

  store(request: ChatRequest, reply: Reply): Promise<void> {
    return atomicWrite(this.pathOf(request), JSON.stringify(reply));
  }

  /** Lends `work` the way to get a model's replies. Runs take turns, so that `--concurrency` holds for the command. */
  turn<Result>(
    model: string,
    work: (ask: (request: ChatRequest) => Promise<Reply | typeof TOO_LONG>) => Promise<Result>,
  ) {
    const result = this.lastTurn.then(async () => {
      let client: Promise<ChatClient> | undefined;
      try {
        return await work(async (request) => {
          const stored = await this.stored(request);
          if (stored) return stored;
          client ??= this.open(model);
          return this.buy(await client, request);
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

  private async buy(client: ChatClient, request: ChatRequest): Promise<Reply | typeof TOO_LONG> {
    // No token is shorter than a byte.
    const most = Buffer.byteLength(request.prompt) + TEMPLATE_TOKENS + request.maxAnswerTokens;
    while (!this.lockOut && !this.canAfford(most)) {
      if (this.underWay.size === 0) this.lockOut = this.budgetSpent(most);
      else await Promise.race(this.underWay.keys()).catch(() => {});
    }
    if (this.lockOut) throw this.lockOut;
    const bought: Promise<Reply | typeof TOO_LONG> = client
      .complete(request)
      .then(async (reply) => {
        if (reply === TOO_LONG) return reply;
        this.spent.requests++;
        this.spent.input += reply.usage.input;
        this.spent.output += reply.usage.output;
        await this.store(request, reply);
        return reply;
      })
      .catch((error: unknown) => {
        if (client.isLockedOut) this.lockOut ??= error;
        throw error;
      })
      .finally(() => this.underWay.delete(bought));
    this.underWay.set(bought, most);
    return bought;
  }

  private canAfford(tokens: number): boolean {
    const promised = [...this.underWay.values()].reduce((sum, most) => sum + most, tokens);
    return this.spent.input + this.spent.output + promised <= (this.settings.tokenBudget ?? Infinity);
  }

  private budgetSpent(most: number): RunError {
    const [budget, used, next] = [this.settings.tokenBudget ?? 0, this.spent.input + this.spent.output, most].map(
      (tokens) => tokens.toLocaleString("en"),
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
