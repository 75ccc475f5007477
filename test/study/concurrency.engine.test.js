import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, it } from "vitest";
import { cli, cliJson, startCli } from "../harness/cli.js";
import { scratch } from "../harness/files.js";
import { endless, leftoversIn, logOf, quickStudy, recordsIn, resultsIn, until } from "../harness/studies.js";
import { toyData } from "../harness/toy-data.js";

const [data, reference] = [toyData(), scratch()];
const study = (out, ...flags) => quickStudy(data, out, "1,2,3", ...flags);
let expected;
beforeAll(async () => {
  expected = await cliJson(study(reference));
});

function expectEachRunOnce(out) {
  expect(resultsIn(out)).toEqual(resultsIn(reference));
  expect(leftoversIn(out)).toEqual([]);
  for (const run of readdirSync(join(out, "runs")))
    expect(logOf(out, new RegExp(run)).match(/ began /g)).toHaveLength(1);
  expect(JSON.parse(readFileSync(join(out, "summary.json"), "utf8")).best).toEqual(expected.best);
}

it("shares the runs between two commands on one folder, and both report them all", async () => {
  const out = scratch();
  const summaries = await Promise.all([cliJson(study(out)), cliJson(study(out))]);
  for (const { best } of summaries) expect(best).toEqual(expected.best);
  expectEachRunOnce(out);
});

it("gives the same results with several runs at once", async () => {
  const out = scratch();
  await cliJson(study(out, "--device", "cpu,cpu", "--jobs", 2));
  expectEachRunOnce(out);
});

it("covers the study with shards, whether they count from 0 or from 1", async () => {
  const out = scratch();
  const { plan } = await cliJson(study(out, "--shard", "3/3"));
  expect(Object.keys(recordsIn(out))).toHaveLength(2);
  expect(plan).toMatchObject({ done: 1, pending: 2 });
  await Promise.all(["1/3", "2/3"].map((shard) => cliJson(study(out, "--shard", shard))));
  expectEachRunOnce(out);
});

it("refuses another grid while a command is at work in the folder", async ({ onTestFinished }) => {
  const out = scratch();
  const first = startCli(endless(study(out, "--verbose")));
  onTestFinished(() => void first.child.kill("SIGKILL"));
  await until(() => first.output.stderr.includes("[3/6]"));
  const before = readFileSync(join(out, "study.json"), "utf8");
  expect(await cli(study(out))).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("Another command is at work"),
  });
  expect(readFileSync(join(out, "study.json"), "utf8")).toBe(before);
});

it("refuses a GPU that is not there before any run, and does not take the CPU instead", async () => {
  const out = scratch();
  const { code } = await cli(study(out, "--device", "cpu,cuda:99"), { env: await cpuTorch() });
  expect(code).toBe(2);
  expect(recordsIn(out)).toEqual({});
});

async function cpuTorch() {
  return { VULNASSAY_TORCH: (await cliJson(["setup", "--device", "cpu"])).engine.root };
}
