import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { expect, it } from "vitest";
import { writeExample } from "../../src/index.js";
import { scratch } from "../harness/files.js";
import { FENCED, PAGES } from "./pages.js";
import { runShell } from "./shell.js";
import { STAND_INS } from "./stand-ins.js";

const MISSING_TOOLS = ["flawfinder", "cppcheck"].filter((tool) => spawnSync(tool, ["--version"]).error);
const SET_ASIDE = /<!-- (not run: .*|needs the engine) -->\n$/;

/** A guide's `sh` blocks that are to be run, and the files that it gives, each after a sentence that ends in its name. */
function stepsIn(text) {
  const blocks = [...text.matchAll(FENCED)].map(({ 1: language, 2: code, index }) => ({
    language,
    code,
    before: text.slice(0, index),
  }));
  const scripts = blocks.filter(({ language, before }) => language === "sh" && !SET_ASIDE.test(before));
  const files = blocks.flatMap(({ language, code, before }) => {
    const [, name] = before.match(/ (?:as|in) `([\w.-]+)`:\n\n$/) ?? [];
    return name && language !== "sh" ? { name, code } : [];
  });
  return { scripts: scripts.map(({ code }) => code), files };
}

const guides = PAGES.filter(({ name }) => name.startsWith("docs/guides/"))
  .map(({ name, text }) => ({ name, ...stepsIn(text) }))
  .filter(({ scripts }) => scripts.length > 0);

it.for(guides)("$name has commands that succeed, in their order", async ({ name, scripts, files }, { skip }) => {
  let script = scripts.join("");
  skip(MISSING_TOOLS.some((tool) => script.includes(tool)));
  const folder = scratch();
  if (!script.includes("vulnassay example")) await writeExample({ out: join(folder, "example") });
  for (const file of files) writeFileSync(join(folder, file.name), file.code);
  const replaced = (await STAND_INS[basename(name)]?.(folder)) ?? {};
  for (const [shown, standIn] of Object.entries(replaced)) script = script.replaceAll(shown, standIn);
  expect((await runShell(script, folder)).stdout).not.toBe("");
});

it("fails where an earlier command does, or one needs a download", async () => {
  await expect(runShell("vulnassay audit nothing\necho done", scratch())).rejects.toMatchObject({
    code: 2,
    stdout: "",
  });
  const connect = `node -e 'new net.Socket().connect({ host: "localhost" })'`;
  await expect(runShell(connect, scratch())).rejects.toThrow("tried to use the network");
});
