import type { Settings } from "../../settings/settings.js";
import { InputError } from "../../support/errors.js";

/** What each task asks Slurm for, and how it uses that. */
export interface Allocation {
  /** As `--gres=gpu:` takes it. Null where there is no GPU, or where the user's own sbatch option asks for them. */
  gpus: string | null;
  /** Never `auto`, which would let a task that got no working GPU train on the CPU. */
  device: string[];
  jobs: number;
}

const ASKS_FOR_GPUS = /^--(gres=(.*,)?gpu|gpus(-per-\w+)?=)/;

export function allocationOf({ device, jobs, slurmGpus, slurmOption = [] }: Settings): Allocation {
  const byOption = slurmOption.some((option) => ASKS_FOR_GPUS.test(option));
  const named = device.filter((name) => name.startsWith("cuda"));
  if (device.includes("mps")) throw new InputError("--runner slurm takes --device cpu or cuda, not mps.");
  if (device.includes("cpu") && (slurmGpus || byOption || named.length > 0)) {
    throw new InputError("The tasks would hold GPUs and train on the CPU. Leave out --device cpu, or the GPUs.");
  }
  if (!slurmGpus && !byOption && named.length === 0) return { gpus: null, device: ["cpu"], jobs: jobs ?? 1 };

  const needed = Math.max(1, ...named.map((name) => Number(name.split(":")[1] ?? 0) + 1));
  const count = slurmGpus ? Number(slurmGpus.split(":").at(-1)) : needed;
  if (count < needed) {
    throw new InputError(
      `--device ${named} needs ${needed} GPUs in each task, but --slurm-gpus gives ${count}. ` +
        "A task counts its own GPUs from 0.",
    );
  }
  const used = named.some((name) => name.includes(":")) ? named : Array.from({ length: count }, (_, i) => `cuda:${i}`);
  return { gpus: slurmGpus ?? (byOption ? null : String(count)), device: used, jobs: jobs ?? used.length };
}

export function usesGpus({ device }: Allocation): boolean {
  return device[0] !== "cpu";
}

/** Deals the runs out in turn: as many to a task as it does at once, or more where the array would be too long. */
export function dealRuns<Item>(runs: readonly Item[], { jobs }: Allocation, maxTasks: number): Item[][] {
  const tasks: Item[][] = Array.from({ length: Math.min(Math.ceil(runs.length / jobs), maxTasks) }, () => []);
  for (const [position, run] of runs.entries()) tasks[position % tasks.length].push(run);
  return tasks;
}
