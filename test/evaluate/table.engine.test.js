import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { cliJson } from "../harness/cli.js";
import { scratch } from "../harness/files.js";
import { oneLine } from "../harness/text.js";
import { QUICK, toyData, toyRows } from "../harness/toy-data.js";

it("gives a study's figures and verdicts from the study's saved predictions", async () => {
  const noisy = (rows) => rows.map((row) => ({ ...row, target: row.idx % 7 ? row.target : 1 - row.target }));
  const copies = noisy(toyRows("train", 160, 3)).slice(0, 6);
  const folder = toyData((rows, split) => (split === "test" ? [...copies, ...noisy(rows).slice(6)] : noisy(rows)), 3);
  const out = join(scratch(), "study");
  const grid = ["--strategy", "baseline,focal", "--seed", "1,2", "--threads", 1];
  const study = await cliJson(["study", "--data", folder, ...QUICK, ...grid, "--out", out]);
  const files = ({ name, runs }, set) =>
    `${name}=${runs.map((run) => join(out, "runs", run, `predictions.${set}.txt`))}`;
  const split = (name) => join(folder, `${name}.jsonl`);
  const judged = await cliJson([
    "evaluate",
    ...study.best.flatMap((row) => [files(row, "test"), "--valid-predictions", files(row, "valid")]),
    ...["--data", split("test"), "--valid-data", split("valid"), "--train-data", split("train")],
  ]);
  const near = (value) =>
    JSON.parse(JSON.stringify(value), (_, item) => (typeof item === "number" ? expect.closeTo(item, 6) : item));
  const rows = [...study.best, ...study.baselines];
  expect([judged.data.copies, rows.length]).toEqual([6, 7]);
  for (const [place, result] of [...judged.detectors, ...judged.baselines].entries()) {
    const { name, sets } = rows[place];
    expect([result.name, result.verdict]).toEqual([name, near(sets.test.verdict)]);
    for (const [figures, { metrics, intervals }] of [
      [result, sets.test],
      [result.unseen, sets["test.unseen"]],
    ]) {
      expect(figures.intervals).toEqual(near(intervals));
      for (const [metric, spread] of Object.entries(metrics)) {
        expect({ metric, mean: figures.metrics[metric], sd: figures.sd[metric] }).toEqual({ metric, ...near(spread) });
      }
    }
  }
  const [{ runs, sets }] = study.best;
  const arrays = runs.map((run) => join(out, "runs", run, "logits.test.npy"));
  const fromArrays = await cliJson(["evaluate", `${arrays}`, "--data", split("test"), "--resamples", 100]);
  expect(fromArrays.metrics.rocAuc).toBeCloseTo(sets.test.metrics.rocAuc.mean, 6);
  expect(oneLine(readFileSync(join(out, "tables", "methods.tex"), "utf8"))).toContain(
    "the verdicts rest on the 34 unseen ones",
  );
});
