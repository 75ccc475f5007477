import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { mineRepository } from "../../src/index.js";
import { scratch } from "../harness/files.js";
import { git } from "../scan/trees.js";

export const DAY = 86_400;
export const START = Date.UTC(2020, 0, 1) / 1000;

const data = (text) => `data ${Buffer.byteLength(text, "latin1")}\n${text}\n`;

/**
 * Builds a bare repository in two processes, and gives each commit's hash by its name. A commit is `{ files, message,
 * from, merge, branch, time }`, a day after the last by default. A null file is deleted, and `{ submodule }` is one at
 * that hash. Texts hold a byte a character.
 */
export function history(commits, ...initFlags) {
  const repository = join(scratch(), "demo.git");
  git(".", "init", "--bare", "--initial-branch=main", ...initFlags, repository);
  const names = Object.keys(commits);
  const mark = (name) => `:${names.indexOf(name) + 1}`;
  const script = Object.entries(commits).map(([name, commit], at) => {
    const { files = {}, message = name, from, merge, branch = "main", time = START + at * DAY, mode = 100644 } = commit;
    const edits = Object.entries(files).map(([path, text]) =>
      text?.submodule
        ? `M 160000 ${text.submodule} ${path}\n`
        : text === null
          ? `D ${JSON.stringify(path)}\n`
          : `M ${mode} inline ${JSON.stringify(path)}\n${data(text)}`,
    );
    return [
      `commit refs/heads/${branch}\nmark ${mark(name)}\ncommitter test <test@localhost> ${time} +0200\n${data(message)}`,
      from ? `from ${mark(from)}\n` : "",
      merge ? `merge ${mark(merge)}\n` : "",
      ...edits,
      `\nget-mark ${mark(name)}\n`,
    ].join("");
  });
  const input = Buffer.from(script.join(""), "latin1");
  const ids = String(execFileSync("git", ["-C", repository, "fast-import", "--quiet"], { input })).split("\n");
  return { repository, ids: Object.fromEntries(names.map((name, at) => [name, ids[at]])) };
}

export function saved(name, contents) {
  const path = join(scratch(), name);
  writeFileSync(path, typeof contents === "string" || Buffer.isBuffer(contents) ? contents : JSON.stringify(contents));
  return path;
}

export function rowsIn(path) {
  return existsSync(path) ? readFileSync(path, "utf8").trim().split("\n").map(JSON.parse) : [];
}

/** Mines the commits of `list`, or by the options. `labels` has "name target" for each row, sorted. */
export async function mined(repository, list, options = {}) {
  const out = join(scratch(), "out");
  const fixes = list && saved("fixes.txt", list.join("\n"));
  const manifest = await mineRepository({ repository, out, ...(fixes && { fixes }), ...options });
  const [rows, paired] = ["functions.jsonl", "functions_paired.jsonl"].map((name) => rowsIn(join(out, name)));
  return {
    out,
    manifest,
    rows,
    paired,
    labels: rows.map(({ func_name, target }) => `${func_name} ${target}`).sort(),
    outcomeOf: (given) => manifest.commits.find((commit) => commit.given.includes(given)).outcome,
  };
}

/** A C function that shares little with one of another name, with `extra` as its lines from the third on. */
export function fn(name, ...extra) {
  const own = [1, 2, 3].map((n) => `${name}_step${n}(${name}_${n}, n + ${name}_k${n});`);
  const body = [own[0], ...extra, ...own.slice(1)].map((line) => `  ${line}\n`).join("");
  return `int ${name}(int n) {\n${body}}`;
}

export const GUARD = "if (n < 0) return -1;";
export const source = (...functions) => `${functions.join("\n\n")}\n`;

/** What mining one commit gives, from the files before it and those that it writes. */
export async function minedChange(before, after, { description, ...options } = {}) {
  const { repository, ids } = history({ start: { files: before }, fix: { files: after } });
  const fixes = saved("fixes.json", [{ commit: ids.fix, description }]);
  const result = await mined(repository, null, { fixes, ...options });
  return { ...result, ...result.manifest.commits[0] };
}
