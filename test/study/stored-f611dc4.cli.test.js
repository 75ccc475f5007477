import { readdirSync, rmSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { describe, expect, it } from "vitest";
import { cli, cliJson } from "../harness/cli.js";
import { scratch } from "../harness/files.js";
import { recordsIn, resultsIn } from "../harness/studies.js";
import {
  cellsIn,
  copy,
  expectSameFigures,
  MODELS,
  near,
  predictCommand,
  readJson,
  runsTable,
  stored,
  TRAIN,
} from "./stored-f611dc4.js";

// A run's id holds the analyser's version. This stand-in gives that, and Flawfinder's ranks for the data's three calls.
const bin = scratch();
const FLAWFINDER = `#!${process.execPath}
const results = process.argv.slice(3).flatMap((uri) =>
  Object.entries({ gets: 1, strcpy: 0.8, strncpy: 0.2 })
    .filter(([call]) => require("fs").readFileSync(uri, "utf8").includes(" " + call + "("))
    .map(([ruleId, rank]) => ({ ruleId, rank, locations: [{ physicalLocation: { artifactLocation: { uri } } }] })));
const log = { version: "2.1.0", runs: [{ tool: { driver: { name: "Flawfinder" } }, results }] };
console.log(process.argv[2] === "--version" ? "2.0.20" : JSON.stringify(log));`;
writeFileSync(join(bin, "flawfinder"), FLAWFINDER, { mode: 0o755 });

/** No engine, no network and no stored answer. */
const env = {
  VULNASSAY_TORCH: "/no/such/torch",
  VULNASSAY_CACHE: scratch(),
  NODE_OPTIONS: `--import=${new URL("../docs/no-network.js", import.meta.url)}`,
  PATH: [bin, dirname(process.execPath)].join(delimiter),
};

const commandOf = (study) => [...readJson(stored(study, "study.json")).command.slice(1), "--out", study];

/** Runs the command of the study "asked" with a new run of its analyser, which the summary then calls by the old name. */
async function askedAgain(options) {
  const study = join("studies", "asked");
  const before = readdirSync(stored(study, "runs")).find((run) => run.startsWith("flawfinder"));
  const summary = await cliJson([...commandOf(study), "--replace"], options);
  return JSON.parse(JSON.stringify(summary).replace(/flawfinder_\w{12}/g, before));
}

describe("a study that commit f611dc4 stored", () => {
  it.each(readdirSync(stored("studies")))("is reported with the point figures that it had: %s", async (name) => {
    const [study, before] = [join(copy(), "studies", name), stored("studies", name)];
    rmSync(join(study, "runs.csv"));
    expectSameFigures(await cliJson(["report", study], { env }), name);
    expectSameFigures(readJson(study, "summary.json"), name);
    expect(runsTable(study)).toMatchObject(near(runsTable(before)));
    expect(recordsIn(study)).toEqual(recordsIn(before));
    expect(resultsIn(study)).toEqual(resultsIn(before));
  });
});

describe("the command of a study that commit f611dc4 stored", () => {
  it.each(["networks", "python", "linevul"])("retrains nothing and asks nothing again: %s", async (name) => {
    const [cwd, study] = [copy(), join("studies", name)];
    expectSameFigures(await cliJson(commandOf(study), { cwd, env }), name);
    expect(readdirSync(join(cwd, study, "runs"))).toEqual(readdirSync(stored(study, "runs")));
    expect(recordsIn(join(cwd, study))).toEqual(recordsIn(stored(study)));
    expect(resultsIn(join(cwd, study))).toEqual(resultsIn(stored(study)));
    for (const { run } of MODELS.filter(({ run }) => run.startsWith(study))) {
      const { calibration, threshold, cutoff } = readJson(stored(run, "model", "vulnassay.json"));
      expect(readJson(cwd, run, "model", "vulnassay.json")).toMatchObject(near({ calibration, threshold, cutoff }));
    }
  });

  it("does not reuse an analyser's run, and makes a new one beside it under --replace", async () => {
    const [cwd, study] = [copy(), join("studies", "asked")];
    const refused = await cli(commandOf(study), { cwd, env });
    expect(refused).toMatchObject({ code: 2, stderr: expect.stringMatching(/flawfinder_.*--replace/) });
    expectSameFigures(await askedAgain({ cwd, env }), "asked");
    expect(readdirSync(join(cwd, study, "runs")).filter((run) => run.startsWith("flawfinder"))).toHaveLength(2);
    expect(recordsIn(join(cwd, study))).toMatchObject(recordsIn(stored(study)));
  });

  it("makes an LLM's runs again from its stored answers alone", async () => {
    const [cwd, study] = [copy(), join("studies", "asked")];
    const runs = readdirSync(stored(study, "runs")).filter((run) => run.startsWith("llm-"));
    expect(runs).toHaveLength(2);
    for (const run of runs) rmSync(join(cwd, study, "runs", run), { recursive: true });
    const withAnswers = { ...env, VULNASSAY_CACHE: join(cwd, "cache") };
    expectSameFigures(await askedAgain({ cwd, env: withAnswers }), "asked");
  });

  it("keeps an LLM's runs where its stored answers are still there", async () => {
    const [cwd, study] = [copy(), join("studies", "asked")];
    await askedAgain({ cwd, env: { ...env, VULNASSAY_CACHE: join(cwd, "cache") } });
    expect(recordsIn(join(cwd, study))).toMatchObject(recordsIn(stored(study)));
  });

  it("runs its programs again in their own folders, and keeps its baselines", async () => {
    const [cwd, study] = [copy(), join("studies", "programs")];
    const { code, stderr } = await cli(commandOf(study), { cwd, env });
    expect([code, stderr]).toEqual([1, expect.stringMatching(/1 of the runs failed.*No rules were found/s)]);
    expectSameFigures(readJson(cwd, study, "summary.json"), "programs");
    const [now, before] = [recordsIn(join(cwd, study)), recordsIn(stored(study))];
    expect(Object.keys(now)).toEqual(Object.keys(before));
    expect(Object.keys(now).filter((file) => now[file] !== before[file])).toEqual([expect.stringContaining("detect")]);
  });
});

describe("a model that commit f611dc4 stored", () => {
  it.each(["tokens", "lines"])("is not trained again by its own command: %s", async (name) => {
    const [cwd, out] = [copy(), join("trained", name)];
    const { id, finishedAt } = readJson(stored(out, "run.json"));
    expect(await cliJson([...TRAIN[name], "--out", out], { cwd, env })).toMatchObject({ id, finishedAt });
    expect(recordsIn(join(cwd, out))).toEqual(recordsIn(stored(out)));
    expect(resultsIn(join(cwd, out))).toEqual(resultsIn(stored(out)));
  });

  const cwd = copy();
  it.each(MODELS.filter(({ isNetwork }) => !isNetwork))("gives the same flags and scores: $run", async ({ run }) => {
    rmSync(join(cwd, "p"), { force: true });
    await cliJson(predictCommand(run), { cwd, env });
    expect(cellsIn(cwd, "p")).toEqual(near(cellsIn(stored("predicted", `${run}.txt`))));
  });
});
