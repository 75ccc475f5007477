import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { namesFile, namesFunction } from "../../src/datasets/mine/label-rules.js";
import { auditDataset, loadDataset } from "../../src/index.js";
import { isTestPath } from "../../src/languages/test-paths.js";
import { fn, GUARD, history, mined, minedChange, START, saved, source } from "./history.js";

const [a, b, c] = ["alpha", "beta", "gamma"].map((name) => fn(name));
const [fixedA, fixedB, fixedC] = ["alpha", "beta", "gamma"].map((name) => fn(name, GUARD));

describe("a commit that changes one function", () => {
  it("gives a pair, the unchanged functions, and the same metadata on every row", async () => {
    const { repository, ids } = history({
      start: { files: { "lib/a.c": source(a, b), "lib/other.c": source(c) } },
      fix: {
        files: { "lib/a.c": source(fn("helper"), fixedA, b), NEWS: "Fixed" },
        message: "Check n\n\nIt is signed.",
      },
    });
    const fixes = saved("fixes.csv", `cve,commit,cwe\nCVE-2020-1234,${ids.fix.slice(0, 9)},CWE-190\n`);
    const { rows, paired, manifest, out } = await mined(repository, null, { fixes });
    const shared = {
      idx: expect.any(Number),
      project: "demo",
      commit_id: ids.fix,
      commit_date: "2020-01-02T00:00:00Z",
      commit_message: "Check n\n\nIt is signed.",
      cve: ["CVE-2020-1234"],
      cwe: ["CWE-190"],
      file_name: "lib/a.c",
      language: "c",
    };
    // The fix only adds a line, so the true line is the one after it.
    expect(paired).toEqual([
      { ...shared, func_name: "alpha", func: a, target: 1, label_rule: "only-function", lines: [3] },
      { ...shared, func_name: "alpha", func: fixedA, target: 0, label_rule: "only-function", lines: [] },
    ]);
    const unchanged = { ...shared, func_name: "beta", func: b, target: 0, label_rule: "unchanged", lines: [] };
    expect(rows).toHaveLength(3);
    expect(rows).toEqual(expect.arrayContaining([...paired, unchanged]));
    expect(manifest.counts).toMatchObject({ vulnerable: 1, benign: 2, pairs: 1, omitted: { added: 1 } });
    expect(manifest.commits[0].changes).toEqual([
      { file: "lib/a.c", name: "alpha", rule: "only-function", vulnerableIdx: paired[0].idx, fixedIdx: paired[1].idx },
    ]);

    const { splits } = await loadDataset(out);
    expect(Object.keys(splits)).toEqual(["all"]);
    expect(splits.all.full.rows).toHaveLength(3);
    expect(splits.all.paired.rows[0]).toMatchObject({ label: 1, pair: 0, lines: [3], cwe: ["CWE-190"] });
  });

  it("is followed through a renamed file, a new name and new line ends", async () => {
    const moved = await minedChange({ "a.c": source(a, b) }, { "a.c": null, "new/z.c": source(b, fixedA) });
    expect(moved.labels).toEqual(["alpha 0", "alpha 1", "beta 0"]);
    expect(new Set(moved.rows.map((row) => row.file_name))).toEqual(new Set(["new/z.c"]));
    const renamed = await minedChange({ "a.c": source(a) }, { "a.c": source(fixedA.replace("alpha(", "alpha_safe(")) });
    expect(renamed.paired.map((row) => row.func_name)).toEqual(["alpha", "alpha_safe"]);
    const crlf = await minedChange({ "a.c": source(a, b) }, { "a.c": source(fixedA, b).replaceAll("\n", "\r\n") });
    expect(crlf.rows.map((row) => row.func).sort()).toEqual([a, fixedA, b].sort());
  });

  it("is told from its overloads, though they change places and it gains a parameter", async () => {
    const overload = (text, parameters) => text.replace(/\w+\(int n\)/, `put(${parameters})`);
    const [old, current] = [overload(a, "int n"), overload(fixedA, "int n, int most")];
    const [other, added] = [overload(b, "long n"), overload(c, "char n")];
    const { paired, rows } = await minedChange(
      { "a.cc": source(old, other) },
      { "a.cc": source(added, other, current) },
    );
    expect(paired.map((row) => row.func)).toEqual([old, current]);
    expect(rows).toHaveLength(3);
  });

  it("is not paired with a stranger of the same name in another file", async () => {
    const init = (text) => text.replace(/\w+\(int n\)/, "init(int n)");
    const { labels, changes } = await minedChange({ "a.c": init(a) }, { "a.c": null, "b.c": init(b) });
    expect(labels).toEqual(["init 1"]);
    expect(changes[0].note).toBe("the fix deletes it");
  });

  it("stays the only one beside tests and cosmetic changes, which give no row", async () => {
    const local = (name) => fn("delta", `int ${name} = n;`, `use(${name});`);
    const { labels, manifest } = await minedChange(
      { "a.c": source(a, b, local("i")), "tests/t.c": source(c) },
      { "a.c": source(fixedA, fn("beta", "/* why */").replaceAll(" + ", "+"), local("count")), "tests/t.c": fixedC },
    );
    expect(labels).toEqual(["alpha 0", "alpha 1"]);
    expect(manifest.counts.omitted.cosmetic).toBe(2);
  });
});

describe("a commit that changes several functions", () => {
  const before = { "lib/a.c": source(a, b), "lib/c.c": source(c, fn("delta")) };
  const after = { "lib/a.c": source(fixedA, fixedB), "lib/c.c": source(fixedC, fn("delta")) };
  const vulnerable = ({ rows }) =>
    rows.flatMap((row) => (row.target ? `${row.func_name} ${row.label_rule}` : [])).sort();

  it("is left out, unless it is taken as doubtful", async () => {
    expect(await minedChange(before, after)).toMatchObject({ outcome: "several-functions", rows: [] });
    const taken = await minedChange(before, after, { doubtful: true });
    expect(vulnerable(taken)).toEqual(["alpha doubtful", "beta doubtful", "gamma doubtful"]);
  });

  it("gives the function that the advisory names, and no row for the other changed ones", async () => {
    const result = await minedChange(before, after, { description: "A flaw in beta().", doubtful: true });
    expect(vulnerable(result)).toEqual(["beta named-function"]);
    expect(result.labels).toEqual(["beta 0", "beta 1", "delta 0"]);
  });

  it("gives the only changed function of a file that the advisory names", async () => {
    const result = await minedChange(before, after, { description: "Flaws in lib/a.c and c.c, near delta()." });
    expect(vulnerable(result)).toEqual(["gamma named-file"]);
  });

  it.each([
    ["The donote function in readelf.c", "donote", true],
    ["An overflow in Curl_close.", "Curl_close", true],
    ["via `parse`", "Reader::parse", true],
    ["in Reader.parse when", "pkg.Reader.parse", true],
    ["in Writer::parse when", "Reader::parse", false],
    ["allows attackers to read memory", "read", false],
    ["one or more header(s)", "header", false],
    ["in Curl_close_all", "Curl_close", false],
    ["in src/tool_glob.c and tool_glob.h", "tool_glob", false],
    ["in Buffer::operator[] with", "Buffer::operator[]", true],
    ["in Buffer::~Buffer", "Buffer::Buffer", false],
  ])("%j names the function %s: %s", (text, name, named) => expect(namesFunction(text, name)).toBe(named));

  it.each([
    ["in url.c.", true],
    ["in curl/lib/url.c:12", true],
    ["in src/url.c", false],
    ["in curl.c, url.cc and url.c.in", false],
  ])("%j names lib/url.c: %s", (text, named) => expect(namesFile(text, "lib/url.c")).toBe(named));
});

describe("other languages", () => {
  it.each([
    ["java", "A.java", "A.f", (body) => `class A {\n  void f(int n) { ${body} }\n  void f(long n) { keep(n); }\n}\n`],
    ["go", "a.go", "R.F", (body) => `package a\nfunc (r *R) F(n int) { ${body} }\nfunc (s *S) F(n int) { keep(n) }\n`],
    ["javascript", "a.js", "f", (body) => `function f(n) { return () => { ${body} }; }\nconst g = (n) => keep(n);\n`],
    ["python", "a.py", "A.f", (body) => `class A:\n    def f(self, n):\n        ${body}\n\ndef g(n):\n    keep(n)\n`],
  ])("are mined: %s", async (language, file, name, code) => {
    const { paired, rows } = await minedChange({ [file]: code("run(n);") }, { [file]: code("run(escape(n));") });
    expect(paired).toMatchObject([
      { language, func_name: name, target: 1, func: expect.stringContaining("run(n)") },
      { language, func_name: name, target: 0, func: expect.stringContaining("run(escape(n))") },
    ]);
    expect(rows.filter((row) => row.label_rule === "unchanged")).toMatchObject([
      { func: expect.stringContaining("keep") },
    ]);
  });

  it("take a change of Python's indentation for a fix, with its line", async () => {
    const code = (indent) => `def f(user):\n    if user.admin:\n        note(user)\n${indent}    grant(user)\n`;
    const { paired } = await minedChange({ "a.py": code("") }, { "a.py": code("    ") });
    expect(paired).toMatchObject([{ lines: [4] }, { lines: [] }]);
  });

  it("give the functions of a JavaScript module, and not the one that wraps them", async () => {
    const inner = (text) => text.replace(/int (\w+)\(int n\)/, "function $1(n)");
    const module = (...texts) => ({ "a.js": `module.exports = function () {\n${source(...texts.map(inner))}};\n` });
    const { rows } = await minedChange(module(a, b, c), module(fixedA, b, c));
    expect(rows.map((row) => row.func).sort()).toEqual([a, fixedA, b, c].map(inner).sort());
  });

  it("do not pair an anonymous function with a stranger that took its place", async () => {
    const route = (text) => ({ "a.js": `app.get("/", ${text.replace(/int \w+\(int n\)/, "function (n)")});\n` });
    expect((await minedChange(route(a), route(b))).paired).toEqual([]);
    expect((await minedChange(route(a), route(fixedA))).paired).toHaveLength(2);
  });
});

it("knows tests by their paths", () => {
  const tests = ["tests/unit/u1.c", "src/test/java/A.java", "a_test.go", "x/test_a.py", "a.spec.js", "ReaderTest.java"];
  const others = [
    "latest.c",
    "attest/a.c",
    "lib/contest.py",
    "Manifest.java",
    "src/testament.c",
    "spec.c",
    "spec/a.go",
  ];
  expect([...tests, ...others].filter(isTestPath)).toEqual(tests);
});

describe("several fixes", () => {
  const SECOND = "if (n > 99) return -2;";

  it("leave a function no benign row before the fix that labels it, even within one second", async () => {
    const drifted = fn("beta", "n++;");
    const { repository, ids } = history({
      start: { files: { "a.c": source(a, b, c) }, time: START },
      first: { files: { "a.c": source(fixedA, b, c) }, time: START },
      drift: { files: { "a.c": null, "new/a.c": source(fixedA, drifted, c) }, time: START },
      second: { files: { "new/a.c": source(fn("alpha", GUARD, SECOND), drifted, c) }, time: START },
      third: { files: { "new/a.c": source(fn("alpha", GUARD, SECOND), fn("beta", "n++;", GUARD), c) }, time: START },
    });
    const { rows, paired, manifest } = await mined(repository, [ids.third, ids.first, ids.second]);
    expect(manifest.commits.map(({ commit }) => commit)).toEqual([ids.first, ids.second, ids.third]);
    const texts = (target) => rows.flatMap((row) => (row.target === target ? row.func : [])).sort();
    expect(texts(1)).toEqual([a, fixedA, drifted].sort());
    expect(texts(0)).toEqual([fn("alpha", GUARD, SECOND), fn("beta", "n++;", GUARD), c].sort());
    expect(paired.map((row) => row.commit_id)).toEqual([ids.second, ids.second, ids.third, ids.third]);
  });

  it("keep an overload benign when its sibling is fixed later", async () => {
    const [narrow, wide] = [b, c].map((text, at) => text.replace(/\w+\(int n\)/, `put(${at ? "long" : "int"} n)`));
    const { repository, ids } = history({
      start: { files: { "a.cc": source(a, narrow, wide) } },
      first: { files: { "a.cc": source(fixedA, narrow, wide) } },
      second: { files: { "a.cc": source(fixedA, narrow, wide.replace("{", `{ ${GUARD}`)) } },
    });
    const { rows } = await mined(repository, [ids.first, ids.second]);
    expect(rows.find((row) => row.func === wide).target).toBe(1);
    expect(rows.find((row) => row.func === narrow)).toMatchObject({ target: 0, commit_id: ids.first });
  });

  it("follow a function to a new name, and do not take its twin for it", async () => {
    const named = (name, text) => text.replace("beta(", `${name}(`);
    const { repository, ids } = history({
      start: { files: { "a.c": source(a, named("old", b), named("twin", b)) } },
      first: { files: { "a.c": source(fixedA, named("old", b), named("twin", b)) } },
      rename: { files: { "a.c": source(fixedA, b, named("twin", b)) } },
      second: { files: { "a.c": source(fixedA, fixedB, named("twin", b)) } },
    });
    const { labels } = await mined(repository, [ids.first, ids.second]);
    expect(labels).toEqual(["alpha 0", "alpha 1", "beta 0", "beta 1", "twin 0"]);
  });

  it("count a fix once, however often it is backported", async () => {
    const start = { start: { files: { "a.c": source(a, b) } }, fix: { files: { "a.c": source(fixedA, b) } } };
    const picked = `(cherry picked from commit ${history(start).ids.fix})`;
    const { repository, ids } = history({
      ...start,
      same: { from: "start", branch: "v1", files: { "a.c": source(fixedA, b) } },
      older: { from: "start", branch: "v2", files: { "a.c": source(fn("alpha", "n--;"), b) } },
      shifted: { branch: "v2", files: { "a.c": source(fn("alpha", "n--;", GUARD), b) } },
      oldest: { from: "start", branch: "v3", files: { "a.c": source(fn("alpha", "n /= 2;"), b) } },
      adapted: { branch: "v3", files: { "a.c": source(fn("alpha", "n /= 2;", SECOND), b) }, message: picked },
    });
    const { labels, manifest } = await mined(repository, [ids.adapted, ids.shifted, ids.same, ids.fix]);
    expect(manifest.commits.map(({ outcome }) => outcome)).toEqual(["mined", "repeat", "repeat", "repeat"]);
    expect(labels).toEqual(["alpha 0", "alpha 1", "beta 0"]);
  });

  it("never give the audit a duplicate, a conflict or a benign version before a vulnerable one", async () => {
    const names = ["alpha", "beta", "gamma"];
    const edits = fc.array(fc.tuple(fc.nat(2), fc.nat(3), fc.boolean()), { minLength: 3, maxLength: 8 });
    const holds = async (steps) => {
      const states = [0, 0, 0];
      const files = () => ({ "a.c": source(...names.map((name, at) => fn(name, ...Array(states[at]).fill(GUARD)))) });
      const commits = { start: { files: files() } };
      for (const [at, [which, state]] of [[0, 1], ...steps].entries()) {
        states[which] = state;
        commits[`step${at}`] = { files: files() };
      }
      const { repository, ids } = history(commits);
      const list = [ids.step0, ...steps.flatMap(([, , isFix], at) => (isFix ? ids[`step${at + 1}`] : []))];
      const { out, rows, manifest } = await mined(repository, list);
      expect(manifest.commits).toHaveLength(list.length);
      expect((await auditDataset(await loadDataset(out))).findings.filter(isFault)).toEqual([]);
      for (const flaw of rows.filter((row) => row.target === 1)) {
        const earlier = rows.filter((row) => row.func_name === flaw.func_name && row.commit_date < flaw.commit_date);
        expect(earlier.filter((row) => row.target === 0)).toEqual([]);
      }
    };
    const isFault = ({ check }) => check !== "near-duplicate";
    await fc.assert(fc.asyncProperty(edits, holds), { seed: 1, numRuns: 8 });
  });
});
