import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";

/** Undefined where there is none on PATH. */
export const CHROMIUM = ["chromium", "chromium-browser", "google-chrome"]
  .flatMap((name) => process.env.PATH.split(delimiter).map((folder) => join(folder, name)))
  .find((path) => existsSync(path));

const PATIENCE_MS = 240_000;

export async function launchBrowser() {
  const { chromium } = await import("playwright-core");
  return chromium.launch({ executablePath: CHROMIUM, timeout: PATIENCE_MS });
}

/** Opens a file. `problems` gathers its console messages, errors, dialogs and requests for anything else. */
export async function openPage(browser, path, width = 1200) {
  const page = await browser.newPage({ viewport: { width, height: 900 }, offline: true });
  page.setDefaultTimeout(PATIENCE_MS);
  const url = pathToFileURL(path).href;
  const problems = [];
  page.on("console", (message) => problems.push(`console: ${message.text()}`));
  page.on("pageerror", (error) => problems.push(`error: ${error.message}`));
  page.on("dialog", (dialog) => {
    problems.push(`dialog: ${dialog.message()}`);
    return dialog.dismiss();
  });
  page.on("request", (request) => {
    if (request.url() !== url && !request.url().startsWith("data:")) problems.push(`request: ${request.url()}`);
  });
  await page.goto(url);
  return { page, problems };
}

/** The texts of SVG figures that overlap each other or leave their figure, as a real browser sets them. */
export async function clashingTexts(browser, svgs) {
  const page = await browser.newPage();
  await page.setContent(svgs.join(""), { timeout: PATIENCE_MS });
  const clashes = await page.evaluate(() =>
    [...document.querySelectorAll("svg")].flatMap((svg) => {
      const frame = svg.getBoundingClientRect();
      const texts = [...svg.querySelectorAll('text:not([opacity="0"])')].filter((text) => text.textContent);
      const boxes = texts.map((text) => ({ text: text.textContent, ...text.getBoundingClientRect().toJSON() }));
      const outside = (a) =>
        a.left < frame.left || a.right > frame.right || a.top < frame.top || a.bottom > frame.bottom;
      const overlap = (a, b) => a.left < b.right && b.left < a.right && a.top + 1 < b.bottom && b.top + 1 < a.bottom;
      return boxes.flatMap((a, i) => [
        ...(outside(a) ? [`cut off: ${a.text}, among ${boxes.map(({ text }) => text).join(" ")}`] : []),
        ...boxes.slice(i + 1).flatMap((b) => (overlap(a, b) ? [`overlap: ${a.text} | ${b.text}`] : [])),
      ]);
    }),
  );
  await page.close();
  return clashes;
}
