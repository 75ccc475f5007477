import { join } from "node:path";
import { expect, it } from "vitest";
import { cli } from "../harness/cli.js";
import { DAMAGES } from "../harness/damage.js";
import { copy } from "../study/stored-f611dc4.js";
import { dataFile, writeLines } from "./detector-files.js";

const data = dataFile([1, 0, 1, 0]);

function damagedStudy() {
  const folder = join(copy(), "studies", "python");
  DAMAGES.zeroed(join(folder, "study.json"));
  return folder;
}

it.each([
  ["input", 2, () => ["evaluate", "absent.txt", "--data", data], /absent\.txt/],
  ["usage", 2, () => ["evaluate", "p.txt", "--no-such-flag"], /^unknown option/],
  ["damaged", 2, () => ["report", damagedStudy()], /study\.json is damaged/],
  ["run", 1, () => ["predict", "--model", "run:false", "--data", data, "--out", join(copy(), "p.txt")], /run:false/],
])("gives an error of the kind %s as JSON under --json", async (code, status, words, message) => {
  const { stdout, stderr, code: exit } = await cli([...words(), "--json"]);
  expect([exit, JSON.parse(stdout)]).toEqual([status, { error: { code, message: expect.stringMatching(message) } }]);
  expect(stderr).toContain(JSON.parse(stdout).error.message);
});

it("prints nothing on stdout for an error without --json", async () => {
  expect(await cli(["evaluate", "absent.txt", "--data", data])).toMatchObject({ code: 2, stdout: "" });
});

it("takes --resamples 0", async () => {
  const { stdout } = await cli([
    "evaluate",
    writeLines([0.9, 0.2, 0.4, 0.6]),
    "--data",
    data,
    "--resamples",
    0,
    "--json",
  ]);
  const { metrics, intervals } = JSON.parse(stdout);
  expect([metrics.rocAuc, intervals]).toEqual([0.75, {}]);
});
