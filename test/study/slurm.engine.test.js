import { appendFileSync, cpSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { afterAll, afterEach, beforeAll, describe, expect, it } from "vitest";
import { secondsOf } from "../../src/settings/time-limit.js";
import { allocationOf } from "../../src/study/slurm/job-commands.js";
import { planSubmission } from "../../src/study/slurm/submit-study.js";
import { cli, cliJson } from "../harness/cli.js";
import { scratch } from "../harness/files.js";
import { startHub } from "../harness/hub-server.js";
import { CAN_RUN_SLURM, startCluster } from "../harness/slurm-cluster.js";
import { faultEnv, filesIn, leftoversIn, logOf, quickStudy, repoOf, resultsIn, until } from "../harness/studies.js";
import { QUICK, toyData } from "../harness/toy-data.js";

const data = toyData();
const summaryIn = (out) => JSON.parse(readFileSync(join(out, "summary.json"), "utf8"));

it("reads each of Slurm's forms of time", () => {
  const forms = { 90: 5400, "2:30": 150, "4:00:00": 14_400, "2-0": 172_800, "1-2:30": 95_400, "1-00:00:05": 86_405 };
  for (const [time, seconds] of Object.entries(forms)) expect(secondsOf(time)).toBe(seconds);
  for (const time of ["4h", "", "1:2:3:4", "-5", "NOT_SET"]) expect(secondsOf(time)).toBeNaN();
  const property = fc.property(fc.nat(86_399), fc.nat(99), (seconds, days) => {
    const clock = new Date(1000 * seconds).toISOString().slice(11, 19);
    return secondsOf(`${days}-${clock}`) === days * 86_400 + seconds && secondsOf(clock) === seconds;
  });
  fc.assert(property, { seed: 1 });
});

describe("without a cluster", () => {
  const noSlurm = { env: { PATH: scratch() } };

  it("shows the commands in a dry run, and writes nothing", async () => {
    const out = join(scratch(), "100% sure");
    const file = join(scratch(), "study.yaml");
    writeFileSync(file, "runner: slurm\nslurm-gpus: a100:2\nslurm-time: 240\nslurm-option: ['--mail-type=END,FAIL']\n");
    const flags = ["--slurm-partition", "gpu", "--slurm-concurrency", 8, "--slurm-summary-option=--partition=cpu"];
    const command = ["study", file, "--preset", "paper", "--data", "sample", "--out", out, ...flags, "--dry-run"];
    const { plan, sbatch } = await cliJson(command, noSlurm);
    expect(plan).toEqual({ runs: 810, distinct: 324 });
    // 324 runs and 3 baselines, two to a task.
    const shared = ["--partition=gpu", "--time=240", "--mail-type=END,FAIL", "--requeue"];
    expect(sbatch.array).toEqual(expect.arrayContaining([...shared, "--array=0-163%8", "--gres=gpu:a100:2"]));
    expect(sbatch.array).toContain(`--output=${out.replace("%", "%%")}/slurm/ID/task-%a.log`);
    expect(sbatch.summary).toEqual(expect.arrayContaining([...shared, "--dependency=afterany:ARRAY"]));
    expect(sbatch.summary.findLast((option) => option.startsWith("--partition"))).toBe("--partition=cpu");
    expect(sbatch.summary.join(" ")).not.toContain("--gres");
    expect(existsSync(out)).toBe(false);
  });

  it.each([
    [["--runner", "slurm"], "scontrol is not on PATH"],
    [["--slurm-gpus", 1], "--slurm-gpus needs --runner slurm"],
    [["--runner", "slurm", "--slurm-time", "4h"], "hours:minutes:seconds"],
  ])("refuses %j", async (flags, message) => {
    const out = join(scratch(), "out");
    const result = await cli(quickStudy(data, out, 1, ...flags), noSlurm);
    expect(result).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
    expect(existsSync(out)).toBe(false);
  });

  it.each([
    [{ slurmOption: "--array=1-5" }, "cannot take"],
    [{ slurmOption: "-A lab" }, "one long option"],
    [{ slurmGpus: "1", device: "cpu" }, "train on the CPU"],
    [{ slurmOption: "--gpus=1", device: "cpu" }, "train on the CPU"],
    [{ slurmGpus: "1", device: "cuda:1" }, "needs 2 GPUs"],
    [{ slurmOption: "--gres=gpu:1", device: "cuda:1" }, "needs 2 GPUs"],
    [{ slurmGpus: "1", slurmOption: "--gres=gpu:2" }, "both ask for GPUs"],
  ])("refuses %j", (settings, message) => expect(planSubmission({ data, ...settings })).rejects.toThrow(message));

  // The forms are those of sbatch's manual.
  it.each([
    [{ slurmGpus: "a100:1", slurmOption: ["--gres=lscratch:50"] }, "gpu:a100:1,lscratch:50", 1],
    [{ device: ["cuda"], slurmOption: ["--gres=gpumem:20G"] }, "gpu:1,gpumem:20G", 1],
    [{ slurmOption: ["--gres=gpu:4", "--gres=tmp:10G"] }, "gpu:4,tmp:10G", 4],
    [{ device: ["cuda"], slurmOption: ["--gres=gpu:a100:2,gpu:1g.5gb"] }, "gpu:a100:2,gpu:1g.5gb", 3],
    [{ slurmOption: ["--gres=gpu:v100"] }, "gpu:v100", 1],
    [{ slurmOption: ["--gres=shard:8"] }, "shard:8", 1],
    [{ slurmOption: ["--gpus=volta:3,kepler:1"] }, null, 4],
    [{ slurmOption: ["--gpus-per-node=2"] }, null, 2],
    [{ slurmOption: ["--gpus-per-socket=2", "--sockets-per-node=2"] }, null, 4],
  ])("asks for %j in one --gres, and trains on each GPU", async (settings, gres, gpus) => {
    const { sbatch } = await planSubmission({ data, ...settings });
    expect(sbatch.array.filter((option) => option.startsWith("--gres"))).toEqual(gres ? [`--gres=${gres}`] : []);
    expect(allocationOf({ device: ["auto"], ...settings })).toMatchObject({
      device: ["cuda:0", "cuda:1", "cuda:2", "cuda:3"].slice(0, gpus),
      jobs: gpus,
    });
  });
});

describe.skipIf(!CAN_RUN_SLURM)("on a real cluster", () => {
  let cluster;
  const folder = scratch();
  beforeAll(async () => {
    cluster = await startCluster(folder, { maxArraySize: 2 });
  });
  afterEach(() => cluster.cancelAll());
  afterAll(() => cluster?.stop());
  const submit = (command, { env, cwd } = {}) =>
    cliJson([...command, "--runner", "slurm"], { env: { ...cluster.env, ...env }, cwd });
  const status = (out) => cliJson(["status", out], { env: cluster.env });

  it("equals the local runner, offline, from awkward paths, with a task requeued midway", async () => {
    const { model } = await cliJson(["train", "--data", data, ...QUICK, "--threads", 1, "--out", scratch()]);
    const hub = await startHub({ "lab/encoder": repoOf(model, "a".repeat(40)) });
    const cwd = join(scratch(), `a b 'c' "d" $(touch e) %j`);
    mkdirSync(cwd);
    cpSync(data, join(cwd, "my data"), { recursive: true });
    const study = (out) => [
      "study",
      "--data",
      "my data",
      ...QUICK.with(1, "lab/encoder"),
      "--strategy",
      "baseline",
      "--seed",
      "1,2",
      // It is part of each run's id, so a task that lost it would find none of its runs.
      "--language",
      "c",
      "--out",
      out,
    ];
    const [local, out, marker] = [scratch(), join(cwd, "it's 100%a"), join(scratch(), "paused")];
    const env = { ...hub.env(scratch()), OMP_NUM_THREADS: "2" };
    // The last task has the array's own job id, so a careless requeue of it would restart them all.
    const pause = faultEnv({ file: /seed1_.*\/state\./, nth: 9, action: "pause", marker });
    const command = [
      ...study("it's 100%a"),
      "--save-every",
      0,
      "--slurm-time",
      30,
      "--slurm-cpus",
      1,
      "--keep-models",
      "best",
    ];
    try {
      const submission = await submit(command, { env: { ...env, ...pause }, cwd });
      const asked = hub.requests.length;
      expect(submission).toMatchObject({
        runs: { submitted: 5 },
        array: { tasks: 2 },
        device: ["cpu"],
        precision: "fp32",
      });

      await until(() => existsSync(marker));
      expect((await status(out)).runs[0].state).toBe("running");
      await cluster.run("scancel", "--batch", "--signal=USR1", readFileSync(marker, "utf8"));
      await cluster.drained();
      expect(hub.requests).toHaveLength(asked);

      const logOfJob = (name) => readFileSync(join(submission.logs, `${name}.log`), "utf8");
      expect(logOfJob("task-0")).toMatch(/^Training on the CPU in fp32\./);
      expect(logOfJob("task-1")).toMatch(/REQUEUE.*resuming after step 9 of 40/s);
      expect(logOfJob("task-0") + logOfJob("task-1")).not.toContain("report.html");
      expect(logOfJob("summary")).toMatch(/best lab\/encoder model .* is in /);
      expect(await cluster.run("scontrol", "show", "job", `${submission.array.id}_0`)).toContain("Restarts=0");

      const expected = await cliJson([...study(local), "--threads", 1, "--precision", "fp32"], { env, cwd });
      expect(resultsIn(out)).toEqual(resultsIn(local));
      expect(summaryIn(out).best).toEqual(expected.best);
      expect(logOf(out, /seed2/)).toContain("threads: 1,");
      expect(leftoversIn(out)).toEqual([]);
      expect(filesIn(out)).toContain("report.html");
      expect(filesIn(cwd).filter((file) => !file.includes("/"))).toEqual(["it's 100%a", "my data"]);
    } finally {
      await hub.close();
    }
  }, 600_000);

  it("submits a run once, however often it is asked, and only what a wider grid adds", async () => {
    const out = scratch();
    const study = (seeds) => quickStudy(data, out, seeds, "--slurm-partition", "closed");
    const both = await Promise.all([submit(study(1)), submit(study(1))]);
    expect(both.map(({ runs }) => runs.submitted).sort()).toEqual([0, 4]);
    expect(both[0].summaryJob).toBe(both[1].summaryJob);
    expect(await status(out)).toMatchObject({ total: 4, queued: 4 });

    const wider = await submit(study("1,2"));
    expect(wider).toMatchObject({ runs: { queued: 4, submitted: 1 }, array: { tasks: 1 } });
    const dependencies = await cluster.run("squeue", "--noheader", `--jobs=${wider.summaryJob}`, "--format=%E");
    for (const { array } of [...both, wider]) if (array) expect(dependencies).toContain(`afterany:${array.id}`);

    await cluster.cancelAll();
    expect((await submit(study("1,2"))).runs).toMatchObject({ queued: 0, submitted: 5 });
  });

  it("records why tasks could not start, and still writes the summary", async () => {
    const [changing, out] = [toyData(), join(scratch(), "back\\slash %j")];
    const { array, logs } = await submit(quickStudy(changing, out, 1, "--slurm-option=--hold", "--slurm-max-tasks", 1));
    appendFileSync(join(changing, "train.jsonl"), '{"idx": 999, "func": "int f() {}", "target": 0}\n');
    await cluster.run("scontrol", "release", array.id);
    await cluster.run("scontrol", "release", String(Number(array.id) + 1));
    await cluster.drained();
    expect((await status(out)).runs.map(({ cause }) => cause)).toEqual(
      Array(4).fill(expect.stringContaining("has changed")),
    );
    expect(summaryIn(out).plan).toMatchObject({ failed: 1 });
    expect(readFileSync(join(logs, "task.log"), "utf8")).toContain("has changed since the study was submitted");
  });

  it("does not requeue a task that saved nothing in its whole time", async () => {
    const [out, marker] = [scratch(), join(scratch(), "paused")];
    const env = faultEnv({ file: /length_.*\/progress\.json$/, action: "pause", marker });
    await submit(quickStudy(data, out, 1, "--slurm-max-tasks", 1), { env });
    await until(() => existsSync(marker));
    const task = readFileSync(marker, "utf8");
    await cluster.run("scancel", "--batch", "--signal=USR1", task);
    await until(async () => (await status(out)).runs[0].cause?.includes("Raise --slurm-time"));
    expect(await cluster.run("scontrol", "show", "job", task)).toMatch(/JobState=RUNNING.*Restarts=0/s);
  });

  it("submits no GPU job with a libtorch that has no CUDA", async ({ skip }) => {
    const { engine } = await cliJson(["setup", "--device", "cpu"]);
    if (engine.cuda) skip("this libtorch has CUDA");
    const command = quickStudy(data, scratch(), 1, "--runner", "slurm", "--slurm-gpus", 1);
    const result = await cli(command, { env: { ...cluster.env, VULNASSAY_TORCH: engine.root } });
    expect(result).toMatchObject({ code: 2, stderr: expect.stringContaining("no CUDA support") });
    expect(await cluster.run("squeue", "--noheader")).toBe("");
  });
});
