import { mkdir } from "node:fs/promises";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import lockfile from "proper-lockfile";
import { codeOf } from "./errors.js";

/** A holder that shows no sign of life for this long, such as a killed one, loses its lock. */
const STALE_MS = 30_000;

/** Runs `work` while no other process holds the lock on `path`. `onWait` is called once if it has to wait. */
export async function withLock<T>(path: string, work: () => Promise<T>, onWait?: () => void): Promise<T> {
  await mkdir(dirname(path), { recursive: true });
  for (let attempt = 0; ; attempt++) {
    // Locked work ends in an atomic rename, so losing the lock costs repeated work and nothing else.
    const release = await lockfile
      .lock(path, { realpath: false, stale: STALE_MS, update: 2000, onCompromised: () => {} })
      .catch((error: unknown) => {
        if (codeOf(error) !== "ELOCKED") throw error;
      });
    if (release) return work().finally(() => release().catch(() => {}));
    if (attempt === 0) onWait?.();
    await sleep(250);
  }
}
