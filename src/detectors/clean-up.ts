import { spawn } from "node:child_process";

const SIGNALS = ["SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM"] as const;

/** Does all its work before it returns. A promise tells when an ended child has left the table of processes. */
type CleanUp = () => unknown;

const pending = new Set<CleanUp>();

/** The latest goes first, so that a tool has ended before its folder is removed. */
function finishAll(): Promise<unknown> {
  return Promise.all([...pending].reverse().map((finish) => finish()));
}

/**
 * This listener runs first and is gone when it returns. So a host program's listeners see what they would without it,
 * and decide whether the process ends. If there is none, the signal is sent again and has its usual effect.
 */
function onSignal(signal: NodeJS.Signals): void {
  const finished = finishAll();
  if (process.listenerCount(signal) === 0) void finished.then(() => process.kill(process.pid, signal));
}

/**
 * Sees that `cleanUp` runs once: when the returned function is called, on a signal, or at exit. SIGKILL or a crash lets
 * none of our code run, so a shell waits for this process to vanish, and then runs the command `lastResort`.
 */
export function ensureCleanUp(cleanUp: CleanUp, lastResort: readonly string[]): () => void {
  const words = ["-c", 'read -r _; command -p "$@"', "sh", ...lastResort];
  const shell = spawn("/bin/sh", words, { detached: true, stdio: ["pipe", "ignore", "ignore"] });
  shell.on("error", () => {});
  const finish = () => {
    if (!pending.delete(finish)) return;
    try {
      return cleanUp();
    } finally {
      shell.kill("SIGKILL");
      if (pending.size === 0) stopListening();
    }
  };
  if (pending.size === 0) listen();
  pending.add(finish);
  return finish;
}

function listen(): void {
  for (const signal of SIGNALS) process.prependListener(signal, onSignal);
  process.on("exit", finishAll);
}

function stopListening(): void {
  for (const signal of SIGNALS) process.off(signal, onSignal);
  process.off("exit", finishAll);
}
