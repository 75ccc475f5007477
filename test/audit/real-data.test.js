import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { beforeAll, describe, expect, it, vi } from "vitest";
import { auditDataset } from "../../src/audit/audit-dataset.js";
import { loadTokenizers } from "../../src/audit/encodings.js";
import { loadDataset } from "../../src/data/load-dataset.js";
import { Random } from "../../src/support/random.js";
import { scratch, TEST_DATA } from "../harness/files.js";
import { benign, dataset, pair, referenceJaccard, vulnerable } from "./datasets.js";

/** From scikit-learn 1.9 and tokenizers 0.22, at 128, 256 and 512 tokens. */
const REFERENCES = {
  "primevul-pairs": {
    quartiles: [0.970884, 0.991703, 0.998133],
    shares: [0.8947, 0.8179],
    identical: [969, 699, 445, 884, 607, 350],
    collapsed: [838, 572, 328],
    fixLonger: 0.809,
  },
  "primevul-v0.1-test": {
    quartiles: [0.981054, 0.994944, 0.998908],
    shares: [0.9333, 0.8575],
    identical: [320, 242, 162, 293, 208, 132],
    collapsed: [284, 202, 119],
    fixLonger: 0.86,
  },
};

describe.skipIf(!TEST_DATA)("on real pairs", () => {
  it.each(Object.entries(REFERENCES))("%s has the reference figures", async (name, expected) => {
    vi.stubEnv("VULNASSAY_CACHE", scratch());
    const folders = ["codebert-base", "unixcoder-base"].map((model) => join(TEST_DATA, "tokenizers", model));
    const audit = await auditDataset(await loadDataset(join(TEST_DATA, name)), await loadTokenizers(folders));
    const { q1, median, q3, above90, above95 } = audit.similarity;
    const plain = audit.truncation.filter(({ commitContext }) => !commitContext);
    expect({
      quartiles: [q1, median, q3].map((value) => Number(value.toFixed(6))),
      shares: [above90, above95].map((value) => Number(value.toFixed(4))),
      identical: plain.map(({ identicalPairs }) => identicalPairs),
      collapsed: plain.slice(0, 3).map(({ identicalPairsCollapsed }) => identicalPairsCollapsed),
      fixLonger: Number(audit.fixes.fixLonger.toFixed(3)),
    }).toEqual(expected);
  });

  it("no pair of the v0.1 test is the same input twice in windows, unless compact text erases its fix", async () => {
    vi.stubEnv("VULNASSAY_CACHE", scratch());
    const folders = ["codebert", "graphcodebert", "unixcoder"].map((name) =>
      join(TEST_DATA, "tokenizers", `${name}-base`),
    );
    const options = { ...(await loadTokenizers(folders)), readings: ["windows"], texts: ["raw", "compact"] };
    const { truncation } = await auditDataset(await loadDataset(join(TEST_DATA, "primevul-v0.1-test")), options);
    const counts = (form) =>
      truncation.filter(({ text }) => text === form).map((one) => [one.maxLength, one.identicalPairs, one.pairs]);
    const everywhere = (count) => folders.flatMap(() => [128, 256, 512].map((length) => [length, count, 435]));
    expect(counts("raw")).toEqual(everywhere(0));
    // The halves at rows 660 and 661 differ in a comment alone.
    expect(counts("compact")).toEqual(everywhere(1));
  });
});

describe.skipIf(!TEST_DATA)("faults planted into real functions", () => {
  const PLANTED = 40;
  const random = new Random("planted");
  /** For each kind of fault, the idx values that one finding must name together. */
  const planted = {};
  let findings;

  beforeAll(async () => {
    const path = join(TEST_DATA, "primevul-pairs", "primevul_train_paired.jsonl.gz");
    const lines = gunzipSync(readFileSync(path)).toString().trim().split("\n");
    const train = lines.map((line, i) => ({ ...JSON.parse(line), idx: `real${i}` }));
    const whole = (text) =>
      /^[^{}#]*\)\s*\{[^#]*\}\s*$/.test(text) && text.split("{").length === text.split("}").length;
    const sources = random.shuffle(
      train.filter(({ target, func }) => target === 1 && func.length < 8000 && whole(func)),
    );
    const files = { train_paired: train, valid_paired: [], test: [] };
    const plant = (kind, count, file, make) => {
      planted[kind] = [];
      while (planted[kind].length < count) {
        const source = sources.pop();
        const records = make(source).map((record, i) => ({ ...record, idx: `${kind}${sources.length}.${i}` }));
        if (records.length === 0) continue;
        files[file].push(...records);
        const joinsSource = file === "test" && !/broken|tangled/.test(kind);
        planted[kind].push([...records.map(({ idx }) => idx), ...(joinsSource ? [source.idx] : [])]);
      }
    };
    const reindented = (text) => `// copy\n${text.replace(/^[ \t]+/gm, "\t")}`;
    plant("duplicate", PLANTED, "test", ({ func }) => [vulnerable(reindented(func))]);
    plant("label-conflict", PLANTED, "test", ({ func }) => [benign(reindented(func))]);
    plant("shared-commit", PLANTED, "test", ({ commit_id }) => [benign("int f() { }", { commit_id })]);
    plant("tangled-commit", 5, "test", ({ idx }) =>
      sources.splice(0, 6).map(({ func }) => vulnerable(func, { commit_id: idx })),
    );
    plant("broken-function", PLANTED, "test", ({ func }) => [
      benign(func.slice(0, func.length * random.float() * 0.9)),
    ]);
    plant("cosmetic-fix", PLANTED, "valid_paired", ({ func }) =>
      pair(func, random.pick([reindented(func), func.replace(/\}\s*$/, 'pr_debug("done"); }')])),
    );
    plant("mismatched-pair", PLANTED, "valid_paired", ({ func }) => pair(func, sources.shift().func));
    plant("near-duplicate", 300, "test", ({ func }) => {
      const copy = func.replace(/\b[a-z]\w*/g, (word) => (random.float() < 0.05 ? `${word}_2` : word));
      const index = referenceJaccard(func, copy);
      return index >= 0.8 && index < 0.9 ? [vulnerable(copy)] : [];
    });
    findings = (await auditDataset(await dataset(files))).findings;
  });

  it.each([
    ["near-duplicate", 0.95],
    ["duplicate", 1],
    ["label-conflict", 1],
    ["shared-commit", 1],
    ["tangled-commit", 1],
    ["broken-function", 1],
    ["cosmetic-fix", 1],
    ["mismatched-pair", 1],
  ])("%s finds at least %d of them", (kind, share) => {
    const named = findings.filter(({ check }) => check === kind).map(({ rows }) => rows.map(({ idx }) => idx));
    const hits = planted[kind].filter((ids) => named.some((rows) => ids.every((idx) => rows.includes(idx))));
    expect(hits.length / planted[kind].length).toBeGreaterThanOrEqual(share);
  });
});
