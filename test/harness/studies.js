import { existsSync, readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { vi } from "vitest";
import { QUICK } from "./toy-data.js";

/** A study of one strategy, so of one encoder run for each seed, after the three baselines. */
export function quickStudy(data, out, seeds, ...flags) {
  return [
    "study",
    "--data",
    data,
    ...QUICK,
    "--strategy",
    "baseline",
    "--seed",
    seeds,
    "--threads",
    1,
    "--out",
    out,
    ...flags,
  ];
}

/** Variables that interrupt a command at the `nth` write of a file that matches `file`; see fault.js. */
export function faultEnv({ file, ...fault }) {
  return {
    NODE_OPTIONS: `--import=${new URL("fault.js", import.meta.url)}`,
    VULNASSAY_TEST_FAULT: JSON.stringify({ file: file?.source, ...fault }),
  };
}

export function filesIn(folder) {
  return existsSync(folder) ? readdirSync(folder, { recursive: true }).sort() : [];
}

function contentsOf(folder, pattern) {
  const files = filesIn(folder).filter((file) => pattern.test(basename(file)));
  return Object.fromEntries(files.map((file) => [file, readFileSync(join(folder, file), "latin1")]));
}

/** Every run's predictions, logits and losses, byte for byte. */
export const resultsIn = (folder) => contentsOf(folder, /^(predictions|logits|losses)\./);

/** Every run's record, which holds the time that it finished, so one that was run again differs. */
export const recordsIn = (folder) => contentsOf(folder, /^run\.json$/);

/** Files that only unfinished work has a reason for. */
export function leftoversIn(folder) {
  return filesIn(folder).filter((file) => /^(\.|state\.|progress\.json|failure\.json)/.test(basename(file)));
}

export function runFolder(folder, pattern) {
  return join(
    folder,
    "runs",
    readdirSync(join(folder, "runs")).find((name) => pattern.test(name)),
  );
}

export const logOf = (folder, pattern) => readFileSync(join(runFolder(folder, pattern), "log.txt"), "utf8");

export function until(condition) {
  return vi.waitUntil(condition, { timeout: 280_000, interval: 200 });
}

/** The files of a saved model, as a repo of the test hub. */
export function repoOf(modelFolder, commit) {
  const files = readdirSync(modelFolder).map((name) => [name, readFileSync(join(modelFolder, name))]);
  return { commit, files: Object.fromEntries(files) };
}

/** The same command with so many epochs that its encoder runs do not end. */
export function endless(command) {
  return command.with(command.indexOf("--epochs") + 1, 100_000);
}
