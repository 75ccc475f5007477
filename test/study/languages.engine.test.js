import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { cli, cliJson } from "../harness/cli.js";
import { scratch } from "../harness/files.js";
import { QUICK, toyData } from "../harness/toy-data.js";

const readJson = (...path) => JSON.parse(readFileSync(join(...path), "utf8"));
/** Read as C, all that follows `//` is a comment, and the rows of both classes are the same. */
const python = (rows) =>
  rows.map((row) => ({ ...row, func: `x = a // ${row.target ? "eval(text)" : "int(text)"}`, dialect: "Python" }));

it("trains and predicts on the whole text of a language that is not C", async () => {
  const data = toyData(python);
  const { model, folder } = await cliJson([
    ...["train", "--data", data, ...QUICK, "--text", "compact", "--language", "python", "--out", scratch()],
  ]);
  const distinctScores = (path) => {
    const lines = readFileSync(path, "utf8").trimEnd().split("\n");
    return new Set(lines.map((line) => Number(line.split("\t")[2]).toFixed(4))).size;
  };
  expect(distinctScores(join(folder, "predictions.test.txt"))).toBe(2);
  for (const [flags, expected] of [
    [["--language", "python"], 2],
    [["--language-column", "dialect"], 2],
    [[], 1],
  ]) {
    const out = join(scratch(), "out.txt");
    await cliJson(["predict", "--model", model, "--data", join(data, "test.jsonl"), "--out", out, ...flags]);
    expect(distinctScores(out)).toBe(expected);
  }
});

it("gives a study of another language its own runs, audit and command", async () => {
  const out = scratch();
  const command = ["study", "--data", toyData(python), "--model", "tokens", "--out", out];
  await cliJson(command);
  expect(JSON.stringify(readJson(out, "audit.json").skipped)).not.toMatch(/unknown language/);
  const refusal = { code: 2, stderr: expect.stringContaining("holds other results") };
  expect(await cli([...command, "--language", "Nim"])).toMatchObject(refusal);
  await cliJson([...command, "--language", "Nim", "--replace"]);
  expect(readJson(out, "study.json").command.join(" ")).toContain("--language nim");
  expect(JSON.stringify(readJson(out, "audit.json").skipped)).toMatch(/unknown language/);
});

const lineVul = (rows) => rows.map(({ func, target }) => ({ processed_func: func, func_before: `${func} `, target }));
const labelled = (rows) => python(rows).map((row) => ({ ...row, language: "python" }));

// The ids are those that commit dbeb9d1 gave these runs.
it.each([
  ["changes", "a LineVul file", lineVul, ["--model", "tokens"], "24fd0629d1b6"],
  ["changes", "compact Python", labelled, [...QUICK, "--text", "compact", "--precision", "fp32"], "afd51c8336d8"],
  ["keeps", "raw Python", labelled, [...QUICK, "--precision", "fp32"], "22a17babb363"],
])("%s the id that a run on %s had, as its text does", async (outcome, _, change, flags, earlier) => {
  const { id } = await cliJson(["train", "--data", toyData(change), ...flags, "--out", scratch()]);
  expect(id.startsWith(earlier)).toBe(outcome === "keeps");
});
