import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { expect, it } from "vitest";
import { studyStatus } from "../../src/study/study-status.js";
import { Claim } from "../../src/support/claim.js";
import { cli, cliJson, startCli } from "../harness/cli.js";
import { scratch } from "../harness/files.js";
import { encoder, everyNth, noisyLogits, rowsOf, saveStudy } from "../harness/saved-study.js";
import { endless, filesIn, quickStudy, until } from "../harness/studies.js";
import { toyData } from "../harness/toy-data.js";

const rows = { train: rowsOf(everyNth(100, 10)), valid: rowsOf(everyNth(20, 2)), test: rowsOf(everyNth(20, 2)) };
const logits = (set) => noisyLogits(rows[set].label, 1, set);

/** One epoch of 100 rows at length 128 took 600 s. */
async function savedStudy(others) {
  const folder = await saveStudy(scratch(), { rows, plan: [{ run: "done", settings: encoder(), logits }, ...others] });
  const record = join(folder, "runs/done/run.json");
  writeFileSync(record, JSON.stringify({ ...JSON.parse(readFileSync(record, "utf8")), seconds: 600 }));
  return folder;
}

function setRunning(folder, run, progress) {
  mkdirSync(join(folder, "runs", run), { recursive: true });
  writeFileSync(
    join(folder, "runs", run, "progress.json"),
    JSON.stringify({ formatVersion: 1, host: "node7", ...progress }),
  );
  return new Claim(join(folder, "runs", run, "run.json"));
}

it("scales a finished run's time by the epochs, rows and length of those to come", async () => {
  const folder = await savedStudy([
    { run: "done", settings: encoder({ strategy: "class-weights" }) },
    { run: "longer", settings: encoder({ epochs: 2, maxLength: 256 }) },
    // Undersampling keeps the 10 vulnerable rows and 30 benign ones.
    { run: "broken", settings: encoder({ strategy: "undersample" }), cause: "Out of \u001b[31mmemory." },
  ]);
  const status = await studyStatus(folder);
  expect(status).toMatchObject({ total: 3, done: 1, pending: 1, failed: 1, running: 0 });
  expect(status.runs.map(({ secondsLeft }) => Math.round(secondsLeft))).toEqual([0, 2400, 240]);
  const { stdout } = await cli(["status", folder]);
  expect(stdout).toContain("About 44 min 0 s left");
  expect(stdout).toContain("Failed: broken\n  Out of \\u001b[31mmemory.");
});

it("times a running run by its own pace, and divides the rest among the running", async () => {
  const others = [2, 3, 4].map((seed) => ({ run: `seed${seed}`, settings: encoder({ seed }) }));
  const folder = await savedStudy(others);
  const claims = ["seed2", "seed3"].map((run) => setRunning(folder, run, { share: 0.25, seconds: 300 }));
  const status = await studyStatus(folder);
  expect(status.runs[1]).toMatchObject({ state: "running", host: "node7", secondsLeft: 900 });
  // The fourth takes the mean of 600, 1200 and 1200 s.
  expect(status.secondsLeft).toBeCloseTo((900 + 900 + 1000) / 2);
  for (const claim of claims) claim.release();
});

it("follows a real study, changes nothing in it, and sees at once that it was killed", async ({ onTestFinished }) => {
  const out = scratch();
  const { child, finished } = startCli(endless(quickStudy(toyData(), out, "1,2")));
  onTestFinished(() => void child.kill("SIGKILL"));
  await until(() => filesIn(out).some((file) => /seed1.*\/progress\.json$/.test(file)));
  const status = await cliJson(["status", out]);
  expect(status).toMatchObject({ total: 5, done: 3, running: 1, pending: 1, secondsLeft: null });
  expect(status.runs[0]).toMatchObject({ state: "running", host: hostname() });

  child.kill("SIGKILL");
  await finished;
  const files = filesIn(out);
  expect((await cli(["status", out])).stdout).toMatch(/3 done, 2 pending\.\n.*Nothing is running/);
  expect(filesIn(out)).toEqual(files);
});

it("refuses a folder that holds no study", async () => {
  expect(await cli(["status", scratch()])).toMatchObject({ code: 2, stderr: expect.stringContaining("no study.json") });
});
