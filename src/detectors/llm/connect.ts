import OpenAI from "openai";
import { Agent, EnvHttpProxyAgent, type RequestInit as UndiciInit, fetch as undiciFetch } from "undici";
import { proxySettings } from "../../hub/hub-settings.js";
import { isLoopback, keyFor } from "./key.js";

/** The library reads an error's message under `error` alone. Some servers put it at the top, or under `detail`. */
class Client extends OpenAI {
  protected override makeStatusError(status: number, body: object, text: string | undefined, headers: Headers) {
    return super.makeStatusError(status, "error" in Object(body) ? body : { error: body }, text, headers);
  }
}

/**
 * A client that talks to `endpoint` and to nothing else. It follows no redirect, and sends none of the headers that the
 * library would take from the environment. Only HTTPS goes through a proxy, which then cannot read it.
 */
export function connect(endpoint: string): { client: OpenAI; close(): Promise<void> } {
  const { protocol, hostname } = new URL(endpoint);
  const key = keyFor(endpoint);
  // undici would give up on an answer after five minutes, whatever --timeout says.
  const patient = { headersTimeout: 0, bodyTimeout: 0 };
  const direct = protocol === "http:" || isLoopback(hostname);
  const dispatcher = direct ? new Agent(patient) : new EnvHttpProxyAgent({ ...patient, ...proxySettings() });
  const headers = { "content-type": "application/json", ...(key && { authorization: `Bearer ${key}` }) };
  const client = new Client({
    baseURL: endpoint,
    apiKey: "unused",
    maxRetries: 0,
    timeout: 2 ** 31 - 1,
    logLevel: "off",
    fetch: (url, init) =>
      undiciFetch(String(url), {
        ...(init as UndiciInit),
        headers,
        dispatcher,
        redirect: "manual",
      }) as Promise<Response>,
  });
  return { client, close: () => dispatcher.destroy() };
}
