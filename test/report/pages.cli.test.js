import { existsSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { auditDataset } from "../../src/audit/audit-dataset.js";
import { loadDataset } from "../../src/data/load-dataset.js";
import { probe } from "../../src/probe/probe.js";
import { writeAuditPage } from "../../src/report/views/audit/audit-document.js";
import { writeProbePage } from "../../src/report/views/probe.js";
import { reportStudy } from "../../src/study/finish-study.js";
import { trainTokenizer } from "../../src/tokenizer/train-tokenizer.js";
import { CHROMIUM, clashingTexts, launchBrowser, measureContrast, openPage } from "../harness/browser.js";
import { cli, cliJson } from "../harness/cli.js";
import { scratch, writeJsonl } from "../harness/files.js";
import { savePaperStudy } from "../harness/paper-study.js";
import { HOSTILE, SHOWN, writeHostileData } from "./hostile.js";

const folder = scratch();
const at = (name) => join(folder, name);
const data = writeHostileData(at("data"));
const testFile = join(data, "test_paired.jsonl");
const [scores, labels] = [at("<injected> scores.txt"), at("labels.txt")];
const perRow = (value) => Array.from({ length: 40 }, (_, row) => `${value(row)}\n`).join("");
const scoreOf = (row) => (((row * 37) % 41) + 0.5) / 41;
const labelOf = (row) => Number(row % 3 === 0);
writeFileSync(scores, perRow(scoreOf));
writeFileSync(labels, perRow(labelOf));

const PAGES = ["study/report.html", "audit.html", "evaluate.html", "compare.html", "probe.html"];
const PATIENT = { timeout: 20_000 };
const results = {};

/** Flags a function for its hostile comment, the more surely the longer it is. */
const COMMENT_READER = {
  name: HOSTILE,
  predict: ({ rows }) => rows.map(({ func }) => (func.includes("// =1+1") ? 0.5 + func.length / 1000 : 0.25)),
};

beforeAll(async () => {
  const grid = { model: [HOSTILE, "codebert"], strategy: ["baseline", "focal"], maxLength: [16], seed: [1, 2] };
  const change = (run, index) => (index === 1 ? { ...run, logits: null, cause: HOSTILE } : run);
  const dataset = { ...(await loadDataset(data)), name: HOSTILE, synthetic: true };
  const record = { command: ["vulnassay", HOSTILE], notes: [HOSTILE] };
  results.study = await reportStudy(await savePaperStudy(at("study"), dataset, { grid, change, record }));
  const baselines = [
    "--train-data",
    join(data, "train_paired.jsonl"),
    "--valid-data",
    join(data, "valid_paired.jsonl"),
  ];
  results.audit = await cliJson(["audit", data, "--no-tokenizer", "--html", at("audit.html")]);
  results.evaluate = await cliJson([
    "evaluate",
    scores,
    "--data",
    testFile,
    ...baselines,
    "--html",
    at("evaluate.html"),
  ]);
  results.compare = await cliJson(["compare", labels, scores, "--data", testFile, "--html", at("compare.html")]);
  results.probe = await probe({ data: testFile, model: COMMENT_READER, resamples: 100, sample: 15 });
  await writeProbePage(at("probe.html"), results.probe);
});

describe("--html", () => {
  it("writes the command's own result", () => {
    const page = (name) => readFileSync(at(`${name}.html`), "utf8");
    expect(page("evaluate").match(/class="headline">(.*?)<\/p>/)[1]).toMatch(/chance/);
    expect(results.evaluate.verdict.level).toBe("chance");
    expect(page("evaluate")).toContain(`data-value="${results.evaluate.metrics.rocAuc}"`);
    expect(page("compare")).toContain(`data-value="${results.compare.differences.mcc.estimate}"`);
    expect(page("audit")).toContain(results.audit.similarity.median.toFixed(3));
    expect(page("audit").match(/>shared-commit<\/td>.*?<\/tr>/)[0]).toContain("skipped: ");
  });

  it("replaces an earlier page, even when --fail-on fails the command", async () => {
    const path = at("again.html");
    writeFileSync(path, readFileSync(at("compare.html")));
    const { code } = await cli(["audit", data, "--no-tokenizer", "--fail-on", "cosmetic-fix", "--html", path]);
    expect(code).toBe(1);
    expect(readFileSync(path, "utf8")).toContain("<h1>Audit of data</h1>");
  });

  it("refuses an input, another file, a link to one, or a folder, before it starts", async () => {
    writeFileSync(at("mine.html"), "<!doctype html><p>mine");
    symlinkSync(testFile, at("link.html"));
    const kept = () => [scores, at("mine.html"), at("link.html")].map((path) => readFileSync(path, "utf8"));
    const before = kept();
    for (const path of [scores, at("mine.html"), at("link.html"), data, at("new/")]) {
      const { code, stdout, stderr } = await cli(["evaluate", scores, "--data", testFile, "--html", path]);
      expect([code, stdout]).toEqual([2, ""]);
      expect(stderr).toContain(path);
    }
    expect([kept(), existsSync(at("new"))]).toEqual([before, false]);
  });
});

it("ends a study with its page, which holds the wrong pairs' code", async () => {
  await cliJson(["study", "--data", data, "--model", "length", "--out", at("baselines")]);
  const page = readFileSync(at("baselines/report.html"), "utf8");
  const { curves } = JSON.parse(readFileSync(at("baselines/summary.json"), "utf8"));
  const wrongPairs = curves.flatMap((own) => own.wrongPairs.test);
  expect(wrongPairs.length).toBeGreaterThan(0);
  const shown = page.slice(page.indexOf('id="wrong-pairs"'), page.indexOf('id="runs"')).match(/void test\d+/g);
  expect(shown).toEqual(wrongPairs.map(({ vulnerable }) => `void test${vulnerable >> 1}`));
});

it("draws a detector in one colour in every figure", () => {
  const colourOf = (figure, name) => {
    const svg = readFileSync(at(`study/figures/${figure}.svg`), "utf8");
    const legend = [...svg.matchAll(/role-legend-symbol.*?stroke="(#\w+)".*?<text[^>]*>(.*?)</g)];
    return legend.find(([, , label]) => label.includes(name))[1];
  };
  const { strategy } = results.study.best
    .filter(({ model }) => model === "codebert")
    .reduce((a, b) => (b.valid.mcc.mean > a.valid.mcc.mean ? b : a));
  const recipe = strategy === "baseline" ? "no rebalancing" : strategy;
  const colours = ["roc-codebert", "roc-low-fpr", "precision-recall"].map((figure) =>
    colourOf(figure, `codebert (${recipe})`),
  );
  colours.push(colourOf("loss-codebert", recipe));
  expect(new Set(colours).size).toBe(1);
});

it("lists every table's files in an index, and explains a table's terms in its files", () => {
  const read = (path) => readFileSync(at(`study/${path}`), "utf8");
  const listed = Array.from(read("tables/00-index.md").matchAll(/(?<!\\)\]\(([\w./-]+)\)/g), ([, path]) => path);
  const files = readdirSync(at("study/tables"), { recursive: true }).filter((name) => name.includes("."));
  expect([...listed, "00-index.md", "methods.md", "methods.tex"].sort()).toEqual(files.sort());
  for (const term of ["ROC-AUC", "MCC", "ECE", "Brier", "VD-S", "The length baseline", "The prevalence baseline"]) {
    for (const file of ["results.md", "results.tex"])
      expect(read(`tables/${file}`)).toMatch(new RegExp(`[.%] ${term} `));
  }
  expect(read("tables/pairs.tex")).toContain("P-R (reversed) is a pair in which only the fix is flagged.");
  expect(read("tables/pairs.tex")).not.toContain("Brier");
});

it("leaves no terminal escape in any file of a report", () => {
  const written = ["figures", "tables"].flatMap((kind) =>
    readdirSync(at(`study/${kind}`), { recursive: true }).flatMap((name) =>
      name.includes(".") && !name.endsWith(".pdf") ? `study/${kind}/${name}` : [],
    ),
  );
  const unsafe = /(?![\n\t])[\p{Cc}\p{Bidi_Control}]/u;
  expect([...PAGES, ...written].filter((file) => unsafe.test(readFileSync(at(file), "utf8")))).toEqual([]);
});

describe.skipIf(!CHROMIUM)("in a browser", () => {
  let browser;
  beforeAll(async () => {
    browser = await launchBrowser();
  });
  afterAll(() => browser.close());

  /** The study's page, with the sections that the tests use unfolded. */
  async function openStudy(width) {
    const opened = await openPage(browser, at("study/report.html"), width);
    for (const name of ["Wrong pairs", "Runs", "Slices"]) await opened.page.locator("nav").getByText(name).click();
    return opened;
  }

  it("sorts, filters and opens a diff, with no console message and no request", async () => {
    const { page, problems } = await openStudy();
    const runs = page.locator("#table-runs");
    const headers = await runs.locator("th").allTextContents();
    const column = (header) =>
      runs.locator(`tbody tr:visible td:nth-child(${headers.indexOf(header) + 1})`).allTextContents();
    const mccs = results.study.runs.flatMap(({ test }) => test?.mcc ?? []).sort((a, b) => a - b);
    const rising = mccs.map((mcc) => mcc.toFixed(3).replace("-", "−"));
    await runs.getByRole("button", { name: "Test MCC" }).click();
    expect(await column("Test MCC")).toEqual([...rising.toReversed(), "–"]);
    await runs.getByRole("button", { name: "Test MCC" }).click();
    expect(await column("Test MCC")).toEqual([...rising, "–"]);

    await runs.getByRole("searchbox").fill("FOCAL codebert");
    expect(await column("Strategy")).toEqual(["focal", "focal"]);
    await runs.getByRole("searchbox").fill("");
    await runs.getByRole("combobox", { name: "State" }).selectOption("failed");
    expect([await column("Model"), await column("Cause")]).toEqual([[SHOWN], [SHOWN]]);
    expect(await runs.locator("output").textContent()).toBe("1 of 11");

    const pairs = page.locator("#wrong-pairs");
    await pairs.getByLabel("Detector").selectOption(`${SHOWN} (focal)`);
    expect(await pairs.locator(".diff:visible").count()).toBe(0);
    await pairs.locator(".entries summary:visible").first().click();
    const diff = pairs.locator(".diff:visible");
    expect(await diff.innerText()).toContain(`// ${SHOWN}`);
    expect(await diff.locator(".added, .removed").count()).toBe(1);
    expect(await diff.locator(".stop").innerText()).toContain("at 16 tokens");

    const [download] = await Promise.all([page.waitForEvent("download"), runs.getByText("LaTeX").click()]);
    expect(readFileSync(await download.path(), "utf8")).toBe(readFileSync(at("study/tables/runs.tex"), "utf8"));
    expect(problems).toEqual([]);
  });

  it("shows a phone only the rows that a filter leaves", async () => {
    const { page } = await openStudy(390);
    const runs = page.locator("#table-runs");
    const states = () => runs.locator('tbody tr:visible [data-label="State"]').allTextContents();
    expect(await states()).toHaveLength(11);
    await runs.getByRole("combobox", { name: "State" }).selectOption("failed");
    expect(await states()).toEqual(["failed"]);
  });

  it("applies the filter that its menu shows after Back", async () => {
    const { page } = await openStudy();
    const runs = page.locator("#table-runs");
    await runs.getByRole("combobox", { name: "State" }).selectOption("failed");
    await page.goto("about:blank");
    await page.goBack();
    await page.locator("nav").getByText("Runs").click();
    await expect.poll(() => runs.getByRole("combobox", { name: "State" }).inputValue(), PATIENT).toBe("failed");
    await expect.poll(() => runs.locator("tbody tr:visible").count(), PATIENT).toBe(1);
  });

  it("says that downloads ignore a filter, and marks the best run", async () => {
    const { page } = await openStudy();
    const runs = page.locator("#table-runs");
    const caption = () => runs.locator("figcaption").innerText();
    expect(await caption()).not.toContain("Downloads ignore");
    await runs.getByRole("combobox", { name: "State" }).selectOption("failed");
    expect(await caption()).toContain("Downloads ignore the sorting and the filter: they hold all 11 rows.");
    await runs.getByRole("combobox", { name: "State" }).selectOption("");
    const mccIn = async (rows) => (await rows.locator('td[data-label="Valid MCC"]').allTextContents()).map(Number);
    const marked = runs.locator("tr[aria-current]");
    const [model, strategy] = (await marked.getAttribute("data-facets")).split("\t");
    const chosen = await mccIn(runs.locator(`tr[data-facets="${model}\t${strategy}\tchosen"]`));
    expect(chosen.length).toBeGreaterThan(0);
    expect((await mccIn(marked))[0]).toBeGreaterThanOrEqual(Math.max(...chosen));
  });

  it("lists each pair that yes/no answers reverse, and those on which two detectors differ", async () => {
    const { page } = await openPage(browser, at("compare.html"), 390);
    const pairs = Array.from({ length: 20 }, (_, pair) => pair);
    const place = (pair) => `row ${2 * pair + 1} and row ${2 * pair + 2} of test_paired.jsonl`;
    const wrong = page.locator("#wrong-pairs");
    await wrong.getByLabel("Detector").selectOption("A");
    // Every third row is flagged, and a pair's second row is its fix.
    const reversed = [1, 4, 7, 10, 13, 16, 19];
    expect(await wrong.locator(".subtitle:visible").allTextContents()).toEqual(reversed.map(place));
    expect(await wrong.innerText()).toContain("A flags only the fix in 7 of 20 pairs. All are listed here.");
    await wrong.locator("summary:visible").first().click();
    expect(await wrong.locator(".added:visible").allTextContents()).toEqual(["  if (n > 1) return;"]);

    const flags = (flag) => pairs.map((pair) => `${+flag(2 * pair)}${+flag(2 * pair + 1)}`);
    const [a, b] = [flags(labelOf), flags((row) => scoreOf(row) >= 0.5)];
    const differing = pairs.filter((pair) => a[pair] !== b[pair]);
    const [onlyA, onlyB] = [a, b].map((own) => differing.filter((pair) => own[pair] === "10"));
    const neither = differing.length - onlyA.length - onlyB.length;
    expect(results.compare.differingPairs.counts).toEqual({ a: onlyA.length, b: onlyB.length, neither });
    const list = page.locator("#where-they-differ");
    await list.getByLabel("Correct").selectOption("A");
    expect(await list.locator(".subtitle:visible").allTextContents()).toEqual(onlyA.map(place));
    expect(await list.locator(".title:visible").first().innerText()).toMatch(
      /^A flags only the vulnerable function; B/,
    );
  });

  it("says how many items a long list holds back, and shows them on request", async () => {
    const { page } = await openStudy();
    const list = page.locator("#wrong-pairs");
    const [all, shown] = ["details", "details:visible"].map((selector) => list.locator(selector));
    const hidden = (await all.count()) - (await shown.count());
    await list.getByRole("button", { name: `Show the other ${hidden}` }).click(PATIENT);
    expect(await shown.count()).toBe(await all.count());
  });

  it("lists the functions that a rewrite flipped, with both answers and a diff, and says what it does", async () => {
    const { page } = await openPage(browser, at("probe.html"), 390);
    expect(await page.locator("#verdict dl").innerText()).toContain("drop-comments\nRemoves the comments.");
    const list = page.locator("#flipped-functions");
    expect(await list.innerText()).toContain("drop-comments flipped 30 functions, of which 25 are listed.");
    const first = list.locator(".entries > :visible").first();
    await first.locator("summary").click();
    // Rows count in the whole file, of which the probe took a sample.
    const row = Number((await first.locator(".subtitle").innerText()).match(/^row (\d+)/)[1]) - 1;
    const { func } = JSON.parse(readFileSync(testFile, "utf8").split("\n")[row]);
    expect(await first.locator(".title").innerText()).toBe(
      `drop-comments: flagged (${(0.5 + func.length / 1000).toFixed(3)}) before, not flagged (0.250) after`,
    );
    expect(await first.locator(".diff code").first().innerText()).toBe(func.split("\n")[0]);
    expect(await first.locator(".removed, .added").allTextContents()).toEqual([`  // ${SHOWN}`]);
    const scores = results.probe.rewrites.flatMap(({ flips }) => flips.map(({ scores }) => scores.before));
    expect(scores).toEqual(scores.toSorted((a, b) => b - a));
  });

  it.each([1280, 390])("opens a term's explanation beside its use, by touch and by keyboard: %i px", async (width) => {
    const { page, problems } = await openPage(browser, at("evaluate.html"), width, { hasTouch: true });
    const explanation = page.locator("#explanation");
    const term = (place, name) => page.locator(`${place} .term`).getByText(name).first();
    const inTable = (name) =>
      width > 390 ? term("#results th", name) : page.locator(`td[data-label="${name}"]`).first();
    for (const [use, words] of [
      [term("#verdict p", "ROC-AUC"), "0.5 is chance"],
      [term("#verdict svg", "ROC-AUC"), "0.5 is chance"],
      [term("#verdict svg", "tokens"), "which tokens occur"],
      [inTable("ECE"), "expected calibration error"],
      [term(".small-print", "VD-S"), "vulnerability detection score"],
      [term(".methods", "TF-IDF"), "weighs each token"],
      [term(".methods", "Holm"), "number of tests"],
      [term("#reproduce", "Platt"), "calibrates by"],
    ]) {
      await use.tap(PATIENT);
      expect(await explanation.innerText()).toContain(words);
      const [own, box] = [await use.boundingBox(), await explanation.boundingBox()];
      expect(Math.max(box.y - own.y - own.height, own.y - box.y - box.height)).toBeCloseTo(4, -1);
      expect([box.x >= 0, box.x + box.width <= width]).toEqual([true, true]);
      await page.keyboard.press("Escape");
      expect(await explanation.isVisible()).toBe(false);
    }
    for (const place of ["#verdict p", "#verdict svg", "#results th"]) {
      await term(place, "ROC-AUC").press("Enter");
      expect(await explanation.innerText()).toContain("0.5 is chance");
      await page.keyboard.press("Tab");
      expect(await explanation.isVisible()).toBe(false);
    }
    expect(await page.locator("[aria-sort], .diff .term, h2 .term, figure dfn").count()).toBe(0);
    const glossary = await page.locator("#terms dfn").allTextContents();
    expect(["VD-S", "A placebo fix"].map((name) => glossary.includes(name))).toEqual([true, false]);
    expect(problems).toEqual([]);
  });

  it("says who A and B are before its verdict, and which slice is missing", async () => {
    const { page } = await openPage(browser, at("compare.html"), 390);
    expect(await page.locator("#verdict p").first().innerText()).toMatch(
      /^A is .*labels\.txt\. B is .* scores\.txt\.$/,
    );
    expect(await page.locator("#slices").innerText()).toContain(
      "no table by CWE on test_paired.jsonl, since the data gives none.",
    );
  });

  it("leads from the best detector to all the settings of its best run", async () => {
    const { page } = await openPage(browser, at("study/report.html"), 390);
    await page.locator('#verdict a[href="#best-run"]').click();
    const facts = page.locator("#best-run + dl");
    expect((await facts.boundingBox()).y).toBeLessThan(200);
    const [names, values] = await Promise.all(["dt", "dd"].map((tag) => facts.locator(tag).allInnerTexts()));
    const shown = Object.fromEntries(names.map((name, place) => [name, values[place]]));
    const { settings, chosen } = results.study.runs.find(({ run }) => run === shown.Run);
    expect([chosen, Number(shown["Learning rate"]), Number(shown.Seed)]).toEqual([true, settings.lr, settings.seed]);
    expect(shown["Input length"]).toBe("16");
  });

  it("names CWEs, and a search for one does not find those that start like it", async () => {
    const cwes = [78, 787, 780, ...Array.from({ length: 17 }, (_, place) => 2000 + place)];
    const rows = Array.from({ length: 40 }, (_, row) => ({
      func: `int f${row};`,
      target: row % 2,
      cwe: [`CWE-${cwes[row >> 1]}`],
    }));
    writeJsonl(at("cwes.jsonl"), rows);
    await cliJson(["evaluate", scores, "--data", at("cwes.jsonl"), "--resamples", "0", "--html", at("cwes.html")]);
    const { page } = await openPage(browser, at("cwes.html"));
    const table = page.locator("#table-by-cwe");
    await table.getByRole("searchbox").fill("CWE-78");
    expect(await table.locator("tbody tr:visible .name").allInnerTexts()).toEqual(["CWE-78 (shell command injection)"]);
  });

  it("finds an audit's row by its number, names every row of a finding, and marks findings without code", async () => {
    // The first 17 rows are copies of one function, and each later two of another.
    const group = (row) => (row < 17 ? 0 : (row - 15) >> 1);
    const rows = Array.from({ length: 17 + 2 * 59 }, (_, row) => ({
      func: `int f${group(row)}() { return ${group(row)} + 4; }`,
      target: 0,
    }));
    writeJsonl(at("copies.jsonl"), rows);
    const { examples } = await cliJson(["audit", at("copies.jsonl"), "--no-tokenizer", "--html", at("copies.html")]);
    const { page } = await openPage(browser, at("copies.html"), 390);
    const list = page.locator("#findings-duplicate-list");
    const search = async (words) => {
      await list.getByRole("searchbox").fill(words);
      return list.locator(".title:visible").allInnerTexts();
    };
    for (const words of ["row 4", "Row 17"]) expect(await search(words)).toEqual(["Row 1 and 16 more"]);
    expect(await search("row 40")).toEqual(["Row 40 and row 41"]);
    expect(await list.locator("details:has(pre)").count()).toBe(examples.length);
    expect(await list.locator("details:not(:has(pre)) > summary .no-code").count()).toBe(60 - examples.length);
    expect(await list.locator("details:has(pre) .no-code").count()).toBe(0);
  });

  it("lists every pair that the audit's verdict counts as one input", async () => {
    const start = (pair) => `int f${pair}() { ${"step(); ".repeat(20)}`;
    const rows = Array.from({ length: 2 * 23 }, (_, row) => ({
      func: `${start(row >> 1)} return ${row % 2}; }`,
      target: 1 - (row % 2),
    }));
    writeJsonl(at("late_paired.jsonl"), rows);
    const tokenizer = await trainTokenizer(["int f() { step(); return 0; }"], 300);
    const audit = await auditDataset(await loadDataset(at("late_paired.jsonl")), {
      tokenizers: [{ name: "t", tokenizer }],
      maxLengths: [16],
    });
    await writeAuditPage(at("late.html"), audit);
    const { page } = await openPage(browser, at("late.html"), 390);
    await page.locator("#verdict").getByText("23 of the 23 pairs").click();
    const list = page.locator("#findings-unread-fixes-list");
    await list.getByRole("button").click();
    const titles = await list.locator(".title:visible").allInnerTexts();
    expect(titles.sort()).toEqual(
      Array.from({ length: 23 }, (_, pair) => `Row ${2 * pair + 1} and row ${2 * pair + 2}`).sort(),
    );
    expect([await list.locator(".diff").count(), await list.locator(".no-code").count()]).toEqual([20, 3]);
  });

  it("folds a long table on a phone alone", async () => {
    for (const width of [390, 1280]) {
      const { page } = await openPage(browser, at("evaluate.html"), width);
      const [table, summary] = ["table", "summary"].map((tag) => page.locator(`#table-metrics ${tag}`));
      expect([await table.isVisible(), await summary.isVisible()]).toEqual([width > 390, width === 390]);
      if (width === 390) await summary.click();
      expect(await table.isVisible()).toBe(true);
    }
  });

  it("folds most of a study on a phone, keeps its menu in reach, and prints it whole", async () => {
    const { page } = await openPage(browser, at("study/report.html"), 390);
    const height = () => page.evaluate(() => document.documentElement.scrollHeight);
    const folded = await height();
    await page.locator("footer").scrollIntoViewIfNeeded();
    const menu = await page.locator("nav").boundingBox();
    expect([menu.y, menu.height < 80]).toEqual([0, true]);
    expect(await page.locator("#table-runs").isVisible()).toBe(false);
    await page.locator("nav").getByText("Runs").click();
    expect(await page.locator("#table-runs").isVisible()).toBe(true);
    const { y } = await page.locator("#runs h2").boundingBox();
    expect([y >= menu.height, y < 200]).toEqual([true, true]);
    await page.evaluate(() => dispatchEvent(new Event("beforeprint")));
    expect(await page.locator(":is(section, figure) > details:not([open])").count()).toBe(0);
    expect(await height()).toBeGreaterThan(2 * folded);
  });

  it.each(PAGES.slice(0, 2))("has the contrast of WCAG AA in both themes, and prints light: %s", async (file) => {
    const { page } = await openPage(browser, at(file), 390);
    for (const [colorScheme, media, isDark] of [
      ["light", "screen", false],
      ["dark", "screen", true],
      ["dark", "print", false],
    ]) {
      await page.emulateMedia({ colorScheme, media });
      const { faint, inFigures, paper } = await measureContrast(page);
      expect([colorScheme, media, paper < 0.5, faint]).toEqual([colorScheme, media, isDark, []]);
      expect(inFigures).toBeGreaterThan(0);
    }
  });

  it.each(PAGES)("keeps text as text in %s, and fits a phone", async (file) => {
    const { page, problems } = await openPage(browser, at(file), 360);
    const seen = await page.evaluate(() => {
      for (const details of document.querySelectorAll("details")) details.open = true;
      return {
        injected: document.querySelectorAll("injected, [onerror], script + script").length,
        deadLinks: [...document.querySelectorAll('a[href^="#"]')]
          .map(({ hash }) => hash)
          .filter((hash) => !document.getElementById(hash.slice(1))),
        width: document.documentElement.scrollWidth,
        sideways: [...document.querySelectorAll(".scroller, .entries")].filter(
          (box) => box.scrollWidth > box.clientWidth,
        ).length,
        text: document.body.textContent,
        svgs: [...document.querySelectorAll('a[download$=".svg"]')].map(({ href }) => href.split(",")[1]),
      };
    });
    expect(seen).toMatchObject({ injected: 0, deadLinks: [], width: 360, sideways: 0 });
    expect(seen.text).toContain(SHOWN);
    expect(problems).toEqual([]);
    const svgs = seen.svgs.map((encoded) => Buffer.from(encoded, "base64").toString());
    expect(svgs.length > 0).toBe(file !== "probe.html");
    expect(svgs.join("")).not.toMatch(/<(injected|img|script|\/script)/);
    expect(await clashingTexts(browser, svgs)).toEqual([]);
  });
});
