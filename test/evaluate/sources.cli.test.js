import { execFile } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { describe, expect, it } from "vitest";
import { folderOf, jsonl } from "../data/write.js";
import { CLI, cli, cliJson } from "../harness/cli.js";

/** Eight vulnerable rows, of which the detector flags six, and ten benign ones, of which it flags two. */
const ROWS = Array.from({ length: 18 }, (_, idx) => {
  const [label, flag] = [Number(idx < 8), Number(idx < 6 || idx >= 16)];
  return { idx, label, flag, func: `int f${idx}(char *s)\n{\n  return ${flag ? "gets(s)" : "0"};\n}` };
});
const RIGHT = { recall: 0.75, falsePositiveRate: 0.2 };
const DATA = jsonl(ROWS.map(({ idx, func, label }) => ({ idx, func, target: label })));
const csv = (header, cellsOf) => `${[header, ...ROWS.map((row) => cellsOf(row).join(","))].join("\n")}\n`;
const yesNo = (flag) => (flag ? "Yes" : "No");
const shell = (command, cwd) =>
  promisify(execFile)("sh", ["-c", `vulnassay() { "$NODE" "$CLI" "$@"; }; ${command}`], {
    cwd,
    env: { ...process.env, NODE: process.execPath, CLI },
  }).catch((failure) => failure);

/** Runs a command, and then the one that each error offers, until one gives a result. */
async function follow(command, cwd) {
  for (let step = 0; step < 4; step++) {
    const { error, ...result } = JSON.parse((await shell(command, cwd)).stdout);
    if (!error) return { ...result, step };
    if (!error.command) throw new Error(error.message);
    command = error.command;
  }
}

describe.concurrent("the command that an error offers leads to the right figures", () => {
  const byFile = (rows) => Object.fromEntries(rows.map(({ idx, label, flag }) => [`${idx}.c`, { label, pred: flag }]));
  const said = (rows) => rows.map(({ flag }) => ({ final_result: flag }));

  it.each([
    [
      "a header of unknown names",
      "p.csv",
      csv("# case, reported by tool, really flawed, made in 2020", (row) => [
        `Case${row.idx}`,
        ` ${!!row.flag}`,
        ` ${!!row.label}`,
      ]),
    ],
    ["no header", "p.csv --data d.jsonl", csv("", (row) => [row.flag * (2 + (row.idx % 3))]).slice(1)],
    [
      "classes of flaw",
      "p.csv",
      csv("y_true,y_pred", (row) => [row.label, row.flag].map((is) => is * (1 + (row.idx % 3)))),
    ],
    ["a third label", "p.csv", `${csv("target,pred", (row) => [row.label, row.flag])}-1,1\n`],
    [
      "an unknown score",
      "p.csv --data d.jsonl",
      csv("idx,mine", (row) => [row.idx, row.flag ? 0.8 : 0.1 + row.idx / 100]),
    ],
    ["stacked runs", "p.csv", csv("seed,target,pred", (row) => [1, row.label, `${row.flag}\n2`, row.label, 0])],
    ["rows under keys", "p.json", JSON.stringify({ plain: { a: byFile(ROWS.slice(0, 9)), b: byFile(ROWS.slice(9)) } })],
    ["labels in keys", "p.json", JSON.stringify({ bad: said(ROWS.slice(0, 8)), good: said(ROWS.slice(8)) })],
  ])("%s", async (_, words, contents) => {
    const folder = folderOf({ [words.split(" ")[0]]: contents, "d.jsonl": DATA });
    const { metrics, step } = await follow(`vulnassay evaluate ${words} --resamples 0 --json`, folder);
    expect(step).toBeGreaterThan(0);
    expect(metrics).toMatchObject(RIGHT);
  });

  it("chat messages", async () => {
    const turns = ({ func, label }) => [
      { from: "human", value: func },
      { from: "gpt", value: yesNo(label) },
    ];
    const folder = folderOf({
      "d.jsonl": jsonl(ROWS.map((row) => ({ turns: turns(row) }))),
      "p.txt": csv("", (row) => [row.flag]).slice(1),
    });
    const { metrics } = await follow(
      "vulnassay evaluate p.txt --data d.jsonl --func-column turns --resamples 0 --json",
      folder,
    );
    expect(metrics).toMatchObject(RIGHT);
  });

  it("a folder of source files for each class", async () => {
    const folder = folderOf({});
    for (const { idx, label, func } of ROWS) {
      mkdirSync(join(folder, "it's", label ? "bad" : "good"), { recursive: true });
      writeFileSync(join(folder, "it's", label ? "bad" : "good", `${idx}.c`), func);
    }
    const { stderr } = await cli(["audit", "it's", "--no-tokenizer"], { cwd: folder });
    await shell(stderr.trim().split("\n").at(-1), folder);
    const { files } = await cliJson(["audit", "it's.jsonl", "--no-tokenizer"], { cwd: folder });
    expect(files).toMatchObject([{ rows: 18, vulnerable: 8 }]);
  });
});

describe.concurrent("each source has its own options", () => {
  // The three seeds flag 4, 5 and 6 of the eight vulnerable rows.
  const seeds = csv("idx,target,seed0,seed1,seed2", ({ idx, label }) => [
    idx,
    label,
    ...[4, 5, 6].map((n) => (idx < n ? 0.9 : 0.1) + idx / 1000),
  ]);
  const answers = jsonl(ROWS.map(({ idx, flag }) => ({ idx, response: `Final answer: ${yesNo(flag)}` })));
  const recalls = ({ detectors }) =>
    detectors.map(({ name, runs }) => [name, runs.map(({ metrics }) => metrics.recall)]);

  it("seeds in columns, an LLM's answers and a folder of SARIF make one table", async () => {
    const cwd = folderOf({ "d.jsonl": DATA, "p.csv": seeds, "a.jsonl": answers });
    await cli(["export", "--data", "d.jsonl", "--out", "code"], { cwd });
    mkdirSync(join(cwd, "logs"));
    for (const uri of readdirSync(join(cwd, "code"))) {
      const result = {
        ruleId: "gets",
        level: "error",
        locations: [{ physicalLocation: { artifactLocation: { uri } } }],
      };
      const results = readFileSync(join(cwd, "code", uri), "utf8").includes("gets") ? [result] : [];
      writeFileSync(
        join(cwd, "logs", `${uri}.sarif`),
        JSON.stringify({ version: "2.1.0", runs: [{ tool: { driver: { name: "t" } }, results }] }),
      );
    }
    const table = await cliJson(["evaluate", "ours=p.csv#seed*", "llm=a.jsonl", "tool=logs", "--data", "d.jsonl"], {
      cwd,
    });
    expect(recalls(table)).toEqual([
      ["ours", [0.5, 0.625, 0.75]],
      ["llm", [0.75]],
      ["tool", [0.75]],
    ]);
  });

  it("columns of answers are so many runs, and a star passes over the ids and the truth", async () => {
    const cwd = folderOf({
      "a#b.csv": csv("id,truth,short,long", (row) => [row.idx, row.label, yesNo(row.flag), yesNo(row.idx < 2)]),
    });
    const table = await cliJson(["evaluate", "a=a#b.csv#short", "all=a#b.csv#*", "--resamples", "0"], { cwd });
    expect(recalls(table)).toEqual([
      ["a", [0.75]],
      ["all", [0.25, 0.75]],
    ]);
  });

  it("a file of options gives each its own, from the file's folder, and a flag overrides it", async () => {
    const config = `
      data: { file: d.csv, columns: { label: is }, vulnerableLabels: 2 }
      resamples: 0
      threshold: 0.99
      detectors:
        - { name: percent, predictions: p.csv#p, format: { scores: percent, where: model=a } }
        - { name: safe, predictions: s.txt, format: { yes: no, no: yes } }`;
    const folder = folderOf({
      "c.yaml": config,
      "d.csv": csv("is,other", ({ label }) => [2 * label, 1]),
      "p.csv": csv("model,p", ({ flag, idx }) => ["a", `${flag * 70 + idx}\nb`, 0]),
      "s.txt": csv("", ({ flag }) => [yesNo(!flag)]).slice(1),
    });
    const { detectors } = await cliJson(["evaluate", "--config", join(folder, "c.yaml"), "--threshold", "50"]);
    expect(detectors.map(({ metrics }) => metrics)).toMatchObject([RIGHT, RIGHT]);
    expect(detectors[0].verdict.level).toBe("undetermined");
  });

  it("a star gives its runs in one order, and not for the scores of two classes", async () => {
    const cwd = folderOf({
      "p.csv": seeds.replace("seed0", "seed10"),
      "q.csv": csv("target,prob_0,prob_1", (row) => [row.label, 0.3, 0.7]),
    });
    expect(recalls(await cliJson(["evaluate", "a=p.csv#seed*", "--resamples", "0"], { cwd }))).toEqual([
      ["a", [0.625, 0.75, 0.5]],
    ]);
    expect((await cli(["evaluate", "q.csv#prob*"], { cwd })).stderr).toContain("the two classes or two runs");
  });

  it("a flag is refused where a file's own option would replace it", async () => {
    const cwd = folderOf({ "c.yaml": "data: { file: d.csv, where: split=test }" });
    const { stderr } = await cli(["evaluate", "p.csv", "--config", "c.yaml", "--where", "split=valid"], { cwd });
    expect(stderr).toContain('its own "where"');
  });

  it("a file of options is refused for a key that means nothing", async () => {
    const cwd = folderOf({ "c.yaml": "detectors: [{ name: a, predictions: p.csv, format: { score: logit } }]" });
    expect(await cli(["evaluate", "--config", "c.yaml"], { cwd })).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/detectors\.0\.format: .*"score"/),
    });
  });
});
