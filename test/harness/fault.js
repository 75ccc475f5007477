// Preloaded into a command and its children by `faultEnv`, to interrupt them at a chosen write. Every file of a study
// is renamed into place, so renames mark its progress on a machine of any speed.
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { constants } from "node:os";
import { isMainThread, Worker } from "node:worker_threads";

const { file, nth = 1, action, share = 0.5, delayMs = 0, marker } = JSON.parse(process.env.VULNASSAY_TEST_FAULT);
const command = process.argv[1]?.endsWith("worker-main.js") ? process.ppid : process.pid;
const { renameSync } = fs;
const forever = () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);

function kill(pid) {
  process.kill(pid, "SIGKILL");
  if (pid !== process.pid) process.kill(process.pid, "SIGKILL");
}

/** From another thread, so that the kill may land in the middle of synchronous work. */
function killLater() {
  new Worker(`setTimeout(() => process.kill(${command}, "SIGKILL"), ${delayMs})`, { eval: true, env: {} });
}

const BEFORE = {
  "kill-mid-write": (partial) => {
    fs.truncateSync(partial, Math.floor(share * fs.statSync(partial).size));
    kill(command);
  },
  "disk-full": () => {
    throw Object.assign(new Error("ENOSPC: no space left on device"), { code: "ENOSPC" });
  },
  "read-only": (partial) => {
    const fault = { code: "EROFS", errno: -constants.errno.EROFS };
    throw Object.assign(new Error(`EROFS: read-only file system, rename '${partial}'`), fault);
  },
};
const AFTER = {
  kill: () => kill(command),
  "kill-later": killLater,
  "kill-engine": () => kill(process.pid),
  pause: forever,
};

/** With a marker, only the first process to get here acts. It leaves its Slurm task's name in the file. */
function isFirst() {
  if (!marker) return true;
  if (fs.existsSync(marker)) return false;
  fs.writeFileSync(`${marker}.new`, `${process.env.SLURM_ARRAY_JOB_ID}_${process.env.SLURM_ARRAY_TASK_ID}`);
  renameSync(`${marker}.new`, marker);
  return true;
}

if (isMainThread && !file) killLater();
const { rename } = fs.promises;
let seen = 0;
const isDue = (to) => file && new RegExp(file).test(to) && ++seen === nth && isFirst();
fs.promises.rename = async (from, to) => {
  const due = isDue(to);
  if (due) BEFORE[action]?.(from);
  await rename(from, to);
  if (due) AFTER[action]?.();
};
fs.renameSync = (from, to) => {
  const due = isDue(to);
  if (due) BEFORE[action]?.(from);
  renameSync(from, to);
  if (due) AFTER[action]?.();
};
syncBuiltinESMExports();
