import { randomBytes, randomInt } from "node:crypto";
import {
  closeSync,
  existsSync,
  fstatSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { hostname } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Worker } from "node:worker_threads";
import { codeOf, InputError } from "./errors.js";
import { explainWriteError, isPartial } from "./files.js";
import { hashOf } from "./hash.js";

const HEARTBEAT_MS = 5000;
/** A claim is dead after this long without a heartbeat, and at once if its process on this machine is gone. */
const STALE_MS = 90_000;

const CLAIM_NAME = /^\.(?<target>.+)\.(?<mark>[0-9a-f]{8}-\d+-\d+)\.[0-9a-f]{8}\.claim$/;

/** The heartbeat runs in its own thread, since an audit or a baseline can keep the main one busy for minutes. */
const HEART = `
const { utimes } = require("node:fs");
let files = [];
require("node:worker_threads").parentPort.on("message", (held) => (files = held));
setInterval(() => files.forEach((file) => utimes(file, new Date(), new Date(), () => {})), ${HEARTBEAT_MS});`;

const held = new Set<string>();
let heart: Worker | undefined;

function updateHeart(): void {
  heart ??= new Worker(HEART, { eval: true, execArgv: [] });
  heart.unref();
  heart.postMessage([...held]);
}

export function isClaimFile(name: string): boolean {
  return CLAIM_NAME.test(name);
}

function claimsOn(path: string): { file: string; alive: boolean }[] {
  const folder = resolve(dirname(path));
  return (existsSync(folder) ? readdirSync(folder) : []).flatMap((name) => {
    const parts = CLAIM_NAME.exec(name)?.groups;
    if (parts?.target !== basename(path)) return [];
    const file = join(folder, name);
    return [{ file, alive: !hasEnded(parts.mark) && Date.now() - lastBeat(file) < STALE_MS }];
  });
}

/** Opening the file, unlike `stat`, makes an NFS client ask the server. */
function lastBeat(file: string): number {
  try {
    const descriptor = openSync(file, "r");
    const { mtimeMs } = fstatSync(descriptor);
    closeSync(descriptor);
    return mtimeMs;
  } catch (error) {
    if (codeOf(error) === "ENOENT" || codeOf(error) === "ESTALE") return 0;
    throw error;
  }
}

/** Whether a living process has a claim on `path`. */
export function isClaimed(path: string): boolean {
  return claimsOn(path).some(({ alive }) => alive);
}

/** A process's sign that it is at work on a path: an empty, hidden file beside it, which names the process. */
export class Claim {
  private readonly file: string;

  /** Claims `path` beside any others. */
  constructor(private readonly path: string) {
    this.file = resolve(dirname(path), `.${basename(path)}.${OWN_MARK}.${randomBytes(4).toString("hex")}.claim`);
    try {
      mkdirSync(dirname(this.file), { recursive: true });
      writeFileSync(this.file, "");
    } catch (error) {
      throw explainWriteError(error, path);
    }
    held.add(this.file);
    updateHeart();
  }

  /** The only claim on `path`, or null while there is another. Of two that claim at once, the later sees the earlier. */
  static async exclusive(path: string): Promise<Claim | null> {
    while (!isClaimed(path)) {
      const claim = new Claim(path);
      if (claim.isAlone()) return claim;
      claim.release();
      await sleep(randomInt(50));
    }
    return null;
  }

  /** Whether no other claim is alive. Dead claims are removed, so that a suspended holder later sees that it lost. */
  isAlone(): boolean {
    const others = claimsOn(this.path).filter(({ file }) => file !== this.file);
    for (const { file, alive } of others) if (!alive) rmSync(file, { force: true });
    return others.every(({ alive }) => !alive);
  }

  /** False once another process has taken this one for dead. */
  isHeld(): boolean {
    return existsSync(this.file);
  }

  release(): void {
    held.delete(this.file);
    updateHeart();
    rmSync(this.file, { force: true });
  }
}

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

/** A new volume holds `lost+found`, and a folder that macOS has shown holds `.DS_Store`. */
export const SYSTEM_ENTRIES = ["lost+found", ".DS_Store"];

/** The entries of an output folder, less any that the system, a killed write or a claim left. */
export function folderEntries(folder: string): string[] {
  if (!existsSync(folder)) return [];
  if (!statSync(folder).isDirectory()) throw new InputError(`${folder} is a file. Give --out a folder.`);
  return readdirSync(folder).filter((name) => !isPartial(name) && !isClaimFile(name) && !SYSTEM_ENTRIES.includes(name));
}

/** Linux's account of a process. Other systems have none, and Linux may hide other users' processes. */
function fromProc(read: () => string): string {
  try {
    return read();
  } catch {
    return "";
  }
}

function describeProcess(pid: number): { state: string; startedAt: string } | null {
  const stat = fromProc(() => readFileSync(`/proc/${pid}/stat`, "utf8"));
  const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  return stat ? { state: fields[0], startedAt: fields[19] } : null;
}

/** Identifies the space in which a process id is unique. Containers may share a host's name but not its processes. */
const MACHINE = hashOf([hostname(), fromProc(() => readlinkSync("/proc/self/ns/pid"))]).slice(0, 8);

/** Names this process among those of all machines, in text that fits a file's name. */
const OWN_MARK = [MACHINE, process.pid, describeProcess(process.pid)?.startedAt ?? 0].join("-");

/** True when the marked process is known to have ended. Of another machine's, nothing is known. */
function hasEnded(mark: string): boolean {
  const [machine, pid, startedAt] = mark.split("-");
  if (machine !== MACHINE) return false;
  try {
    process.kill(Number(pid), 0);
  } catch (error) {
    if (codeOf(error) === "ESRCH") return true;
  }
  const found = describeProcess(Number(pid));
  return found !== null && (found.state === "Z" || found.startedAt !== startedAt);
}
