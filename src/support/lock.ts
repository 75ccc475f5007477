import { setTimeout as sleep } from "node:timers/promises";
import { Claim } from "./claim.js";

const POLL_MS = 250;

/** Runs `work` while no other process holds the lock on `path`. `onWait` is called once if it has to wait. */
export async function withLock<T>(path: string, work: () => Promise<T>, onWait?: () => void): Promise<T> {
  let claim = await Claim.exclusive(path);
  if (!claim) onWait?.();
  while (!claim) {
    await sleep(POLL_MS);
    claim = await Claim.exclusive(path);
  }
  try {
    return await work();
  } finally {
    claim.release();
  }
}
