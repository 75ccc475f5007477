import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { Claim, isClaimed } from "../../src/support/claim.js";
import { scratch } from "../harness/files.js";
import { until } from "../harness/studies.js";

const LOCK = new URL("../../dist/support/claim.js", import.meta.url);

function inProcess(code, path) {
  const script = `import fs from "node:fs"; import { withLock } from "${LOCK}"; const path = process.argv[1]; ${code}`;
  return spawn(process.execPath, ["--input-type=module", "-e", script, path], { stdio: ["ignore", "pipe", "inherit"] });
}

function age(file, seconds) {
  const then = new Date(Date.now() - 1000 * seconds);
  utimesSync(file, then, then);
}

it("lets one process at a time hold a lock", async () => {
  const path = join(scratch(), "counter");
  writeFileSync(path, "0");
  const count = `for (let i = 0; i < 25; i++) await withLock(path, async () =>
    fs.promises.writeFile(path, String(Number(await fs.promises.readFile(path, "utf8")) + 1)));`;
  await Promise.all([1, 2, 3, 4].map(() => once(inProcess(count, path), "exit")));
  expect(readFileSync(path, "utf8")).toBe("100");
});

it("keeps the lock of a process that never yields alive, and frees it as soon as that is killed", async ({
  onTestFinished,
}) => {
  const folder = scratch();
  const path = join(folder, "audit.json");
  const block = `await withLock(path, async () => { fs.writeSync(1, "held"); Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0); });`;
  const holder = inProcess(block, path);
  onTestFinished(() => void holder.kill("SIGKILL"));
  await once(holder.stdout, "data");
  const file = join(folder, readdirSync(folder)[0]);
  age(file, 3600);
  await until(() => Date.now() - statSync(file).mtimeMs < 60_000);
  expect(await Claim.exclusive(path)).toBeNull();

  holder.kill("SIGKILL");
  await once(holder, "exit");
  (await Claim.exclusive(path)).release();
  expect(readdirSync(folder)).toEqual([]);
});

it("respects another machine's claim until its heartbeat stops", () => {
  const folder = scratch();
  const file = join(folder, ".run.json.00000000-4194305-1.0123abcd.claim");
  writeFileSync(file, "");
  age(file, 60);
  expect(isClaimed(join(folder, "run.json"))).toBe(true);
  age(file, 120);
  expect(isClaimed(join(folder, "run.json"))).toBe(false);
});

it("tells a holder that was taken for dead, and leaves its successor's claim alone", async () => {
  const folder = scratch();
  const path = join(folder, "run.json");
  const suspended = await Claim.exclusive(path);
  age(join(folder, readdirSync(folder)[0]), 3600);
  const successor = await Claim.exclusive(path);
  expect(suspended.isHeld()).toBe(false);
  suspended.release();
  expect(successor.isHeld()).toBe(true);
  successor.release();
});
