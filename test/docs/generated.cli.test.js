import { readFileSync } from "node:fs";
import { Command, Option } from "commander";
import { expect, it } from "vitest";
import { flagsPage, keysPage } from "../../scripts/reference-pages.js";
import { createProgram } from "../../src/cli/program.js";

// `npm run build && npx vitest run test/docs --update` rewrites both pages.
it("the page of flags is current", async () => {
  const program = await createProgram();
  const shown = program.createHelp().visibleCommands(program);
  await expect(flagsPage(shown)).toMatchFileSnapshot("../../docs/reference/flags.md");
});

it("the page of JSON keys is current", async () => {
  const { $defs } = JSON.parse(readFileSync(new URL("../../dist/schema.json", import.meta.url), "utf8"));
  await expect(keysPage($defs)).toMatchFileSnapshot("../../docs/reference/keys.md");
});

it("lists a shared flag once, with each command's default, and no hidden flag", () => {
  const page = flagsPage([
    new Command("one").option("--seed <n>", "the seed (default: 1)").addOption(new Option("--secret").hideHelp()),
    new Command("two").option("--seed <n>", "the seed (default: 2)").option("--fast", "hurry"),
  ]);
  expect(page.match(/^- .*/gm)).toEqual(["- `--seed <n>`: the seed (default: 1; in two: 2)", "- `--fast`: hurry"]);
});
