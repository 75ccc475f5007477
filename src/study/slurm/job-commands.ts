import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import type { Settings } from "../../settings/settings.js";
import { secondsOf } from "../../settings/time-limit.js";
import { InputError } from "../../support/errors.js";

/**
 * The script of every job. Paths are passed as arguments, so it holds none of the user's text. The shell catches the
 * warning of the time limit, since Node reserves SIGUSR1 for its debugger and may be too busy to answer.
 */
export const JOB_SCRIPT = `#!/bin/sh
# Arguments: node, vulnassay's main.js, the submission's folder, and "task" or "summary".
node=$1 main=$2 submission=$3 role=$4
began=$(date +%s)
trap '"$node" "$main" slurm-job requeue "$submission" "$began"' USR1
"$node" "$main" slurm-job "$role" "$submission" &
job=$!
# A signal ends a wait early.
while :; do
  wait "$job"
  status=$?
  kill -0 "$job" 2>/dev/null || exit "$status"
done
`;

const MAIN = fileURLToPath(new URL("../../cli/main.js", import.meta.url));

/** The options that finding, requeueing and summarising the jobs depend on. */
const OWN_OPTIONS = /^--(array|job-name|wrap|signal|no-requeue|output|error|open-mode|clusters|test-only|wait)(=|$)/;
const GPU_OPTIONS = /^--(gres|gres-flags|gpus(-per-\w+)?|gpu-bind|gpu-freq|(cpus|mem|ntasks)-per-gpu|tres-per-task)=/;

export const scriptIn = (submission: string) => join(submission, "job.sh");
export const arrayName = (submission: string) => `vulnassay-${basename(submission)}`;
export const summaryName = (submission: string) => `${arrayName(submission)}-summary`;

export function refuseOwnOptions({ slurmOption = [], slurmSummaryOption = [] }: Settings): void {
  const taken = [...slurmOption, ...slurmSummaryOption].find((option) => OWN_OPTIONS.test(option));
  if (taken) throw new InputError(`vulnassay's jobs cannot take the sbatch option ${taken}. Leave it out.`);
}

/** sbatch's arguments for the array. */
export function arrayArguments(submission: string, settings: Settings, { gpus }: Allocation, tasks: number): string[] {
  const { slurmConcurrency, slurmTime, slurmOption = [] } = settings;
  // Slurm may send the signal up to a minute earlier still.
  const warning = Math.min(60, Math.ceil(slurmTime ? secondsOf(slurmTime) / 6 : 60));
  return [
    `--job-name=${arrayName(submission)}`,
    `--array=0-${tasks - 1}${slurmConcurrency ? `%${slurmConcurrency}` : ""}`,
    `--signal=B:USR1@${warning}`,
    ...sharedOptions(settings),
    ...withOneGres([...(gpus ? [`--gres=gpu:${gpus}`] : []), ...slurmOption]),
    ...logAndScript(submission, "task"),
  ];
}

/** sbatch's arguments for the job that runs when the arrays have ended, however they end. */
export function summaryArguments(submission: string, settings: Settings, arrays: readonly string[]): string[] {
  const { slurmOption = [], slurmSummaryOption = [] } = settings;
  return [
    `--job-name=${summaryName(submission)}`,
    ...sharedOptions(settings),
    ...slurmOption.filter((option) => !GPU_OPTIONS.test(option)),
    ...withOneGres(slurmSummaryOption),
    ...(arrays.length > 0 ? [`--dependency=afterany:${arrays.join(":")}`] : []),
    ...logAndScript(submission, "summary"),
  ];
}

/** sbatch keeps only the last `--gres`, so they are joined into one. */
function withOneGres(options: readonly string[]): string[] {
  const resources = valuesOf(options, "gres");
  const others = options.filter((option) => !option.startsWith("--gres="));
  return resources.length > 0 ? [`--gres=${resources.join(",")}`, ...others] : others;
}

function valuesOf(options: readonly string[], name: string): string[] {
  return options.filter((option) => option.startsWith(`--${name}=`)).map((option) => option.slice(name.length + 3));
}

function sharedOptions({ slurmPartition, slurmTime, slurmCpus, slurmMem }: Settings): string[] {
  const asked = { partition: slurmPartition, time: slurmTime, "cpus-per-task": slurmCpus, mem: slurmMem };
  const given = Object.entries(asked).filter(([, value]) => value !== undefined);
  return ["--parsable", "--requeue", "--nodes=1", "--ntasks=1", ...given.map(([name, value]) => `--${name}=${value}`)];
}

function logAndScript(submission: string, role: "task" | "summary"): string[] {
  // Slurm expands % in this path. A backslash turns all expansion off, and the tasks then have to share one log.
  const log = submission.includes("\\")
    ? join(submission.replaceAll("\\", "\\\\"), `${role}.log`)
    : join(submission.replaceAll("%", "%%"), role === "task" ? "task-%a.log" : "summary.log");
  return [`--output=${log}`, "--open-mode=append", scriptIn(submission), process.execPath, MAIN, submission, role];
}

/** What each task asks Slurm for, and how it uses that. */
export interface Allocation {
  /** As `--gres=gpu:` takes it. Null where there is no GPU, or where the user's own sbatch option asks for them. */
  gpus: string | null;
  /** Never `auto`, which would let a task that got no working GPU train on the CPU. */
  device: string[];
  jobs: number;
}

/** The GPUs that these sbatch options give a job of one task on one node. */
function gpusAskedBy(options: readonly string[]): number {
  // An entry is `[name:][type:]count`, and a resource without a count is one.
  const total = (entries: string[]) =>
    entries.reduce((sum, entry) => sum + Number(/(?:^|[:=])(\d+)$/.exec(entry)?.[1] ?? 1), 0);
  const last = (name: string) => valuesOf(options, name).at(-1)?.split(",") ?? [];
  const resources = [...valuesOf(options, "gres").flatMap((list) => list.split(",")), ...last("tres-per-task")];
  const named = (pattern: RegExp) => resources.filter((entry) => pattern.test(entry.replace(/^gres[:/]/, "")));
  return Math.max(
    total(named(/^gpu([:=]|$)/)),
    // These are shares of one GPU.
    Math.min(1, total(named(/^(shard|mps)([:=]|$)/))),
    ...["gpus", "gpus-per-node", "gpus-per-task"].map((name) => total(last(name))),
    total(last("gpus-per-socket")) * (total(last("sockets-per-node")) || 1),
  );
}

export function allocationOf({ device, jobs, slurmGpus, slurmOption = [] }: Settings): Allocation {
  const byOption = gpusAskedBy(slurmOption);
  if (slurmGpus && byOption) {
    throw new InputError("--slurm-gpus and a --slurm-option both ask for GPUs. Leave out one of them.");
  }
  const named = device.filter((name) => name.startsWith("cuda"));
  if (device.includes("mps")) throw new InputError("--runner slurm takes --device cpu or cuda, not mps.");
  if (device.includes("cpu") && (slurmGpus || byOption || named.length > 0)) {
    throw new InputError("The tasks would hold GPUs and train on the CPU. Leave out --device cpu, or the GPUs.");
  }
  if (!slurmGpus && !byOption && named.length === 0) return { gpus: null, device: ["cpu"], jobs: jobs ?? 1 };

  const needed = Math.max(1, ...named.map((name) => Number(name.split(":")[1] ?? 0) + 1));
  const count = slurmGpus ? Number(slurmGpus.split(":").at(-1)) : byOption || needed;
  if (count < needed) {
    throw new InputError(
      `--device ${named} needs ${needed} GPUs in each task, but ${slurmGpus ? "--slurm-gpus" : "--slurm-option"} gives ${count}. ` +
        "A task counts its own GPUs from 0.",
    );
  }
  const used = named.some((name) => name.includes(":")) ? named : Array.from({ length: count }, (_, i) => `cuda:${i}`);
  return { gpus: slurmGpus ?? (byOption ? null : String(count)), device: used, jobs: jobs ?? used.length };
}

export function usesGpus({ device }: Allocation): boolean {
  return device[0] !== "cpu";
}

/** Distributes runs over tasks. Each gets as many as it does at once, or more if the array would be too long. */
export function dealRuns<Item>(runs: readonly Item[], { jobs }: Allocation, maxTasks: number): Item[][] {
  const tasks: Item[][] = Array.from({ length: Math.min(Math.ceil(runs.length / jobs), maxTasks) }, () => []);
  for (const [position, run] of runs.entries()) tasks[position % tasks.length].push(run);
  return tasks;
}
