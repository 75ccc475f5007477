import { type ChildProcess, spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { codeOf, InputError, messageOf, RunError } from "../support/errors.js";
import { makeTemporary } from "./clean-up.js";

interface ChildOptions {
  /** What errors call it. */
  name: string;
  /** What to tell a user who lacks it. */
  ifMissing: string;
  /** The seconds that it may go without writing a line. */
  timeout: number;
  /** The milliseconds that it gets to tidy up after SIGTERM, before it is killed. */
  grace?: number;
  input?: Iterable<string>;
  cwd?: string;
  /** The stream that carries its answers, by default stdout. With `stderr`, anything on stdout counts as progress. */
  answersOn?: "stdout" | "stderr";
  /** An error that this throws ends the program. */
  onLine(line: string): void;
}

const ERROR_TAIL_CHARS = 2000;

/** Ends a child and all that it started. If it is still running, the result resolves once it has exited. */
function endGroup(child: ChildProcess, grace: number): Promise<unknown> | undefined {
  if (child.pid === undefined) return;
  try {
    process.kill(-child.pid, "SIGTERM");
    // This blocks, since it may be the last thing that this process does.
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, grace);
    process.kill(-child.pid, "SIGKILL");
  } catch {
    // None of the group is left.
  }
  if (child.exitCode === null && child.signalCode === null) return new Promise((resolve) => child.on("exit", resolve));
}

/** Runs a program to its end, without a shell, and hands over each line that it writes. A crash or a hang is an error. */
export function runChild([program, ...args]: readonly string[], options: ChildOptions): Promise<void> {
  const { name, ifMissing, timeout, grace = 0, input = [], cwd, answersOn = "stdout", onLine } = options;
  // VULNASSAY_API_KEY is for the endpoint alone. Python would otherwise hold its lines back, and decode by the locale.
  const env = { ...process.env, VULNASSAY_API_KEY: undefined, PYTHONUNBUFFERED: "1", PYTHONUTF8: "1" };
  return new Promise((resolve, reject) => {
    const [child, end] = makeTemporary({
      // It leads a group of its own, so that whatever it starts can be ended with it.
      make: () => spawn(program, args, { cwd, env, detached: true }),
      cleanUp: (started) => endGroup(started, grace),
      lastResort: ({ pid }) => (pid === undefined ? ["true"] : ["kill", "-s", "KILL", "--", String(-pid)]),
    });
    let errors = "";
    let hasFailed = false;
    const withErrors = (message: string) =>
      new RunError(errors.trim() ? `${message} It last wrote:\n${errors.trim()}` : message);
    const fail = (error: unknown) => {
      hasFailed = true;
      clearTimeout(watch);
      end();
      // A process that it started may hold these open.
      for (const stream of [child.stdin, child.stdout, child.stderr]) stream.destroy();
      reject(error);
    };
    const watch = setTimeout(
      () =>
        fail(
          withErrors(`${name} gave no answer for ${timeout} s, and was ended. If it is only slow, raise --timeout.`),
        ),
      1000 * timeout,
    );
    child[answersOn === "stdout" ? "stderr" : "stdout"].setEncoding("utf8").on("data", (text: string) => {
      if (answersOn === "stderr" && !hasFailed) watch.refresh();
      errors = (errors + text).slice(-ERROR_TAIL_CHARS);
    });
    createInterface({ input: child[answersOn] }).on("line", (line) => {
      try {
        if (hasFailed || line.trim() === "") return;
        watch.refresh();
        onLine(line);
      } catch (error) {
        fail(error);
      }
    });
    // A broken pipe is ignored: a program that stops reading early is judged by its exit status.
    Readable.from(input).pipe(child.stdin.on("error", () => {}));
    child.on("error", (error) =>
      fail(new InputError(codeOf(error) === "ENOENT" ? ifMissing : `Cannot start ${name}: ${messageOf(error)}.`)),
    );
    child.on("close", (code, signal) => {
      clearTimeout(watch);
      end();
      if (code === 0) resolve();
      else reject(withErrors(`${name} failed, with ${signal ? `the signal ${signal}` : `exit status ${code}`}.`));
    });
  });
}
