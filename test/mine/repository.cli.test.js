import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, it } from "vitest";
import { auditDataset, failingFindings, loadDataset, mineRepository, splitDataset } from "../../src/index.js";
import { cli } from "../harness/cli.js";
import { scratch } from "../harness/files.js";
import { git } from "../scan/trees.js";
import { fn, GUARD, history, mined, minedChange, saved, source } from "./history.js";

const [a, b] = [fn("alpha"), fn("beta")];
const fixedA = fn("alpha", GUARD);
const SIMPLE = { start: { files: { "a.c": source(a, b) } }, fix: { files: { "a.c": source(fixedA, b) } } };
const PAIR = ["alpha 0", "alpha 1", "beta 0"];

function cloned(repository, ...flags) {
  const clone = join(scratch(), "clone");
  git(".", "clone", ...flags, pathToFileURL(repository).href, clone);
  return clone;
}

function contentsOf(folder) {
  const files = readdirSync(folder, { recursive: true }).filter((name) => statSync(join(folder, name)).isFile());
  return files.sort().map((name) => [name, readFileSync(join(folder, name), "base64")]);
}

describe("the account", () => {
  it("gives the reason for every commit that is not mined", async () => {
    const { repository, ids } = history({
      root: { files: { "a.c": source(a, b), "test/t.c": source(fn("check")), "odd.c": source(fn("odd")) } },
      "no-source": { files: { README: "Words" } },
      "tests-only": { files: { "test/t.c": source(fn("check", GUARD)) } },
      "no-function": { files: { "a.c": `#define MOST 9\n${source(a, b)}` } },
      cosmetic: { files: { "a.c": source(a, fn("beta", "// why")) } },
      mined: { files: { "a.c": source(fixedA, b) } },
      unparsed: { files: { "a.c": source(fixedA, fn("beta", GUARD)), "odd.c": "int odd() { if (1) {" } },
      side: { from: "root", branch: "side", files: { "b.c": source(fn("side")) } },
      merge: { merge: "side" },
    });
    const outcomes = Object.keys(ids).filter((name) => name !== "side");
    const strays = { ["f".repeat(40)]: "unknown", "1.23457E+11": "no-commit", "to be fixed": "no-commit" };
    const list = [...outcomes.map((name) => ids[name]), ...Object.keys(strays), ids.mined.slice(0, 8).toUpperCase()];
    const { manifest, outcomeOf } = await mined(repository, list);
    expect(outcomes.map((name) => outcomeOf(ids[name]))).toEqual(outcomes);
    expect(Object.keys(strays).map(outcomeOf)).toEqual(Object.values(strays));
    expect(manifest.counts.listed).toBe(list.length);
    expect(Object.values(manifest.counts.outcomes).reduce((sum, count) => sum + count)).toBe(list.length - 1);
  });

  it("never picks one of two commits that share a short hash", async () => {
    const { repository, ids } = history(SIMPLE);
    const seen = new Map();
    let prefix;
    for (let n = 0; !prefix; n++) {
      const text = `tree ${"0".repeat(40)}\ncommitter t <t@localhost> ${n} +0000\n\n`;
      const start = createHash("sha1").update(`commit ${text.length}\0${text}`).digest("hex").slice(0, 5);
      if (seen.has(start) && /[a-df]/.test(start)) {
        prefix = start;
        for (const twin of [seen.get(start), text]) {
          git(repository, "hash-object", "-w", "--literally", "-t", "commit", saved("commit", twin));
        }
      }
      seen.set(start, text);
    }
    const { outcomeOf } = await mined(repository, [prefix, ids.fix]);
    expect(outcomeOf(prefix)).toBe("ambiguous");
  });

  it("takes revisions such as a tag's parent, and SHA-256 hashes", async () => {
    const { repository, ids } = history({ ...SIMPLE, release: {} }, "--object-format=sha256");
    git(repository, "tag", "-a", "-m", "Release", "v1.0", ids.release);
    const { labels, manifest } = await mined(repository, ["v1.0~1", ids.fix]);
    expect(labels).toEqual(PAIR);
    expect(manifest.commits).toMatchObject([{ commit: ids.fix, given: ["v1.0~1", ids.fix] }]);
  });

  it("leaves out a release that ends an advisory's range, and a withdrawn advisory", async () => {
    const { repository, ids } = history({
      ...SIMPLE,
      release: { files: { "a.c": source(fixedA, fn("beta", "n++;")) } },
    });
    git(repository, "tag", "v1.0", ids.release);
    const affected = [{ ranges: [{ type: "GIT", events: [{ introduced: "0" }, { fixed: ids.release }] }] }];
    const fixes = saved("osv.json", [
      { id: "X-1", affected, references: [{ type: "FIX", url: `https://example.org/o/r/commit/${ids.fix}` }] },
      { id: "X-2", affected, withdrawn: "2021-01-01T00:00:00Z" },
    ]);
    const { manifest, labels } = await mined(repository, null, { fixes });
    expect(manifest.commits.map(({ outcome }) => outcome)).toEqual(["withdrawn", "mined", "release"]);
    expect(labels).toEqual(PAIR);
  });

  it("joins a list's commit to an advisory that has only its CVE", async () => {
    const { repository, ids } = history({ ...SIMPLE, fix: { files: { "a.c": source(fixedA, fn("beta", GUARD)) } } });
    const advisory = { id: "CVE-2020-1234", details: "The beta function", modified: "2021-01-01T00:00:00Z" };
    const fixes = [saved("list.txt", `${ids.fix} CVE-2020-1234`), saved("osv.json", advisory)];
    expect((await mined(repository, null, { fixes })).labels).toEqual(["beta 0", "beta 1"]);
  });
});

describe("--grep", () => {
  it("searches every branch, reads ids from the message, and skips a revert of a match", async () => {
    const commits = {
      ...SIMPLE,
      fix: { ...SIMPLE.fix, branch: "next", from: "start", message: "n\n\ncve-2020-1234, CWE-20" },
    };
    const message = `Revert CVE-2020-1234\n\nThis reverts commit ${history(commits).ids.fix}.`;
    const { repository } = history({ ...commits, undo: { ...SIMPLE.start, branch: "next", message } });
    const { manifest, labels, rows } = await mined(repository, null, { grep: "CVE-\\d+" });
    expect(manifest.commits.map(({ outcome }) => outcome)).toEqual(["mined", "revert"]);
    expect(labels).toEqual(PAIR);
    expect(rows[0]).toMatchObject({ cve: ["CVE-2020-1234"], cwe: ["CWE-20"] });
    await expect(mined(repository, null, { grep: "absent" })).rejects.toThrow(/No commit message .* matches "absent"/);
    await expect(mined(repository, null, { grep: "fix(" })).rejects.toThrow(/--grep: .* backslash/);
  });
});

describe("the repository", () => {
  const { repository, ids } = history({ ...SIMPLE, last: { files: { "a.c": source(fixedA, fn("beta", GUARD)) } } });
  git(repository, "config", "uploadpack.allowFilter", "true");

  it("may be shallow", async () => {
    const { manifest } = await mined(cloned(repository, "--depth=2"), Object.values(ids));
    expect(manifest.commits.map(({ outcome }) => outcome)).toEqual(["unknown", "parent-missing", "mined"]);
  });

  it.each(["blob:none", "tree:0"])("may be partial (%s), and nothing is fetched", async (filter) => {
    const clone = cloned(repository, "--bare", `--filter=${filter}`);
    const before = contentsOf(clone);
    const { manifest, out } = await mined(clone, [ids.fix, ids.last]);
    expect(manifest.commits.map(({ outcome }) => outcome)).toEqual(["objects-missing", "objects-missing"]);
    expect(readdirSync(out)).toEqual(["manifest.json"]);
    expect(contentsOf(clone)).toEqual(before);
  });

  it("is left as it was, and no program that it names is run", async () => {
    const clone = cloned(repository, "--template=");
    const [mark, hooks] = [join(scratch(), "ran"), join(clone, ".git", "hooks")];
    const program = join(hooks, "reference-transaction");
    mkdirSync(hooks);
    git(clone, "replace", ids.fix, ids.last);
    git(clone, "remote", "set-url", "origin", "https://user:secret@example.org/owner/name.git/");
    writeFileSync(program, `#!/bin/sh\ntouch ${mark}\n`, { mode: 0o755 });
    writeFileSync(join(clone, ".gitattributes"), "* filter=x diff=x\n");
    const keys = [
      "core.fsmonitor",
      "core.pager",
      "diff.external",
      "diff.x.textconv",
      "filter.x.smudge",
      "filter.x.clean",
    ];
    for (const key of keys) git(clone, "config", key, program);
    const before = contentsOf(clone);
    const { labels, manifest } = await mined(clone, [ids.fix]);
    expect([labels, manifest.project]).toEqual([PAIR, "name"]);
    expect((await mined(clone, null, { grep: "^fix$" })).labels).toEqual(PAIR);
    expect(existsSync(mark)).toBe(false);
    expect(contentsOf(clone)).toEqual(before);
  });

  it.each([
    ['-a "b"\n*.c', '-a "b"\n*.c'],
    ["caf\xc3\xa9/:x.c", "café/:x.c"],
    ["caf\xe9.c", "caf\ufffd.c"],
  ])("may hold the file %j", async (stored, shown) => {
    const { paired } = await minedChange({ [stored]: a }, { [stored]: fixedA });
    expect(paired.map((row) => row.file_name)).toEqual([shown, shown]);
  });

  it("has links that are not read as source", async () => {
    const links = history({ start: { ...SIMPLE.start, mode: 120000 }, fix: { ...SIMPLE.fix, mode: 120000 } });
    expect((await mined(links.repository, [links.ids.fix])).outcomeOf(links.ids.fix)).toBe("no-source");
  });

  it("must be a local one, with one source of fixes and a free folder", async () => {
    await expect(mined(scratch(), [ids.fix])).rejects.toThrow(/git cannot read .*not a git repository/);
    await expect(mined("https://example.org/a.git", [ids.fix])).rejects.toThrow(/Run git clone/);
    await expect(mined(repository, [ids.fix], { grep: "fix" })).rejects.toThrow(/either --fixes FILE or --grep/);
    await expect(mineRepository({ repository, grep: "fix", out: repository })).rejects.toThrow(/is not empty/);
  });
});

describe("the command", () => {
  it("goes on to split, audit and study with no step by hand", async () => {
    const names = Array.from({ length: 40 }, (_, n) => `part${n}`);
    const file = (name, ...extra) => ({ [`${name}.c`]: source(fn(name, ...extra), fn(`${name}_a`), fn(`${name}_b`)) });
    const { repository } = history({
      start: { files: Object.assign({}, ...names.map((name) => file(name))) },
      ...Object.fromEntries(names.map((name) => [`fix ${name}`, { files: file(name, GUARD) }])),
      "fix the manual": { files: { README: "Words" } },
    });
    const cwd = scratch();
    const { stdout } = await cli(["mine", repository, "--grep", "^fix", "--out", "mined"], { cwd });
    expect(stdout.replace(/\s+/g, " ")).toMatch(
      /^Mined 160 functions of demo into mined: 40 vulnerable and 120 benign, with 40 pairs, from 40 of 41 commits\./,
    );
    expect(stdout).toMatch(/ 1 {2}it changes no source file/);
    expect(stdout).toMatch(/^Next: vulnassay split mined --by time --out mined-splits$/m);

    const data = join(cwd, "splits");
    await splitDataset(await loadDataset(join(cwd, "mined")), { by: "time", out: data });
    const audit = await auditDataset(await loadDataset(data));
    expect(failingFindings(audit, ["leak", "time-order"])).toEqual([]);
    expect(JSON.stringify(audit)).not.toContain("having a value in");
    const study = await cli(["study", "--data", data, "--model", "length", "--out", "study"], { cwd });
    expect(study, study.stderr).toMatchObject({ code: 0, stdout: expect.stringContaining("On the test pairs") });
  });

  it("prints the account and fails when there is nothing to label", async () => {
    const { repository } = history(SIMPLE);
    const { code, stdout } = await cli(["mine", repository, "--grep", "start", "--out", scratch(), "--json"]);
    expect([code, JSON.parse(stdout).commits[0].outcome]).toEqual([1, "root"]);
  });
});
