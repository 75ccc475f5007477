import { existsSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { hostname } from "node:os";
import { join, resolve } from "node:path";
import { z } from "zod";
import { explainWriteError, partialPath } from "../support/atomic-write.js";
import { codeOf } from "../support/errors.js";

const HEARTBEAT_MS = 5000;
/** A claim is dead after this long without a heartbeat, and at once if its process on this machine is gone. */
const STALE_MS = 300_000;

const holderSchema = z.object({
  host: z.string(),
  pid: z.int(),
  startedAt: z.string(),
  /** The share of its training steps that is done. */
  progress: z.number(),
});
export type Holder = z.infer<typeof holderSchema>;

export const isClaimFile = (name: string) => /^claim\.\d+$/.test(name);
const claimPath = (folder: string, number: number) => join(folder, `claim.${number}`);
const heldHere = new Set<string>();

function claimNumbers(folder: string): number[] {
  const names = existsSync(folder) ? readdirSync(folder).filter(isClaimFile) : [];
  return names.map((name) => Number(name.slice("claim.".length)));
}

const latestClaim = (folder: string) => Math.max(0, ...claimNumbers(folder));

function livingHolder(path: string): Holder | null {
  try {
    const holder = holderSchema.parse(JSON.parse(readFileSync(path, "utf8")));
    if (Date.now() - statSync(path).mtimeMs > STALE_MS) return null;
    if (holder.host !== hostname()) return holder;
    // A restarted container gives its new process the old one's id.
    if (holder.pid === process.pid) return heldHere.has(resolve(path)) ? holder : null;
    return isRunning(holder.pid) ? holder : null;
  } catch {
    return null;
  }
}

function isBeingWritten(path: string): boolean {
  const stats = statSync(path, { throwIfNoEntry: false });
  return stats?.size === 0 && Date.now() - stats.mtimeMs < HEARTBEAT_MS;
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === "EPERM";
  }
}

/** The living process that is working on a run, if any. */
export function holderOf(folder: string): Holder | null {
  return livingHolder(claimPath(folder, latestClaim(folder)));
}

/**
 * The right to work on a run's folder: the file `claim.N`, with N one more than that of the last dead claim.
 * Its creation is exclusive, so of two processes that find the same dead claim only one takes over.
 */
export class Claim {
  private readonly heartbeat = setInterval(() => this.beat(), HEARTBEAT_MS).unref();

  private constructor(
    private readonly folder: string,
    private readonly number: number,
    readonly holder: Holder,
  ) {}

  /** Null while another process holds the run. */
  static async take(folder: string): Promise<Claim | null> {
    await mkdir(folder, { recursive: true });
    const last = latestClaim(folder);
    if (livingHolder(claimPath(folder, last)) || isBeingWritten(claimPath(folder, last))) return null;
    const holder = { host: hostname(), pid: process.pid, startedAt: new Date().toISOString(), progress: 0 };
    const path = claimPath(folder, last + 1);
    try {
      writeFileSync(path, JSON.stringify(holder), { flag: "wx" });
    } catch (error) {
      if (codeOf(error) === "EEXIST") return null;
      throw explainWriteError(error, path);
    }
    heldHere.add(resolve(path));
    return new Claim(folder, last + 1, holder);
  }

  /** False once another process has taken this one for dead, as after a long suspension. */
  isHeld(): boolean {
    return latestClaim(this.folder) === this.number;
  }

  release(): void {
    clearInterval(this.heartbeat);
    heldHere.delete(resolve(claimPath(this.folder, this.number)));
    if (!this.isHeld()) return;
    for (const number of claimNumbers(this.folder).sort((a, b) => a - b)) {
      rmSync(claimPath(this.folder, number), { force: true });
    }
  }

  private beat(): void {
    const path = claimPath(this.folder, this.number);
    const draft = partialPath(path);
    try {
      if (!this.isHeld()) return;
      writeFileSync(draft, JSON.stringify(this.holder));
      renameSync(draft, path);
    } catch {
      // A missed heartbeat is harmless, and the run's own writes will report a full disk.
      rmSync(draft, { force: true });
    }
  }
}
