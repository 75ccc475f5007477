import { spawn } from "node:child_process";

const SIGNALS = ["SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM"] as const;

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

/** A thing that must not outlive this process, such as a child or a temporary folder. */
interface Temporary<Made> {
  make(): Made;
  /** It must do its work synchronously. It may return a promise that resolves once a killed child has exited. */
  cleanUp(made: Made): unknown;
  /** The command that a waiting shell runs after SIGKILL or a crash, when none of our code can. */
  lastResort(made: Made): readonly string[];
}

/** Makes a thing, and cleans it up once: when the returned function is called, on a signal, or at exit. */
export function makeTemporary<Made>({ make, cleanUp, lastResort }: Temporary<Made>): [Made, () => void] {
  // Listening comes first, so that a signal that arrives during `make` waits for the clean-up to be known.
  if (pending.size === 0) listen();
  try {
    const made = make();
    return [made, register(() => cleanUp(made), lastResort(made))];
  } finally {
    if (pending.size === 0) stopListening();
  }
}

function register(cleanUp: CleanUp, lastResort: readonly string[]): () => void {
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
