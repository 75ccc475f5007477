import { homedir } from "node:os";
import { join, resolve } from "node:path";

/** A path in the user's cache folder, which `VULNASSAY_CACHE` moves. */
export function cacheFolder(...parts: string[]): string {
  const { VULNASSAY_CACHE, XDG_CACHE_HOME } = process.env;
  return resolve(VULNASSAY_CACHE || join(XDG_CACHE_HOME || join(homedir(), ".cache"), "vulnassay"), ...parts);
}
