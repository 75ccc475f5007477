import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, it } from "vitest";
import { PAGES, ROOT } from "./pages.js";

/** The anchors that GitHub gives a page's headings. A repeated one gets a number. */
function anchorsOf({ prose }) {
  const slugs = [...prose.matchAll(/^#+ (.*)$/gm)].map(([, heading]) =>
    heading
      .replace(/\]\(.*?\)/g, "")
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, "")
      .replaceAll(" ", "-"),
  );
  return slugs.map((slug, place) => {
    const earlier = slugs.slice(0, place).filter((other) => other === slug).length;
    return earlier > 0 ? `${slug}-${earlier}` : slug;
  });
}

const anchors = new Map(PAGES.map((page) => [page.path, anchorsOf(page)]));

function brokenLinks({ path, prose }) {
  const links = [...prose.replace(/`[^`]*`/g, "").matchAll(/\]\(([^)\s]+)\)/g)].map(([, target]) => target);
  return links.filter((link) => {
    if (/^https?:/.test(link)) return false;
    const [file, anchor] = link.split("#");
    const target = file ? join(dirname(path), file) : path;
    return !existsSync(target) || (anchor !== undefined && !anchors.get(target)?.includes(anchor));
  });
}

it.each(PAGES)("$name links only to files and headings that exist", (page) => {
  expect(brokenLinks(page).join(" ")).toBe("");
});

it("the code's help and errors name only pages and headings that exist", () => {
  const sources = readdirSync(join(ROOT, "src"), { recursive: true }).filter((name) => name.endsWith(".ts"));
  const links = sources.flatMap(
    (name) => readFileSync(join(ROOT, "src", name), "utf8").match(/\bdocs\/[\w/-]+\.md(#[\w-]+)?/g) ?? [],
  );
  expect(links).toContain("docs/tutorial.md");
  expect(brokenLinks({ path: join(ROOT, "README.md"), prose: links.map((link) => `[](${link})`).join(" ") })).toEqual(
    [],
  );
});

it("tells a missing file or heading from one that is there", () => {
  const prose = "[a](#limits) [b](#nowhere) [c](docs/none.md) [`d`](LICENSE) `[e](code)` [f](https://example.org)";
  expect(brokenLinks({ path: PAGES[0].path, prose })).toEqual(["#nowhere", "docs/none.md"]);
});
