import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { judgingPage } from "../../src/report/render/judging-page.js";
import { CHROMIUM, launchBrowser, measureContrast, openPage } from "../harness/browser.js";
import { cliJson } from "../harness/cli.js";
import { scratch } from "../harness/files.js";
import { pairs, writeData } from "../review/reviews.js";
import { HOSTILE, SHOWN } from "./hostile.js";

const folder = scratch();
const BEFORE = "void put(char *p, int n) {\n  p[n] = 0;\n}";
const AFTER = "void put(char *p, int n) {\n  if (n > 9) return;\n  p[n] = 0;\n}";
const BARE = { partner: null, project: null, commit: null, message: null, cves: [], cwe: [], advisory: null };
const KNOWN = { message: "Check the index", cves: ["CVE-2020-1234"], cwe: ["CWE-787"], advisory: "A write past p." };
const ITEMS = [
  { ...BARE, ...KNOWN, id: "a", label: 1, func: BEFORE, partner: AFTER },
  { ...BARE, id: "b", label: 0, func: AFTER, partner: BEFORE },
  { ...BARE, id: "c", label: 0, func: "int one(void) { return 1; }" },
];

function writePage(review, items = ITEMS, dataset = "tiny") {
  const path = join(folder, `${review}.html`);
  writeFileSync(path, judgingPage({ review, dataset, items }));
  return path;
}

async function begin(page, name, kind = "person") {
  await page.getByLabel("Your name").fill(name);
  await page.getByLabel(`A ${kind}`).check();
  await page.keyboard.press("Enter");
}

async function press(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key);
}

async function answerWrong(page, reason) {
  await press(page, "w");
  await page.keyboard.type(reason);
  await press(page, "Enter");
}

async function saveFile(page) {
  const [download] = await Promise.all([page.waitForEvent("download"), press(page, "s")]);
  return download.path();
}

const savedRows = async (page) => parse(readFileSync(await saveFile(page)), { bom: true });
const savedAnswers = async (page) => (await savedRows(page)).slice(1).map((row) => [row[1], row[4], row[5]]);
const progress = (page) => page.locator("#progress").innerText();

describe.skipIf(!CHROMIUM)("the page for judging", () => {
  let browser;
  beforeAll(async () => {
    browser = await launchBrowser();
  });
  afterAll(() => browser.close());

  it("shows one label at a time, with a diff that runs towards the fix from either half", async () => {
    const { page } = await openPage(browser, writePage("shown"));
    await begin(page, "Ada");
    const item = page.locator("article:visible");
    const changes = () => Promise.all([".removed", ".added"].map((kind) => item.locator(kind).allTextContents()));
    for (const text of ["is vulnerable.", BEFORE, ...Object.values(KNOWN).flat()])
      expect(await item.innerText()).toContain(text);
    expect(await changes()).toEqual([[], ["  if (n > 9) return;"]]);
    await press(page, "ArrowRight");
    for (const text of ["is not vulnerable.", AFTER]) expect(await item.innerText()).toContain(text);
    expect(await changes()).toEqual([[], ["  if (n > 9) return;"]]);
  });

  it.each([1280, 390])(
    "takes answers by keyboard, keeps them through a reload and saves them: %i px",
    async (width) => {
      const { page, problems } = await openPage(browser, writePage("keys"), width);
      await begin(page, "Ada");
      await press(page, "c", "w");
      await page.keyboard.type("crashes, so it's worse");
      await page.reload();
      expect(await progress(page)).toBe("Item 2 of 3 · 2 answered");
      await press(page, "ArrowLeft");
      expect(await page.getByRole("button", { pressed: true }).innerText()).toContain("Cannot tell");
      await press(page, "r", "ArrowRight", "c");
      expect(await page.locator("#finished").isVisible()).toBe(true);
      expect(await savedRows(page)).toEqual([
        ["review", "item", "judge", "judge_kind", "answer", "reason"],
        ["keys", "a", "Ada", "person", "right", ""],
        ["keys", "b", "Ada", "person", "wrong", "crashes, so it's worse"],
        ["keys", "c", "Ada", "person", "cannot-tell", ""],
      ]);
      expect(problems).toEqual([]);
    },
  );

  it.each([1280, 390])("saves two judges' files that `review` merges and `clean` applies: %i px", async (width) => {
    const [data, review] = [writeData({ test_paired: pairs(2) }), scratch()];
    await cliJson(["review", "--data", data, "--out", review]);
    const reviews = [];
    for (const [name, last] of Object.entries({ "@Zoë": "r", Ben: "c" })) {
      const { page, problems } = await openPage(browser, join(review, "review.html"), width);
      await begin(page, name);
      await answerWrong(page, '=only "tidied", really');
      await page.reload();
      await press(page, "r", "r", last);
      reviews.push(join(review, `${name}.csv`));
      copyFileSync(await saveFile(page), reviews.at(-1));
      expect(problems).toEqual([]);
    }
    expect(await cliJson(["review", review, "--reviews", ...reviews])).toMatchObject({
      noise: [{ judges: ["@Zoë", "Ben"], vulnerable: { estimate: 0.5 }, benign: { estimate: 0, upperBound: 0.5 } }],
      agreements: [{ items: 4, same: 3 }],
      differing: [{ item: "item-4" }],
    });
    const { repaired } = await cliJson(["clean", data, "--reviews", ...reviews, "--out", scratch()]);
    expect(repaired.map(({ answers }) => answers[0].reason)).toEqual(Array(2).fill('=only "tidied", really'));
  });

  it("takes answers by touch, and returns to an item that was skipped", async () => {
    const { page } = await openPage(browser, writePage("touch"), 390, { hasTouch: true });
    await begin(page, "Ada");
    const tap = (name) => page.getByRole("button", { name }).tap();
    for (const name of ["Next", "Right", "Wrong"]) await tap(name);
    await page.keyboard.type("no flaw");
    await tap("Done");
    expect(await progress(page)).toBe("Item 1 of 3 · 2 answered");
    expect(await savedAnswers(page)).toEqual([
      ["b", "right", ""],
      ["c", "wrong", "no flaw"],
    ]);
  });

  it("takes no answer from a shortcut, from a held key's repeats, or from wrong without a reason", async () => {
    const { page } = await openPage(browser, writePage("guards"));
    await begin(page, "Ada");
    await press(page, "Control+c");
    await answerWrong(page, " ");
    expect(await progress(page)).toBe("Item 1 of 3 · 0 answered");
    await press(page, "Escape");
    for (let times = 0; times < 3; times++) await page.keyboard.down("r");
    expect(await savedAnswers(page)).toEqual([["a", "right", ""]]);
  });

  it("drops a reason on Escape, goes to an item by its number, and keeps the rules in reach", async () => {
    const windows = { ...ITEMS[2], id: "d", func: "int one(void)\r\n{ return 1; }" };
    const { page } = await openPage(browser, writePage("moving", [...ITEMS, windows]));
    await begin(page, "Ada");
    await press(page, "c", "ArrowLeft", "w");
    await page.keyboard.type("a draft");
    await press(page, "Escape");
    expect(await savedAnswers(page)).toEqual([["a", "cannot-tell", ""]]);
    await page.getByLabel("Go to item").fill("4");
    await press(page, "Enter");
    expect(await progress(page)).toBe("Item 4 of 4 · 1 answered");
    expect(await page.locator("article:visible pre").textContent()).toBe("int one(void)\n{ return 1; }");
    await page.getByText("How to judge").click();
    expect(await page.locator("main").innerText()).toContain("Any such flaw counts");
  });

  it("keeps apart two judges, and two reviews, in one browser", async () => {
    const { page } = await openPage(browser, writePage("first"));
    await begin(page, "Ada");
    await answerWrong(page, "only tidied");
    await page.getByRole("button", { name: "Change judge" }).click();
    await begin(page, "some-llm", "model");
    expect(await progress(page)).toBe("Item 1 of 3 · 0 answered");
    expect(await page.locator("#reason").inputValue()).toBe("");
    await press(page, "r");
    expect((await savedRows(page)).slice(1)).toEqual([["first", "a", "some-llm", "model", "right", ""]]);
    await page.getByRole("button", { name: "Change judge" }).click();
    await begin(page, "Ada");
    expect(await savedAnswers(page)).toEqual([["a", "wrong", "only tidied"]]);

    await page.goto(new URL(writePage("second"), page.url()).href);
    await begin(page, "Ada");
    expect(await progress(page)).toBe("Item 1 of 3 · 0 answered");
  });

  it("says so where the browser cannot store, and still saves the answers", async () => {
    const { page } = await openPage(browser, writePage("blocked"));
    expect(await page.getByRole("alert").count()).toBe(0);
    await page.addInitScript(() => {
      const get = () => {
        throw new DOMException("Access is denied", "SecurityError");
      };
      for (const name of ["localStorage", "sessionStorage"]) Object.defineProperty(window, name, { get });
    });
    await page.reload();
    expect(await page.getByRole("alert").innerText()).toContain("cannot store your answers");
    await begin(page, "Ada");
    await press(page, "r");
    expect(await savedAnswers(page)).toEqual([["a", "right", ""]]);
  });

  it("keeps hostile text as text, on a phone in both themes and in the file", async () => {
    const texts = Object.fromEntries(["func", "project", "commit", "message", "advisory"].map((key) => [key, HOSTILE]));
    const item = { ...texts, id: "a", label: 1, partner: `${HOSTILE};`, cves: [HOSTILE], cwe: [HOSTILE] };
    const { page, problems } = await openPage(browser, writePage("hostile", [item], HOSTILE), 390);
    await begin(page, "@Zoë <injected>");
    await answerWrong(page, ' =HYPERLINK("x", 1)');
    expect(await page.locator("injected, [onerror], script + script").count()).toBe(0);
    expect(await page.locator("pre").allTextContents()).toEqual([SHOWN, SHOWN]);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390);
    for (const colorScheme of ["light", "dark"]) {
      await page.emulateMedia({ colorScheme });
      expect((await measureContrast(page)).faint).toEqual([]);
    }
    const [, row] = await savedRows(page);
    expect(row).toEqual(["hostile", "a", "'@Zoë <injected>", "person", "wrong", `'=HYPERLINK("x", 1)`]);
    expect(problems).toEqual([]);
  });
});
