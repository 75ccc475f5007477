import { existsSync } from "node:fs";
import { readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { type RunFailure, runFiles } from "../records/run-record.js";
import { FORMAT_VERSION } from "../records/stored-json.js";
import { Claim, isClaimed, isClaimFile } from "../support/claim.js";
import { atomicWriteJson, isPartial } from "../support/files.js";

export function isFinished(runFolder: string): boolean {
  return existsSync(runFiles(runFolder).record);
}

export function isRunning(runFolder: string): boolean {
  return isClaimed(runFiles(runFolder).record);
}

/** The right to write in a run's folder; null while another process has it. */
export function claimRun(runFolder: string): Promise<Claim | null> {
  return Claim.exclusive(runFiles(runFolder).record);
}

export function recordFailure(runFolder: string, cause: string): Promise<void> {
  const failure: RunFailure = { formatVersion: FORMAT_VERSION, failedAt: new Date().toISOString(), cause };
  return atomicWriteJson(runFiles(runFolder).failure, failure);
}

export function isStateFile(name: string): boolean {
  return /^state\.[0-9a-f]{12}\.safetensors$/.test(name);
}

async function removeEntries(runFolder: string, unwanted: (name: string) => boolean): Promise<void> {
  for (const name of await readdir(runFolder)) {
    if (unwanted(name)) await rm(join(runFolder, name), { force: true, recursive: true });
  }
}

/** Removes what an attempt that never finished left behind, but for its log, its progress and its saved state. */
export function clearAttempt(runFolder: string): Promise<void> {
  const { failure, losses, model, provisional } = runFiles("");
  const results = [failure, losses, model, provisional];
  return removeEntries(
    runFolder,
    (name) => isPartial(name) || results.includes(name) || /^(logits|predictions)\./.test(name),
  );
}

function isScaffolding(name: string): boolean {
  const { failure, progress } = runFiles("");
  return isPartial(name) || isStateFile(name) || [failure, progress].includes(name);
}

/** Removes what only an unfinished run needs. The caller holds the run's claim. */
export function clearScaffolding(runFolder: string): Promise<void> {
  return removeEntries(runFolder, isScaffolding);
}

/** Tidies a run that is finished, but whose process was killed before it could. */
export async function tidyFinished(runFolder: string): Promise<void> {
  if (!isFinished(runFolder)) return;
  if (!(await readdir(runFolder)).some((name) => isScaffolding(name) || isClaimFile(name))) return;
  const claim = await claimRun(runFolder);
  if (claim) await clearScaffolding(runFolder).finally(() => claim.release());
}
