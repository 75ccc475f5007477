import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { cpus, tmpdir, totalmem } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const PYTHON = process.env.VULNASSAY_PYTHON ?? "python3";

export const scratch = mkdtempSync(join(tmpdir(), "vulnassay-bench-"));
process.on("exit", () => rmSync(scratch, { recursive: true }));

/** Runs a script of `bench/reference/` and returns the JSON document on the last line of its output. */
export function reference(script, args = [], env = {}) {
  const path = fileURLToPath(new URL(`reference/${script}`, import.meta.url));
  const output = execFileSync(PYTHON, [path, ...args.map(String)], {
    encoding: "utf8",
    env: { ...process.env, ...env },
    maxBuffer: 1 << 30,
    stdio: ["ignore", "pipe", "inherit"],
  });
  return JSON.parse(output.trim().split("\n").at(-1));
}

/** The same, on a JSON file that holds `input`. */
export function referenceOn(script, input) {
  writeFileSync(join(scratch, "input.json"), JSON.stringify(input));
  return reference(script, [join(scratch, "input.json")]);
}

export async function timed(work) {
  const start = performance.now();
  const result = await work();
  return { result, seconds: (performance.now() - start) / 1000 };
}

export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

export function peakGigabytes() {
  return (process.resourceUsage().maxRSS * 1024) / 1e9;
}

export function hardware() {
  return `${cpus().length} × ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GiB, Node ${process.versions.node}`;
}

/** Prints a figure beside its target. A miss makes the benchmark exit 1. */
export function target(figure, goal, met) {
  console.log(`${met ? "met   " : "MISSED"}  ${figure} (target: ${goal})`);
  if (!met) process.exitCode = 1;
}
