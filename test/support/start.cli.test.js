import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { createProgram } from "../../src/cli/program.js";
import { cli } from "../harness/cli.js";

function helpOf(command) {
  let help = "";
  command.configureOutput({ writeOut: (text) => (help += text), getOutHelpWidth: () => 80 }).outputHelp();
  return help;
}

it("gives the help that it would give with every command loaded", async () => {
  const whole = await createProgram();
  const scan = whole.commands.find((command) => command.name() === "scan");
  expect((await cli(["--help"])).stdout).toBe(helpOf(whole));
  expect((await cli(["help", "scan"])).stdout).toBe(helpOf(scan));
  expect((await cli(["scan", "report", "--help"])).stdout).toBe(helpOf(scan));
});

it("keeps a rare flag for --help", async () => {
  expect((await cli(["evaluate", "-h"])).stdout).not.toContain("--fpr-budget");
  expect((await cli(["evaluate", "--help"])).stdout).toContain("--fpr-budget");
});

it("starts without the packages that only commands need", () => {
  const main = new URL("../../dist/cli/main.js", import.meta.url);
  const files = new Set([main.href]);
  const packages = [];
  for (const file of files) {
    const code = readFileSync(new URL(file), "utf8");
    packages.push(...code.matchAll(/^\/\/ \S*node_modules\/([^/]+)/gm));
    for (const [, name] of code.matchAll(/^import .*"(.*)";$/gm)) {
      if (!name.startsWith("node:")) files.add(new URL(name, file).href);
    }
  }
  expect(new Set(packages.map(([, name]) => name))).toEqual(new Set(["commander"]));
});
