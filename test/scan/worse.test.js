import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { scoreFindings } from "../../src/detectors/analysers/findings.js";
import { formatScan, quoteScan, scan, writeScanPage } from "../../src/index.js";
import { changesOutside } from "../../src/scan/compare-files.js";
import { scratch, writeJsonl } from "../harness/files.js";
import { sarifErrors } from "./sarif-schema.js";
import { git, repository, tree } from "./trees.js";

const body = (signature, ...lines) => `int ${signature} {\n${lines.map((line) => `  ${line};\n`).join("")}}\n`;
const changed = (before, after) => tree(after, repository(before));
const since = (path, model, options) => scan({ path, model, since: "HEAD", ...options });
const names = ({ functions }) => functions.map(({ name }) => name).sort();

describe("by scores", () => {
  /** A function states its own score, as `p(0.7)`, and gets no answer without one. */
  const stated = ({ rows }) => rows.map(({ func }) => Number(/p\(([\d.]+)\)/.exec(func)?.[1]) || null);
  const model = { name: "stated", predict: stated };
  const file = (scores) =>
    Object.entries(scores)
      .map(([name, score]) => body(`${name}(void)`, `${name}_a(${name})`, `p(${score})`))
      .join("");
  const path = changed(
    { "a.c": file({ crosses: 0.49, wobbles: 0.7, rises: 0.6, falls: 0.9, low: 0.19, mute: "" }) },
    { "a.c": file({ crosses: 0.51, wobbles: 0.75, rises: 0.8, falls: 0.6, low: 0.21, mute: 0.7, fresh: 0.6 }) },
  );

  it("a function is worse if it is new, crosses the threshold, clearly rises, or had no answer", async () => {
    const { functions, counts, unanswered } = await since(path, model);
    expect(functions.map(({ name, scoreBefore }) => [name, scoreBefore])).toEqual([
      ["rises", 0.6],
      ["mute", null],
      ["fresh", null],
      ["crosses", 0.49],
    ]);
    expect([counts.scored, counts.flagged, counts.noWorse, unanswered]).toEqual([7, 4, 3, []]);
  });

  it("crossing --threshold counts too, and --all-changed takes all", async () => {
    expect(names(await since(path, model, { threshold: 0.2 }))).toEqual(["crosses", "fresh", "low", "mute", "rises"]);
    expect((await since(path, model, { allChanged: true })).counts).toMatchObject({ flagged: 6, noWorse: 0 });
    await expect(scan({ path, model, allChanged: true })).rejects.toThrow("--all-changed needs --since");
  });

  it("any rise counts on an unknown scale", async () => {
    const result = await since(path, { ...model, scores: "any-scale" });
    expect(names(result)).toEqual(["crosses", "fresh", "low", "mute", "rises", "wobbles"]);
  });

  it("a dry run counts both sides", async () => {
    const paid = { ...model, estimateCost: async ({ rows }) => ({ requests: rows.length }) };
    const quote = (options) => quoteScan({ path, model: paid, since: "HEAD", ...options });
    expect([await quote(), await quote({ allChanged: true })]).toEqual([{ requests: 13 }, { requests: 7 }]);
  });

  it("follows a function that is renamed or moved, and tells overloads apart, but takes a copy as new", async () => {
    const work = (signature, word, score) =>
      body(signature, ...[1, 2, 3, 4].map((n) => `${word}${n}(${word}, ${n})`), `p(${score})`);
    const path = repository({
      "a.cc": work("f(int a)", "one", 0.9) + work("f(char *a)", "two", 0.1) + work("old(void)", "three", 0.9),
      "b.cc": work("moves(void)", "four", 0.9),
    });
    git(path, "mv", "b.cc", "c.cc");
    const after = {
      "a.cc": work("f(char *a)", "two", 0.8) + work("f(int a)", "one", 0.91) + work("renamed(void)", "three", 0.9),
      "c.cc": work("moves(void)", "four", 0.91) + work("copy(void)", "three", 0.85),
    };
    const { functions, counts } = await since(tree(after, path), model);
    expect(functions).toMatchObject([
      { name: "copy", scoreBefore: null },
      { name: "f", line: 1, scoreBefore: 0.1, topLine: 6 },
    ]);
    expect(counts.noWorse).toBe(3);
  });
});

describe("by an analyser's findings", () => {
  /** Each line such as `copy(4)` is a finding of that rule and severity. */
  const findingsIn = ({ func }) =>
    func.split("\n").flatMap((text, at) => {
      const [, rule, severity] = /(copy|read)\((\d)/.exec(text) ?? [];
      return rule ? { rule, severity: Number(severity), line: at + 1 } : [];
    });
  const readingOf = (row) => ({ findings: findingsIn(row), unparsed: false });
  const model = { name: "tool", predict: ({ rows }) => scoreFindings(rows.map(readingOf), rows) };
  const path = repository({ "a.c": body("f(void)", "read(5)", "copy(2, a)") });

  it.each([
    ["a second of one rule", ["copy(2, b)", "read(5)", "copy(2, a)"], [{ rule: "copy", severity: 2, line: 2 }]],
    ["one that became more severe", ["read(5)", "copy(4, a)"], [{ rule: "copy", severity: 4, line: 3 }]],
    ["nothing for one that moved, was edited or became milder", ["x()", "copy(2, b)", "read(3)"], undefined],
  ])("it reports %s", async (_, lines, findings) => {
    const [found] = (await since(tree({ "a.c": body("f(void)", ...lines) }, path), model)).functions;
    expect([found?.findings, found?.score]).toEqual([findings, findings?.[0].severity]);
  });
});

describe("by known fixes", () => {
  const parse = ({ size, name }) =>
    body(
      "parse(struct packet *packet, char *out)",
      "size_t length = read_length(packet->header)",
      "char *start = packet->data + packet->offset",
      ...(size ? ["if (length > packet->size - packet->offset) return -1"] : []),
      "memcpy(out, start, length)",
      "packet->offset += length + PADDING",
      "count_packet(packet->stream, length)",
      "char *label = lookup_label(packet->kind, labels)",
      "report_label(packet->stream, packet->kind)",
      name ? "strncpy(packet->label, label, sizeof(packet->label) - 1)" : "strcpy(packet->label, label)",
      'finish_packet(packet, "</code><script>[x]{0}")',
      "return packet->offset",
    );
  const pair = (cve, commit_id, fix) =>
    [{}, fix].map((has, half) => ({ func: parse(has), target: 1 - half, cve, commit_id }));
  const fixedPairs = writeJsonl(join(scratch(), "fixes_paired.jsonl"), [
    ...pair("CVE-2020-0001", "a".repeat(40), { size: true }),
    ...pair("CVE-2020-0002", "b".repeat(40), { name: true }),
  ]);
  const path = changed({ "a.c": `\n${parse({ size: true })}` }, { "a.c": `\n${parse({})}` });
  const cvesOf = ({ functions }) => functions.flatMap(({ matches }) => matches.map(({ cve }) => cve)).sort();

  it("reverting a fix brings in its match alone, though the function lacked another already", async () => {
    expect(cvesOf(await since(path, "known-fixes", { fixedPairs }))).toEqual(["CVE-2020-0001"]);
  });

  it("lists every match by default, however many", async () => {
    const [{ file }] = (await scan({ path, model: "known-fixes", fixedPairs })).functions;
    const copies = Array.from({ length: 60 }, (_, at) => [`${at}.c`, readFileSync(join(path, file), "utf8")]);
    const result = await scan({ path: tree(Object.fromEntries(copies)), model: "known-fixes", fixedPairs });
    expect(result.functions).toHaveLength(60);
  });

  it("says where a fix was made in a function of another name", async () => {
    const [{ file, name, matches }] = (await scan({ path, model: "known-fixes", fixedPairs })).functions;
    expect(matches[0].madeIn).toBeUndefined();
    const copy = tree({ "copy.c": readFileSync(join(path, file), "utf8").replace(name, "vendored") });
    const result = await scan({ path: copy, model: "known-fixes", fixedPairs });
    expect(formatScan(result, "table").replace(/\s+/g, " ")).toContain(`made in another function, ${name}.`);
  });

  it("each match names its CVE and commit, its lines and its fix, in every format", async () => {
    const result = await scan({ path, model: "known-fixes", fixedPairs });
    const second = result.functions[0].matches.find(({ cve }) => cve === "CVE-2020-0002");
    expect(second).toMatchObject({ commit: "b".repeat(40), lines: expect.arrayContaining([10]) });
    const log = JSON.parse(formatScan(result, "sarif"));
    const { results } = log.runs[0];
    expect(sarifErrors(log)).toEqual([]);
    expect(log.runs[0].tool.driver.rules[0].shortDescription.text).toMatch(/lacks a known fix/);
    expect(new Set(results.map(({ partialFingerprints }) => JSON.stringify(partialFingerprints))).size).toBe(2);
    const alert = results.find(({ properties }) => properties.cve === "CVE-2020-0002");
    expect(alert.locations[0].physicalLocation.region).toEqual({ startLine: second.lines[0] });
    const page = join(scratch(), "scan.html");
    await writeScanPage(page, result);
    for (const text of [formatScan(result, "table"), alert.message.text, readFileSync(page, "utf8")])
      expect(text).toMatch(/lacks the fix of CVE-2020-0002 \(commit bbbbbbbbbbbb\), at lines? [\d, ]*10\b.*sizeof/s);
    expect(readFileSync(page, "utf8")).not.toContain("<script>[x]");
  });
});

describe("changes outside the functions", () => {
  it("are listed, but not comments, spacing or a file's new name", async () => {
    const f = (call) => body("f(void)", call);
    const path = repository({
      "a.c": `#define SIZE 64\nint keep = 1;\n${f("a()")}int gone;\n`,
      "old.h": "struct s {\n  int length;\n  char *data;\n};\n",
    });
    git(path, "mv", "old.h", "new.h");
    const after = {
      "a.c": `/* A note */\n#define SIZE 8\nint keep=1; // Why\n${f("b()")}`,
      "new.h": "struct s {\n  short length;\n  char *data;\n};\n",
    };
    const result = await since(tree(after, path), { name: "none", predict: ({ rows }) => rows.map(() => 0) });
    expect(result.unscored).toEqual([
      { file: "a.c", line: 2, text: "#define SIZE 8", removed: false },
      { file: "a.c", line: 6, text: "int gone;", removed: true },
      { file: "new.h", line: 2, text: "short length;", removed: false },
    ]);
    for (const format of ["table", "sarif"]) expect(formatScan(result, format)).toContain("#define SIZE 8");
    expect(sarifErrors(JSON.parse(formatScan(result, "sarif")))).toEqual([]);
  });

  it("are found exactly when the code differs, each at a line that holds its text", () => {
    const lines = fc.array(fc.constantFrom("int a;", "int b;", "#define C 1", "", "// note"), { maxLength: 8 });
    const fileOf = (own) => [{ file: "a.c", text: own.join("\n"), language: "c", functions: [] }];
    const code = (own) => own.filter((line) => /^[i#]/.test(line)).join();
    const holds = (before, after) => {
      const found = changesOutside(fileOf(before), fileOf(after));
      expect(found.length > 0).toBe(code(before) !== code(after));
      for (const { line, text, removed } of found) expect((removed ? before : after)[line - 1]).toBe(text);
    };
    fc.assert(fc.property(lines, lines, holds), { seed: 1 });
  });
});
