import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { readFixes } from "../../src/datasets/mine/read-fixes.js";
import { tree } from "../scan/trees.js";
import { saved } from "./history.js";

const [A, B, C] = ["a1", "b2", "c3"].map((digits) => digits.repeat(20));
const read = async (name, contents) => (await readFixes(saved(name, contents))).fixes;
const revisions = async (name, contents) => (await read(name, contents)).map(({ revision }) => revision);

describe("a list", () => {
  it("takes comments, ids beside a hash, and the output of git log --oneline", async () => {
    const fixes = await read(
      "f.txt",
      `# Fixes\n\n${A}  # CVE-2020-1111\nCVE-2020-2222 ${B} CWE-79\nabc1234 Undo "def5678\n`,
    );
    expect(fixes).toMatchObject([
      { revision: A, cve: ["CVE-2020-1111"] },
      { revision: B, cve: ["CVE-2020-2222"], cwe: ["CWE-79"] },
      { revision: "abc1234" },
    ]);
  });

  it.each([
    `https://github.com/o/r/commit/${A}#diff-${B}`,
    `https://github.com/o/r/commit/${A}.patch`,
    `https://github.com/o/r/pull/7/commits/${A}`,
    `https://gitlab.com/o/r/-/commit/${A}?view=inline`,
    `https://git.kernel.org/stable/c/${A}`,
    `https://git.kernel.org/pub/scm/git/git.git/commit/?h=next&id=${A}`,
    `https://git.example.org/?p=r.git;a=commitdiff;h=${A};hp=${B}`,
    `https://android.googlesource.com/platform/art/+/${A}%5E%21/`,
  ])("takes the link %s", async (link) => expect(await revisions("f.txt", link)).toEqual([A]));

  it("refuses a line with two hashes, a list with none, and what is not UTF-8", async () => {
    await expect(read("f.csv", `introduced,mended\n${A},${B}`)).rejects.toThrow(/line 2: either a1.* or b2.* header/);
    await expect(read("f.txt", "# Nothing\n")).rejects.toThrow(/names no fix/);
    await expect(read("f.txt", Buffer.from(`\ufeff${A}`, "utf16le"))).rejects.toThrow(/not UTF-8/);
  });
});

describe("a table", () => {
  it("gives the same fixes however a spreadsheet saves it", async () => {
    const rows = [
      ["CVE ID", "Fix commit", "commit", "CWE", "Description"],
      ["CVE-2020-1111", A, C, "787", 'In f(),\n"g"; h'],
      ["CVE-2020-2222", "", C, "", ""],
    ];
    const forms = fc.record({
      delimiter: fc.constantFrom(",", ";", "\t"),
      end: fc.constantFrom("\n", "\r\n"),
      top: fc.constantFrom("", "\ufeff", "Our fixes\n\n", "sep=;\n"),
      quoteAll: fc.boolean(),
      blankRow: fc.boolean(),
    });
    const holds = async ({ delimiter, end, top, quoteAll, blankRow }) => {
      const cell = (text) => (quoteAll || text.includes('"') ? `"${text.replaceAll('"', '""')}"` : text);
      const lines = [...rows, ...(blankRow ? [Array(5).fill("")] : [])].map(
        (row) => row.map(cell).join(delimiter) + end,
      );
      expect(await read("f.csv", top + lines.join(""))).toEqual([
        { revision: A, given: A, cve: ["CVE-2020-1111"], cwe: ["CWE-787"], description: rows[1][4] },
        { revision: null, given: "CVE-2020-2222", cve: ["CVE-2020-2222"], cwe: [], description: "" },
      ]);
    };
    await fc.assert(fc.asyncProperty(forms, holds), { seed: 1, numRuns: 30 });
  });

  it("takes a header that starts as a comment does", async () => {
    const fixes = await read("list.txt", `#CVE,reporter,"fixed in commit"\nCVE-2020-1111,"A. N. Other","${A} ${B}"\n`);
    expect(fixes).toMatchObject([{ revision: A, cve: ["CVE-2020-1111"] }, { revision: B }]);
  });

  it("takes several commits in a cell, and rows as JSON", async () => {
    expect(await revisions("f.csv", `commits\n"['${A}', '${B}']"\n`)).toEqual([A, B]);
    expect(await revisions("f.jsonl", `{"commit_id":"${A}"}\n{"commit_id":["${B}","${C}"]}\n`)).toEqual([A, B, C]);
    await expect(read("f.json", [{ name: A }])).rejects.toThrow(/no column of commits. Its columns are "name"/);
  });
});

describe("an OSV advisory", () => {
  const link = (type, hash, page = "commit") => ({ type, url: `https://github.com/o/r/${page}/${hash}` });
  const range = (type, ...events) => ({ type, repo: "https://github.com/o/r", events });

  it("gives its linked commits before the ends of its GIT ranges, and not its versions", async () => {
    const ranges = [
      range("SEMVER", { introduced: "0" }, { fixed: "1.2.0" }),
      range("GIT", { introduced: B }, { fixed: A }),
    ];
    const fixes = await read("a.json", {
      id: "DEMO-1",
      aliases: ["CVE-2020-1111", "GHSA-aaaa-bbbb-cccc"],
      related: ["CVE-2019-9999"],
      summary: "Overflow",
      details: "In f()",
      affected: [{ ranges, ecosystem_specific: { imports: [{ path: "p", symbols: ["Reader.Read"] }] } }],
      references: [link("WEB", C)],
      database_specific: { CWE: { id: "CWE-121", desc: "Stack-based Buffer Overflow" } },
    });
    expect(fixes).toMatchObject([
      { revision: C, cve: ["CVE-2020-1111"], cwe: ["CWE-121"], description: "Overflow\nIn f()\n`Reader.Read`" },
      { revision: A, namedAs: "range-end" },
    ]);
  });

  it("falls back on its links to commits, as GitHub's need, but not on the one that brought the flaw", async () => {
    const references = [link("WEB", A), link("WEB", `${C}/a.js`, "blob"), link("INTRODUCED", B), link("WEB", B)];
    const advisory = {
      id: "GHSA-1",
      aliases: null,
      affected: null,
      references,
      database_specific: { cwe_ids: ["CWE-77"] },
    };
    expect(await read("a.json", { vulns: [advisory] })).toMatchObject([{ revision: A, cwe: ["CWE-77"] }]);
  });

  it("is read from a folder of JSON and YAML, and named when it is broken", async () => {
    const yaml = `id: OSV-1\nmodified: 2020-01-01T00:00:00Z\naffected:\n- ranges:\n  - type: GIT\n    events:\n    - fixed: ${A}\n`;
    const json = JSON.stringify({ id: "OSV-2", references: [link("FIX", B)] }, null, 2);
    const { fixes } = await readFixes(
      tree({ "2020/a.yaml": yaml, "b.json": json, "README.md": C, ".github/ci.yml": "on: push" }),
    );
    expect(fixes.map(({ given }) => given)).toEqual([`OSV-1 ${A}`, `OSV-2 ${B}`]);
    await expect(read("a.json", { id: "X", affected: [{ ranges: 1 }] })).rejects.toThrow(
      /a\.json .* affected\.0\.ranges/,
    );
    await expect(read("a.json", json.slice(0, 30))).rejects.toThrow(/a\.json, line/);
  });
});
