import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { readingSchema } from "../../data/read-options.js";
import { runFiles } from "../../records/run-record.js";
import { formatVersion } from "../../records/stored-json.js";
import { studyFiles } from "../../records/study-record.js";
import { secondsOf } from "../../settings/time-limit.js";
import { codeOf, InputError, messageOf, RunError } from "../../support/errors.js";
import { readJson } from "../../support/files.js";
import { outputOf } from "../../torch/engine/programs.js";
import { arrayName, summaryName } from "./job-commands.js";

/** Runs one of Slurm's programs, with no shell, and returns what it prints. */
async function ask(program: string, args: readonly string[]): Promise<string> {
  // A user's SQUEUE_STATES or SQUEUE_PARTITION would hide jobs.
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith("SQUEUE_")));
  try {
    return (await outputOf(program, args, { env })).stdout.trim();
  } catch (error) {
    if (codeOf(error) === "ENOENT") {
      throw new InputError(`Slurm's ${program} is not on PATH. Run this command on the cluster's login node.`);
    }
    throw new RunError(`${program} failed: ${(error as { stderr?: string }).stderr?.trim() || messageOf(error)}`);
  }
}

/** Submits a job and returns its id. */
export async function sbatch(args: readonly string[]): Promise<string> {
  const output = await ask("sbatch", args);
  // A site's wrapper may print a greeting first, and a federation adds `;cluster`.
  const id = [...output.matchAll(/^(\d+)(;.*)?$/gm)].at(-1)?.[1];
  if (!id) throw new RunError(`sbatch named no job. It printed: ${output}`);
  return id;
}

/** What a cluster allows when it does not say otherwise. */
export const DEFAULT_ARRAY_LIMIT = 1001;

/** The most tasks that an array may have, when they are counted from 0. */
export async function arrayLimit(): Promise<number> {
  const config = await ask("scontrol", ["show", "config"]);
  const size = Number(/^MaxArraySize\s*=\s*(\d+)/m.exec(config)?.[1] ?? DEFAULT_ARRAY_LIMIT);
  if (size === 0) throw new RunError("This cluster allows no job arrays. Submit jobs that each run a --shard instead.");
  return Math.min(size, Number(/max_array_tasks=(\d+)/.exec(config)?.[1] ?? size));
}

/**
 * The unfinished jobs of these names. Each task of an array is listed under the array's `id`. Other jobs have a `task`
 * of NaN.
 */
async function queuedJobs(names: readonly string[]) {
  if (names.length === 0) return [];
  const args = ["--noheader", "--all", "--array", `--name=${names.join(",")}`, "--format=%j %F %K %T"];
  const lines = (await ask("squeue", args)).split("\n");
  return lines.filter(Boolean).map((line) => {
    const [name, id, task, state] = line.trim().split(" ");
    return { name, id, task: Number(task), state };
  });
}

/** The last task's own job id is also its array's, so a task has to be named by both numbers. */
function ownTask(): string {
  return `${process.env.SLURM_ARRAY_JOB_ID}_${process.env.SLURM_ARRAY_TASK_ID}`;
}

/** The seconds until this task's time limit; NaN if Slurm does not say. */
export async function ownTimeLeft(): Promise<number> {
  return secondsOf(await ask("squeue", ["--noheader", `--jobs=${ownTask()}`, "--format=%L"]).catch(() => ""));
}

export async function requeueOwnTask(): Promise<void> {
  await ask("scontrol", ["requeue", ownTask()]);
}

/** All that a submission's jobs need, so that a later edit of the study's file changes nothing for them. */
const jobSpecSchema = z.object({
  formatVersion,
  /** The working folder, which the settings' paths start from. */
  cwd: z.string(),
  /** Names the prepared engine and caches, and forbids downloads. */
  env: z.record(z.string(), z.string()),
  settings: z.record(z.string(), z.unknown()),
  ...readingSchema.shape,
  revisions: z.record(z.string(), z.string()),
  /** The runs of each of the array's tasks. */
  tasks: z.array(z.array(z.string())),
});
export type JobSpec = z.infer<typeof jobSpecSchema>;

export const specIn = (submission: string) => join(submission, "submission.json");

export function readJobSpec(submission: string): Promise<JobSpec> {
  return readJson(specIn(submission), jobSpecSchema);
}

/**
 * What Slurm still has to do for a study: the unfinished `arrays`, the `runs` that their tasks are doing or will do,
 * and any `summary` job that has not started. Jobs are found by name, so that killing `submit` cannot lose track of
 * one.
 */
export async function outstandingWork(folder: string) {
  const { slurm, run } = studyFiles(folder);
  const entries = existsSync(slurm) ? readdirSync(slurm).map((name) => join(slurm, name)) : [];
  const submissions = entries.filter((submission) => existsSync(specIn(submission)));
  const jobs = await queuedJobs(submissions.flatMap((submission) => [arrayName(submission), summaryName(submission)]));
  const arrays = new Set<string>();
  const runs = new Set<string>();
  for (const submission of submissions) {
    const tasks = jobs.filter(({ name }) => name === arrayName(submission));
    if (tasks.length === 0) continue;
    const spec = await readJobSpec(submission);
    for (const { id, task, state } of tasks) {
      arrays.add(id);
      if (state === "COMPLETING") continue;
      // A task that is under way does not go back to a run that has failed.
      const isAhead = (name: string) => state === "PENDING" || !existsSync(runFiles(run(name)).failure);
      for (const name of spec.tasks[task].filter(isAhead)) runs.add(name);
    }
  }
  const summaries = jobs.filter(({ task, state }) => Number.isNaN(task) && state === "PENDING");
  const [latest] = summaries.sort((a, b) => Number(b.id) - Number(a.id));
  return { arrays: [...arrays], runs, summary: latest?.id ?? null };
}
