import { readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";

/** Without cgroups, a Slurm job sees all of its node's cores. */
export const slurmCores = () => Number(process.env.SLURM_CPUS_PER_TASK || process.env.SLURM_CPUS_ON_NODE);

/** The cores that this process may keep busy: the machine's, within the limits of a container and of Slurm. */
export function usableCores(): number {
  return Math.min(availableParallelism(), slurmCores() || Number.POSITIVE_INFINITY, cgroupCores());
}

/** The least CPU quota of this process's cgroup and those above it, which Node 20 does not count. */
export function cgroupCores(root = "/"): number {
  const read = (...path: string[]) => {
    try {
      return readFileSync(join(root, ...path), "utf8");
    } catch {
      return "";
    }
  };
  const quotas = [...read("proc/self/cgroup").matchAll(/^\d+:(|.*\bcpu\b.*?):(\/.*)$/gm)].flatMap(([, v1, path]) =>
    path.split("/").map((_, depth, names) => {
      const folder = join("sys/fs/cgroup", v1 ? "cpu" : "", ...names.slice(0, depth + 1));
      const files = v1 ? ["cpu.cfs_quota_us", "cpu.cfs_period_us"] : ["cpu.max"];
      const [quota, period] = files.flatMap((file) => read(folder, file).split(" ")).map(Number);
      return Math.ceil(quota / period);
    }),
  );
  // No limit is written as `max` or -1.
  return Math.min(...quotas.filter((cores) => cores > 0));
}
