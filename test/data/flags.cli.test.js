import { describe, expect, it } from "vitest";
import { cli, cliJson } from "../harness/cli.js";
import { fileOf } from "./write.js";

const DATA = "Key;Body;Bad\na;f();1\nb;g();0\nc;h();1\nd;i();0\n";
const COLUMNS = ["--func-column", "body", "--label-column", "bad", "--idx-column", "key"];

describe("the reading flags", () => {
  it("reach the data and the predictions", async () => {
    const predictions = fileOf("p.csv", "name,said\nd,fine\nc,unsure\nb,buggy\na,broken\n");
    const { metrics, pairs } = await cliJson([
      ...["evaluate", predictions, "--data", fileOf("d.csv", DATA), ...COLUMNS, "--paired"],
      ...["--prediction-idx-column", "name", "--score-column", "said"],
      ...["--yes", "buggy,broken", "--no", "fine", "--invalid", "vulnerable"],
    ]);
    expect(metrics).toMatchObject({ accuracy: 0.75, recall: 1 });
    expect(pairs).toMatchObject({ count: 2, correct: 1, bothVulnerable: 1 });
  });

  it.each([
    ["missing", "a\t0.9\nb\t0.1\nd\t0.2\n", /row 3 \(idx "c"\)/],
    ["extra", "a\t0.9\nb\t0.1\nc\t0.5\nd\t0.2\ne\t0.2\n", /line 5 \(unknown idx "e"\)/],
    ["non-finite", "0.9\nnan\n0.5\n0.2\n", /line 2 \("nan"\)/],
    ["too few", "0.9\n0.1\n", /2 predictions.*4 rows/],
  ])("%s predictions exit 2 and name the rows", async (_, contents, message) => {
    const { code, stderr } = await cli([
      "evaluate",
      fileOf("p.txt", contents),
      "--data",
      fileOf("d.csv", DATA),
      ...COLUMNS,
    ]);
    expect([code, stderr]).toEqual([2, expect.stringMatching(message)]);
  });
});
