import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import fc from "fast-check";
import { describe, expect, it, vi } from "vitest";
import { addContext } from "../../src/index.js";
import { readSymbols } from "../../src/languages/c/definitions.js";
import { renderText } from "../../src/report/render/text.js";
import { mineDocument } from "../../src/report/views/mine.js";
import { scratch } from "../harness/files.js";
import { fn, GUARD, history, mined, saved, source } from "../mine/history.js";
import { git } from "../scan/trees.js";
import { withContext } from "./revisions.js";

vi.mock("../../src/languages/c/definitions.js", { spy: true });

const USE = "n += SIZE;";
const [flawed, fixed, bystander] = [fn("alpha", USE), fn("alpha", USE, GUARD), fn("beta", USE)];
const code = (...functions) => source('#include "a.h"', ...functions);
const size = (value) => `#define SIZE ${value}`;
const twin = "static int twin(void) { return SIZE; }";
const commits = {
  start: { files: { "a.h": size(1), "a.c": code(flawed, bystander), "x.c": code(twin), "y.c": code(twin) } },
  fix: { files: { "a.h": size(2), "a.c": code(fixed, bystander) } },
  later: { files: { "a.h": size(3) } },
  undo: { files: { "a.h": size(1), "copy.h": size(1), "blob.c": "\0" } },
};
const { repository, ids } = history(commits);
const row = (func, commit = "fix", more = {}) => ({ func, commit_id: ids[commit] ?? commit, target: 0, ...more });
const textsOf = (rows) => rows.map(({ context }) => context.map(({ text }) => text).join());

describe("a row's revision", () => {
  it.each([0, 1])(
    "is the one that holds its text, and the parent where both do, under the label %i",
    async (target) => {
      const rows = [flawed, fixed, bystander].map((func) => row(func, "fix", { target }));
      expect(textsOf((await withContext(repository, rows)).written)).toEqual([size(1), size(2), size(1)]);
    },
  );

  it("is found though a dataset damaged the text's whitespace, comments or return type", async () => {
    const damaged = [fixed.replace(/\n/g, "\r\n \t"), fixed.replace("int ", ""), `/* A note. */\n${fixed}`];
    const { written } = await withContext(
      repository,
      damaged.map((func) => row(func)),
    );
    expect(textsOf(written)).toEqual(Array(3).fill(size(2)));
  });

  it("does not depend on which other rows are asked about", async () => {
    const expected = { start: size(1), fix: size(1), later: size(2), undo: size(3) };
    const holds = async (names) => {
      const { written } = await withContext(
        repository,
        names.map((name) => row(bystander, name)),
      );
      expect(textsOf(written)).toEqual(names.map((name) => expected[name]));
    };
    const subsets = fc.shuffledSubarray(Object.keys(expected), { minLength: 1 });
    await fc.assert(fc.asyncProperty(subsets, holds), { seed: 1, numRuns: 8 });
  });
});

it("parses each file's content once, whatever its paths and revisions, and names what it cannot parse", async () => {
  vi.mocked(readSymbols).mockClear();
  const { unparsedFiles } = await withContext(
    repository,
    Object.keys(commits).map((name) => row(bystander, name)),
  );
  const contents = new Set(Object.values(commits).flatMap(({ files }) => Object.values(files)));
  contents.delete("\0");
  expect(vi.mocked(readSymbols).mock.calls.flat().sort()).toEqual([...contents].sort());
  expect(unparsedFiles).toEqual(["blob.c"]);
});

describe("a row without context", () => {
  const reasonsOf = ({ without }) => without.map(({ row, reason }) => `${row} ${reason}`);

  it("is written all the same, and has a reason", async () => {
    const [clones, other] = [scratch(), history(commits).repository];
    renameSync(other, join(clones, "Demo.git"));
    const rows = [
      row(flawed, ids.fix.slice(0, 10), { project: "https://example.org/owner/demo", target: 1 }),
      row("def f():\n  pass", "fix", { language: "python" }),
      row(fixed, "fix", { project: "elsewhere" }),
      row(fixed, "main"),
      row(fixed, "0123456789abcdef"),
      row(fixed, "start"),
      row(twin),
      row(twin, "fix", { file_name: "y.c" }),
    ].map((one) => ({ project: "demo", language: "c", ...one }));
    const result = await withContext(clones, rows);
    const reasons = ["other-language", "no-repository", "no-commit", "unknown-commit", "not-found", "several-files"];
    expect(reasonsOf(result)).toEqual(reasons.map((reason, at) => `${at + 1} ${reason}`));
    expect(result).toMatchObject({ rows: 8, found: 2, lacking: Object.fromEntries(reasons.map((one) => [one, 1])) });
    expect(result.classes).toEqual({ vulnerable: { rows: 1, found: 1 }, benign: { rows: 7, found: 1 } });
    expect(result.written).toMatchObject(rows);
    expect(textsOf(result.written)).toEqual([size(1), ...Array(6).fill(""), size(1)]);
  });

  it("takes its partner's away, which would else give the label", async () => {
    const rows = [row(flawed, "fix", { target: 1 }), row(fn("alpha", "never();"))];
    const result = await withContext(repository, rows, { name: "paired.jsonl" });
    expect([reasonsOf(result), textsOf(result.written)]).toEqual([
      ["0 other-half", "1 not-found"],
      ["", ""],
    ]);
  });

  it.each([
    ["--depth=1", "parent-missing"],
    ["--filter=blob:none", "objects-missing"],
  ])("is every row of a clone with %s", async (flag, reason) => {
    const clone = join(scratch(), "clone");
    git(repository, "config", "uploadpack.allowFilter", "true");
    git(".", "clone", "--bare", flag, String(pathToFileURL(repository)), clone);
    expect(reasonsOf(await withContext(clone, [row(fixed, "undo")]))).toEqual([`0 ${reason}`]);
  });
});

it("keeps a record's own text, and overwrites neither a file nor a column", async () => {
  const record = `{"hash": 123456789012345678901234567890, ${JSON.stringify(row(fixed)).slice(1, -1)}`;
  const [data, out] = [saved("a.jsonl", `${record}}\n`), join(scratch(), "b.jsonl")];
  await addContext({ data, repos: repository, out });
  expect(readFileSync(out, "utf8").split(',"context"')[0]).toBe(record);
  await expect(addContext({ data: out, repos: repository, out: `${out}.gz` })).rejects.toThrow('a column "context"');
  writeFileSync(out, "mine");
  await expect(addContext({ data, repos: repository, out })).rejects.toThrow("exists");
  expect(readFileSync(out, "utf8")).toBe("mine");
});

describe("mine --context", () => {
  it("gives each row its revision's context, in both files, and changes nothing else", async () => {
    const { rows, paired, manifest } = await mined(repository, [ids.fix], { doubtful: true, context: true });
    const byText = Object.fromEntries(rows.map(({ func }, at) => [func, textsOf(rows)[at]]));
    expect(byText).toEqual({ [flawed]: size(1), [fixed]: size(2), [bystander]: size(1) });
    expect(textsOf(paired)).toEqual([size(1), size(2)]);
    expect(renderText(mineDocument(manifest, "out"))).toContain("Found the context of 3 of 3 functions.");
    const plain = await mined(repository, [ids.fix], { doubtful: true });
    expect(rows.map(({ context, ...rest }) => rest)).toEqual(plain.rows);
  });

  it("takes the limits, and refuses them without it", async () => {
    const options = { doubtful: true, depth: 2, contextSize: 5 };
    const { rows, manifest } = await mined(repository, [ids.fix], { ...options, context: true });
    expect([textsOf(rows), manifest.context]).toMatchObject([["", "", ""], { depth: 2, contextSize: 5, cut: 3 }]);
    await expect(mined(repository, [ids.fix], options)).rejects.toThrow("need --context");
  });

  it("accounts for the rows of another language", async () => {
    const python = (value) => ({ files: { "a.py": `def f(n):\n    return g(n, ${value})\n` } });
    const other = history({ start: python("n"), fix: python("n - 1") });
    const { rows, manifest } = await mined(other.repository, [other.ids.fix], { context: true });
    expect(rows.map(({ context }) => context)).toEqual([[], []]);
    expect(manifest.context.without).toEqual(rows.map(({ idx }) => ({ idx, reason: "other-language" })));
  });
});
