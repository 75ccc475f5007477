import { execFileSync } from "node:child_process";

/** What a process holds on the GPU. torch's allocator keeps what it has taken, so this is its peak. */
export function gpuGigabytes(pid) {
  const query = ["--query-compute-apps=pid,used_memory", "--format=csv,noheader,nounits"];
  const rows = execFileSync("nvidia-smi", query, { encoding: "utf8" })
    .trim()
    .split("\n")
    .map((row) => row.split(",").map(Number));
  // In a container, nvidia-smi shows the host's process ids.
  const own = rows.length === 1 ? rows[0] : rows.find((row) => row[0] === pid);
  return own ? (own[1] * 2 ** 20) / 1e9 : Number.NaN;
}
