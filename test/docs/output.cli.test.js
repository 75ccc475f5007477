import { join } from "node:path";
import { expect, it } from "vitest";
import { writeExample } from "../../src/index.js";
import { scratch } from "../harness/files.js";
import { FENCED, PAGES, stepsOf } from "./pages.js";
import { runShell } from "./shell.js";

const ELIDED = "…";
const TIMING = /\b\d+(\.\d+)? ?(ms|s|min)\b/g;

/** What the page should show of `printed`. A paragraph of `…` stands for one paragraph, and a last one for the rest. */
function toShow(printed, shown) {
  const [was, is] = [shown, printed].map((text) => text.trimEnd().split("\n\n"));
  const kept = was.at(-1) === ELIDED ? is.slice(0, was.length) : is;
  const text = kept.map((paragraph, place) => (was[place] === ELIDED ? ELIDED : paragraph)).join("\n\n");
  const fresh = text && `${text}\n`;
  return fresh.replace(TIMING, "") === shown.replace(TIMING, "") ? shown : fresh;
}

async function rerun(code, cwd) {
  let fresh = "";
  for (const { command, shown } of stepsOf(code)) {
    const { stdout } = await runShell(command, cwd);
    fresh += `$ ${command}\n${toShow(stdout, shown)}`;
  }
  return fresh;
}

const consoleBlocks = ({ blocks }) => blocks.filter(({ language }) => language === "console").map(({ code }) => code);
const withOutput = PAGES.filter((page) => consoleBlocks(page).length > 0);

// `npx vitest run test/docs --update` rewrites the pages.
it.each(withOutput)("$name shows what its commands print, with no engine and no network", async (page) => {
  const [cwd, blocks, fresh] = [scratch(), consoleBlocks(page), []];
  if (!blocks[0].startsWith("$ vulnassay example")) await writeExample({ out: join(cwd, "example") });
  for (const code of blocks) fresh.push(await rerun(code, cwd));
  const text = page.text.replace(FENCED, (block, language, code) =>
    language === "console" ? block.replace(code, () => fresh.shift()) : block,
  );
  await expect(text).toMatchFileSnapshot(page.path);
});

it("the tutorial quotes only figures that its output shows", () => {
  const tutorial = withOutput.find(({ name }) => name === "docs/tutorial.md");
  const figuresIn = (text) => text.match(/\b\d+\.\d{3}\b|\b\d+\.\d%/g);
  const shown = new Set(figuresIn(consoleBlocks(tutorial).join("")));
  expect(figuresIn(tutorial.prose).filter((figure) => !shown.has(figure))).toEqual([]);
});

it("shows changed output, except for timings and elided paragraphs", () => {
  expect(toShow("a\n\nb\n\nc\n\nd\n\ne\n", "x\n\n…\n\ny\n\n…\n")).toBe("a\n\n…\n\nc\n\n…\n");
  expect(toShow("a\n\nb\n", "a\n")).toBe("a\n\nb\n");
  expect(toShow("a\n", "a\n\n…\n")).toBe("a\n");
  expect(toShow("2 runs in 3.1 s\n", "2 runs in 12 s\n")).toBe("2 runs in 12 s\n");
  expect(toShow("3 runs in 3.1 s\n", "2 runs in 12 s\n")).toBe("3 runs in 3.1 s\n");
});
