// Does `tiny` learn the bugs of sample-context from real context alone, and does the study say so?
// usage: npm run bench -- agreement/context-sample
import { runStudy } from "../../dist/index.js";
import { scratch, target } from "../harness.js";

const grid = { strategy: "undersample", epochs: 3, maxLength: 256, context: ["none", "real", "shuffled"] };
const summary = await runStudy({ data: "sample-context", ...grid, jobs: 1, threads: 1, out: scratch });

const { detectors, data } = summary.judgements.test;
for (const [place, { metrics, verdict }] of detectors.entries()) {
  const figure = `${grid.context[place]}: MCC ${metrics.mcc.toFixed(3)}, ROC-AUC ${metrics.rocAuc.toFixed(3)}, ${verdict.level}`;
  if (grid.context[place] === "real") target(figure, "an MCC above 0.6", metrics.mcc > 0.6);
  else target(figure, "chance", verdict.level === "chance");
}
target(`${data.copies} test functions are copies or near-copies of training ones`, "0", data.copies === 0);
const { beatsBoth } = summary.context[0].sets.test;
target(`the study says that real context beats both: ${beatsBoth}`, "true", beatsBoth);
