import { expect, it } from "vitest";
import { createProgram } from "../../src/cli/program.js";
import { PAGES, stepsOf } from "./pages.js";

/** A command's arguments, up to a comment, a redirection or another command. */
function argumentsOf(line) {
  const words = line.replaceAll("\\\n", " ").match(/(?:'[^']*'|"[^"]*"|\S)+/g);
  const end = words.findIndex((word) => /^[#>|&]/.test(word));
  return words.slice(1, end < 0 ? undefined : end).map((word) => word.replace(/(['"])(.*?)\1/g, "$2"));
}

/** Why the command line would refuse `line`, or null. Nothing is run. */
async function refusal(line, { whole }) {
  const program = await createProgram();
  for (const command of [program, ...program.commands]) {
    command.exitOverride().configureOutput({ writeOut() {}, writeErr() {} });
    if (command !== program) command.action(() => {});
    if (whole) continue;
    for (const option of command.options) option.makeOptionMandatory(false);
    for (const argument of command.registeredArguments) argument.argOptional();
  }
  return program.parseAsync(argumentsOf(line), { from: "user" }).then(
    () => null,
    (error) => (error.exitCode === 0 ? null : `${line}: ${error.message}`),
  );
}

/** A block holds whole commands. Running text may name a command without what it requires. */
function commandsIn({ blocks, prose }) {
  const inBlocks = blocks.flatMap(({ language, code }) => {
    if (language === "console") return stepsOf(code).map(({ command }) => command);
    return language === "sh" ? code.split(/(?<!\\)\n/) : [];
  });
  const inText = [...prose.matchAll(/`([^`]*)`/g)].map(([, code]) => code);
  return [...inBlocks.map((line) => ({ line, whole: true })), ...inText.map((line) => ({ line, whole: false }))].filter(
    ({ line }) => /^vulnassay (?!help )[a-z-]/.test(line),
  );
}

const withCommands = PAGES.filter((page) => page.name !== "CHANGELOG.md" && commandsIn(page).length > 0);

it.each(withCommands)("$name has only commands and flags that exist", async (page) => {
  const refusals = await Promise.all(commandsIn(page).map(({ line, whole }) => refusal(line, { whole })));
  expect(refusals.filter(Boolean).join("\n")).toBe("");
});

/** The manual also names these flags of other programs. */
const OTHERS_FLAGS = ["--sarif", "--enable", "--gres", "--update", "--scale"];

it("names no flag by itself that every command lacks", async () => {
  const { commands } = await createProgram();
  const known = commands.flatMap(({ options }) => options.flatMap(({ flags }) => flags.match(/--[a-z-]+/g)));
  const named = PAGES.filter(({ name }) => name !== "CHANGELOG.md").flatMap(({ prose }) =>
    [...prose.matchAll(/`([^`]*)`/g)].flatMap(([, code]) => code.match(/^--[a-z-]+/) ?? []),
  );
  expect(named).toContain("--train-data");
  expect(named.filter((flag) => ![...known, ...OTHERS_FLAGS, "--help"].includes(flag))).toEqual([]);
});

it("fits each command's -h in 40 lines of 80 columns", async () => {
  const { commands } = await createProgram();
  for (const name of commands.map((command) => command.name())) {
    const program = await createProgram([name, "-h"]);
    let help = "";
    program.commands
      .find((command) => command.name() === name)
      .configureOutput({ writeOut: (text) => (help += text), getOutHelpWidth: () => 80 })
      .outputHelp();
    const lines = help.trimEnd().split("\n");
    expect(lines.length, name).toBeLessThanOrEqual(40);
    expect(lines.filter((line) => line.length > 80)).toEqual([]);
  }
});

it("notices a wrong command, a wrong flag and a missing one", async () => {
  expect(await refusal("vulnassay judge a.txt", { whole: false })).toMatch("unknown command");
  expect(await refusal("vulnassay split --bye time", { whole: false })).toMatch("unknown option");
  expect(await refusal("vulnassay split data \\\n  --by time # --out x", { whole: true })).toMatch("--out");
  expect(await refusal("vulnassay split 'my data' --by time --out x > log", { whole: true })).toBe(null);
});
