import { createHash } from "node:crypto";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { auditDataset, loadDataset, splitDataset } from "../../src/index.js";
import { resamplingUnits } from "../../src/metrics/units.js";
import { renderText } from "../../src/report/render/text.js";
import { splitDocument } from "../../src/report/views/split.js";
import { dataNotes, loadStudyData } from "../../src/study/study-data.js";
import { benign, dataset, found, func, vulnerable } from "../audit/datasets.js";
import { scratch } from "../harness/files.js";

const range = (count) => [...Array(count).keys()];
const hash = (n) => createHash("sha1").update(`commit ${n}`).digest("hex");
const FULL = "1234567890abcdef1234567890abcdef12345678";

describe("the ids of commits", () => {
  it.each([
    [[FULL, FULL.slice(0, 12), FULL.toUpperCase()], 1],
    [["1234567", "12345678", FULL], 1],
    [["abcdef0", "ABCDEF012"], 1],
    [["1", "12", FULL], 3],
    [["1000000", "10000001"], 2],
    [["release-1", "release-12", "RELEASE-1"], 3],
    [[FULL, `${FULL.slice(0, 39)}9`], 2],
  ])("%j are resampled as %i", (ids, count) => {
    const commit = [...ids, hash(0)];
    expect(resamplingUnits({ commit, label: commit.map(() => 0), pair: commit.map(() => null) }).count).toBe(count + 1);
  });

  it("are compared across files and datasets by the audit", async () => {
    const rows = (name, ...ids) => ids.map((commit_id, at) => benign(func(name + at), { commit_id }));
    const [train, test] = [rows("a", hash(1), "1"), rows("b", "12", hash(1).slice(0, 7).toUpperCase())];
    expect(found(await auditDataset(await dataset({ train, test })), "shared-commit")).toEqual(["train:0 test:1"]);
    const against = await dataset({ test });
    expect(found(await auditDataset(await dataset({ train }), { against }), "shared-commit")).toHaveLength(1);
  });
});

describe("a split of 40 commits, each written in two ways", () => {
  const rows = range(40).flatMap((n) => [
    vulnerable(func(`v${n}`), { commit_id: hash(n) }),
    benign(func(`b${n}`), { commit_id: hash(n).slice(0, 8).toUpperCase() }),
  ]);
  const split = async () => {
    const out = join(scratch(), "out");
    return { out, manifest: await splitDataset(await dataset({ rows }), { by: "commit", out }) };
  };

  it("keeps each whole", async () => {
    const { splits } = await loadDataset((await split()).out);
    const commits = ({ full }) => new Set(full.rows.map(({ commit }) => commit.slice(0, 8).toLowerCase())).size;
    expect(Object.values(splits).map(commits)).toEqual([32, 4, 4]);
  });

  it("warns of the two splits with under 30 of a class, and so does training", async () => {
    const { out, manifest } = await split();
    const notes = dataNotes(await loadStudyData({ data: out }, {})).join(" ");
    for (const text of [renderText(splitDocument(manifest, out)).replace(/\s+/g, " "), notes]) {
      expect(text.match(/The \w+ split has only [^,]*/g)).toEqual([
        "The valid split has only 4 vulnerable functions",
        "The test split has only 4 vulnerable functions",
      ]);
    }
  });
});
