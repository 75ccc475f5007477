import { execFileSync, spawnSync } from "node:child_process";
import {
  appendFileSync,
  cpSync,
  existsSync,
  mkdirSync,
  readFileSync,
  rmSync,
  statfsSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, it } from "vitest";
import { Random } from "../../src/support/random.js";
import { cli, cliJson, startCli } from "../harness/cli.js";
import { scratch } from "../harness/files.js";
import { startHub } from "../harness/hub-server.js";
import {
  endless,
  faultEnv,
  filesIn,
  leftoversIn,
  logOf,
  quickStudy,
  recordsIn,
  repoOf,
  resultsIn,
  runFolder,
  until,
} from "../harness/studies.js";
import { QUICK, toyData } from "../harness/toy-data.js";

const readJson = (...path) => JSON.parse(readFileSync(join(...path), "utf8"));
const stateOf = (seed) => new RegExp(`seed${seed}_.*/state\\.`);

it("ends with the same predictions after SIGKILL at 20 random points", async () => {
  const recipe = ["--strategy", "baseline", "--seed", "1,2", "--epochs", 1, "--max-length", 24, "--batch-size", 16];
  const study = (out) => ["study", ...recipe, "--threads", 1, "--out", out];
  const [alone, killed] = [scratch(), scratch()];
  const expected = await cliJson(study(alone));

  const random = new Random("kills");
  const inside = (file, nth = 1) => ({ file, nth, action: "kill-mid-write", share: random.int(100) / 100 });
  const after = (file, nth = 1) => ({ file, nth, action: "kill-later", delayMs: random.int(30) });
  const training = (seed) => [after, inside, after].map((at) => at(stateOf(seed), 2 + random.int(10)));
  const points = [
    { delayMs: random.int(300) },
    inside(/study\.json$/),
    inside(/rows\//, 1 + random.int(4)),
    after(/rows\//, 4),
    inside(/audit\.json$/),
    inside(/length_.*\/logits/, 1 + random.int(4)),
    after(/metrics_.*\/run\.json$/),
    ...training(1),
    inside(/seed1_.*\/predictions/, 1 + random.int(4)),
    { file: /seed1_.*\/run\.json$/, action: "kill" },
    ...training(2),
    inside(/seed2_.*\/losses\.json$/),
    inside(/seed2_.*\/run\.json$/),
    inside(/summary\.json$/),
    after(/runs\.csv$/),
    inside(/report\.html$/),
  ];
  expect(points).toHaveLength(20);
  const resume = [...study(killed), "--save-every", 0];
  for (const point of points) {
    const { signal, stderr } = await cli(resume, { env: faultEnv(point) });
    expect(signal, `${point.file} ${stderr}`).toBe("SIGKILL");
    expect(stderr).not.toMatch(/Waiting|another process/);
  }
  const summary = await cliJson(resume);

  expect(Object.keys(resultsIn(alone))).toHaveLength(5 * 2 * 4 + 2);
  expect(resultsIn(killed)).toEqual(resultsIn(alone));
  expect(summary.best).toEqual(expected.best);
  expect(filesIn(killed)).toEqual(filesIn(alone));
  for (const run of [/seed1/, /seed2/]) {
    const steps = [...logOf(killed, run).matchAll(/resuming after step (\d+) of 126/g)].map((match) =>
      Number(match[1]),
    );
    expect(new Set(steps.filter((step) => step < 126)).size).toBeGreaterThanOrEqual(3);
  }
}, 900_000);

describe("a study of toy data", () => {
  const [data, reference] = [toyData(), scratch()];
  const study = (out, ...flags) => quickStudy(data, out, "1,2", ...flags);
  const expectComplete = (out) => {
    expect(resultsIn(out)).toEqual(resultsIn(reference));
    expect(leftoversIn(out)).toEqual([]);
  };
  const copyOfReference = () => {
    const out = scratch();
    cpSync(reference, out, { recursive: true });
    return out;
  };
  beforeAll(() => cliJson(study(reference)));

  it("reuses every finished run in a widened grid", async () => {
    const out = copyOfReference();
    const { plan } = await cliJson(quickStudy(data, out, "3,2,1"));
    expect(plan).toMatchObject({ distinct: 3, done: 3 });
    expect(recordsIn(out)).toMatchObject(recordsIn(reference));
    expect(Object.keys(recordsIn(out))).toHaveLength(3 + 3);
  });

  it("reuses no result once a row of its data has changed", async () => {
    const changed = toyData();
    appendFileSync(join(changed, "train.jsonl"), '{"idx": 999, "func": "int f() {}", "target": 0}\n');
    const refused = await cli(quickStudy(changed, copyOfReference(), "1,2"));
    expect(refused).toMatchObject({ code: 2, stderr: expect.stringMatching(/other data.*train/) });

    const out = scratch();
    const { runs } = await cliJson(quickStudy(changed, out, 1));
    expect(runs.filter(({ run }) => existsSync(join(reference, "runs", run)))).toEqual([]);
  });

  it("records a failed run, goes on, exits 1, and resumes that run with the same command", async () => {
    const out = scratch();
    const command = study(out, "--save-every", 0);
    const failed = await cli(command, { env: faultEnv({ file: stateOf(1), nth: 7, action: "kill-engine" }) });
    expect(failed).toMatchObject({ code: 1, stderr: expect.stringContaining("1 of the runs failed") });
    expect(readJson(out, "summary.json").plan).toMatchObject({ done: 1, failed: 1 });
    expect(readJson(runFolder(out, /seed1/), "failure.json").cause).toMatch(/SIGKILL.*memory/);
    expect(logOf(out, /seed1/)).toMatch(/"seed":1.*\nlibtorch .* on cpu.*\nfailed after .*7 of 40 steps.*SIGKILL/);

    const progress = join(runFolder(out, /seed1/), "progress.json");
    writeFileSync(progress, JSON.stringify({ ...readJson(progress), seconds: 5000 }));
    await cliJson(command);
    expect(logOf(out, /seed1/)).toContain("resuming after step 7 of 40");
    expect(readJson(runFolder(out, /seed1/), "run.json").seconds).toBeGreaterThan(5000);
    expectComplete(out);
  });

  it("stops at a write that finds the disk full, and goes on when there is room", async () => {
    const out = scratch();
    const command = study(out, "--save-every", 0);
    const { code, stderr } = await cli(command, { env: faultEnv({ file: stateOf(1), nth: 3, action: "disk-full" }) });
    expect(code).toBe(1);
    expect(stderr).toMatch(/error: The disk is full: could not write .*state.*\. Free some space.*\n$/);
    expect(filesIn(out).filter((file) => file.includes("seed2"))).toEqual([]);
    const finished = recordsIn(out);
    await cliJson(command);
    expect(recordsIn(out)).toMatchObject(finished);
    expectComplete(out);
  });

  it("spoils no finished run on a real disk that fills up or turns read-only", async ({ skip, onTestFinished }) => {
    const disk = scratch();
    if (spawnSync("mount", ["-t", "tmpfs", "-o", "size=16m", "tmpfs", disk]).status !== 0) skip("cannot mount a tmpfs");
    onTestFinished(() => execFileSync("umount", [disk]));
    const out = join(disk, "study");
    cpSync(reference, out, { recursive: true });
    rmSync(runFolder(out, /seed2/), { recursive: true });
    const finished = recordsIn(out);
    // With no room at all, with room for records but not for a saved state, and with room for one state but not two.
    for (const room of [0, 100_000, 2_000_000]) {
      rmSync(join(disk, "ballast"), { force: true });
      const { bavail, bsize } = statfsSync(disk);
      writeFileSync(join(disk, "ballast"), Buffer.alloc(bavail * bsize - room));
      const { code, stderr } = await cli(study(out, "--save-every", 0));
      expect(code).toBe(1);
      expect(stderr).toMatch(/error: The disk is full: could not write .*\n$/);
      expect(recordsIn(out)).toEqual(finished);
    }
    rmSync(join(disk, "ballast"));
    await cliJson(study(out));
    expectComplete(out);

    execFileSync("mount", ["-o", "remount,ro", disk]);
    for (const command of [study(out), study(join(out, "new")), ["report", out]]) {
      const { code, stderr } = await cli(command);
      expect(code).toBe(1);
      expect(stderr).toMatch(
        new RegExp(`^error: Could not write ${out}/[\\w/]+\\.json: .*read-only file system.*\n$`, "m"),
      );
    }
  });

  it("starts in a fresh volume", async () => {
    const out = scratch();
    mkdirSync(join(out, "lost+found"));
    expect((await cli(["study", "--data", data, "--model", "length", "--out", out])).code).toBe(0);
  });

  it("keeps its best epoch across a resume", async () => {
    const train = (out) => [
      "train",
      "--data",
      data,
      ...QUICK.with(3, 5),
      "--keep-epoch",
      "best-f1",
      "--threads",
      1,
      "--out",
      out,
    ];
    const [alone, killed] = [scratch(), scratch()];
    const { training } = await cliJson(train(alone));
    expect(training.keptEpoch).toBeLessThan(5);
    const resume = [...train(killed), "--save-every", 0];
    // At the last step of the best epoch, before it is scored, and then three steps into the next.
    for (const nth of [20 * training.keptEpoch, 3]) {
      expect((await cli(resume, { env: faultEnv({ file: /state\./, nth, action: "kill" }) })).signal).toBe("SIGKILL");
    }
    expect((await cliJson(resume)).training).toEqual(training);
    expect(resultsIn(killed)).toEqual(resultsIn(alone));
  });

  it("keeps to a hub model's commit when its main branch moves, but follows a changed folder", async ({
    onTestFinished,
  }) => {
    const { model } = await cliJson(["train", "--data", data, ...QUICK, "--threads", 1, "--out", scratch()]);
    const [first, second] = ["a", "b"].map((digit) => digit.repeat(40));
    const hub = await startHub({ "lab/encoder": repoOf(model, first) });
    onTestFinished(hub.close);
    const options = { env: hub.env(scratch()) };
    const studyOf = (name, out, seeds) => quickStudy(data, out, seeds).map((word) => (word === "tiny" ? name : word));
    const revisionsIn = (out) => Object.values(recordsIn(out)).flatMap((text) => JSON.parse(text).modelRevision ?? []);

    const out = scratch();
    await cliJson(studyOf("lab/encoder", out, 1), options);
    hub.repos["lab/encoder"].commit = second;
    await cliJson(studyOf("lab/encoder", out, "1,2"), options);
    expect(revisionsIn(out)).toEqual([first, first]);

    const local = scratch();
    await cliJson(studyOf(model, local, 1));
    rmSync(join(model, "vulnassay.json"));
    writeFileSync(
      join(model, "config.json"),
      JSON.stringify({ ...readJson(model, "config.json"), layer_norm_eps: 1e-3 }),
    );
    expect(await cli(studyOf(model, local, 1))).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("--replace"),
    });
  });

  it("stops at Ctrl-C and leaves no child", async () => {
    const processes = () =>
      execFileSync("ps", ["-A", "-o", "pid=,ppid=,stat="], { encoding: "utf8" })
        .trim()
        .split("\n")
        .map((line) => line.trim().split(/\s+/))
        .filter(([, , state]) => !state.startsWith("Z"));
    const out = scratch();
    const { child, finished } = startCli(endless(study(out, "--jobs", 2, "--save-every", 0)));
    await until(() => stateOf(1).test(filesIn(out).join("\n")));
    const children = processes().flatMap(([pid, parent]) => (Number(parent) === child.pid ? [pid] : []));
    expect(children).toHaveLength(2);
    child.kill("SIGINT");
    expect((await finished).signal).toBe("SIGINT");
    await until(() => processes().every(([pid]) => !children.includes(pid)));
    expect(await cliJson(["status", out])).toMatchObject({ running: 0, failed: 0 });
  });
});
