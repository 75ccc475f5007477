import { setTimeout as sleep } from "node:timers/promises";
import type { Dispatcher } from "undici";
import { InputError, messageOf, RunError } from "../support/errors.js";
import { remembered } from "../support/group-by.js";
import type { OnProgress } from "../support/progress.js";
import { version } from "../support/version.js";
import type { Repo } from "./hub-cache.js";
import { hubEndpoint, hubToken, proxySettings, timeoutMs } from "./hub-settings.js";

export type HubResponse = Dispatcher.ResponseData;

/** A failure that is worth another attempt. */
export class TransientFault extends Error {
  constructor(
    message: string,
    readonly retryAfterMs?: number,
  ) {
    super(message);
  }
}

class RateLimited extends TransientFault {}

export class RepoNotFoundError extends InputError {}

const ATTEMPTS = 5;
const FIRST_WAIT_MS = 250;
/** The hub counts requests in windows of five minutes. */
const MAX_WAIT_MS = 301_000;
const MAX_REDIRECTS = 10;

interface RetryOptions {
  attempts?: number;
  /** Whether the attempt that just failed got further than any before it. Such an attempt is not counted. */
  advanced?: () => boolean;
  onProgress?: OnProgress;
}

/** Repeats `work` after each TransientFault, doubling the wait. `goal` completes "Could not …". */
export async function withRetries<T>(
  goal: string,
  work: () => Promise<T>,
  { attempts = ATTEMPTS, advanced, onProgress }: RetryOptions,
): Promise<T> {
  for (let failures = 0; ; ) {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof TransientFault)) throw error;
      failures = advanced?.() ? 1 : failures + 1;
      const failure = `Could not ${goal} from ${new URL(hubEndpoint()).host}: ${error.message}.`;
      if (failures >= attempts) {
        const remedy =
          error instanceof RateLimited
            ? "Wait a few minutes, or set HF_TOKEN for a limit of your own"
            : "Check the network, HTTPS_PROXY and HF_ENDPOINT";
        throw new RunError(`${failure} ${remedy}, then run the command again.`);
      }
      const waitMs = Math.min(error.retryAfterMs ?? FIRST_WAIT_MS * 2 ** (failures - 1), MAX_WAIT_MS);
      const when = error.retryAfterMs ? ` in ${Math.ceil(waitMs / 1000)} s` : "";
      if (failures === 1 || when) onProgress?.({ type: "note", message: `${failure} Trying again${when}.` });
      await sleep(waitMs);
    }
  }
}

export function header(response: HubResponse, name: string): string | undefined {
  return [response.headers[name]].flat()[0];
}

interface RequestOptions {
  method: "HEAD" | "GET";
  timeout: Parameters<typeof timeoutMs>[0];
  headers?: Record<string, string>;
  /** Takes a redirect as the answer, where its headers say enough. */
  stopAt?: (redirect: HubResponse) => boolean;
  /** Gets a warning when the request succeeds only without the token. */
  onProgress?: OnProgress;
}

/** Asks the hub for a path. The hub refuses an expired token even for a public repo, so it then asks without one. */
export async function hubRequest(path: string, options: RequestOptions): Promise<HubResponse> {
  const token = await hubToken();
  const response = await follow(path, options, token);
  if (!token || response.statusCode !== 401) return response;
  await response.body.dump();
  const anonymous = await follow(path, options);
  if (anonymous.statusCode < 400) {
    const message =
      "The hub refused your token, which may have expired, so this goes on without it. " +
      "Renew it in HF_TOKEN, or with `hf auth login`.";
    options.onProgress?.({ type: "warning", message });
  }
  return anonymous;
}

/** How long the hub asks us to wait. Its `RateLimit` reads `"api";r=0;t=55`: requests left, and seconds to go. */
function askedWaitMs(response: HubResponse): number | undefined {
  const limits = [response.headers.ratelimit ?? []].flat().join(",");
  const spent = response.statusCode === 429 && /;\s*r\s*=\s*0\s*;\s*t\s*=\s*(\d+)/.exec(limits);
  // The seconds are rounded, so one more is sure to reach the next window.
  const seconds = spent ? Number(spent[1]) + 1 : Number(header(response, "retry-after"));
  return seconds >= 0 ? 1000 * seconds : undefined;
}

/** Follows redirects. Only the hub's own origin sees the token. */
async function follow(path: string, options: RequestOptions, token?: string): Promise<HubResponse> {
  let url = new URL(`${hubEndpoint()}/${path}`);
  const { origin } = url;
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    const response = await send(url, options, url.origin === origin ? token : undefined);
    const { statusCode } = response;
    if (statusCode === 408 || statusCode === 429 || statusCode >= 500) {
      await response.body.dump();
      if (statusCode === 429) throw new RateLimited("it answered 429, too many requests", askedWaitMs(response));
      throw new TransientFault(`it answered ${statusCode}`, askedWaitMs(response));
    }
    const location = statusCode >= 300 && statusCode < 400 ? header(response, "location") : undefined;
    if (!location || !URL.canParse(location, url.href) || options.stopAt?.(response)) return response;
    await response.body.dump();
    url = new URL(location, url);
  }
  throw new RunError(`${new URL(origin).host} redirects ${path} in a loop. Check HF_ENDPOINT.`);
}

async function send(url: URL, options: RequestOptions, token?: string): Promise<HubResponse> {
  const timeout = timeoutMs(options.timeout);
  const headers = { "user-agent": `vulnassay/${version}`, "accept-encoding": "identity", ...options.headers };
  const dispatcher = await currentDispatcher();
  try {
    return await dispatcher.request({
      origin: url.origin,
      path: url.pathname + url.search,
      method: options.method,
      headers: { ...headers, ...(token && { authorization: `Bearer ${token}` }) },
      headersTimeout: timeout,
      bodyTimeout: timeout,
    });
  } catch (error) {
    throw networkFault(error);
  }
}

export function networkFault(error: unknown): TransientFault {
  // A host with several addresses fails with one error for each, and no message of its own.
  return new TransientFault(messageOf(error instanceof AggregateError ? error.errors[0] : error));
}

const dispatchers = new Map<string, Dispatcher>();

/** Node 20's own fetch ignores proxies. undici is loaded late, since most commands never download. */
async function currentDispatcher(): Promise<Dispatcher> {
  const { EnvHttpProxyAgent } = await import("undici");
  const proxies = proxySettings();
  try {
    // Proxies commonly refuse to tunnel plain HTTP. HTTPS is tunnelled regardless.
    const agent = () => new EnvHttpProxyAgent({ ...proxies, proxyTunnel: false });
    return remembered(dispatchers, JSON.stringify(proxies), agent);
  } catch (error) {
    throw new InputError(`HTTPS_PROXY, HTTP_PROXY or ALL_PROXY is not a usable proxy address: ${messageOf(error)}`);
  }
}

/** The error for an answer that is neither a success nor worth another attempt. */
export async function refusal(response: HubResponse, repo: Repo, revision: string): Promise<Error> {
  await response.body.dump();
  const { statusCode } = response;
  const code = header(response, "x-error-code");
  const answer = `${new URL(hubEndpoint()).host} answered ${statusCode} for the ${repo.type} ${repo.id}`;
  const access = (await hubToken())
    ? "check that your token (HF_TOKEN, or the one from `hf auth login`) is valid and may read it"
    : "set HF_TOKEN to a token that may read it";
  if (code === "RevisionNotFound") return new InputError(`${answer}: it has no revision ${revision}.`);
  if (code === "GatedRepo")
    return new InputError(`${answer}: it is gated. Accept its terms on its page, and ${access}.`);
  if (statusCode === 401 || statusCode === 404) {
    return new RepoNotFoundError(
      `${answer}: it does not exist, or it is private. Check the name; if it is private, ${access}.`,
    );
  }
  if (statusCode === 403) {
    return new InputError(
      `${answer}: the hub, or a proxy or mirror before it, denies access. If it is private or gated, ${access}. ` +
        "Otherwise download it elsewhere and name its folder.",
    );
  }
  return new RunError(`${answer}. Check HF_ENDPOINT and the proxy settings.`);
}
