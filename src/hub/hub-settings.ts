import { readFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { InputError } from "../support/errors.js";

/** The longest delay that a Node timer takes. */
const MAX_TIMEOUT_MS = 2 ** 31 - 1;

/** The first of these variables that is set. Names and meanings are those of Python's huggingface_hub. */
function variable(...names: string[]): string | undefined {
  return names.map((name) => process.env[name]).find(Boolean);
}

function isOn(...names: string[]): boolean {
  return /^(1|on|yes|true)$/i.test(variable(...names) ?? "");
}

function pathIn(...names: string[]): string | undefined {
  return variable(...names)?.replace(/^~(?=$|\/)/, homedir);
}

function home(): string {
  return pathIn("HF_HOME") ?? join(pathIn("XDG_CACHE_HOME") ?? join(homedir(), ".cache"), "huggingface");
}

export function hubCacheFolder(): string {
  return resolve(pathIn("HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE") ?? join(home(), "hub"));
}

export function isOffline(): boolean {
  return isOn("HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE");
}

/** The hub's address, with no slash at the end. */
export function hubEndpoint(): string {
  const endpoint = variable("HF_ENDPOINT") ?? "https://huggingface.co";
  if (!/^https?:\/\//i.test(endpoint) || !URL.canParse(endpoint)) {
    throw new InputError("HF_ENDPOINT must be an address such as https://huggingface.co.");
  }
  return endpoint.replace(/\/+$/, "");
}

/** `HF_TOKEN`, else the token that `hf auth login` saved. */
export async function hubToken(): Promise<string | undefined> {
  if (isOn("HF_HUB_DISABLE_IMPLICIT_TOKEN")) return undefined;
  const token =
    variable("HF_TOKEN", "HUGGING_FACE_HUB_TOKEN") ??
    (await readFile(pathIn("HF_TOKEN_PATH") ?? join(home(), "token"), "utf8").catch(() => ""));
  return token.trim() || undefined;
}

/** How long the hub may stay silent. The variable is in seconds. */
export function timeoutMs(name: "HF_HUB_ETAG_TIMEOUT" | "HF_HUB_DOWNLOAD_TIMEOUT"): number {
  const seconds = Number(variable(name));
  return Math.min(Math.ceil(1000 * (seconds > 0 ? seconds : 10)), MAX_TIMEOUT_MS);
}

export function proxySettings(): { httpProxy: string; httpsProxy: string; noProxy: string } {
  const proxy = (name: string): string => {
    const address = variable(name, name.toUpperCase(), "all_proxy", "ALL_PROXY") ?? "";
    if (address && !address.includes("://")) return `http://${address}`;
    // `socks5h` asks the proxy to resolve host names. undici knows only `socks5`, but always does that.
    return address.replace(/^socks5h:/i, "socks5:");
  };
  return {
    httpProxy: proxy("http_proxy"),
    httpsProxy: proxy("https_proxy"),
    noProxy: variable("no_proxy", "NO_PROXY") ?? "",
  };
}
