import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { scratch } from "../harness/files.js";

/** Writes files by their paths, into a new folder unless one is given. */
export function tree(files, folder = scratch()) {
  for (const [path, contents] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), contents);
  }
  return folder;
}

export function git(folder, ...args) {
  const settings = ["user.name=test", "user.email=test@localhost", "commit.gpgsign=false", "core.excludesFile="];
  const flags = settings.flatMap((setting) => ["-c", setting]);
  return execFileSync("git", ["-C", folder, ...flags, ...args], { encoding: "utf8", stdio: "pipe" });
}

export function commit(folder) {
  git(folder, "add", "-A");
  git(folder, "commit", "-m", "Change");
  return folder;
}

export function repository(files, folder = scratch()) {
  git(tree(files, folder), "init");
  return commit(folder);
}

/** A C function of four lines and a blank one. */
export const fn = (name, call = "puts") => `int ${name}(char *line) {\n  ${call}(line);\n  return 0;\n}\n\n`;
