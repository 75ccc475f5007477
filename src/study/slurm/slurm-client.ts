import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { codeOf, InputError, messageOf, RunError } from "../../support/errors.js";
import { secondsOf } from "./time-limit.js";

/** Runs one of Slurm's programs, with no shell, and returns what it prints. */
async function ask(program: string, args: readonly string[]): Promise<string> {
  // A user's SQUEUE_STATES or SQUEUE_PARTITION would hide jobs.
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith("SQUEUE_")));
  try {
    return (await promisify(execFile)(program, args, { env, maxBuffer: 2 ** 28 })).stdout.trim();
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

export interface QueuedJob {
  name: string;
  /** The array's id, for a task. */
  id: string;
  /** NaN for a job that is no array. */
  task: number;
  state: string;
}

/** The jobs of these names that have not ended, with each of an array's tasks apart. */
export async function queuedJobs(names: readonly string[]): Promise<QueuedJob[]> {
  if (names.length === 0) return [];
  const args = ["--noheader", "--all", "--array", `--name=${names.join(",")}`, "--format=%j %F %K %T"];
  return (await ask("squeue", args))
    .split("\n")
    .filter(Boolean)
    .map((line) => {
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
