import { describe, expect, it } from "vitest";
import { DAY, fn, GUARD, history, mined, minedChange, START, saved, source } from "./history.js";

const [a, b, c] = ["alpha", "beta", "gamma"].map((name) => fn(name));
const [fixedA, fixedB, fixedC] = ["alpha", "beta", "gamma"].map((name) => fn(name, GUARD));
const file = (...functions) => ({ files: { "a.c": source(...functions) } });
const FIXED = { start: file(a, b, c), fix: file(fixedA, b, c) };
const ALL = ["alpha 0", "alpha 1", "beta 0", "gamma 0"];
const WITHOUT_BETA = ["alpha 0", "alpha 1", "gamma 0"];

const link = (hash, type = "WEB") => ({ type, url: `https://example.org/o/r/commit/${hash}` });
const ending = (fixed, more) => [{ ranges: [{ type: "GIT", events: [{ introduced: "0" }, { fixed }] }], ...more }];

/** Mines a history by one advisory, which `advisory` makes from the commits' hashes. */
async function advised(commits, advisory) {
  const { repository, ids } = history(commits);
  const result = await mined(repository, null, { fixes: saved("osv.json", { id: "X-1", ...advisory(ids) }) });
  return { ...result, outcomes: result.manifest.commits.map(({ outcome }) => outcome) };
}

describe("code that a listed fix mends is not benign, though the fix gives no row since", () => {
  const reworded = (text) => fn("beta", `puts("${text}");`);

  it.each([
    ["several-functions", { last: file(fixedA, fixedB, fixedC) }, ["alpha 0", "alpha 1"]],
    ["other-changes", { last: file("int most;", fixedA, fixedB, c) }, WITHOUT_BETA],
    [
      "cosmetic",
      { drift: file(fixedA, reworded("the key is"), c), last: file(fixedA, reworded("no key"), c) },
      WITHOUT_BETA,
    ],
    [
      "merge",
      { side: { from: "start", branch: "b" }, last: { merge: "side", ...file(fixedA, fixedB, c) } },
      WITHOUT_BETA,
    ],
    ["revert", { last: { ...file(fixedA, fixedB, c), message: 'Revert "Skip the check"' } }, WITHOUT_BETA],
    ["unparsed", { last: { files: { "a.c": source(fixedA, fixedB, c), "b.c": "int f() { {" } } }, WITHOUT_BETA],
    ["unparsed", { last: file(fixedA, b, c, "int f() { {") }, ["alpha 1"]],
  ])("it is %s", async (outcome, later, expected) => {
    const { repository, ids } = history({ ...FIXED, ...later });
    const { labels, outcomeOf } = await mined(repository, [ids.fix, ids.last]);
    expect([outcomeOf(ids.last), labels]).toEqual([outcome, expected]);
  });
});

it("does not call a function benign on a branch that its earlier fix has not reached", async () => {
  const older = fn("alpha", "n--;");
  const { repository, ids } = history({
    ...FIXED,
    old: { from: "start", branch: "v1", ...file(older, b, c) },
    other: { branch: "v1", ...file(older, fixedB, c) },
  });
  const { rows } = await mined(repository, [ids.fix, ids.other]);
  expect(rows.map(({ func }) => func).sort()).toEqual([a, fixedA, b, fixedB, c].sort());
});

it.each(['Revert "Check n"', "[2.x] core: revert the check", "Undo\n\nThis reverts commit 1234567.", "Be fast again"])(
  "leaves out the listed revert %j",
  async (message) => {
    const { repository, ids } = history({ ...FIXED, undo: { ...FIXED.start, message } });
    const { labels, outcomeOf } = await mined(repository, [ids.fix, ids.undo]);
    expect([outcomeOf(ids.undo), labels]).toEqual(["revert", ALL]);
  },
);

describe("the end of an advisory's range", () => {
  const ended = (message) => ({ ...FIXED, end: { ...file(fixedA, fixedB, c), message } });

  it.each(["Release 2.1", "chore: bump version", "v2.1.0", "Prepare for 2.1", "[maven] prepare release a-2.1"])(
    "is no fix if it is called %j",
    async (message) => {
      expect((await advised(ended(message), (ids) => ({ affected: ending(ids.end) }))).outcomes).toEqual(["release"]);
    },
  );

  it.each(["Release the lock in 2 places", "Release 2 buffers on error", "Set version field before use"])(
    "is the fix if it is called %j, and the linked commit is another repository's",
    async (message) => {
      const advisory = (ids) => ({ affected: ending(ids.end), references: [link("f".repeat(40))] });
      expect((await advised(ended(message), advisory)).outcomes).toEqual(["unknown", "mined"]);
    },
  );

  it("is no fix if it only changes the function that gives the version", async () => {
    const version = (number) => file(`int lib_version(void) { return ${number}; }`);
    const commits = { start: version(1), end: { ...version(2), message: "Ship it" } };
    expect((await advised(commits, (ids) => ({ affected: ending(ids.end) }))).outcomes).toEqual(["release"]);
  });

  it("gives way to a linked commit", async () => {
    const advisory = (ids) => ({ affected: ending(ids.end), references: [link(ids.fix)] });
    expect(await advised(ended("Tidy"), advisory)).toMatchObject({
      outcomes: ["mined", "range-end"],
      labels: WITHOUT_BETA,
    });
  });

  it.each(["database_specific", "ecosystem_specific"])("is no fix with a fixed_range in %s", async (key) => {
    const { repository, ids } = history({ ...ended("Check"), last: file(fixedA, fixedB, fn("gamma", "n++;")) });
    const affected = ending(ids.last, { [key]: { fixed_range: `${ids.fix}:${ids.last}` } });
    const fixes = [saved("list.txt", ids.fix), saved("osv.json", { id: "X-1", affected })];
    const { labels, manifest } = await mined(repository, null, { fixes });
    expect([manifest.commits[1].outcome, labels]).toEqual(["range-end", ["alpha 0", "alpha 1"]]);
  });
});

describe("an advisory's link", () => {
  it.each([
    ["Merge commit from fork", "mined", ALL],
    ["Merge branch 'main' into fix", "merge", []],
  ])("to %j is %s", async (message, outcome, labels) => {
    const commits = {
      start: FIXED.start,
      side: { from: "start", branch: "side", ...FIXED.fix },
      main: { files: { "b.c": fn("delta") } },
      merge: { merge: "side", message, ...FIXED.fix },
    };
    expect(await advised(commits, (ids) => ({ references: [link(ids.merge)] }))).toMatchObject({
      outcomes: [outcome],
      labels,
    });
  });

  it("is no fix if it is a year older than another", async () => {
    const commits = {
      start: file(fn("alpha", "n--;"), b, c),
      flaw: FIXED.start,
      fix: { ...FIXED.fix, time: START + 365 * DAY },
    };
    const { outcomes, labels } = await advised(commits, (ids) => ({ references: [link(ids.flaw), link(ids.fix)] }));
    expect([outcomes, labels]).toEqual([["old-link", "mined"], ALL]);
  });

  it.each([
    [(n) => `Step ${n}`, "series"],
    [(n) => `[${n}.x] Check n (#${n})`, "mined"],
  ])("among four is told apart by the subjects", async (subject, outcome) => {
    const steps = [1, 2, 3, 4].map((n) => [n, { from: "start", branch: `b${n}`, message: subject(n), ...FIXED.fix }]);
    const commits = { start: FIXED.start, ...Object.fromEntries(steps.map(([n, step]) => [`step${n}`, step])) };
    const { outcomes } = await advised(commits, (ids) => ({
      references: steps.map(([n]) => link(ids[`step${n}`], "FIX")),
    }));
    expect(outcomes[0]).toBe(outcome);
  });
});

it.each([
  [["CVE-2020-1111"], ["beta 0", "beta 1", "gamma 0"]],
  [["CVE-2020-1111", "CVE-2020-2222"], []],
])("lends a distribution's text to its upstream flaw if that is one: %j", async (upstream, expected) => {
  const { repository, ids } = history({ start: FIXED.start, fix: file(fixedA, fixedB, c) });
  const advisory = { id: "DISTRO-1", upstream, details: "In beta()", affected: [] };
  const fixes = [saved("list.txt", `${ids.fix} CVE-2020-1111`), saved("osv.json", advisory)];
  expect((await mined(repository, null, { fixes })).labels).toEqual(expected);
});

it("picks no function where the advisory names four that were changed", async () => {
  const all = (...guard) => file(...["f_1", "f_2", "f_3", "f_4"].map((name) => fn(name, ...guard))).files;
  const vulnerable = async (description) =>
    (await minedChange(all(), all(GUARD), { description })).manifest.counts.vulnerable;
  expect([await vulnerable("f_1, f_2 and f_3"), await vulnerable("f_1, f_2, f_3 and f_4")]).toEqual([3, 0]);
});

it("follows each of a hundred functions that are all renamed and edited", async () => {
  const names = Array.from({ length: 100 }, (_, n) => `part${n}`);
  const renamed = names.map((name) => fn(name, "n++;").replace(`${name}(`, `new_${name}(`));
  const before = file(...names.map((name) => fn(name))).files;
  const { paired } = await minedChange(before, file(...renamed.reverse()).files, { doubtful: true });
  expect(paired.map((row) => row.func_name)).toEqual(names.flatMap((name) => [name, `new_${name}`]));
});
