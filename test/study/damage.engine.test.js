import { cpSync, existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { beforeAll, describe, expect, it } from "vitest";
import { predict, reportStudy, runStudy, studyStatus, trainDetector } from "../../src/index.js";
import { cli } from "../harness/cli.js";
import { DAMAGES } from "../harness/damage.js";
import { fixture, scratch } from "../harness/files.js";
import { faultEnv, filesIn, quickStudy, recordsIn, resultsIn, runFolder } from "../harness/studies.js";
import { toyData } from "../harness/toy-data.js";

const data = toyData();
const QUICK = {
  data,
  model: "tiny",
  epochs: 2,
  batchSize: 8,
  maxLength: 48,
  strategy: "baseline",
  seed: 1,
  threads: 1,
};
const reference = join(scratch(), "study");
const read = (...path) => readFileSync(join(...path), "latin1");

/** It keeps the folder's name, which the LaTeX labels hold. */
function copyOf(folder) {
  const copy = join(scratch(), basename(folder));
  cpSync(folder, copy, { recursive: true });
  return copy;
}

/** Calls `command`, and returns its result with the warnings that it gave. */
async function warned(command, options) {
  const warnings = [];
  const onProgress = ({ type, message }) => type === "warning" && warnings.push(message);
  return { ...(await command({ ...options, onProgress })), warnings: warnings.join("\n") };
}

const study = (out, options) => warned(runStudy, { ...QUICK, keepModels: "all", out, ...options });
const figuresOf = ({ best, baselines, curves, scoring, sets }) => ({ best, baselines, curves, scoring, sets });
const current = (files) => Object.fromEntries(Object.entries(files).filter(([name]) => !name.includes("damaged-")));
const fileIn = (folder, [run, name]) => join(run ? runFolder(folder, run) : folder, name);
const scoresOf = async (model, file = join(data, "test.jsonl")) => (await predict({ model, data: file })).probabilities;

let sound;
beforeAll(async () => {
  sound = await study(reference, { calibration: "temperature" });
});

describe.each(Object.entries(DAMAGES))("a file that is %s", (_, damage) => {
  it.each([
    [/^tokens/, "values.test.jsonl", true],
    [/^length/, "values.valid.jsonl", true],
    [/^metrics/, "run.json", true],
    [null, "study.json", true],
    [null, "rows/test.json", false],
    [null, "audit.json", false],
    [null, "wrong-pairs.json", false],
    [/^tiny/, "losses.json", false],
  ])("stops a report, which names it and the repair: %s %s", async (run, name, stopsStatus) => {
    const out = copyOf(reference);
    const path = fileIn(out, [run, name]);
    damage(path);
    const error = { name: "InputError", message: expect.stringMatching(/is damaged: .*repairs it: vulnassay study/) };
    await expect(reportStudy(out)).rejects.toMatchObject({ ...error, path });
    if (stopsStatus) await expect(studyStatus(out)).rejects.toMatchObject({ ...error, path });
    else expect((await studyStatus(out)).done).toBe(4);
  });

  it("has its run set aside and done again, and no other run", async () => {
    for (const files of [
      [
        [/^length/, "values.test.jsonl"],
        [/^metrics/, "run.json"],
        [/^tiny/, "model/model.safetensors"],
      ],
      [
        [/^tokens/, "model/baseline.json"],
        [/^tiny/, "losses.json"],
      ],
    ]) {
      const out = copyOf(reference);
      for (const file of files) damage(fileIn(out, file));
      const damaged = files.map((file) => read(fileIn(out, file)));
      const again = await study(out);
      expect(figuresOf(again)).toEqual(figuresOf(sound));
      expect(current(resultsIn(out))).toEqual(resultsIn(reference));
      expect(files.map(([run, name]) => read(runFolder(out, run), "damaged-1", name))).toEqual(damaged);
      for (const file of files) expect(again.warnings).toContain(`${fileIn(out, file)} is damaged`);
      const [before, after] = [reference, out].map(recordsIn);
      expect(Object.keys(before).filter((name) => before[name] !== after[name])).toHaveLength(files.length);
    }
  });

  it("is written again, with no run redone, where it follows from the others", async () => {
    for (const names of [
      /^study\.json|^rows\/|^audit|^wrong-pairs|predictions\.|logits\.|vulnassay\.json/,
      /^summary|^report|^runs\.csv|^(figures|tables)\/.*\./,
    ]) {
      const out = copyOf(reference);
      const files = filesIn(out).filter((name) => names.test(name));
      for (const name of files) damage(join(out, name));
      // The command names no calibration, so the study must remember its own.
      expect(figuresOf(await study(out))).toEqual(figuresOf(sound));
      expect(recordsIn(out)).toEqual(recordsIn(reference));
      const differing = files.filter((name) => read(out, name) !== read(reference, name));
      // These give the command, in which the remembered calibration may stand elsewhere.
      expect(differing.filter((name) => !["study.json", "report.html"].includes(name))).toEqual([]);
      expect(read(out, "report.html")).toMatch(/^[^\0]*<\/html>\s*$/);
    }
  });

  it.each([
    [/^tiny/, "model.safetensors"],
    [/^tiny/, "config.json"],
    [/^tiny/, "tokenizer.json"],
    [/^tiny/, "tokenizer_config.json"],
    [/^tiny/, "vulnassay.json"],
    [/^tokens/, "baseline.json"],
    [/^tokens/, "vulnassay.json"],
  ])("stops a saved model from predicting: %s %s", async (run, name) => {
    const model = copyOf(join(runFolder(reference, run), "model"));
    damage(join(model, name));
    await expect(scoresOf(model)).rejects.toMatchObject({ name: "InputError", message: expect.stringContaining(name) });
  });

  it("is repaired by train too", async () => {
    const options = { data, model: "tokens", out: scratch() };
    const first = await trainDetector(options);
    for (const name of ["values.test.jsonl", "run.json"]) {
      for (const file of [name, "log.txt"]) damage(join(options.out, file));
      const again = await warned(trainDetector, options);
      expect(again.scores).toEqual(first.scores);
      expect(again.warnings).toContain(`${name} is damaged`);
    }
    expect(readdirSync(options.out).filter((name) => name.startsWith("damaged"))).toEqual(["damaged-1", "damaged-2"]);
  });

  describe("and was stored by commit dbeb9d1, with no checksum,", () => {
    const stored = (...path) => fixture("dbeb9d1", ...path);

    it("stops a report if it holds logits", async () => {
      const out = copyOf(stored("study"));
      const path = fileIn(out, [/^tokens/, "logits.test.npy"]);
      damage(path);
      await expect(reportStudy(out)).rejects.toMatchObject({ path });
    });

    it("stops a prediction if it holds weights", async () => {
      const model = copyOf(join(runFolder(stored("study"), /seed1/), "model"));
      damage(join(model, "model.safetensors"));
      await expect(scoresOf(model)).rejects.toThrow(/model\.safetensors is damaged/);
    });

    it.each(["logits.test.npy", "model/baseline.json"])("has its run done again: %s", async (name) => {
      const out = copyOf(stored("trained"));
      damage(join(out, name));
      const { scores } = await trainDetector({ data: stored("data"), model: "tokens", out });
      expect(existsSync(join(out, "damaged-1", name))).toBe(true);
      const before = JSON.parse(read(stored("trained", "run.json"))).scores;
      expect(scores.options).toMatchObject(before.options);
      expect(scores.sets.test.views.calibratedTuned.confusion).toEqual(
        before.sets.test.views.calibratedTuned.confusion,
      );
    });
  });
});

describe("an edited file of a saved model", () => {
  const edit = (path, change) => writeFileSync(path, JSON.stringify({ ...JSON.parse(read(path)), ...change }));

  it.each([
    [/^tiny/, "config.json", { layer_norm_eps: 0.1 }],
    [/^tiny/, "tokenizer_config.json", { add_prefix_space: true }],
    [/^tiny/, "vulnassay.json", { cutoff: 0 }],
    [/^tokens/, "baseline.json", { language: "go" }],
  ])("is noticed, with the model away from its run: %s %s", async (run, name, change) => {
    const model = copyOf(join(runFolder(reference, run), "model"));
    edit(join(model, name), change);
    await expect(scoresOf(model)).rejects.toThrow(`${name} is damaged`);
  });

  it("is noticed in a model of format 1, by its run's record", async () => {
    const run = copyOf(fixture("f611dc4", "trained", "nim"));
    edit(join(run, "model", "config.json"), { layer_norm_eps: 0.1 });
    await expect(scoresOf(run)).rejects.toThrow("config.json is damaged");
  });

  it("is no fault where only the record's layout changed", async () => {
    const model = copyOf(join(runFolder(reference, /^tokens/), "model"));
    const scores = await scoresOf(model);
    edit(join(model, "vulnassay.json"), {});
    expect(await scoresOf(model)).toEqual(scores);
  });
});

describe("a training state", () => {
  const killed = join(scratch(), "study");
  const stateIn = (out) =>
    join(
      out,
      filesIn(out).find((name) => basename(name).startsWith("state.")),
    );
  beforeAll(() =>
    cli(quickStudy(data, killed, 1, "--save-every", 0), { env: faultEnv({ file: /state\./, nth: 9, action: "kill" }) }),
  );

  it.each(Object.entries(DAMAGES))("that is %s is set aside, and the run starts afresh", async (_, damage) => {
    const out = copyOf(killed);
    const path = stateIn(out);
    damage(path);
    expect((await study(out)).warnings).toContain(`${path} is damaged`);
    expect(existsSync(join(dirname(path), "damaged-1", basename(path)))).toBe(true);
    expect(resultsIn(out)).toEqual(resultsIn(reference));
  });

  it("with no checksum, as earlier releases saved it, is resumed", async () => {
    const out = copyOf(killed);
    const bytes = readFileSync(stateIn(out));
    const end = 8 + bytes.readUInt32LE();
    const { checksum, ...header } = JSON.parse(bytes.toString("utf8", 8, end));
    bytes.fill(" ", 8, end).write(JSON.stringify(header), 8);
    writeFileSync(stateIn(out), bytes.subarray(0, end + checksum.data_offsets[0]));
    await study(out);
    expect(read(runFolder(out, /^tiny/), "log.txt")).toContain("resuming after step 9 of 40");
    expect(resultsIn(out)).toEqual(resultsIn(reference));
  });
});

it("repairs a study with the command that the error gives", async () => {
  const out = copyOf(reference);
  DAMAGES.zeroed(fileIn(out, [/^tokens/, "values.test.jsonl"]));
  const { code, stderr } = await cli(["report", out]);
  expect(code).toBe(2);
  const [, command] = /repairs it: vulnassay (.*)\nPut the real folders in place of each "...\/".\n$/.exec(stderr);
  const advice = command.split(" ").map((word) => word.replace(".../", `${tmpdir()}/`));
  expect(await cli(advice)).toMatchObject({ code: 0, stderr: expect.stringContaining("set aside") });
  expect(figuresOf(await reportStudy(out))).toEqual(figuresOf(sound));
});

it("sets nothing aside for a record that a later release wrote", async () => {
  const out = copyOf(reference);
  const path = fileIn(out, [/^tokens/, "run.json"]);
  writeFileSync(path, JSON.stringify({ ...JSON.parse(read(path)), formatVersion: 3 }));
  await expect(study(out)).rejects.toThrow(/a later one may have written/);
  expect(existsSync(path)).toBe(true);
});

it("leaves another program's study.json alone", async () => {
  const out = scratch();
  writeFileSync(join(out, "study.json"), "mine");
  await expect(study(out)).rejects.toThrow(/holds other files/);
  expect(read(out, "study.json")).toBe("mine");
});
