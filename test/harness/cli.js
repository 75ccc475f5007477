import { spawn } from "node:child_process";
import { fileURLToPath } from "node:url";

export const CLI = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));

/** Starts the built command. `finished` resolves to its exit code and output. */
export function startCli(args, { env, cwd } = {}) {
  const child = spawn(process.execPath, [CLI, ...args.map(String)], { cwd, env: { ...process.env, ...env } });
  const output = { stdout: "", stderr: "" };
  for (const stream of ["stdout", "stderr"]) {
    child[stream].setEncoding("utf8").on("data", (text) => {
      output[stream] += text;
    });
  }
  const finished = new Promise((resolve) => child.on("close", (code, signal) => resolve({ code, signal, ...output })));
  return { child, output, finished };
}

export function cli(args, options) {
  return startCli(args, options).finished;
}

/** Runs a command with `--json` and returns its document, failing with its stderr unless it exits 0. */
export async function cliJson(args, options) {
  const { code, stdout, stderr } = await cli([...args, "--json"], options);
  if (code !== 0) throw new Error(`exit ${code}: ${stderr}`);
  return JSON.parse(stdout);
}
