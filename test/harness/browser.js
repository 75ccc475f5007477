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
export async function openPage(browser, path, width = 1200, options = {}) {
  const page = await browser.newPage({ viewport: { width, height: 900 }, offline: true, ...options });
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

/**
 * Measures every visible text of a page, in figures too, by WCAG 2. `faint` names those below the 4.5:1 of level AA,
 * `inFigures` counts the texts of figures, and `paper` is the luminance of the page's background.
 */
export function measureContrast(page) {
  return page.evaluate(() => {
    const channels = (colour) => [...colour.match(/[\d.]+/g).map(Number), 1].slice(0, 4);
    const over = (top, below) => below.map((value, i) => top[3] * top[i] + (1 - top[3]) * value);
    const linear = (value) => (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4);
    const luminance = (rgb) =>
      [0.2126, 0.7152, 0.0722].reduce((sum, weight, i) => sum + weight * linear(rgb[i] / 255), 0);
    const backgrounds = new Map([[null, [255, 255, 255]]]);
    const behind = (element) => {
      if (backgrounds.has(element)) return backgrounds.get(element);
      // A figure's first shape is its background.
      const own = element.matches("svg")
        ? getComputedStyle(element.querySelector("rect")).fill
        : getComputedStyle(element).backgroundColor;
      return backgrounds.set(element, over(channels(own), behind(element.parentElement))).get(element);
    };
    const faint = new Set();
    const check = (element, pseudo) => {
      const style = getComputedStyle(element, pseudo);
      const background = behind(element);
      const ink = over(channels(element instanceof SVGElement ? style.fill : style.color), background);
      const [dark, light] = [ink, background].map(luminance).sort((a, b) => a - b);
      const ratio = (light + 0.05) / (dark + 0.05);
      if (!(ratio >= 4.5)) faint.add(`${element.tagName}.${element.classList}${pseudo ?? ""} ${ratio.toFixed(2)}`);
    };
    for (const details of document.querySelectorAll("details")) details.open = true;
    for (const element of document.querySelectorAll("body *")) {
      if (!element.checkVisibility()) continue;
      if ([...element.childNodes].some((node) => node instanceof Text && node.data.trim())) check(element);
      if (element.matches("td, .diff code, .badge")) check(element, "::before");
      if (element.matches("select")) check(element);
      if (element.matches("input")) check(element, "::placeholder");
    }
    const inFigures = document.querySelectorAll("svg text").length;
    return { faint: [...faint], inFigures, paper: luminance(behind(document.body)) };
  });
}
