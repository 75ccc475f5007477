import { readFileSync, readlinkSync } from "node:fs";
import { hostname } from "node:os";
import { codeOf } from "./errors.js";
import { hashOf } from "./hash.js";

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

/** Where a process id has one meaning. Containers may share a host's name and not its processes. */
const MACHINE = hashOf([hostname(), fromProc(() => readlinkSync("/proc/self/ns/pid"))]).slice(0, 8);

/** Names this process among those of all machines, in text that fits a file's name. */
export const OWN_MARK = [MACHINE, process.pid, describeProcess(process.pid)?.startedAt ?? 0].join("-");

/** True when the marked process is known to have ended. Of another machine's, nothing is known. */
export function hasEnded(mark: string): boolean {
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
