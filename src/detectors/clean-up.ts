import { spawn } from "node:child_process";

const SIGNALS = ["SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM"] as const;

/** It must do its work synchronously. It may return a promise that resolves once a killed child has exited. */
type CleanUp = () => unknown;

const pending = new Set<CleanUp>();

/** The latest goes first, so that a tool has ended before its folder is removed. */
function finishAll(): Promise<unknown> {
  return Promise.all([...pending].reverse().map((finish) => finish()));
}

/**
 * This listener runs first and removes itself, so a host program's own listeners behave as usual and decide whether the
 * process ends. If there are none, the signal is sent again and has its default effect.
 */
function onSignal(signal: NodeJS.Signals): void {
  const finished = finishAll();
  if (process.listenerCount(signal) === 0) void finished.then(() => process.kill(process.pid, signal));
}

/**
 * Makes sure that `cleanUp` runs once: when the returned function is called, on a signal, or at exit. After SIGKILL or
 * a crash none of our code can run, so a waiting shell runs the command `lastResort` instead.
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
