// Size and responsiveness of the page of 810 generated runs, on a dataset's pairs. Needs Chromium on PATH.
// usage: npm run bench -- speed/report-size DATA [FOLDER to keep the study in]
import { statSync } from "node:fs";
import { join } from "node:path";
import { loadDataset } from "../../dist/data/load-dataset.js";
import { reportStudy } from "../../dist/index.js";
import { launchBrowser, openPage } from "../../test/harness/browser.js";
import { hardware, scratch, target, timed } from "../harness.js";
import { importFromTests } from "../import-from-tests.js";

const { savePaperStudy } = await importFromTests("harness/paper-study.js");

const [data = "sample", kept] = process.argv.slice(2);
const folder = kept ?? scratch;
await savePaperStudy(folder, await loadDataset(data, { paired: true }));
const { result, seconds } = await timed(() => reportStudy(folder));
const path = join(folder, "report.html");
const megabytes = statSync(path).size / 1e6;
console.log(`${hardware()}\nThe report of ${result.plan.runs} runs took ${seconds.toFixed(1)} s to write.`);
target(`The page is ${megabytes.toFixed(1)} MB`, "< 10 MB", megabytes < 10);

const browser = await launchBrowser();
const opened = await timed(() => openPage(browser, path));
target(`It opens in ${opened.seconds.toFixed(1)} s`, "< 3 s", opened.seconds < 3);
const milliseconds = await opened.result.page.evaluate(() => {
  const untilLaidOut = (act) => {
    const start = performance.now();
    act();
    document.body.getBoundingClientRect();
    return performance.now() - start;
  };
  const search = document.querySelector("#table-runs input");
  return {
    "Sorting the runs": untilLaidOut(() => document.querySelector("#table-runs th.number button").click()),
    "Filtering them": untilLaidOut(() => {
      search.value = "focal";
      search.dispatchEvent(new Event("input", { bubbles: true }));
    }),
    "Opening a diff": untilLaidOut(() => document.querySelector("#wrong-pairs summary").click()),
  };
});
for (const [action, time] of Object.entries(milliseconds)) {
  target(`${action} takes ${time.toFixed(0)} ms`, "< 200 ms", time < 200);
}
await browser.close();
