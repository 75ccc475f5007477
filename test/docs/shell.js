import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { promisify } from "node:util";
import { CLI } from "../harness/cli.js";
import { scratch } from "../harness/files.js";

const [bin, cache] = [scratch(), scratch()];

/** Puts a shell script on the PATH of the docs' commands. */
export function addProgram(name, script) {
  writeFileSync(join(bin, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
}
addProgram("vulnassay", `exec "${process.execPath}" "${CLI}" "$@"`);

const env = {
  PATH: bin + delimiter + process.env.PATH,
  NODE_OPTIONS: `--import=${new URL("no-network.js", import.meta.url)}`,
};
const NO_ENGINE = {
  VULNASSAY_CACHE: cache,
  HF_HUB_CACHE: cache,
  // A folder without libtorch stops any command that asks for the engine.
  VULNASSAY_TORCH: bin,
};

/** Runs commands as a reader would, with no network and by default no engine. It rejects at the first that fails. */
export function runShell(script, cwd, { hasEngine = false } = {}) {
  return promisify(execFile)("sh", ["-ec", script], { cwd, env: { ...(hasEngine ? process.env : NO_ENGINE), ...env } });
}
