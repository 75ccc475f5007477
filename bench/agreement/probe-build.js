// Rewrites every function in a copy of a C project, and runs the project's own build and tests there.
// Usage: npm run bench -- agreement/probe-build FOLDER 'SHELL COMMAND' [REWRITE TO LEAVE OUT]...
import { spawnSync } from "node:child_process";
import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { target } from "../harness.js";
import { importFromTests } from "../import-from-tests.js";

const { rewriteSource } = await importFromTests("probe/rewrite-source.js");

const [folder, command, ...without] = process.argv.slice(2);
if (!command)
  throw new Error("Usage: npm run bench -- agreement/probe-build FOLDER 'SHELL COMMAND' [REWRITE TO LEAVE OUT]...");

const copy = mkdtempSync(join(tmpdir(), "vulnassay-probe-"));
cpSync(folder, copy, { recursive: true, preserveTimestamps: true });
const counts = {};
for (const entry of readdirSync(copy, { recursive: true, withFileTypes: true })) {
  if (!entry.isFile() || !/\.[ch]$/.test(entry.name)) continue;
  const path = join(entry.parentPath, entry.name);
  const source = readFileSync(path, "latin1").replaceAll("\r\n", "\n");
  const rewritten = await rewriteSource(source, { seed: 1, without, counts });
  if (rewritten !== source) writeFileSync(path, rewritten, "latin1");
}
console.table(counts);

const { status, stdout } = spawnSync(`(${command}) 2>&1`, {
  cwd: copy,
  shell: true,
  encoding: "utf8",
  maxBuffer: 1 << 30,
});
console.log(stdout.trimEnd().split("\n").slice(-12).join("\n"));
target(`the command exited ${status}`, "0", status === 0);
if (status === 0) rmSync(copy, { recursive: true });
else console.log(`The rewritten copy is in ${copy}`);
