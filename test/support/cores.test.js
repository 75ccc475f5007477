import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, it, onTestFinished, vi } from "vitest";
import { cgroupCores, usableCores } from "../../src/support/cores.js";
import { scratch } from "../harness/files.js";

function machineWith(cgroup, files) {
  const root = scratch();
  const limits = Object.entries(files).map(([name, text]) => [`sys/fs/cgroup/${name}`, text]);
  for (const [name, text] of [["proc/self/cgroup", cgroup], ...limits]) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), `${text}\n`);
  }
  return root;
}

const v1 = (quota) => ({ "cpu/cpu.cfs_quota_us": quota, "cpu/cpu.cfs_period_us": 100000 });

it.each([
  ["docker run --cpus 2.5", "0::/", { "cpu.max": "250000 100000" }, 3],
  ["no limit", "0::/", { "cpu.max": "max 100000" }, Infinity],
  ["a limit on a parent", "0::/a/b", { "a/cpu.max": "200000 100000", "a/b/cpu.max": "400000 100000" }, 2],
  ["version 1, whose own folder is mounted as the root", "5:cpuset:/\n4:cpu,cpuacct:/docker/abc", v1(50000), 1],
  ["version 1 with no limit", "4:cpu,cpuacct:/", v1(-1), Infinity],
  ["no cgroups", "", {}, Infinity],
])("reads a cgroup's cores: %s", (_, cgroup, files, cores) => {
  expect(cgroupCores(machineWith(cgroup, files))).toBe(cores);
});

it("keeps to the cores that Slurm gave the task", () => {
  onTestFinished(vi.unstubAllEnvs);
  vi.stubEnv("SLURM_CPUS_PER_TASK", "1");
  expect(usableCores()).toBe(1);
});
