// Times `context` on the functions that a project's fix commits give, beside a checkout with Ctags and cflow.
// Usage: npm run bench -- speed/context REPOSITORY FIXES [--sample N]
// Every listed commit gets at least one row. The peer is timed on a seeded sample of N commits (default: 10), and
// scaled up. It indexes one revision for each commit, where `context` indexes the commit and its parent.
import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { mineRepository } from "../../dist/index.js";
import { hashOf } from "../../dist/support/hash.js";
import { hardware, scratch, target } from "../harness.js";

const { positionals, values } = parseArgs({
  allowPositionals: true,
  options: { sample: { type: "string", default: "10" } },
});
const [repository, fixes] = positionals;

/** Seconds on the clock and of CPU, and the peak in GB, of a command and its children. */
function measured(command, options) {
  const report = join(scratch, "time.txt");
  const run = spawnSync("/usr/bin/time", ["-o", report, "-f", "%e %U %S %M", ...command], options);
  if (run.status !== 0) throw new Error(`${command.join(" ")} failed: ${run.stderr}`);
  const [seconds, user, system, kilobytes] = readFileSync(report, "utf8").split(" ").map(Number);
  return { seconds, cpu: user + system, gigabytes: (kilobytes * 1024) / 1e9, output: String(run.stdout) };
}

const mined = join(scratch, "mined");
const manifest = await mineRepository({ repository, fixes, out: mined, doubtful: true });
const commits = manifest.commits.flatMap(({ commit }) => commit ?? []);
const rows = readFileSync(join(mined, "functions.jsonl"), "utf8");
// A commit that gave no function is still indexed, in search of this one.
const bare = commits.filter((commit) => !rows.includes(`"commit_id":"${commit}"`));
const standIns = bare.map((commit_id) => `${JSON.stringify({ commit_id, func: "int absent(void) {}", target: 0 })}\n`);
const data = join(scratch, "rows.jsonl");
writeFileSync(data, rows + standIns.join(""));

console.log(hardware());
const main = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));
const flags = ["--data", data, "--repos", repository, "--out", join(scratch, "out.jsonl"), "--json"];
const ours = measured([process.execPath, main, "context", ...flags], { maxBuffer: 1 << 28 });
const { found, rows: count } = JSON.parse(ours.output);
console.log(`${commits.length} commits: ${found} of ${count - bare.length} mined functions found`);
target(`${ours.seconds.toFixed(1)} s, ${ours.cpu.toFixed(1)} s of CPU`, "under 90 s", ours.seconds < 90);
target(`${ours.gigabytes.toFixed(2)} GB`, "under 1.5 GB", ours.gigabytes < 1.5);

const sample = commits.toSorted((a, b) => hashOf(a).localeCompare(hashOf(b))).slice(0, Number(values.sample));
const gitDir = String(execFileSync("git", ["-C", repository, "rev-parse", "--absolute-git-dir"])).trim();
const PEER = `git --git-dir="$1" archive "$2" | tar -x && ctags -R --languages=C,C++ . &&
  find . -name '*.c' -print0 | xargs -0 cflow --xref > calls.txt 2> /dev/null`;
const peer = sample.map((commit) => {
  const cwd = join(scratch, commit);
  mkdirSync(cwd);
  const time = measured(["sh", "-c", PEER, "sh", gitDir, commit], { cwd });
  rmSync(cwd, { recursive: true });
  return time;
});
const scaled = (key) => (peer.reduce((sum, time) => sum + time[key], 0) * commits.length) / sample.length;
console.log(
  `Checkout, Ctags and cflow, scaled up from ${sample.length} commits: ` +
    `${scaled("seconds").toFixed(0)} s, ${scaled("cpu").toFixed(0)} s of CPU`,
);
const [gain, cpuGain] = [scaled("seconds") / ours.seconds, scaled("cpu") / ours.cpu];
target(`${gain.toFixed(1)} times as fast, ${cpuGain.toFixed(1)} by CPU`, "5 or more", gain >= 5);
