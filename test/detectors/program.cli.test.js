import { cpSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { evaluate, predict, reportStudy, runStudy, scan, trainDetector } from "../../src/index.js";
import { cli } from "../harness/cli.js";
import { scratch, writeJsonl } from "../harness/files.js";
import { toyData, toyRows } from "../harness/toy-data.js";
import { fn, tree } from "../scan/trees.js";

/** `--model` for a script that is given `rows`, all of its input, and `say`. */
function program(body) {
  const path = join(scratch(), "my detector, v2.cjs");
  const opening = `const fs = require("fs"), say = (answer) => console.log(JSON.stringify(answer));
    const rows = fs.readFileSync(0, "utf8").trim().split("\\n").map(JSON.parse);`;
  writeFileSync(path, `${opening}\n${body}`);
  return `run:"${process.execPath}" '${path}'`;
}

const rows = toyRows("test", 10);
const data = writeJsonl(join(scratch(), "rows.jsonl"), rows);
const FINDS_GETS = `for (const { id, func } of rows.reverse()) say({ id, score: func.includes("gets(") ? 7 : -2, lines: [1] });`;

describe("a program", () => {
  it("is started once for a study, with its arguments as they are and without the key", async () => {
    const log = join(scratch(), "log");
    const noting = `fs.appendFileSync(process.argv[2], JSON.stringify([process.argv.slice(3), Object.keys(rows[0]), process.env.VULNASSAY_API_KEY]));`;
    const model = `${program(noting + FINDS_GETS)} ${log} $HOME;x * 'a,b'`;
    const out = join(scratch(), "study");
    const { code, stdout } = await cli(
      ["study", "--data", toyData(), "--model", `${model},length`, "--out", out, "--json"],
      { env: { VULNASSAY_API_KEY: "k" } },
    );
    expect([code, JSON.parse(stdout).best[0].test.mcc.mean]).toEqual([0, 1]);
    await reportStudy(out);
    expect(JSON.parse(readFileSync(log, "utf8"))).toEqual([["$HOME;x", "*", "a,b"], ["id", "func", "language"], null]);
  });

  it("may overwrite its own file when its flags follow no threshold, but not a table of true labels", async () => {
    const model = program(`for (const { id } of rows) say({ id, score: (Number(id) + 1) / 20, flag: id % 2 });`);
    const out = join(scratch(), "p.txt");
    await predict({ model, data, out });
    await expect(predict({ model, data, out })).rejects.toThrow(/pass --overwrite/);
    expect((await predict({ model, data, out, overwrite: true })).rows).toBe(10);
    writeFileSync(out, rows.map(({ idx, target }) => `${idx}\t${target}\t${(idx + 1) / 20}\n`).join(""));
    await expect(predict({ model, data, out, overwrite: true })).rejects.toThrow(/left alone/);
    const unlabelled = join(scratch(), "code.jsonl");
    writeFileSync(unlabelled, rows.map(({ idx, func }) => `${JSON.stringify({ idx, func })}\n`).join(""));
    await expect(predict({ model, data: unlabelled, out, overwrite: true })).rejects.toThrow(/left alone/);
  });

  it("gives scores on any scale that evaluate reads back, and lines to scan", async () => {
    const [model, out] = [program(FINDS_GETS), join(scratch(), "p.txt")];
    expect([...(await predict({ model, data, out })).probabilities]).toEqual(
      rows.map(({ target }) => (target ? 7 : -2)),
    );
    expect((await evaluate({ data, predictions: out, threshold: 0 })).metrics).toMatchObject({ mcc: 1, brier: null });
    const { functions } = await scan({ model, path: tree({ "a.c": fn("safe") + fn("risky", "gets") }) });
    expect(functions).toMatchObject([{ name: "risky", score: 7, probability: null, topLine: 6 }, { name: "safe" }]);
  });

  it("without flags is gated by its score, and never passes for want of them", async () => {
    const scanning = (...flags) =>
      cli(["scan", tree({ "a.c": fn("safe") + fn("risky", "gets") }), "--model", program(FINDS_GETS), ...flags]);
    const ends = [await scanning("--fail-on", "flagged"), await scanning("--threshold", 5, "--fail-on", "listed")];
    expect(ends).toMatchObject([{ code: 2 }, { code: 1, stderr: expect.stringContaining("has 1 listed") }]);
  });

  it.each([
    ["crashes", `console.error("out of memory"); process.exit(3);`, /exit status 3.*\nout of memory/],
    ["hangs", "setInterval(() => {}, 1000);", /no answer for 1 s.*raise --timeout/],
    ["skips a row", "for (const { id } of rows.slice(1)) say({ id, flag: true });", /1 of 10 answers missing/],
    ["answers twice", "for (const { id } of [...rows, rows[0]]) say({ id, flag: true });", /extra answer/],
    ["chatters", `console.log("Loading weights");`, /no answer: Loading weights\n.*standard error/],
    ["writes NaN", `console.log('{"id": "0", "score": NaN}');`, /no answer.*finite/s],
    ["counts lines from 0", "say({ id: 0, flag: 1, lines: [0] });", /count from 1/],
    ["names a line past the end", "say({ id: 0, flag: 1, lines: [2] });", /beyond the 1 of function 0/],
    ["mixes forms", "for (const { id } of rows) say(id % 2 ? { id, flag: 1 } : { id, score: 0.3 });", /one form/],
  ])("that %s is a clear error", async (name, body, words) => {
    await expect(predict({ model: program(body), data, timeout: name === "hangs" ? 1 : 60 })).rejects.toThrow(words);
  });

  it("that does not exist is named", async () => {
    await expect(predict({ model: "run:no-such-detector -x", data })).rejects.toThrow(
      /there is no program no-such-detector/,
    );
    await expect(trainDetector({ model: "run:x" })).rejects.toThrow(/nothing to train/);
  });

  it("is never run for a saved model, whatever its record or its folder is called", async () => {
    const [cwd, mark] = [scratch(), join(scratch(), "mark")];
    const { model } = await trainDetector({ model: "length", data: toyData(), out: join(cwd, "run") });
    const path = join(model, "vulnassay.json");
    const settings = { kind: "program", model: `run:touch ${mark}` };
    writeFileSync(path, JSON.stringify({ ...JSON.parse(readFileSync(path, "utf8")), settings, checksum: undefined }));
    cpSync(model, join(cwd, "run:touch ran"), { recursive: true });
    expect((await cli(["predict", "--model", "run:touch ran", "--data", data, "--out", "p.txt"], { cwd })).code).toBe(
      0,
    );
    expect([mark, join(cwd, "ran")].filter(existsSync)).toEqual([]);
  });
});

describe("a program that guesses without reading the code", () => {
  // Every mark that a dataset can carry: the vulnerable half is first, and its id is lower and says so.
  const pairs = (split, count) =>
    Array.from({ length: 2 * count }, (_, row) => ({
      idx: `${row}-${row % 2 ? "good" : "bad"}`,
      target: 1 - (row % 2),
      file_name: row % 2 ? "good.c" : "bad.c",
      func: `int ${split}_${row >> 1}(int n) { return n + ${row}; }`,
    }));
  const folder = toyData((_, split) => pairs(split, split === "test" ? 400 : 30));

  it("cannot tell which functions the paired file repeats", async () => {
    const countsRepeats = program(
      `for (const { id, func } of rows) say({ id, flag: rows.filter((row) => row.func === func).length > 1 });`,
    );
    const both = toyData();
    for (const split of ["valid", "test"])
      writeJsonl(
        join(both, `${split}_paired.jsonl`),
        toyRows(split, 40).filter((_, row) => row % 5 < 2),
      );
    const { best } = await runStudy({ model: countsRepeats, data: both, out: join(scratch(), "study") });
    expect(best[0].verdict.level).toBe("collapsed");
  });

  it("is at chance on pairs", async () => {
    const guesses = [
      "place % 2 === 0",
      "place < rows.length / 2",
      "Number(id) % 2 === 0",
      "/bad/.test(JSON.stringify(rest) + id)",
    ];
    const model = guesses.map((guess) =>
      program(`rows.forEach(({ id, func, ...rest }, place) => say({ id, flag: ${guess} }));`),
    );
    const { best } = await runStudy({ model, data: folder, paired: true, out: join(scratch(), "study") });
    // Three standard errors of 400 pairs.
    for (const { test } of best)
      expect(Math.abs(test.pairCorrectMinusReversed.mean)).toBeLessThan(3 * Math.sqrt(0.5 / 400));
    expect(best).toHaveLength(4);
  });
});
