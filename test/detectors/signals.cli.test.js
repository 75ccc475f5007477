import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, vi } from "vitest";
import { predict } from "../../src/index.js";
import { startCli } from "../harness/cli.js";
import { scratch, writeJsonl } from "../harness/files.js";

const data = writeJsonl(join(scratch(), "rows.jsonl"), [{ idx: 1, func: "void f(void) {}" }]);
const PATIENCE = { timeout: 60_000 };

/**
 * A stand-in for Cppcheck that ignores SIGTERM, runs the command `first`, starts a process of its own, notes both ids and
 * hangs. By default it first waits for its input to begin or end, by when the last resort against SIGKILL is in place.
 */
function hangingTool(first = "read -r _") {
  const [bin, tmp] = [scratch(), scratch()];
  const script = [
    "#!/bin/sh",
    '[ "$1" = --version ] && exec echo 1.0',
    'trap "" TERM',
    first,
    "sleep 100 &",
    'echo $$ $! > "$0.pids"',
    "wait",
  ];
  writeFileSync(join(bin, "cppcheck"), script.join("\n"), { mode: 0o755 });
  const pids = () => /(\d+) (\d+)\n/.exec(readFileSync(join(bin, "cppcheck.pids"), "utf8")).slice(1);
  const running = () => spawnSync("ps", ["-o", "stat=", "-p", pids().join()], { encoding: "utf8" }).stdout;
  return {
    env: { PATH: `${bin}:${process.env.PATH}`, TMPDIR: tmp },
    started: () => vi.waitFor(pids, PATIENCE),
    files: () => readdirSync(tmp),
    gone: () =>
      vi.waitFor(() => expect([running().replace(/Z.*|\s/g, ""), readdirSync(tmp)]).toEqual(["", []]), 10_000),
  };
}

describe("a command that is ended", () => {
  it.each([
    ["SIGINT", "cppcheck"],
    ["SIGHUP", "cppcheck"],
    ["SIGTERM", "run:cppcheck"],
    ["SIGKILL", "cppcheck"],
  ])("by %s dies of it, and leaves nothing of %s", async (signal, model) => {
    const tool = hangingTool();
    const { child, finished } = startCli(
      ["predict", "--model", model, "--data", data, "--out", join(scratch(), "p")],
      tool,
    );
    await tool.started();
    child.kill(signal);
    expect(await finished).toMatchObject({ signal, stderr: expect.not.stringContaining("error") });
    if (signal !== "SIGKILL") expect(tool.files()).toEqual([]);
    await tool.gone();
  });

  it("just as it starts a program leaves nothing of it", async () => {
    const tool = hangingTool('echo $$ $$ > "$0.pids"; kill $PPID');
    const args = ["predict", "--model", "run:cppcheck", "--data", data, "--out", join(scratch(), "p")];
    expect(await startCli(args, tool).finished).toMatchObject({ signal: "SIGTERM" });
    await tool.gone();
  });
});

describe("a program that uses the library", () => {
  const library = new URL("../../dist/index.js", import.meta.url);
  const resend = 'if (process.listenerCount("SIGTERM") === 1) process.removeAllListeners("SIGTERM").kill(process.pid)';

  it.each([
    ["has no listener", "", [null, "SIGTERM"]],
    ["exits in its listener", 'process.on("SIGTERM", () => process.exit(7));', [7, null]],
    ["listens once and carries on", 'process.once("SIGTERM", () => (process.exitCode = 8));', [8, null]],
    ["acts only if no one else listens", `process.on("SIGTERM", () => { ${resend} });`, [null, "SIGTERM"]],
  ])("and %s keeps its own way with a signal", async (_, listener, end) => {
    const tool = hangingTool();
    const source = `import { predict } from "${library}"; ${listener}
      await predict({ model: "cppcheck", data: "${data}" }).catch(() => {});`;
    const host = spawn(process.execPath, ["--input-type=module", "-e", source], {
      env: { ...process.env, ...tool.env },
    });
    await tool.started();
    host.kill("SIGTERM");
    expect(await once(host, "exit")).toEqual(end);
    await tool.gone();
  });

  it("is left no listener", async () => {
    const counts = () => ["SIGINT", "SIGTERM", "exit"].map((name) => process.listenerCount(name));
    const before = counts();
    await expect(predict({ model: "run:false", data })).rejects.toThrow(/exit status 1/);
    expect(counts()).toEqual(before);
  });
});
