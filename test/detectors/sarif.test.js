import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { areSarifParts, isSarifName, readSarif } from "../../src/detectors/analysers/sarif.js";
import { rowsWithoutCwe } from "../../src/detectors/analysers/sarif-cwes.js";
import { pathOf } from "../../src/detectors/analysers/sarif-log.js";
import { evaluate } from "../../src/index.js";
import { functionFileNames } from "../../src/languages/function-files.js";
import { tree } from "../scan/trees.js";

const dataOf = (...rows) => ({
  path: "data.csv",
  rows: rows.map((row, i) => ({ func: `int f${i}()\n{\n}`, idx: null, pair: null, cwe: [], ...row })),
});
const found = (uri, more) => ({
  ruleId: "copy",
  locations: [{ physicalLocation: { artifactLocation: { uri }, region: { startLine: 2 } } }],
  ...more,
});
const log = (results, { name = "T", rules, listed = [] } = {}) => {
  const artifacts = listed.map((uri) => ({ location: { uri } }));
  return JSON.stringify({ version: "2.1.0", runs: [{ tool: { driver: { name, rules } }, artifacts, results }] });
};
function written(logs) {
  const folder = tree(Object.fromEntries(Object.entries(logs).map(([name, text]) => [`${name}.sarif`, text])));
  return { folder, list: Object.keys(logs).map((name) => join(folder, `${name}.sarif`)) };
}
const read = (logs, data, options) => readSarif([written(logs).folder], data, options);
const flagsOf = async (...given) => [...(await read(...given)).flags];

describe("several logs", () => {
  const data = dataOf({}, {}, {}, {});
  const [a, b, c, d] = functionFileNames(data.rows);
  const perFile = { [a]: log([found(a), found("x.h")]), [b]: log([]), "sub/c": log([], { listed: [c] }) };
  const last = { [d]: log([found(`file:///tmp/${d}`), found("x.h")]) };

  it.each([
    ["a log for each file", { ...perFile, ...last }],
    ["logs that name no file", { 1: log([found(a)]), 2: log([]), 3: log([]), 4: log([found(d)]) }],
    ["batches of files", { 1: log([found(a)], { listed: [a, b] }), 2: log([found(d)], { listed: [c, d] }) }],
    ["a log for each rule", { 1: log([found(a), found(d)]), 2: log([found(a, { ruleId: "other" })]) }],
  ])("are one run, as a folder or a list, if they are %s", async (_, logs) => {
    const { folder, list } = written(logs);
    expect([isSarifName(folder), await areSarifParts(list, data)]).toEqual([true, true]);
    for (const paths of [[folder], list]) {
      const { scores, lines } = await readSarif(paths, data);
      expect([[...scores], lines]).toEqual([
        [2, 0, 0, 2],
        [[2], [], [], [2]],
      ]);
    }
  });

  it.each([
    ["seeds", { 1: log([found(a), found(b)]), 2: log([found(a)]) }],
    [
      "seeds that list all files",
      { 1: log([found(a)], { listed: [a, b, c, d] }), 2: log([found(b)], { listed: [a, b, c, d] }) },
    ],
    ["two tools", { 1: log([found(a)]), 2: log([found(b)], { name: "U" }) }],
  ])("are a run each in a list, and refused in a folder, if they are %s", async (_, logs) => {
    expect(await areSarifParts(written(logs).list, data)).toBe(false);
    await expect(read(logs, data)).rejects.toThrow(/not the parts of one run.*NAME=PATH,PATH/);
  });

  it("are seeds in a list where only one finds anything", async () => {
    expect(await areSarifParts(written({ 1: log([found(a)]), 2: log([]) }).list, data)).toBe(false);
  });

  it("leave a function unanswered whose own log is missing", async () => {
    await expect(read(perFile, data)).rejects.toThrow(new RegExp(`no log for 1 of 4 rows: ${d}.*--invalid`));
    expect([...(await read(perFile, data, { invalid: "omit" })).scores]).toEqual([2, 0, 0, Number.NaN]);
  });
});

describe("a benchmark's own files", () => {
  const named = (...files) => dataOf(...files.map((file) => ({ file })));
  const naming = (...uris) => ({ tool: log(uris.map((uri) => found(uri))) });

  it("are matched by the end of a path, or by a name without its extension", async () => {
    const data = named("a/x.c", "b/x.c", "Case1", "Case10", "src\\my file.c", "/home/me/y.c", "z.c");
    const logs = naming("file:///r/b/x.c", "p/Case10.java", "./src/my%20file.c", "y.c", "z.cpp", "ba/x.c");
    const { flags, lines, origin } = await read(logs, data);
    expect([[...flags], lines]).toEqual([[0, 1, 0, 1, 1, 1, 0], undefined]);
    expect(origin.notes.join()).toMatch(/no row's file: 2 of its results/);
  });

  it("are matched by id where no file fits", async () => {
    expect(await flagsOf(naming("out/12.c"), dataOf({ idx: "1", file: "m.c" }, { idx: "12", file: "m.c" }))).toEqual([
      0, 1,
    ]);
  });

  it.each([
    [["x.c", "x.c"], ["x.c"], /rows 1 and 2 both fit/],
    [["a/x.c", "b/x.c"], ["x.c"], /rows 1 and 2 both fit/],
    [["x.c", "y.c"], ["good/x.c", "bad/x.c"], /row 1 fits both/],
    [["x.c", "y.c"], ["z.c"], /"z.c", which is not one of/],
    [["x.c", undefined], ["x.c"], /row 2, which has no file name/],
  ])("are refused as %j for %j", (files, uris, message) =>
    expect(read(naming(...uris), named(...files))).rejects.toThrow(message),
  );

  it("have the same path however a tool spells it", () => {
    const parts = fc.array(fc.stringMatching(/^[a-z%é][a-z %.é]{0,5}$/), { minLength: 1 });
    const property = fc.property(
      parts,
      fc.constantFrom("", "./", "file:///"),
      fc.constantFrom("/", "\\", "%5C"),
      (path, start, slash) => {
        expect(pathOf(start + path.map(encodeURIComponent).join(slash))).toBe(path.join("/"));
      },
    );
    fc.assert(property, { seed: 1 });
  });
});

describe("matching CWEs", () => {
  const data = dataOf({ file: "a.c", cwe: ["CWE-89"] }, { file: "b.c", cwe: ["CWE-8", "CWE-20"] });
  const target = (id) => ({ id, toolComponent: { name: "CWE" } });
  const options = { matchCwe: true };

  it.each([
    [{ properties: { tags: ["security", "external/cwe/cwe-089", "20"] } }],
    [{ properties: { tags: ["CWE-89: Improper Neutralization", "OWASP-A08:2021"] } }],
    [{ properties: { tags: ["CWE:89"] } }],
    [{ properties: { cwe: ["CWE-564", "CWE-89"] } }],
    [{ properties: { cweId: 89 }, taxa: "odd" }],
    [{ relationships: [{ target: target("CWE-89"), kinds: ["relevant"] }] }],
    [{ relationships: [{ target: target("89") }, { target: target("20"), kinds: ["disjoint"] }] }],
    [{ taxa: [target("89"), { id: "20", toolComponent: { name: "OWASP" } }] }],
  ])("reads them from %j, in a rule or in a result", async (fields) => {
    const inRule = log([found("a.c"), found("b.c")], { rules: [{ id: "copy", ...fields }] });
    const inResult = log([found("a.c", fields), found("b.c", fields)], {
      rules: [{ id: "copy", properties: { cwe: 20 } }],
    });
    for (const tool of [inRule, inResult]) expect(await flagsOf({ tool }, data, options)).toEqual([1, 0]);
    expect(await flagsOf({ tool: inRule }, data)).toEqual([1, 1]);
  });

  it("gives a pair's halves each other's, and names the rows that have none", async () => {
    const pairs = dataOf({ pair: 0, cwe: ["CWE-89"] }, { pair: 0 }, { pair: 1 }, { pair: 1 }, {});
    const tool = log(functionFileNames(pairs.rows).map((name) => found(name, { properties: { cwe: 89 } })));
    const { flags, findings } = await read({ tool }, pairs, options);
    expect([[...flags], findings[1]]).toEqual([[1, 1, 0, 0, 0], [{ rule: "copy", line: 2, severity: 2 }]]);
    expect(rowsWithoutCwe(pairs)).toEqual([2, 3, 4]);
  });

  it("refuses a log that has none", () =>
    expect(read({ tool: log([found("a.c")]) }, data, options)).rejects.toThrow(/No finding .* has a CWE/));
});

it("is judged from a list as one run, without the rows that have no CWE", async () => {
  const cwes = [["CWE-89"], ["CWE-89"], ["CWE-20"], []];
  const data = cwes.map((cwe, i) => ({ file: `${i}.c`, label: Number(i !== 1), cwe }));
  const hit = (i) => log([found(`${i}.c`, { properties: { cwe: i === 1 ? 20 : 89 } })]);
  const predictions = written({ a: hit(0), b: hit(1), c: hit(2), d: hit(3) }).list;
  const { metrics, messages } = await evaluate({ data, predictions, matchCwe: true, resamples: 0 });
  expect([metrics.recall, metrics.precision]).toEqual([0.5, 1]);
  expect(JSON.stringify(messages)).toMatch(/1 row with no CWE/);
  await expect(evaluate({ data, predictions: [1, 0, 1, 1], matchCwe: true })).rejects.toThrow(/findings in SARIF/);
});

it("is tuned as if the validation rows without a CWE were not there", async () => {
  const rows = [1, 1, 0, 0, 1, 0].map((label, i) => ({ file: `${i}.c`, label, cwe: ["CWE-89"] }));
  const hits = ["error", "note", "note"].map((level, i) => found(`${i}.c`, { level, properties: { cwe: 89 } }));
  const [predictions] = written({ tool: log(hits) }).list;
  const given = { data: rows, predictions, validPredictions: predictions, matchCwe: true, resamples: 0 };
  const unknown = [6, 7, 8].map((i) => ({ file: `${i}.c`, label: 1, cwe: [] }));
  const [known, all] = await Promise.all(
    [rows, [...rows, ...unknown]].map((validData) => evaluate({ ...given, validData })),
  );
  expect(known.calibration).toBeTruthy();
  expect([all.calibration, all.threshold]).toEqual([known.calibration, known.threshold]);
  const bare = rows.map((row) => ({ ...row, cwe: [] }));
  await expect(evaluate({ ...given, validData: bare })).rejects.toThrow(/needs the CWEs of the validation data/);
});
