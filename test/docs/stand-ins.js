import { cpSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { dealReview } from "../../src/index.js";
import { chatServer, completion, knowsGets, onCode } from "../harness/chat-server.js";
import { scratch } from "../harness/files.js";
import { fn, GUARD, history, mined, source } from "../mine/history.js";
import { writeReview } from "../review/reviews.js";
import { git } from "../scan/trees.js";
import { addProgram, runShell } from "./shell.js";

/** A bare repository with twelve fixes, each of one function in a file of its own. */
function fixedProject() {
  const names = Array.from({ length: 12 }, (_, at) => `part${at}`);
  const file = (name, ...extra) => [`${name}.c`, source(fn(`read_${name}`, ...extra), fn(`write_${name}`))];
  const fixes = names.map((name) => [name, { files: Object.fromEntries([file(name, GUARD)]) }]);
  const start = { files: Object.fromEntries(names.map((name) => file(name))) };
  const { repository, ids } = history({ start, ...Object.fromEntries(fixes) });
  return { repository, fixes: names.map((name, at) => ({ commit: ids[name], cve: `CVE-2020-${1000 + at}` })) };
}

/** A folder of that name is read in place of the download. */
function standInForPrimevul(folder) {
  symlinkSync("example", join(folder, "primevul"));
}

/**
 * For each guide, what its reader would bring or download. Each is put in the guide's folder, which holds `example/`.
 * One may return texts to replace in the guide's commands.
 */
export const STAND_INS = {
  "audit.md": (folder) => {
    cpSync(join(folder, "example", "test.jsonl"), join(folder, "other.jsonl"));
  },
  "context.md": async (folder) => {
    const { repository, fixes } = fixedProject();
    const { out } = await mined(
      repository,
      fixes.map(({ commit }) => commit),
      { project: "curl" },
    );
    cpSync(join(out, "functions.jsonl"), join(folder, "functions.jsonl"));
    cpSync(repository, join(folder, "clones", "curl.git"), { recursive: true });
  },
  "dataset.md": (folder) => {
    const { repository, fixes } = fixedProject();
    symlinkSync(repository, join(folder, "curl.git"));
    writeFileSync(
      join(folder, "fixes.csv"),
      `commit,cve\n${fixes.map(({ commit, cve }) => `${commit},${cve}\n`).join("")}`,
    );
  },
  "llm.md": async () => {
    const server = await chatServer(onCode(knowsGets), ["NAME"]);
    onTestFinished(server.close);
    return { "http://127.0.0.1:8080/v1": server.endpoint };
  },
  "probe.md": () => {
    addProgram("your-detector", `awk '{ print (/strcpy/ ? 0.9 : 0.1) }' "$1"`);
  },
  "review.md": async (folder) => {
    const deal = await dealReview({ data: join(folder, "example"), out: scratch(), random: 30, suspects: 10 });
    for (const judge of ["Ada", "Ben"])
      writeReview(join(folder, `review-${judge}.csv`), deal, judge, (_, place) => (place % 9 ? "right" : "wrong"));
    const server = await chatServer(({ model }) => completion(model, "ANSWER: RIGHT"), ["NAME"]);
    onTestFinished(server.close);
    return { "http://127.0.0.1:8080/v1": server.endpoint };
  },
  "scan.md": (folder) => {
    const { repository, fixes } = fixedProject();
    git(folder, "init");
    git(folder, "remote", "add", "origin", repository);
    git(folder, "pull", "origin", "main");
    mkdirSync(join(folder, "advisories"));
    for (const { commit, cve } of fixes) {
      const ranges = [{ type: "GIT", events: [{ introduced: "0" }, { fixed: commit }] }];
      writeFileSync(join(folder, "advisories", `${cve}.json`), JSON.stringify({ id: cve, affected: [{ ranges }] }));
    }
    standInForPrimevul(folder);
  },
  "study.md": async (folder) => {
    standInForPrimevul(folder);
    await runShell("vulnassay study --data primevul --paired --model length --out results/paper", folder);
  },
};
