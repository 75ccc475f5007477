import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { expect, it } from "vitest";
import { METRICS } from "../../src/metrics/metric-table.js";
import { reportStudy } from "../../src/study/finish-study.js";
import { copy } from "../study/stored-f611dc4.js";

METRICS.specificity = {
  label: "specificity",
  range: [0, 1],
  formula:
    () =>
    ({ counts: { tn, fp } }) =>
      tn + fp > 0 ? tn / (tn + fp) : null,
  columnIn: ["results", "slices"],
};

it("gives a metric that is one new row to a study that was stored before it existed", async () => {
  const folder = join(copy(), "studies", "python");
  const { best, judgements } = await reportStudy(folder);
  const table = (...path) => parse(readFileSync(join(folder, ...path)), { columns: true, cast: true });
  const [result] = judgements.test.detectors;
  const { falsePositiveRate } = result.metrics;
  const mirrored = ([low, high]) => [1 - high, 1 - low].map((end) => expect.closeTo(end, 2));

  expect(best[0].test.specificity.mean).toBeCloseTo(1 - falsePositiveRate, 12);
  expect(result.intervals.specificity).toEqual(mirrored(result.intervals.falsePositiveRate));

  const [own, other] = ["specificity", "falsePositiveRate"].map((name) =>
    judgements.test.differences.find(({ metric }) => metric === name),
  );
  expect(own).toMatchObject({
    estimate: expect.closeTo(-other.estimate, 12),
    interval: [expect.any(Number), expect.any(Number)],
  });

  const place = result.slices.length.findIndex(({ rows, vulnerable }) => rows > vulnerable);
  const slice = result.slices.length[place];
  expect(slice.metrics.specificity).toBeCloseTo(1 - slice.metrics.falsePositiveRate, 12);
  expect(table("tables", "slices", "by-length.csv")[place * judgements.test.detectors.length].Specificity).toBeCloseTo(
    slice.metrics.specificity,
    12,
  );
  expect(table("tables", "results.csv")[0].Specificity).toBeCloseTo(1 - falsePositiveRate, 12);
  expect(table("tables", "all-metrics.csv")[0]["Specificity low"]).toBe(
    (result.unseen ?? result).intervals.specificity[0],
  );
  const [run] = table("runs.csv");
  expect(run["test.specificity"]).toBeCloseTo(1 - run["test.falsePositiveRate"], 12);
});
